package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Error is a problem with a position and, where there is one, a next step.
type Error struct {
	Pos  Pos
	Help string
	Err  error
}

// Errorf returns an Error at pos. The format may wrap a cause with %w.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

// At gives err a position, unless it already has one.
func At(pos Pos, err error) error {
	if err == nil || PosOf(err).IsValid() {
		return err
	}
	return &Error{Pos: pos, Err: err}
}

// WithHelp sets the next step, a full sentence.
func (e *Error) WithHelp(format string, args ...any) *Error {
	e.Help = fmt.Sprintf(format, args...)
	return e
}

// Error returns the cause alone, as playbooks see it in a result's msg. Render adds the rest.
func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// PosOf returns the innermost position in err's chain.
func PosOf(err error) Pos {
	pos, _ := details(err)
	return pos
}

// HelpOf returns the innermost next step in err's chain.
func HelpOf(err error) string {
	_, help := details(err)
	return help
}

func details(err error) (pos Pos, help string) {
	for {
		found, ok := errors.AsType[*Error](err)
		if !ok {
			return pos, help
		}
		pos = found.Pos.Or(pos)
		if found.Help != "" {
			help = found.Help
		}
		err = found.Err
	}
}

// Render returns the cause, the position, the source lines and the next step, without a final newline.
func Render(err error) string {
	pos, help := details(err)
	return render(err.Error(), pos, help)
}

func render(msg string, pos Pos, help string) string {
	if pos.IsValid() {
		msg += "\nOrigin: " + pos.String()
	}
	if excerpt := pos.Excerpt(); excerpt != "" {
		msg += "\n\n" + strings.TrimSuffix(excerpt, "\n")
	}
	if help != "" {
		msg += "\n\n" + help
	}
	return msg
}

// Warning is a problem that does not stop the work.
type Warning struct {
	Pos        Pos
	Msg        string
	Help       string
	Deprecated bool
	// FromModule is set for one that came in a task's result.
	FromModule bool
}

// String lays the warning out as Render does an error.
func (w Warning) String() string { return render(w.Msg, w.Pos, w.Help) }

// Warner receives warnings, from any goroutine, and shows each distinct one once.
type Warner func(Warning)

// Warnf reports a warning at pos. A nil Warner drops it.
func (w Warner) Warnf(pos Pos, format string, args ...any) {
	w.Report(Warning{Pos: pos, Msg: fmt.Sprintf(format, args...)})
}

// Report passes the warning on. A nil Warner drops it.
func (w Warner) Report(warning Warning) {
	if w != nil {
		w(warning)
	}
}
