package session

import (
	"errors"
	"os/exec"

	"muster/internal/run/engine"
	"muster/internal/run/event"
)

// Ansible's exit codes, other than those that tell how hosts fared.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitUnparsable  = 4
	exitBadOptions  = 5
	exitInterrupted = 99
)

// StatusError is an error that chooses its exit status.
type StatusError interface {
	error
	ExitStatus() int
}

// PassExitCode makes the failure of a program that has had its say end muster with the same code.
func PassExitCode(err error) error {
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() > 0 {
		return ShownError{childError{exit}}
	}
	return err
}

type childError struct{ *exec.ExitError }

func (e childError) ExitStatus() int { return e.ExitCode() }

// ExitStatus returns the code that the command line exits with after err.
// It is here because the history records it for every run, whoever started that.
func ExitStatus(err error) int {
	if chosen, ok := errors.AsType[StatusError](err); ok {
		return chosen.ExitStatus()
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrInterrupted):
		return exitInterrupted
	case errors.Is(err, ErrDrift):
		return event.ExitDrift
	case errors.Is(err, ErrHostsFailed):
		return engine.ExitFailed
	case errors.Is(err, ErrHostsUnreachable):
		return engine.ExitUnreachable
	case errors.As(err, new(UsageError)):
		return exitUsage
	case errors.As(err, new(OptionsError)):
		return exitBadOptions
	case errors.As(err, new(ParseError)):
		return exitUnparsable
	}
	return exitFailure
}
