package forecast

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// source is the executor.Source of a forecast. A task that only may run is taken not to.
type source struct{ *Forecast }

func (source) Assumes() bool { return true }

func (source) Review(context.Context, *executor.Execution) {}

func (source) ResetConnection(context.Context, *executor.Execution) error { return nil }

func (source) RefusesVariants(*event.Task, string, func() string) bool { return false }

func (source) Tolerates(executor.Fault) bool { return true }

func (s source) Skip(*executor.Item) { s.step() }

// step reports whether the item in hand is the forecast's to try.
func (s source) step() bool {
	if !s.guess.Step() {
		s.stop()
		return false
	}
	s.begun--
	return s.begun < 0
}

func (s source) Answer(it *executor.Item) error {
	t := it.Task
	it.Outcome.Data = unchanged(t)
	switch role := RoleOf(s.Env, t); {
	case !s.step():
	case it.Condition != nil || cmp.Or(it.Faults.Loop, it.Faults.When, it.Faults.NoLog, t.Fault) != nil:
		// What a condition lacks is most often a fact that an earlier task is to return.
		s.leave(it, Unknown)
	case role == Barrier:
		s.stop()
	case t.Kind != playbook.ActionTask:
		err := it.AskToInclude()
		if _, unknown := value.FindUnknown(it.Outcome.Args); unknown || err != nil {
			s.leave(it, Unknown)
		}
	default:
		s.try(it)
	}
	return nil
}

// leave passes over an item. An include then loads nothing.
func (s source) leave(it *executor.Item, why Reason) {
	s.Left[it.Task.Pos], it.Outcome.Data = why, unchanged(it.Task)
	if it.Task.Kind != playbook.ActionTask {
		it.Outcome.Data.Set("skipped", value.Bool(true))
	}
}

func (s source) try(it *executor.Item) {
	task, chosen, err := it.Prepare()
	if _, unknown := chosen.Traits.Awaits(task.Args); unknown || err != nil {
		s.leave(it, Unknown)
		return
	}
	l := &link{Link: it, Forecast: s.Forecast, item: it}
	task.Link, task.Ahead = l, true
	switch err := it.AttemptOnce(task, chosen); {
	case l.awaits:
		it.Outcome.Data, it.Outcome.Err = unchanged(it.Task), nil
	case l.left != "":
		s.leave(it, l.left)
	case errors.Is(err, action.ErrNotAhead):
		s.leave(it, Large)
	case err != nil || !l.answered && it.Outcome.Data.Flag("failed") && chosen.Traits.Purpose != action.Checks:
		s.leave(it, Unknown)
	}
}
