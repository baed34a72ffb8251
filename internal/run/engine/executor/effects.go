package executor

import (
	"context"

	"muster/internal/connect/remote/ahead"
	"muster/internal/run/action"
)

// noteEffect follows an attempt, for what it may have done apart from its calls. Those speak for themselves.
func (it *Item) noteEffect(task *action.Task, chosen action.Action) {
	switch {
	case chosen.Local:
	case task.DelegateTo != "":
		it.Env.NoteEffect(ahead.Delegation)
	case chosen.Once:
		it.Env.NoteEffect(ahead.Wait)
	case !chosen.OnlyCalls:
		it.Env.NoteEffect(ahead.Work)
	}
}

// wait is for a playbook that expects something to happen meanwhile.
func (e *Env) wait(ctx context.Context, seconds float64) error {
	defer e.NoteEffect(ahead.Wait)
	return action.Sleep(ctx, action.Seconds(seconds))
}
