package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"muster/internal/record/report"
)

// Prompt asks for a line. A hidden one is read from the terminal even when standard input is redirected.
func (c *Console) Prompt(ctx context.Context, question string, hidden bool) (string, error) {
	c.Bus.Flush()
	question = report.Inert(question)
	if hidden && c.UseTerminal {
		if tty, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0); err == nil {
			defer tty.Close()
			return promptHidden(ctx, tty, question)
		}
	}
	fmt.Fprint(c.Stderr, question)
	if !IsTerminal(c.Stdin) {
		defer fmt.Fprintln(c.Stderr)
	}
	return interruptible(ctx, func() ([]byte, error) { return readLine(c.Stdin) })
}

func promptHidden(ctx context.Context, tty *os.File, question string) (string, error) {
	fd := int(tty.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(tty, question)
	defer fmt.Fprintln(tty)
	answer, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	return answer, errors.Join(err, term.Restore(fd, state))
}

// readLine takes a byte at a time, leaving the rest of the input to whoever reads next.
func readLine(in io.Reader) (line []byte, err error) {
	for next := []byte{0}; ; line = append(line, next[0]) {
		if _, err := io.ReadFull(in, next); err != nil && line == nil {
			return nil, fmt.Errorf("no answer to the prompt: %w", err)
		} else if err != nil || next[0] == '\n' {
			return []byte(strings.TrimSuffix(string(line), "\r")), nil
		}
	}
}

// ReadStdin reads standard input to its end.
func (c *Console) ReadStdin(ctx context.Context) (string, error) {
	return interruptible(ctx, func() ([]byte, error) { return io.ReadAll(c.Stdin) })
}

// ReadFile reads a file that may be a pipe or a device, and so may keep the reader waiting.
func ReadFile(ctx context.Context, path string) (string, error) {
	return interruptible(ctx, func() ([]byte, error) { return os.ReadFile(path) })
}

// interruptible abandons a read at Ctrl-C.
func interruptible(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var (
		data []byte
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		data, err = read()
	}()
	select {
	case <-done:
		return string(data), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
