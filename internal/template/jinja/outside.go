package jinja

import (
	"context"
	"sync/atomic"
)

// Outside is something besides the variables that a result may depend on.
type Outside uint32

const (
	// Data is what a Pure lookup reads, such as a file.
	Data Outside = 1 << iota
	// Moment is whatever may differ the next time: chance, the clock, a command's output, whether a path exists.
	Moment
)

// Witness hears what all the evaluators of a context have consulted.
type Witness struct{ consulted atomic.Uint32 }

type witnessKey struct{}

// Context returns ctx for the evaluators that the witness is to hear of.
func (w *Witness) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, witnessKey{}, w)
}

// Note is for what the evaluators do not know to be outside.
func (w *Witness) Note(what Outside) { w.consulted.Or(uint32(what)) }

// Saw reports whether any of some things has been consulted.
func (w *Witness) Saw(what Outside) bool { return w.consulted.Load()&uint32(what) != 0 }

// Consulted tells the witness of the evaluator's context, if there is one.
func (ev *Evaluator) Consulted(what Outside) {
	if w, ok := ev.ctx.Value(witnessKey{}).(*Witness); ok {
		w.Note(what)
	}
}
