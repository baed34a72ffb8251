package module

import (
	"errors"
	"fmt"

	"muster/internal/base/value"
)

// ErrUsePython matches the errors that UsePython makes.
var ErrUsePython = errors.New("the Python module handles this case")

type declined struct{ reason string }

func (d declined) Error() string      { return d.reason }
func (declined) Is(target error) bool { return target == ErrUsePython }

// UsePython leaves the case to Ansible's own module. --profile shows the reason.
func UsePython(reason string) error { return declined{reason} }

// Failure is an error whose result has keys beside msg. Any other error gives msg alone.
type Failure struct {
	err  error
	keys *value.Dict
}

// Failf returns a failure with the given msg. The format may wrap a cause with %w.
func Failf(format string, args ...any) *Failure {
	return &Failure{err: fmt.Errorf(format, args...), keys: value.NewDict()}
}

// With adds the keys of a tagged struct, a map or a *value.Dict.
func (f *Failure) With(data any) *Failure {
	addKeys(f.keys, data)
	return f
}

// Set adds one key.
func (f *Failure) Set(key string, data any) *Failure {
	f.keys.Set(key, value.From(data))
	return f
}

// CauseKey holds what a failure comes from. The controller takes it out of the result, and shows it after msg.
const CauseKey = "_muster_cause"

// Because adds the cause of the failure, where Ansible's module passes on an exception.
func (f *Failure) Because(cause string) *Failure { return f.Set(CauseKey, cause) }

func (f *Failure) Error() string { return f.err.Error() }
func (f *Failure) Unwrap() error { return f.err }

// FailedResult returns the result that reports err.
func FailedResult(err error) *value.Dict {
	result := value.NewDict().Set("changed", value.Bool(false))
	if failure, ok := errors.AsType[*Failure](err); ok {
		result.Update(failure.keys)
	}
	return result.Set("failed", value.Bool(true)).Set("msg", value.String(err.Error()))
}

// ArgError is a fault in a module's arguments.
type ArgError struct {
	// Option is the option at fault, so that a caller can point at its line. It is empty when one is missing.
	Option string
	// Supported lists the names that the module knows. It is set only when Option is not among them.
	Supported []string
	Msg       string
}

func (e *ArgError) Error() string { return e.Msg }

func argErrorf(option, format string, args ...any) error {
	return &ArgError{Option: option, Msg: fmt.Sprintf(format, args...)}
}
