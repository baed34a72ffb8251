package engine

import (
	"context"
	"runtime"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/ahead"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/forecast"
)

// forecastLimit ends a forecast that has met a template which only a task that never runs would have rendered.
const forecastLimit = time.Second

// lookAhead is what the hosts of a batch share for looking ahead. It is nil where that is off.
type lookAhead struct {
	tools func() *forecast.Tools
	// busy bounds the forecasts in progress, which need nothing but the processor.
	busy  limiter
	hosts map[*host]*outlook
	costs *forecast.Costs

	includes includeCache
}

// outlook is one host's part of a lookAhead.
type outlook struct {
	*ahead.Host
	// left is that of the last forecast.
	left map[diag.Pos]forecast.Reason
	// registered has, by the name of a variable, the last task that reached the host and registered it.
	registered map[string]*playbook.Task
}

// reach reports whether a task is the same as the one whose result it replaces.
func (o *outlook) reach(t *playbook.Task) (repeats bool) {
	if t.Register == "" {
		return false
	}
	last := o.registered[t.Register]
	o.registered[t.Register] = t
	return last != nil && last != t && last.Resolved.Name == t.Resolved.Name && value.Equal(last.Args, t.Args)
}

func newLookAhead(tools func() *forecast.Tools, effects *ahead.Effects, members []*host, independent bool) *lookAhead {
	a := &lookAhead{tools: tools, busy: make(limiter, runtime.GOMAXPROCS(0)), hosts: map[*host]*outlook{}, costs: forecast.NewCosts(len(members))}
	for _, h := range members {
		a.hosts[h] = &outlook{
			Host: ahead.NewHost(effects, ahead.LimitsFor(len(members)), independent && len(members) > 1), registered: map[string]*playbook.Task{},
		}
	}
	return a
}

func (a *lookAhead) close() {
	for _, o := range a.hosts {
		o.Close()
	}
}

// giveErrands lets the executions of a round take the answers that are there, and ask for more.
func (w *walker) giveErrands(r *round, executions []*executor.Execution) {
	if r.step.IsQuick() {
		return
	}
	t, unfit := r.step.Task, w.whyNoAnswers(r.step)
	// A forecast must not count against a task's time limit.
	foresees := !r.frame.handling && t.Setting(playbook.Timeout) == nil && w.env.Config.TaskTimeout == 0
	for _, x := range executions {
		if x.Errand = (&remote.Errand{Left: unfit}); w.ahead == nil || unfit != "" || !x.IsLive() {
			continue
		}
		h := w.roster.fleet.host(x.Host.Name)
		o := w.ahead.hosts[h]
		x.Errand.Host, x.Errand.Sole, x.Errand.Left = o.Host, len(executions) == 1, string(o.left[t.Pos])
		repeats := o.reach(t)
		x.Errand.Foresee = func(target remote.Target, guess *ahead.Guess) {
			if foresees && (!guess.Holds || !o.left[t.Pos].Lasts()) {
				w.foresee(h, x, repeats, target, guess)
			}
		}
	}
}

func (w *walker) whyNoAnswers(step *executor.Step) string {
	switch {
	case w.ahead == nil:
		return ""
	case w.selection.step || w.debugs:
		return "the run stops to ask"
	case step.Task.Setting(playbook.DelegateTo) != nil:
		return "it is " + string(ahead.Delegation)
	case !step.Action.OnlyCalls:
		return "it is " + string(ahead.Work)
	}
	return ""
}

// foresee runs within an execution, just before its call.
func (w *walker) foresee(h *host, x *executor.Execution, repeats bool, target remote.Target, guess *ahead.Guess) {
	// Nearly every task reads the facts.
	if x.Step.Action.Traits.GathersFacts && h.vars.Facts().Len() == 0 {
		return
	}
	// The items that have been begun are tried again, and would leave no steps for the others.
	if x.ItemsBegun() >= guess.Steps() {
		return
	}
	defer w.ahead.busy.hold()()
	ctx, cancel := context.WithTimeout(w.ctx, forecastLimit)
	defer cancel()
	f := forecast.New(ctx, w.env, w.ahead.tools(), w.ahead.costs, h.vars, target, guess)
	defer f.Stop()
	w.newScout(f, h).run(x, repeats)
	w.ahead.hosts[h].left = f.Left
}
