package control

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

var errInterruptKey = errors.New("Ctrl-C was pressed")

// keyboard is the terminal on standard input, with Ctrl-C arriving as a key and not as a signal.
type keyboard struct {
	fd     int
	before unix.Termios
}

// openKeyboard returns nil unless in is a terminal that has this process in its foreground.
func openKeyboard(in io.Reader) *keyboard {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	fd := int(file.Fd())
	if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		return nil
	}
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil
	}
	return &keyboard{fd, *settings}
}

func (k *keyboard) close() error { return unix.IoctlSetTermios(k.fd, setTermiosAndFlush, &k.before) }

// expectLine has the terminal edit a line, which Ctrl-C ends too. What was typed ahead is dropped.
func (k *keyboard) expectLine(echo bool) error {
	settings := k.before
	settings.Lflag = settings.Lflag&^(unix.ISIG|unix.ECHO) | unix.ICANON
	if echo {
		settings.Lflag |= unix.ECHO
	}
	settings.Cc[unix.VEOL] = settings.Cc[unix.VINTR]
	return unix.IoctlSetTermios(k.fd, setTermiosAndFlush, &settings)
}

// expectKeys has the terminal pass on each key at once, unseen.
func (k *keyboard) expectKeys() error {
	settings := k.before
	settings.Lflag &^= unix.ISIG | unix.ECHO | unix.ICANON
	settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
	return unix.IoctlSetTermios(k.fd, setTermiosAndFlush, &settings)
}

// readUntil returns what was typed before one of the keys in ends, and that key.
func (k *keyboard) readUntil(ctx context.Context, ends string) (typed string, end byte, err error) {
	const pollMilliseconds = 20
	var text []byte
	for key := []byte{0}; ctx.Err() == nil; {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(k.fd), Events: unix.POLLIN}}, pollMilliseconds)
		if ready == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		switch count, err := unix.Read(k.fd, key); {
		case err != nil:
			return "", 0, err
		case count == 0:
			return "", 0, io.ErrUnexpectedEOF
		case key[0] == k.before.Cc[unix.VINTR]:
			return "", 0, errInterruptKey
		case strings.IndexByte(ends, key[0]) >= 0:
			return string(text), key[0], nil
		}
		text = append(text, key[0])
	}
	return "", 0, ctx.Err()
}
