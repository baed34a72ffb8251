package jinja

import "context"

// Context returns the context that the evaluator was made with.
func (ev *Evaluator) Context() context.Context { return ev.ctx }
