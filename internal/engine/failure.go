package engine

import (
	"slices"

	"muster/internal/event"
	"muster/internal/playbook"
	"muster/internal/value"
)

// fail sends a host towards the nearest rescue or always section.
func (r *round) fail(h *host) {
	if !h.failing && !r.frame.rescued && !r.frame.cleanedUp {
		r.lost++
	}
	h.failing = true
	if !r.frame.rescued {
		r.lists.setOut(h, true)
	}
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
	x.fatal = true
	for _, h := range x.standsFor {
		r.fail(h)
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
	isFatal := func(x *execution) bool { return x.fatal }
	// A run_once task is always fatal to the rest, unless it ran once for each variant.
	fatalToAll := r.anyErrorsFatal || r.action.Once || r.runOnce && len(executions) == 1
	if fatalToAll && slices.ContainsFunc(executions, isFatal) {
		first := executions[0]
		for _, h := range those(r.members, (*host).present) {
			// Ansible fails the hosts that a run_once task stood for twice over, which carries them past the nearest section.
			h.struckTwice = r.runOnce && r.frame.inBlock && h != first.host && first.host.failing
			if r.fail(h); h.struckTwice {
				r.lists.setOut(h, true)
			}
		}
	}
	if limit := r.settings.maxFailPercentage; limit >= 0 && float64(r.lost)/float64(len(r.members)) > limit/100 {
		r.stopRun()
	}
}

// stopRun fails every host of the batch, past any rescue, and ends the run.
func (r *round) stopRun() {
	for _, h := range those(r.members, func(h *host) bool { return !h.unreachable }) {
		h.failing, h.ended = h.failing || !h.ended, true
	}
	r.stopped = true
	r.Bus.Emit(event.NoHostsRemaining{})
}
