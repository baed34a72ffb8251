package diag

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// mostFrames keeps the stack of a runaway recursion short enough to read.
const mostFrames = 40

// Bug is a panic that was recovered.
type Bug struct {
	// Cause is the panic's value as text.
	Cause string
	// MayQuoteData is false when Go's runtime wrote Cause, as for a nil pointer.
	MayQuoteData bool
}

func (b *Bug) Error() string { return "this is a bug in muster: " + b.Cause }

// Panic returns the error for what recover gave. Call it in the deferred function, while the stack still shows
// the fault. The stack is the error's help, so whatever shows an error shows it, masked like any other text.
//
// A panic that crosses goroutines, as with iter.Pull, loses its stack. Recover it where it starts and call
// panic(Panic(cause)): a second Panic returns the first one's error.
func Panic(cause any) error {
	if err, ok := cause.(error); ok {
		if _, known := errors.AsType[*Bug](err); known {
			return err
		}
	}
	_, fromRuntime := cause.(runtime.Error)
	return &Error{
		Err:  &Bug{Cause: fmt.Sprint(cause), MayQuoteData: !fromRuntime},
		Help: "Please report it, with the output of `muster --version` and this stack:" + stack(),
	}
}

// stack lists the callers of Panic. Unlike debug.Stack it leaves out their arguments, which may be secrets.
func stack() string {
	var counters [mostFrames]uintptr
	const skipped = 3 // Callers, stack and Panic
	frames := runtime.CallersFrames(counters[:runtime.Callers(skipped, counters[:])])
	var out strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			name := frame.Function[strings.LastIndexByte(frame.Function, '/')+1:]
			fmt.Fprintf(&out, "\n  %s (%s:%d)", name, frame.File, frame.Line)
		}
	}
	return out.String()
}
