package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/diag"
	"muster/internal/base/vault"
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

// exitError chooses the exit code. With no err, nothing is printed.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

func usageError(command *cobra.Command, err error) error {
	return &exitError{exitUsage, &diag.Error{Err: err, Help: fmt.Sprintf("See '%s --help'.", command.CommandPath())}}
}

// needs words the complaints of check as Ansible does, by the name of the argument.
func needs(name string, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case check(command, args) == nil:
			return nil
		case len(args) == 0:
			return errors.New("the following arguments are required: " + name)
		}
		return errors.New("unrecognized arguments: " + strings.Join(args[1:], " "))
	}
}

// optionsError is for options that are well formed, but cannot be acted on.
func optionsError(format string, args ...any) error {
	return &exitError{exitBadOptions, fmt.Errorf(format, args...)}
}

// loadError is for a user's file that did not load. One that is absent or locked is not counted as unparsable.
func loadError(err error) error {
	if _, locked := errors.AsType[*vault.DecryptError](err); err == nil || locked || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return &exitError{exitUnparsable, err}
}

// exit shows how a command ended, and returns the exit code.
func (a *app) exit(ctx context.Context, err error) int {
	code := a.showEnd(ctx, err)
	a.bus.Flush()
	lost := a.output.unreported()
	if lost == nil {
		return code
	}
	if !errors.Is(err, lost) {
		a.bus.Emit(event.Error{Err: lost})
	}
	return cmp.Or(code, exitFailure)
}

func (a *app) showEnd(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	exit, chosen := errors.AsType[*exitError](err)
	switch {
	case chosen && exit.err == nil:
		return exit.code
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		exit = &exitError{exitInterrupted, errors.New("User interrupted execution")}
	case !chosen:
		exit = &exitError{exitFailure, err}
	}
	a.bus.Emit(event.Error{Err: exit.err})
	return exit.code
}
