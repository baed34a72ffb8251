//go:build !linux

package wire

func widen(any) {}

func splice(_, _ any, _ int) int { return 0 }
