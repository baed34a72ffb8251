// Package forecast tries out the tasks that a host has not reached, to find the requests that they are likely to make.
// It assumes that nothing changes. It has its own variables, files, plugins and bus, so the run cannot tell that it has happened.
package forecast

import (
	"context"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/ahead"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Tools stand in for a run's own. They warn of nothing, record nothing, decrypt nothing, and have no Python and no connections.
type Tools struct {
	Services *action.Services
	Jinja    *jinja.Env
	Loader   *playbook.Loader
}

// Forecast is one host's way through some tasks. It is for one goroutine.
type Forecast struct {
	Env  *executor.Env
	Host *vars.Host
	// Left says, by the place of each task that has not been asked about, why that is.
	Left map[diag.Pos]Reason

	ctx     context.Context
	stop    context.CancelFunc
	target  remote.Target
	guess   *ahead.Guess
	costs   *Costs
	targets map[targetKey]remote.Target
	// secrets is the run's own bus.
	secrets *event.Bus
	// begun is how many items of the task in hand the run has started itself.
	begun int
}

// Reason is why a task is not asked about.
type Reason string

// The reasons.
const (
	Secret    Reason = "it may hold a secret"
	Large     Reason = "its source is a folder or a large file"
	Dear      Reason = "rendering it twice takes longer than a round trip"
	NotShared Reason = "it has run_once or throttle"
	Elsewhere Reason = "it runs as another user, or over another connection"
	Unknown   Reason = "it depends on a result that was not there yet"
)

// Lasts reports whether another try would leave the task out too.
func (r Reason) Lasts() bool { return r != "" && r != Unknown && r != Elsewhere }

// New starts where a host of the run stands. Only the requests for target go into the guess. The caller calls Stop.
func New(ctx context.Context, run *executor.Env, tools *Tools, costs *Costs, h *vars.Host, target remote.Target, guess *ahead.Guess) *Forecast {
	services := *tools.Services
	services.Bus = event.NewBus()
	services.Content.Follow(run.Content)
	f := &Forecast{Left: map[diag.Pos]Reason{}, target: target, guess: guess, costs: costs, targets: map[targetKey]remote.Target{}, secrets: run.Bus}
	costs.noteTrip(guess.Trip)
	f.ctx, f.stop = context.WithCancel(ctx)
	f.Env = &executor.Env{Services: &services, Jinja: tools.Jinja, Connections: run.Connections, Check: run.Check, Diff: run.Diff, Compares: run.Compares, Source: source{f}}
	f.Env.Vars, f.Host = run.Vars.Shadow(tools.Jinja, services.Files, h)
	return f
}

// Context ends when there is no use in going on.
func (f *Forecast) Context() context.Context { return f.ctx }

// Stop ends the forecast.
func (f *Forecast) Stop() { f.stop() }

// Try works out a task's result, without the first items of its loop if those have been begun.
// It returns nil if there is none to go by, and stops the forecast if what follows would not count or would not run.
func (f *Forecast) Try(play *vars.Play, t *playbook.Task, begun int) *executor.Execution {
	if f.costs.tooHigh(t.Pos) {
		f.Left[t.Pos] = Dear
		f.Pass(t)
		return nil
	}
	started := time.Now()
	step := &executor.Step{Play: play, Task: t, SearchPath: t.SearchPath(play.Dir), Event: &event.Task{Pos: t.Pos}}
	if t.Kind == playbook.ActionTask && t.Resolved.Name != "" {
		step.Action = f.Env.Choose(t.Resolved)
		// No call is made, so there is no round trip to share.
		step.Action.OneCall = false
	}
	x := &executor.Execution{Env: f.Env, Step: step, Host: f.Host, StandsFor: []*vars.Host{f.Host}}
	f.begun = begun
	if x.Run(f.ctx); x.Abort != nil || f.ctx.Err() != nil || x.Outcome.Status == event.Failed && !x.Outcome.Ignored {
		f.stop()
		return nil
	}
	// A task that is skipped here says nothing of what it costs elsewhere.
	if x.Outcome.Status != event.Skipped {
		f.costs.noteTask(t.Pos, time.Since(started))
	}
	return x
}

// Pass goes by a task without evaluating it.
func (f *Forecast) Pass(t *playbook.Task) {
	for _, name := range t.Projections.Names() {
		f.Host.Set(name, resultOf(t))
	}
	if t.Register != "" {
		f.Host.Set(t.Register, unchanged(t))
	}
}

func resultOf(t *playbook.Task) value.Unknown { return value.Unknown{Task: t.Name.S, Pos: t.Pos} }

// unchanged is the result of a task that has gone well and found nothing to do.
func unchanged(t *playbook.Task) *value.Dict {
	return executor.UnknownResult(resultOf(t)).Set("changed", value.Bool(false)).Set("failed", value.Bool(false))
}

// Role is what a task means to a forecast, by what is written.
type Role uint8

// The roles.
const (
	// Passed tasks change nothing that a later request is likely to hold.
	Passed Role = iota
	// Local tasks set variables, or may end the host's play.
	Local
	// Asked tasks may make a request that can be asked ahead, or include some that do.
	Asked
	// Barrier tasks have an effect, if they run.
	Barrier
)

// RoleOf returns the role of an action or an include.
func RoleOf(env *executor.Env, t *playbook.Task) Role {
	if t.Kind != playbook.ActionTask {
		return Asked
	}
	if t.Resolved.Name == "" || t.Setting(playbook.DelegateTo) != nil || t.Async != nil || t.Loop != nil && t.Loop.Pause != nil {
		return Barrier
	}
	switch chosen := env.Choose(t.Resolved); {
	case chosen.Traits.Purpose.SetsHostVariables() && chosen.Local, chosen.Traits.Purpose == action.Checks && chosen.Local:
		return Local
	case chosen.Local, chosen.Traits.Purpose == action.GathersFacts && !t.Resolved.Local:
		return Passed
	case !chosen.OnlyCalls || env.NeedsPython(t.Resolved) != "" || !chosen.Delegates && !chosen.Traits.CanLook():
		return Barrier
	}
	return Asked
}
