package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"muster/internal/connect/remote/ahead"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/debugger"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
	"muster/internal/template/templatefile"
)

// round is one task on the hosts that have reached it. It holds what must be the same for all of them.
type round struct {
	step  *executor.Step
	frame *frame
	// left are the hosts that could be reached before the task.
	left []*host

	// handler is set for a handler itself, and not for what one includes.
	handler bool
	// shown says that the task has been announced.
	shown                   bool
	runOnce, anyErrorsFatal bool
	throttle                int
	// turn is set for a task that runs once for several plays.
	turn *runonce.Turn
}

func (w *walker) task(s *stop, hosts, left []*host) error {
	t := s.task
	r, err := w.newRound(s, hosts[0])
	if s.kind == handler {
		w.beginHandler(t, hosts, err == nil && r.isForAll())
	}
	if err != nil {
		return err
	}
	if r.left = left; t.Kind == playbook.MetaTask {
		if err = w.meta(r, hosts); err == nil {
			w.limitFailures(left, nil)
		}
	} else {
		var allowed bool
		if allowed, err = w.selection.stepAllows(w.ctx, r.step.Event.Name); allowed {
			err = w.run(r, hosts)
		}
	}
	if err == nil && t.InHandlers {
		w.endHandler(hosts)
	}
	return err
}

// isForAll reports whether one host runs the task for all.
func (r *round) isForAll() bool {
	if t := r.step.Task; t.Kind == playbook.MetaTask {
		meta, _ := metaActionNamed(t.Meta())
		return meta.once
	}
	return r.runOnce || r.step.Action.Once
}

// newRound renders with the first host's variables.
func (w *walker) newRound(s *stop, first *host) (*round, error) {
	env, b, t, f := w.env, w.batch, s.task, first.frameOf(s)
	eval, err := env.Evaluator(w.ctx, b.play, t, first.vars)
	if err = cmp.Or(s.fault, err); err != nil {
		return nil, err
	}
	step := &executor.Step{
		Play: b.play, Task: t, SearchPath: t.SearchPath(b.play.Dir), Rescued: first.at.cursor.Guarded(!env.Profile.HandlersFailPastRescue),
		Handling: f.handling, OnNotify: w.onNotify,
		Place: uncertain.Place{Pos: t.Pos, Batch: b.event.ID, Patterns: b.settings.Patterns, MayBeNotified: f.handling && env.Source.Assumes()},
	}
	if t.Kind == playbook.ActionTask && t.Resolved.Name != "" {
		step.Action = env.Choose(t.Resolved)
	}
	k := env.Keywords(eval, &t.Context)
	r := &round{
		step: step, frame: f, handler: s.kind == handler, runOnce: k.Flag(playbook.RunOnce, false), throttle: k.Number(playbook.Throttle, 0),
		anyErrorsFatal: t.Says(playbook.AnyErrorsFatal, env.Config.AnyErrorsFatal),
	}
	if k.Err != nil {
		return nil, k.Err
	}
	step.Event = &event.Task{
		ID: w.ids.next(), Play: b.event, Address: f.addresses.of(t), Name: t.Title(env.Title(eval, t.Name)),
		Action: t.Action.S, Args: t.Args, Pos: t.Pos, Tags: s.tags, Handler: t.InHandlers, Resolved: t.Resolved.Name,
		// These two may need a loop's item, so an error is left to each execution, which renders them again.
		Check: env.Keywords(eval, &t.Context).Flag(playbook.CheckMode, env.Check),
		NoLog: env.Keywords(eval, &t.Context).Flag(playbook.NoLog, env.Config.NoLog),
	}
	if step.Event.Name != writtenName(t) {
		step.Event.Written, step.Event.NamedFor = writtenName(t), first.name
	}
	if t.Loop != nil {
		step.Event.LoopWith = t.Loop.With
	}
	if t.Role != nil {
		step.Event.Role = t.Role.FullName()
	}
	if b.independent {
		return r, r.checkIndependent(env)
	}
	step.ForAll = r.isForAll()
	return r, nil
}

