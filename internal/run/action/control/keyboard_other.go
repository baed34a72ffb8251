//go:build !linux

package control

import "golang.org/x/sys/unix"

const (
	getTermios         = unix.TIOCGETA
	setTermiosAndFlush = unix.TIOCSETAF
)
