package engine

import (
	"context"
	"errors"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/debugger"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/fate"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
	"muster/internal/template/templatefile"
)

// round is one task on the hosts that have reached it. It holds what must be the same for all of them.
type round struct {
	step  *executor.Step
	frame frame

	runOnce, anyErrorsFatal bool
	throttle                int
}

func (w *walker) task(f frame, t *playbook.Task, hosts []*host) error {
	if w.skipUntil != nil && t != w.skipUntil {
		return nil
	}
	w.skipUntil = nil
	if hosts = those(hosts, func(h *host) bool { return h.mustRun(t) }); len(hosts) == 0 {
		return nil
	}
	if t.Implicit {
		return w.flush(f, f.addresses.of(t), hosts)
	}
	tags, err := w.env.Tags(w.ctx, w.batch.play, t)
	if err != nil || !t.InHandlers && !w.selection.tags.Selects(tags) {
		return err
	}
	for _, h := range hosts {
		h.at.section = f.section
	}
	r, err := w.newRound(f, t, tags, hosts[0])
	if err != nil {
		return err
	}
	if t.Kind == playbook.MetaTask {
		return w.meta(r, hosts)
	}
	if allowed, err := w.selection.stepAllows(w.ctx, r.step.Event.Name); !allowed {
		return err
	}
	w.env.Bus.Emit(event.TaskStarted{Task: r.step.Event})
	return w.run(r, hosts)
}

// newRound renders with the first host's variables.
func (w *walker) newRound(f frame, t *playbook.Task, tags []string, first *host) (*round, error) {
	env, b := w.env, w.batch
	eval, err := env.Evaluator(w.ctx, b.play, t, first.vars)
	if err != nil {
		return nil, err
	}
	step := &executor.Step{
		Play: b.play, Task: t, SearchPath: t.SearchPath(b.play.Dir), Rescued: f.onFailure == fate.Rescue,
		Handling: f.handling, OnNotify: w.scheduler.work.notify,
		Place: uncertain.Place{Pos: t.Pos, Batch: b.event.ID, Patterns: b.settings.Patterns, MayBeNotified: f.handling && env.Source.Assumes()},
	}
	if t.Kind == playbook.ActionTask && t.Resolved.Name != "" {
		step.Action = env.Choose(t.Resolved)
	}
	k := env.Keywords(eval, &t.Context)
	r := &round{
		step: step, frame: f, runOnce: k.Flag(playbook.RunOnce, false), throttle: k.Number(playbook.Throttle, 0),
		anyErrorsFatal: t.Says(playbook.AnyErrorsFatal, env.Config.AnyErrorsFatal),
	}
	if k.Err != nil {
		return nil, k.Err
	}
	step.Event = &event.Task{
		ID: w.ids.next(), Play: b.event, Address: f.addresses.of(t), Name: t.Title(env.Title(eval, t.Name)),
		Action: t.Action.S, Args: t.Args, Pos: t.Pos, Tags: tags, Handler: t.InHandlers, Resolved: t.Resolved.Name,
		// These two may need a loop's item, so an error is left to each execution, which renders them again.
		Check: env.Keywords(eval, &t.Context).Flag(playbook.CheckMode, env.Check),
		NoLog: env.Keywords(eval, &t.Context).Flag(playbook.NoLog, env.Config.NoLog),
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
	return r, nil
}

func (w *walker) run(r *round, hosts []*host) error {
	executions, err := w.assign(r, hosts)
	if refused, ok := errors.AsType[*runonce.RefusedError](err); ok {
		w.committer.refuse(r, refused)
		return nil
	}
	if err != nil || w.roster.fleet.stopped {
		return err
	}
	if err := w.execute(r, executions); err != nil {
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
	includes, err := w.loadIncludes(r, executions)
	if err != nil {
		return err
	}
	if !w.batch.independent {
		w.committer.spreadFailure(r, executions, w.batch.settings.maxFailPercentage)
	}
	for _, inc := range includes {
		if err := w.include(r, inc, len(executions) == 1 && executions[0].Once != nil); err != nil {
			return err
		}
	}
	return nil
}

// assign decides which hosts execute the task, and for whom.
func (w *walker) assign(r *round, hosts []*host) ([]*executor.Execution, error) {
	members := w.roster.members
	if r.runOnce {
		return w.once.Plan(templatefile.UnderNoLog(w.ctx, r.step.Task.UnderNoLog()), runonce.Request{
			Step: r.step, Hosts: varsOf(hosts), Included: r.frame.included, Marks: r.frame.marks,
			Reachable: varsOf(those(members, func(h *host) bool { return !h.fate.Unreachable() })), Active: varsOf(those(members, (*host).active)),
		})
	}
	if r.step.Action.Once {
		hosts = hosts[:1]
	}
	own := varsOf(hosts)
	executions, storage := make([]*executor.Execution, len(own)), make([]executor.Execution, len(own))
	for i, h := range own {
		storage[i] = executor.Execution{Env: w.env, Step: r.step, Host: h, StandsFor: own[i : i+1]}
		executions[i] = &storage[i]
	}
	if r.frame.once {
		executions[0].Once = runonce.Included(own[0], varsOf(members))
	}
	return executions, nil
}

func (w *walker) execute(r *round, executions []*executor.Execution) error {
	w.scheduler.run(w.ctx, r, executions, w.pinnedFork)
	return context.Cause(w.ctx)
}

// debug lets the user look at a result and run the task again, until there is an execution to commit.
func (w *walker) debug(r *round, x *executor.Execution) (*executor.Execution, error) {
	for debugger.Stops(w.ctx, x, w.debugs) {
		x.Show()
		again, err := debugger.Converse(templatefile.UnderNoLog(w.ctx, r.step.Task.UnderNoLog()), x)
		if again == nil {
			return x, err
		}
		if err := w.execute(r, []*executor.Execution{again}); err != nil {
			return nil, err
		}
		x = again
	}
	return x, nil
}
