package engine

import (
	"cmp"
	"fmt"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

// takeTurn runs an execution with a context of its own, which holds its fork and outlasts an interrupt while it must.
func (r *round) takeTurn(x *execution) {
	if r.isQuick() {
		x.execute()
		return
	}
	fork := x.host.pinnedFork
	if fork == nil {
		fork = r.limits.Fork()
		defer fork.Release()
	}
	shared, own := x.round, *x.round
	var t *turn.Turn
	t, own.ctx = turn.Start(r.ctx, fork)
	defer t.End()
	r.work.begin(t, x.host, r.event.Name)
	if t.Proceed() == nil {
		x.round = &own
		x.execute()
		x.round = shared
	}
	r.work.end(t, x.host, r.task, own.ctx.Err() == nil)
}

// takePlaceOnDelegate waits until the machine that acts for the host has room for another task.
func (it *item) takePlaceOnDelegate(task *action.Task, chosen action.Action) error {
	machine := ""
	if task.DelegateTo != "" && !chosen.Local {
		// Settings that cannot be resolved are the action's to report.
		machine = task.DelegateTo
		if target, err := it.Target(); err == nil {
			machine = fmt.Sprint(cmp.Or(target.Host, "localhost"), " ", target.Port)
		}
	}
	return turn.Of(it.ctx).Delegate(it.ctx, machine, func() {
		if it.ticket != nil {
			it.ticket.line.flush()
		}
	})
}

// limitedLookups keeps the lookups that run a command or make a request to as many at a time as there are forks.
type limitedLookups struct {
	jinja.Plugins
	limits *turn.Limits
}

func (l limitedLookups) Lookup(name string) (jinja.Lookup, bool, error) {
	lookup, found, err := l.Plugins.Lookup(name)
	if name = fqcn.Short(name); !found || name != "url" && name != "pipe" && name != "lines" {
		return lookup, found, err
	}
	run := lookup.Run
	lookup.Run = func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		release, err := l.limits.Lookup(c.Ctx, name)
		if err != nil {
			return nil, err
		}
		defer release()
		return run(c, terms, options)
	}
	return lookup, true, nil
}
