package engine

import (
	"context"

	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/resume"
	"muster/internal/run/engine/route"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// walker takes a set of hosts through the steps of a play, in step with each other.
type walker struct {
	ctx       context.Context
	env       *executor.Env
	loader    *playbook.Loader
	selection *selection
	once      *runonce.Planner
	ids       *eventIDs
	resume    *resume.Walk
	// pass is nil unless run_once spans plays.
	pass *runonce.Pass

	batch     *batch
	roster    *roster
	handlers  *handlers
	scheduler *scheduler
	committer *committer
	ahead     *lookAhead

	// order and rounds choose among the tasks that the hosts are at.
	order  route.Order[stop]
	rounds int

	// debugs and pinnedFork are set by the debug and host_pinned strategies.
	debugs     bool
	pinnedFork *pinnedFork
}

// walk runs task after task, each on the hosts whose next it is, until none has any left.
func (w *walker) walk(hosts []*host) error {
	w.scheduler.walking.Lock()
	defer w.scheduler.walking.Unlock()
	defer w.leaveBranches(hosts)
	for !w.batch.abandoned && w.ctx.Err() == nil {
		left := those(hosts, func(h *host) bool { return !h.unreachable })
		s, present := w.nextRound(left)
		if s == nil {
			for _, h := range left {
				h.moveOn()
			}
			break
		}
		if err := w.visit(s, present, left); err != nil && !w.tolerates(s.task, present, err) {
			return err
		}
		if w.batch.overLimit && w.roster.countLost() >= len(left) {
			w.batch.abandoned = true
			w.env.Bus.Emit(event.NoHostsRemaining{})
		}
	}
	return context.Cause(w.ctx)
}

// nextRound chooses a task, and moves the hosts that are to run it there.
func (w *walker) nextRound(hosts []*host) (*stop, []*host) {
	w.rounds++
	var chosen *stop
	flushAwaited := false
	for _, h := range hosts {
		s := w.next(h)
		if w.env.Source.Assumes() {
			w.followBranches(h, s)
		}
		if s != nil {
			chosen, s.awaited, flushAwaited = s, w.rounds, flushAwaited || s.kind == sectionEnd
		}
	}
	// The flushes that end the sections count as one task.
	if chosen != nil && !w.batch.independent {
		chosen = w.order.Next(func(s *stop) bool { return s.awaited == w.rounds || s.kind == sectionEnd && flushAwaited })
	}
	if chosen == nil {
		return nil, nil
	}
	present := those(hosts, func(h *host) bool {
		return h.at.next == chosen || h.at.next != nil && h.at.next.kind == sectionEnd && chosen.kind == sectionEnd
	})
	for _, h := range present {
		h.moveOn()
	}
	return chosen, present
}

// next returns the task that a host would run next, if any, without moving it.
func (w *walker) next(h *host) *stop {
	at, anyDue := &h.at, w.handlers.anyDue()
	if !at.lookedAhead || at.anyDue != anyDue {
		at.ahead.CopyFrom(&at.cursor)
		at.next = at.ahead.Advance(func(s *stop) bool { return w.stopsAt(h, s) }, w.env.Source.Assumes())
		at.lookedAhead, at.anyDue = true, anyDue
	}
	return at.next
}

func (w *walker) stopsAt(h *host, s *stop) bool {
	switch s.kind {
	case beforeStart:
		return false
	case gathering:
		return w.needsFacts(h)
	case handler:
		return w.handlers.isDue(h.vars, s.task)
	case sectionEnd:
		return w.handlers.anyDue() || len(w.handlers.saved[h.vars]) > 0
	}
	return w.env.Profile.StepsThroughRunRoles || !h.hasRun(s.task)
}

func (w *walker) needsFacts(h *host) bool {
	gathering := w.env.Config.Gathering
	wanted := keyword.BoolOr(w.batch.settings.gatherFacts, gathering != "explicit")
	return wanted && (gathering != "smart" || !h.vars.Facts().Flag(vars.GatheredFact))
}

// visit carries out a stop for the hosts that are there. The hosts left are those that could be reached before it.
func (w *walker) visit(s *stop, hosts, left []*host) error {
	if hosts = those(hosts, func(h *host) bool { return !h.hasRun(s.task) }); len(hosts) == 0 {
		return nil
	}
	if (s.kind == sectionEnd || s.task.Meta() == "flush_handlers") && !w.batch.independent {
		w.order.Add(w.handlerStops())
	}
	if !s.task.Implicit {
		return w.task(s, hosts, left)
	}
	for _, h := range hosts {
		if s.kind == sectionEnd {
			w.flush(h, h.at.last)
		} else if s.kind == roleEnd && h.at.roles[s.task.Role.ID] == roleBegun {
			h.at.advanceRole(s.task.Role, roleCompleted)
		}
	}
	w.limitFailures(left, nil)
	return nil
}

func (w *walker) tolerates(t *playbook.Task, hosts []*host, err error) bool {
	return tolerates(w.ctx, w.env, executor.Fault{What: "task", Name: writtenName(t), Pos: t.Pos, Hosts: varsOf(hosts), NoLog: t.UnderNoLog(), Err: err})
}
