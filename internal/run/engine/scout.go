package engine

import (
	"maps"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/forecast"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/route"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// scout goes ahead of one host, as far as the first task that would make its answers worthless.
type scout struct {
	*forecast.Forecast
	// walker has the forecast's variables and play, and host is a copy.
	walker *walker
	host   *host
	// handlersWait says that the next flush runs a handler on some host.
	handlersWait bool
	// asksLater says that a task which may be asked about is known to come before any barrier.
	asksLater bool
}

func (w *walker) newScout(f *forecast.Forecast, h *host) *scout {
	w.scheduler.walking.Lock()
	defer w.scheduler.walking.Unlock()
	s := &scout{
		Forecast: f, host: &host{vars: f.Host, at: position{roles: maps.Clone(h.at.roles), last: h.at.last}},
		handlersWait: w.handlers.anyDue() || len(w.handlers.saved) > 0,
		walker: &walker{
			ctx: f.Context(), env: f.Env, loader: w.ahead.tools().Loader, selection: w.selection, ahead: w.ahead, once: runonce.NewPlanner(f.Env),
			batch: &batch{play: w.batch.play.Shadow(w.batch.play.Play)},
		},
	}
	s.host.at.cursor.CopyFrom(&h.at.cursor)
	return s
}

// run starts within the task that the host is at. If that repeats an earlier one, it is taken to give the same result.
func (s *scout) run(current *executor.Execution, repeats bool) {
	// A fault here must not fail the run, which may never come to it.
	defer func() { _ = recover() }()
	if t, begun := current.Step.Task, current.ItemsBegun(); begun > 0 {
		s.try(s.host.at.last, begun)
	} else if s.noteRun(t); !repeats {
		s.Pass(t)
	}
	for s.Context().Err() == nil {
		next := s.host.at.cursor.Advance(s.stopsAt, false)
		if next == nil || !s.visit(next) {
			return
		}
	}
}

func (s *scout) stopsAt(at *stop) bool {
	return at.kind != beforeStart && at.kind != gathering && (at.kind != sectionEnd || s.handlersWait) && !s.host.hasRun(at.task)
}

// visit reports whether to go on.
func (s *scout) visit(at *stop) bool {
	t := at.task
	switch {
	case at.kind == roleEnd && s.host.at.roles[t.Role.ID] == roleBegun:
		s.host.at.advanceRole(t.Role, roleCompleted)
		return true
	case t.Kind == playbook.MetaTask:
		return s.passesMeta(at)
	}
	switch role := forecast.RoleOf(s.Env, t); {
	case role == forecast.Passed:
		s.Pass(t)
		s.noteRun(t)
	case role == forecast.Asked:
		s.asksLater = false
		s.try(at, 0)
	case role == forecast.Barrier && len(t.When) == 0 && t.Loop == nil || !s.mayAskLater():
		return false
	default:
		s.try(at, 0)
	}
	return true
}

// mayAskLater spares the evaluation of tasks that no question can depend on.
func (s *scout) mayAskLater() bool {
	var cursor route.Cursor[stop]
	for cursor.CopyFrom(&s.host.at.cursor); !s.asksLater; {
		next := cursor.Advance(func(at *stop) bool { return at.task.Kind != playbook.MetaTask && s.stopsAt(at) }, false)
		if next == nil {
			return false
		}
		role := forecast.RoleOf(s.Env, next.task)
		if role == forecast.Barrier && len(next.task.When) == 0 && next.task.Loop == nil {
			return false
		}
		s.asksLater = role == forecast.Asked
	}
	return true
}

func (s *scout) passesMeta(at *stop) bool {
	t := at.task
	switch name := t.Meta(); {
	case at.kind == sectionEnd:
		return false
	case t.Implicit || name == "noop" || name == "flush_handlers" && !s.handlersWait:
		return true
	case len(t.When) == 0 || name == "reset_connection" || name == "refresh_inventory":
		return false
	}
	eval, err := s.Env.Evaluator(s.Context(), s.walker.batch.play, t, s.Host)
	if err != nil {
		return false
	}
	holds, doubt, err := keyword.Holds(eval, t.When)
	return err == nil && (!holds || doubt != nil)
}

func (s *scout) try(at *stop, begun int) {
	t := at.task
	x := s.Try(s.walker.batch.play, t, begun)
	if x == nil {
		return
	}
	if x.Outcome.Status != event.Skipped {
		s.noteRun(t)
	}
	s.handlersWait = s.handlersWait || x.Outcome.Changed() && t.Setting(playbook.Notify) != nil
	var blocks []*step
	for _, part := range x.Outcome.Parts() {
		switch {
		case part.Status != event.OK:
		case t.Kind == playbook.ActionTask:
			storeFacts(x, part)
		default:
			blocks = append(blocks, s.include(t, part, at.frame.marks|x.Marks)...)
		}
	}
	// A request holds the marks of its values, so they have to be foreseen too.
	s.walker.once.Trace(x, at.frame.marks, true)
	register(x)
	if blocks != nil {
		s.host.at.cursor.Insert(blocks)
	}
}

func (s *scout) noteRun(t *playbook.Task) {
	if t.Role != nil {
		s.host.at.advanceRole(t.Role, roleBegun)
	}
}
