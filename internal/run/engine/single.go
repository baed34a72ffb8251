package engine

import (
	"context"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/runonce"
)

// RunPlay runs one play, for a caller that chooses the next by its outcome and ends with Recap.
// It returns those of the named hosts that failed, were lost, or were stopped by another's failure.
// A run_once task that the memory has is not run again. The memory may be nil.
func (e *Engine) RunPlay(ctx context.Context, play *playbook.Play, hosts []string, memory *runonce.Memory) (unfinished []string, err error) {
	e.memory = memory
	defer func() { e.memory = nil }()
	if _, err := e.runPlay(ctx, play); err != nil {
		return nil, err
	}
	for _, name := range hosts {
		if h := e.fleet.host(name); h.failed || h.unreachable || e.fleet.stopped {
			unfinished = append(unfinished, name)
		}
	}
	return unfinished, ctx.Err()
}

// Recap sums up the plays that RunPlay has run, if there were any.
func (e *Engine) Recap() {
	if len(e.fleet.hosts) > 0 {
		e.env.Bus.Emit(e.recap())
	}
}

// TakeStats returns what set_stats has set since the last call, by host or under _run, and keeps it out of the recap.
func (e *Engine) TakeStats() *value.Dict {
	taken := e.stats.byOwner.Copy()
	for _, owner := range taken.Names() {
		e.stats.byOwner.Delete(owner)
	}
	return taken
}

// Outside returns a host's variables and its connection settings as they are outside any play.
func (e *Engine) Outside(ctx context.Context, host *vars.Host, k remote.Keywords) (value.Scope, remote.Target, error) {
	scope, err := e.env.Vars.Scope(ctx, nil, nil, host)
	if err == nil {
		err = host.Load()
	}
	if err != nil {
		return nil, remote.Target{}, err
	}
	target, err := e.env.Target(ctx, host.Name, scope, k)
	return scope, target, err
}
