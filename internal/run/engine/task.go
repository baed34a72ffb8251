package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/template/templatefile"
)

// round is one task on the hosts that have reached it.
type round struct {
	*walker
	// ctx is the batch's, marked for a task under no_log. An execution has a copy of the round, with the context of its turn.
	ctx   context.Context
	frame frame
	task  *playbook.Task
	event *event.Task
	// action is what the task's name resolves to. It is zero for an include, and for a name that is a template.
	action     action.Action
	searchPath []string

	runOnce, anyErrorsFatal bool
	throttle                int
}

// localWorkers is how many hosts evaluate a task at once when it never waits for a host.
// It is above the number of cores because a lookup may wait.
const localWorkers = 16

func (w *walker) task(f frame, t *playbook.Task, hosts []*host) error {
	if w.skipUntil != nil && t != w.skipUntil {
		return nil
	}
	w.skipUntil = nil
	if hosts = those(hosts, func(h *host) bool { return h.mustRun(t) }); len(hosts) == 0 {
		return nil
	}
	if t.Implicit {
		return w.flush(f, hosts)
	}
	tags, err := w.TagsOf(w.ctx, w.play, t)
	if err != nil || !t.InHandlers && !w.Tags.Selects(tags) {
		return err
	}
	for _, h := range hosts {
		h.section = f.section
	}
	r, err := w.newRound(f, t, tags, hosts[0])
	if err != nil {
		return err
	}
	if t.Kind == playbook.MetaTask {
		return r.meta(hosts)
	}
	if allowed, err := w.stepAllows(r.event.Name); !allowed {
		return err
	}
	w.Bus.Emit(event.TaskStarted{Task: r.event})
	return r.run(hosts)
}

// newRound settles, with the first host's variables, what must be the same for all.
func (w *walker) newRound(f frame, t *playbook.Task, tags []string, first *host) (*round, error) {
	eval, err := w.evaluator(t, first)
	if err != nil {
		return nil, err
	}
	r := &round{walker: w, ctx: templatefile.UnderNoLog(w.ctx, t.UnderNoLog()), frame: f, task: t, searchPath: t.SearchPath(w.play.Dir)}
	if t.Kind == playbook.ActionTask && t.Resolved.Name != "" {
		r.action = w.Choose(t.Resolved)
	}
	k := w.keywords(eval, &t.Context)
	r.runOnce = k.flag(playbook.RunOnce, false)
	r.throttle = k.number(playbook.Throttle, 0)
	r.anyErrorsFatal = t.Says(playbook.AnyErrorsFatal, w.Config.AnyErrorsFatal)
	if k.err != nil {
		return nil, k.err
	}
	// These two may need a loop's item, so each execution renders them again.
	r.event = &event.Task{
		ID: w.nextID(), Play: w.event, Name: t.Title(w.title(eval, t.Name)), Action: t.Action.S, Args: t.Args, Pos: t.Pos,
		Tags: tags, Handler: t.InHandlers, Resolved: t.Resolved.Name,
		Check: w.keywords(eval, &t.Context).flag(playbook.CheckMode, w.Check),
		NoLog: w.keywords(eval, &t.Context).flag(playbook.NoLog, w.Config.NoLog),
	}
	if t.Loop != nil {
		r.event.LoopWith = t.Loop.With
	}
	if t.Role != nil {
		r.event.Role = t.Role.FullName()
	}
	return r, r.checkStrategy()
}

func (r *round) checkStrategy() error {
	if !r.independent {
		return nil
	}
	if r.action.Once {
		return diag.Errorf(r.task.Pos, "The '%s' module bypasses the host loop, which is currently not supported in the free strategy "+
			"and would instead execute for every host in the inventory list.", r.task.Action.S)
	}
	if r.runOnce {
		r.warnf(diag.Pos{}, "Using run_once with the free strategy is not currently supported. This task will still be executed for every host in the inventory list.")
	}
	if r.anyErrorsFatal {
		r.warnf(diag.Pos{}, "Using any_errors_fatal with the free strategy is not supported, as tasks are executed independently on each host")
	}
	r.runOnce, r.anyErrorsFatal = false, false
	return nil
}

func (r *round) run(hosts []*host) error {
	executions, err := r.assign(hosts)
	if err != nil || r.stopped {
		return err
	}
	r.executeAll(executions)
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	r.work.committing(executions)
	if r.rehearsal != nil {
		return r.conclude(executions)
	}
	for i, x := range executions {
		if executions[i], err = r.debug(x); err != nil {
			return err
		}
		if err := r.commit(executions[i]); err != nil {
			return err
		}
	}
	includes, err := r.loadIncludes(executions)
	if err != nil {
		return err
	}
	r.spreadFailure(executions)
	for _, include := range includes {
		inner := r.frame
		inner.section, inner.marks = nil, inner.marks|include.marks
		inner.included, inner.once = include.steps, inner.once || len(executions) == 1 && executions[0].once != nil
		if err := r.steps(inner, include.steps, include.hosts); err != nil {
			return err
		}
	}
	return nil
}

// assign decides which hosts execute the task, and for whom.
func (r *round) assign(hosts []*host) ([]*execution, error) {
	if r.runOnce {
		return r.assignOnce(hosts)
	}
	if r.action.Once {
		hosts = hosts[:1]
	}
	executions, storage := make([]*execution, len(hosts)), make([]execution, len(hosts))
	for i, h := range hosts {
		storage[i] = execution{round: r, host: h, standsFor: hosts[i : i+1]}
		executions[i] = &storage[i]
	}
	if r.frame.once {
		executions[0].once = r.includedOnce(hosts[0])
	}
	return executions, nil
}

// executeAll is the only time that the coordinator lets go: nothing that an execution reads changes until all have ended.
func (r *round) executeAll(executions []*execution) {
	throttle := r.sharedThrottle()
	r.coordinating.Unlock()
	defer r.coordinating.Lock()
	defer throttle.hold()()
	defer r.forks.hold()()

	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; int(i) < len(executions) && r.ctx.Err() == nil; i = next.Add(1) - 1 {
			r.takeTurn(executions[i])
		}
	}
	var workers sync.WaitGroup
	for range r.concurrency(len(executions)) - 1 {
		workers.Add(1)
		r.crew.start(func() {
			defer workers.Done()
			work()
		})
	}
	work()
	workers.Wait()
}

func (r *round) concurrency(hosts int) int {
	switch {
	case r.runOnce:
		// Variants often write to one place on one delegate.
		return 1
	case r.Config.ForksSet:
		hosts = min(hosts, r.Config.Forks)
	}
	if r.throttle > 0 {
		hosts = min(hosts, r.throttle)
	}
	if r.isQuick() {
		hosts = min(hosts, localWorkers)
	}
	return hosts
}

// isQuick reports whether the task neither reaches a host nor waits. Its results are then shown in the hosts' order.
func (r *round) isQuick() bool {
	t := r.task
	waits := len(t.Until) > 0 || !value.IsNone(t.Retries) || t.Loop != nil && t.Loop.Pause != nil
	return !waits && (r.action.Local || t.Kind != playbook.ActionTask)
}

// sharedThrottle bounds the walkers of the free strategy that are at this task.
func (r *round) sharedThrottle() limiter {
	if !r.independent || r.throttle <= 0 {
		return nil
	}
	if r.throttles[r.task.Pos] == nil {
		r.throttles[r.task.Pos] = make(limiter, r.throttle)
	}
	return r.throttles[r.task.Pos]
}
