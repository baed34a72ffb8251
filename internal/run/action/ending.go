package action

import (
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
)

// Final is the key of a result that an action has given up with, as Ansible's do by raising an exception.
// The task ends there: until, changed_when and failed_when do not see the result.
const Final = "_ansible_final"

// Skip returns the final result of an action that skips its task.
func Skip(msg string) *value.Dict {
	return module.Result{Skipped: true, Msg: msg}.Dict().Set(Final, value.Bool(true))
}

// Refusal is a final failure. So is any other error but a *module.Failure or a *module.ArgError.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refusef is module.Failf for a failure that is final.
func Refusef(format string, args ...any) error { return Refusal{module.Failf(format, args...)} }

// Refuse makes a failure final. It passes nil on.
func Refuse(err error) error {
	if err == nil {
		return nil
	}
	return Refusal{err}
}

// Catching wraps an action that before 2.19 turned its own refusals and skips into ordinary results.
func Catching(run func(context.Context, *Task) (*value.Dict, error)) func(context.Context, *Task) (*value.Dict, error) {
	return func(ctx context.Context, t *Task) (*value.Dict, error) {
		result, err := run(ctx, t)
		if t.Profile.ActionsCatchRefusals && result != nil && t.UsedPython == "" {
			result.Delete(Final)
		}
		return result, t.Caught(err)
	}
}

// Caught is Catching for one error.
func (t *Task) Caught(err error) error {
	if err == nil || !t.Profile.ActionsCatchRefusals || errors.Is(err, errNeedsPythonAction) || errors.Is(err, context.Canceled) {
		return err
	}
	_, unreachable := errors.AsType[*remote.UnreachableError](err)
	_, inArguments := errors.AsType[*module.ArgError](err)
	if refusal, refused := errors.AsType[Refusal](err); refused && !inArguments {
		err = refusal.error
	}
	if _, judged := errors.AsType[*module.Failure](err); judged || unreachable || inArguments {
		return err
	}
	return module.Failf("%w", err)
}
