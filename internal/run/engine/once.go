package engine

import (
	"fmt"
	"slices"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// This file ties the walk to a runonce.Memory. A play without one has a nil *runonce.Pass.

// assignRemembering leaves out the hosts for which an earlier play has run the task.
func (w *walker) assignRemembering(r *round, hosts []*host) (_ []*executor.Execution, err error) {
	ctx, request := w.planning(r), w.request(r, hosts)
	fresh := func(request runonce.Request) ([]*executor.Execution, error) { return w.once.Plan(ctx, request) }
	switch {
	case r.runOnce:
	case r.frame.way.IsForOne() && r.step.Task.Kind == playbook.ActionTask:
		request.Reachable = request.Hosts
		fresh = func(request runonce.Request) ([]*executor.Execution, error) {
			return w.assignEach(r, request.Hosts), nil
		}
	default:
		return w.assignEach(r, request.Hosts), w.pass.Notice(ctx, request)
	}
	if r.turn, err = w.pass.Plan(ctx, request, r.frame.way, fresh); err != nil {
		return nil, err
	}
	return r.turn.Executions, nil
}

// recall gives hosts the results of earlier plays, as the hosts of one batch get those of its first.
func (w *walker) recall(r *round) error {
	if r.turn == nil {
		return nil
	}
	for _, recalled := range r.turn.Recalled {
		x := recalled.Execution
		if !recalled.Inner {
			w.env.Bus.Emit(event.Message{Text: fmt.Sprintf("already run on %s", recalled.RanOn)})
		}
		for _, part := range recalled.Parts {
			storeFacts(x, part)
			w.committer.stats.add(part.Data.Dict("ansible_stats"), x.StandsFor)
			if err := w.handlers.notify(r.step, x.Host, part.Notify); err != nil {
				return err
			}
		}
		for _, recipient := range x.StandsFor {
			recipient.SetAll(x.Projected)
		}
		h := w.roster.fleet.host(x.Host.Name)
		if h.at.lookedAhead = false; r.step.Task.Role != nil {
			h.at.advanceRole(r.step.Task.Role, roleBegun)
		}
	}
	return nil
}

func (w *walker) endPass() {
	unfinished := func(h *host) bool { return h.failed || h.unreachable || h.at.cursor.Failed() }
	if w.pass != nil && !w.batch.abandoned && !slices.ContainsFunc(w.roster.members, unfinished) {
		w.pass.Finish(w.ctx)
	}
}
