package executor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/lookup"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
)

// Execution is one task on one host. It runs beside the others, and changes nothing shared.
type Execution struct {
	Env  *Env
	Step *Step
	Host *vars.Host
	// StandsFor are the hosts that get the result: the host alone, unless the task is run_once.
	StandsFor []*vars.Host
	// Once is set for a run_once task, unless it is to run as in Ansible.
	Once *Once
	// Reached are those of StandsFor that have come to a run_once task themselves.
	Reached []*vars.Host
	// Args, if set, replace those of the task, and Overrides are variables above all others. The debugger sets both.
	Args, Overrides *value.Dict
	// Errand counts the round trips of a step that is not quick.
	Errand *remote.Errand
	// Memory is nil in a run that has no journal.
	Memory *Memory

	// Run sets the rest. There is no Outcome if there is an Abort, a fault that ends the whole run.
	Outcome *Outcome
	Abort   error
	// Registered is the result as `register` keeps it, and Projected the variables that its expressions give.
	Registered, Projected *value.Dict
	// Marks are those of all that the execution has read.
	Marks value.Marks
	// LoopAwaits is set when it is not known which items the loop has.
	LoopAwaits *value.Unknown

	scope    *vars.Scope
	reporter reporter
	// begun is how many of the loop's items have been started, out of items.
	begun, items int
}

// ItemsBegun is for the goroutine of the execution. It returns 0 outside a loop, and once the last item has been started.
func (x *Execution) ItemsBegun() int {
	if x.begun == x.items {
		return 0
	}
	return x.begun
}

// Task returns the task with the arguments that this execution has.
func (x *Execution) Task() *playbook.Task {
	if x.Args == nil {
		return x.Step.Task
	}
	revised := *x.Step.Task
	revised.Args = x.Args
	return &revised
}

// Run works out the result, and shows it unless the step is quick.
func (x *Execution) Run(ctx context.Context) {
	started, step := time.Now(), x.Step
	defer func() {
		if cause := recover(); cause != nil {
			x.Abort = diag.At(step.Task.Pos, withoutData(diag.Panic(cause), step.Event.NoLog || step.Task.UnderNoLog()))
		}
	}()
	x.reporter = reporter{bus: x.Env.Bus, step: step, host: x.Host.Name, holds: step.IsQuick(), muted: !x.IsLive()}
	if x.Abort = x.loadVariables(ctx); x.Abort != nil {
		return
	}
	x.repeatKeptFacts()
	if x.Env.Profile.FirstFoundFollowsAction {
		ctx = lookup.ForAction(ctx, step.Task.Action.S)
	}
	if step.Event.NoLog {
		defer x.Env.Bus.Hush()()
	}
	if x.Memory != nil && x.Memory.Mode == Recalled {
		x.recall(ctx)
		return
	}
	x.reporter.emit(x.started(ctx))
	last := x.work(x.Memory.watch(ctx))
	x.Outcome.started = started
	x.register(last)
	x.record(last)
	if ctx.Err() == nil {
		result := x.reporter.result(x.Outcome)
		result.Waited = turn.Of(ctx).Waited()
		if x.Errand != nil {
			result.Trips.Made, result.Trips.Saved, result.Trips.Why = x.Errand.Tally()
		}
		x.reporter.emit(result)
	}
}

// work sets the Outcome, and returns the task's own item or the last of its loop.
func (x *Execution) work(ctx context.Context) *Item {
	last := x.newItem(ctx, nil, nil)
	if x.Step.Task.Loop != nil {
		x.Outcome, last = x.loop(last)
	} else {
		x.Outcome = x.runItem(last)
	}
	return last
}

// withoutData keeps a panic from quoting what no_log hides. The stack stays.
func withoutData(err error, noLog bool) error {
	if bug, ok := errors.AsType[*diag.Bug](err); ok && noLog && bug.MayQuoteData {
		bug.Cause = "(hidden by no_log)"
	}
	return err
}

func (x *Execution) loadVariables(ctx context.Context) (err error) {
	x.scope, err = x.Env.Vars.Scope(ctx, x.Step.Play, x.Step.Task, x.Host)
	return err
}

func (x *Execution) runItem(it *Item) *Outcome {
	o := it.run()
	x.Marks |= it.marks
	return o
}

// Show emits the events that a quick step has held back.
func (x *Execution) Show() { x.reporter.release() }

// Reveal has a Redone execution shown and counted after all.
func (x *Execution) Reveal() { x.Memory.Mode, x.reporter.muted = Live, false }

// Failure is the message of a task that has failed.
func (x *Execution) Failure() string {
	if x.Outcome.NoLog {
		return "no_log hides why"
	}
	message, _ := x.Outcome.Data.Get("msg")
	return value.Text(x.Env.Bus.MaskValue(cmp.Or(message, value.None)))
}

// Variables returns the task's variables on the host, once it has run.
func (x *Execution) Variables() value.Scope {
	if x.Overrides.Len() == 0 {
		return x.scope
	}
	return &vars.Overlay{Vars: x.Overrides, Under: x.scope}
}

// Target returns the connection settings that the task has, without running it. The delegate may be nil.
func (x *Execution) Target(ctx context.Context, delegate *vars.Host) (remote.Target, error) {
	if err := x.loadVariables(ctx); err != nil {
		return remote.Target{}, err
	}
	it := x.newItem(ctx, nil, nil)
	it.Outcome.Delegate = delegate
	return it.Target()
}
