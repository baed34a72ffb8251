package engine

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

// fail sends a host whose task has failed towards the nearest rescue or always section.
func (r *round) fail(h *host) {
	h.failing = true
	if !r.frame.rescued {
		r.lists.setOut(h, true)
	}
	if !r.frame.rescued && !r.frame.cleanedUp {
		r.bar(h)
	}
}

// bar keeps a host out of the play's lists and out of later plays, even if a rescue section lets it finish this one.
func (b *batch) bar(h *host) {
	if !h.barred {
		b.lost++
	}
	h.barred = true
	b.lists.setOut(h, true)
}

// countFailure records a failure that is not ignored.
func (r *round) countFailure(x *execution, result *value.Dict) {
	if r.frame.rescued {
		x.host.stats.Rescued++
		x.host.vars.Set("ansible_failed_task", r.describeTask(x))
		x.host.vars.Set("ansible_failed_result", result)
	} else {
		x.host.stats.Failed++
	}
	r.fail(x.host)
	for _, h := range x.standsFor {
		if h != x.host {
			h.strike()
			r.lists.setOut(h, true)
			h.unlisted = true
		}
	}
}

// strike fails a host for another's failure. One that is failing already also misses the section that it was waiting for.
func (h *host) strike() {
	switch {
	case h.ended:
	case h.failing:
		h.extraStrikes++
	default:
		h.failing = true
	}
}

// describeTask is the variable ansible_failed_task.
func (r *round) describeTask(x *execution) *value.Dict {
	t := r.task
	name := t.Name.S
	if eval, err := r.evaluator(t, x.host); err == nil {
		name = r.title(eval, t.Name)
	}
	args := x.outcome.args
	if args == nil {
		args = t.Args
	}
	about := value.NewDict().Set("name", value.String(name)).Set("action", t.Action).Set("args", args).
		Set("tags", value.Strings(r.event.Tags)).Set("when", value.NewList(t.When...)).Set("register", value.None)
	if t.Register != "" {
		about.Set("register", value.String(t.Register))
	}
	for k := range playbook.Keywords {
		about.Set(k.String(), value.None)
		if setting := t.Setting(k); setting != nil {
			about.Set(k.String(), setting.Value)
		}
	}
	return value.Mark(about, value.Unsafe).(*value.Dict)
}

// spreadFailure applies any_errors_fatal and max_fail_percentage once every host has its result.
func (r *round) spreadFailure(executions []*execution) {
	if r.independent {
		return
	}
	if r.failsTogether(executions) {
		statuses := map[*host]event.Status{}
		for _, x := range executions {
			statuses[x.host] = x.outcome.status
		}
		for _, h := range r.members {
			if statuses[h] != event.Failed && (!h.unreachable || statuses[h] == event.Unreachable) {
				h.strike()
				r.bar(h)
			}
		}
	}
	if limit := r.settings.maxFailPercentage; limit >= 0 && float64(r.lost)/float64(len(r.members)) > limit/100 {
		r.stopRun()
	}
}

// failsTogether reports whether a host's failure, or its loss, fails the others. A run_once task's does,
// but for a later variant, which Ansible would not have run.
func (r *round) failsTogether(executions []*execution) bool {
	together := r.anyErrorsFatal || r.action.Once
	return (together || r.runOnce) && !r.task.Says(playbook.IgnoreErrors, false) && slices.ContainsFunc(executions, func(x *execution) bool {
		failed := x.outcome.status == event.Failed || x.outcome.status == event.Unreachable
		return failed && (together || x == executions[0] || stopsDelivery(x.outcome))
	})
}

// stopRun fails every host of the batch, past any rescue, and ends the run.
func (r *round) stopRun() {
	for _, h := range those(r.members, func(h *host) bool { return !h.unreachable }) {
		h.failing, h.ended = h.failing || !h.ended, true
	}
	r.stopped = true
	r.Bus.Emit(event.NoHostsRemaining{})
}
