package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"muster/internal/base/vault"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
	"muster/internal/session/console"
)

// UsageError is an option that is not well formed, or that cannot go with another.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// OptionsError is an option or a setting that is well formed, but cannot be acted on.
type OptionsError struct{ Err error }

func (e OptionsError) Error() string { return e.Err.Error() }
func (e OptionsError) Unwrap() error { return e.Err }

// BadOptions formats an OptionsError.
func BadOptions(format string, args ...any) error { return OptionsError{fmt.Errorf(format, args...)} }

// ParseError is a file of the user's that could be read, but makes no sense.
type ParseError struct{ Err error }

func (e ParseError) Error() string { return e.Err.Error() }
func (e ParseError) Unwrap() error { return e.Err }

// Unparsable makes a ParseError of a failure to load a file, unless the file is absent or locked in a vault.
func Unparsable(err error) error {
	if _, locked := errors.AsType[*vault.DecryptError](err); err == nil || locked || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return ParseError{err}
}

// PlaybookError is Unparsable for a playbook, which may also lack a file that it names.
func PlaybookError(err error) error {
	if _, absent := errors.AsType[playbook.NotFoundError](err); absent {
		return err
	}
	return Unparsable(err)
}

// The ways in which a run ends badly without a fault of its own.
var (
	ErrHostsFailed      = errors.New("tasks failed on some hosts")
	ErrHostsUnreachable = errors.New("some hosts were unreachable")
	ErrInterrupted      = errors.New("User interrupted execution")
)

// ShownError is a failure that the console has shown already, as an error or in a recap.
type ShownError struct{ Err error }

func (e ShownError) Error() string { return e.Err.Error() }
func (e ShownError) Unwrap() error { return e.Err }

// Conclude shows how some work ended, unless that has been shown. It returns nil or a ShownError.
// Output that could not be written fails work that has otherwise succeeded.
func Conclude(ctx context.Context, c *console.Console, err error) error {
	if _, shown := errors.AsType[ShownError](err); err != nil && !shown {
		if ctx.Err() != nil || errors.Is(err, context.Canceled) {
			err = ErrInterrupted
		}
		c.Bus.Emit(event.Error{Err: err})
		err = ShownError{err}
	}
	c.Bus.Flush()
	if lost := c.LostOutput(); lost != nil && !errors.Is(err, lost) {
		c.Bus.Emit(event.Error{Err: lost})
		c.Bus.Flush()
		if err == nil {
			err = ShownError{lost}
		}
	}
	return err
}
