//go:build !linux

package console

import "golang.org/x/sys/unix"

func discardInput(terminal int) error {
	return unix.IoctlSetPointerInt(terminal, unix.TIOCFLUSH, unix.TCIFLUSH)
}
