//go:build !linux

package module

const keepAccessTime = 0