func (w *walker) run(r *round, hosts []*host) error {
	// A resumed run shows a task only once it knows that some host runs it.
	if w.resume == nil || w.resume.Review == nil {
		w.show(r)
	}
	executions, err := w.assign(r, hosts)
	if refused, ok := errors.AsType[*runonce.RefusedError](err); ok {
		w.show(r)
		w.refuse(r, refused)
		return nil
	}
	if err != nil || w.roster.fleet.stopped {
		return err
	}
	if executions, err = w.remember(r, executions); err != nil {
		return err
	}
	if err := w.recall(r); err != nil {
		return err
	}
	err = w.execute(r, executions)
	// What has succeeded is remembered even after an interrupt.
	if r.turn.End(w.ctx); err != nil {
		return err
	}
	w.scheduler.work.committing(executions)
	for i, x := range executions {
		w.env.Source.Review(w.ctx, x)
		if executions[i], err = w.debug(r, x); err != nil {
			return err
		}
		if err := w.committer.commit(r, executions[i]); err != nil {
			return err
		}
	}
	if r.step.Task.Kind != playbook.ActionTask {
		if err := w.include(r, executions); err != nil {
			return err
		}
	}
	w.spreadFailure(r, executions)
	return nil
}

// assign decides which hosts execute the task, and for whom.
func (w *walker) assign(r *round, hosts []*host) ([]*executor.Execution, error) {
	switch {
	case w.pass != nil:
		return w.assignRemembering(r, hosts)
	case r.runOnce:
		return w.once.Plan(w.planning(r), w.request(r, hosts))
	}
	return w.assignEach(r, varsOf(hosts)), nil
}

func (w *walker) planning(r *round) context.Context {
	return templatefile.UnderNoLog(w.ctx, r.step.Task.UnderNoLog())
}

func (w *walker) request(r *round, hosts []*host) runonce.Request {
	members := w.roster.members
	return runonce.Request{
		Step: r.step, Hosts: varsOf(hosts), Included: r.frame.included, Marks: r.frame.marks,
		Reachable: varsOf(those(members, func(h *host) bool { return !h.unreachable })), Active: varsOf(those(members, (*host).active)),
	}
}

// assignEach is for a task that is not run_once.
func (w *walker) assignEach(r *round, own []*vars.Host) []*executor.Execution {
	if r.step.Action.Once {
		own = []*vars.Host{w.executorAmong(r, own)}
	}
	executions, storage := make([]*executor.Execution, len(own)), make([]executor.Execution, len(own))
	for i, h := range own {
		storage[i] = executor.Execution{Env: w.env, Step: r.step, Host: h, StandsFor: own[i : i+1]}
		executions[i] = &storage[i]
	}
	if r.frame.once {
		executions[0].Once = runonce.Included(own[0], varsOf(w.roster.members))
	}
	return executions
}

func (w *walker) execute(r *round, executions []*executor.Execution) error {
	if slices.ContainsFunc(executions, (*executor.Execution).IsLive) {
		w.show(r)
	}
	w.giveErrands(r, executions)
	w.scheduler.run(w.ctx, r, executions, w.pinnedFork)
	w.executed(r, executions)
	return context.Cause(w.ctx)
}

func (w *walker) show(r *round) {
	if !r.shown {
		r.shown = true
		w.env.Bus.Emit(event.TaskStarted{Task: r.step.Event})
	}
}

// debug lets the user look at a result and run the task again, until there is an execution to commit.
func (w *walker) debug(r *round, x *executor.Execution) (*executor.Execution, error) {
	for x.IsLive() && debugger.Stops(w.ctx, x, w.debugs) {
		x.Show()
		again, err := debugger.Converse(templatefile.UnderNoLog(w.ctx, r.step.Task.UnderNoLog()), x)
		if w.env.NoteEffect(ahead.Wait); again == nil {
			return x, err
		}
		again.Memory = x.Memory.Again()
		if err := w.execute(r, []*executor.Execution{again}); err != nil {
			return nil, err
		}
		x = again
	}
	return x, nil
}
