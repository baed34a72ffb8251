//go:build !linux

package transport

func sendAtOnce(uintptr) {}
