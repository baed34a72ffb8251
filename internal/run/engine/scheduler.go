package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/config"
	"muster/internal/run/engine/executor"
	"muster/internal/template/templatefile"
)

// scheduler runs the executions of a batch's tasks, as many at once as the forks and `throttle` allow.
type scheduler struct {
	config *config.Config
	// limits is nil when the user has chosen the number of forks.
	limits *turn.Limits
	crew   crew
	work   *workInHand

	// walking is held by a walker except while its hosts work.
	walking sync.Mutex
	// forks and throttles bound the walkers, where each host has its own. Within one walker's task, its workers are the bound.
	forks     limiter
	throttles map[diag.Pos]limiter
}

// localWorkers is how many hosts evaluate a task at once when it never waits for a host.
// It is above the number of cores because a lookup may wait.
const localWorkers = 16

func newScheduler(c *config.Config, limits *turn.Limits) *scheduler {
	s := &scheduler{config: c, limits: limits, crew: make(crew), work: newWorkInHand(), throttles: map[diag.Pos]limiter{}}
	if c.ForksSet {
		s.forks = make(limiter, c.Forks)
	}
	return s
}

func (s *scheduler) close() { s.crew.dismiss() }

// pinnedFork is one that a host keeps from task to task, under the host_pinned strategy.
type pinnedFork struct{ fork *turn.Fork }

// pin waits for a fork, and returns it with the function that gives it back.
func (s *scheduler) pin() (*pinnedFork, func()) {
	release, fork := s.forks.hold(), s.limits.Fork()
	return &pinnedFork{fork}, func() {
		fork.Release()
		release()
	}
}

// run is the only time that a walker lets go: under the linear strategy, nothing that an execution reads changes until all have ended.
// pinned may be nil.
func (s *scheduler) run(ctx context.Context, r *round, executions []*executor.Execution, pinned *pinnedFork) {
	throttle := s.throttle(r)
	s.walking.Unlock()
	defer s.walking.Lock()
	defer throttle.hold()()
	if pinned == nil {
		defer s.forks.hold()()
	}

	ctx = templatefile.UnderNoLog(ctx, r.step.Task.UnderNoLog())
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; int(i) < len(executions) && ctx.Err() == nil; i = next.Add(1) - 1 {
			s.takeTurn(ctx, executions[i], pinned)
		}
	}
	var workers sync.WaitGroup
	for range s.workers(r, len(executions)) - 1 {
		workers.Add(1)
		s.crew.start(func() {
			defer workers.Done()
			work()
		})
	}
	work()
	workers.Wait()
}

func (s *scheduler) workers(r *round, hosts int) int {
	switch {
	case r.runOnce:
		// Variants often write to one place on one delegate.
		return 1
	case s.config.ForksSet:
		hosts = min(hosts, s.config.Forks)
	}
	if r.throttle > 0 {
		hosts = min(hosts, r.throttle)
	}
	if r.step.IsQuick() {
		hosts = min(hosts, localWorkers)
	}
	return hosts
}

// throttle returns the bound on the walkers that are at this task.
func (s *scheduler) throttle(r *round) limiter {
	if r.throttle <= 0 {
		return nil
	}
	pos := r.step.Task.Pos
	if s.throttles[pos] == nil {
		s.throttles[pos] = make(limiter, r.throttle)
	}
	return s.throttles[pos]
}

// takeTurn runs an execution with a context of its own, which holds its fork and outlasts an interrupt while it must.
func (s *scheduler) takeTurn(ctx context.Context, x *executor.Execution, pinned *pinnedFork) {
	if x.Step.IsQuick() {
		x.Run(ctx)
		return
	}
	var fork *turn.Fork
	if pinned != nil {
		fork = pinned.fork
	} else {
		fork = s.limits.Fork()
		defer fork.Release()
	}
	t, own := turn.Start(ctx, fork)
	defer t.End()
	s.work.begin(t, x.Host, x.Step.Event.Name)
	if t.Proceed() == nil {
		x.Run(x.Errand.Context(own))
	}
	s.work.end(t, x.Host, x.Step.Task, own.Err() == nil)
}

// limiter bounds how many hosts do something at once. The nil limiter has no bound.
type limiter chan struct{}

func (l limiter) hold() (release func()) {
	if l == nil {
		return func() {}
	}
	l <- struct{}{}
	return func() { <-l }
}
