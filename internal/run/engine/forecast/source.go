package forecast

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/host/module"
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

// link takes the place of an item's connection.
type link struct {
	action.Link
	*Forecast
	item *executor.Item

	// One of these says how the item's last call went.
	answered, awaits bool
	left             Reason
}

var errNoAnswer = errors.New("the answer is not there yet")

// Send implements action.Link.
func (l *link) Send(_ context.Context, req *module.Request) (*module.Response, error) {
	m, t := l.Env.Modules[req.Module], l.item.Task
	target, err := l.Target()
	switch l.answered = false; {
	case m.Traits.GathersFacts || err != nil:
		l.left = Unknown
	case !m.Traits.TakesAhead(req):
		l.stop()
	case target != l.target:
		l.left = Elsewhere
	case t.Setting(playbook.RunOnce) != nil || t.Setting(playbook.Throttle) != nil:
		l.left = NotShared
	case l.maySendSecret(m, req):
		l.left = Secret
	default:
		response := l.guess.Ask(req)
		if l.awaits = response == nil || response.Declined != "" && response.OnlyLooked; l.awaits {
			break
		}
		if l.answered = response.Declined == ""; l.answered {
			return response, nil
		}
		l.stop()
	}
	return nil, errNoAnswer
}
