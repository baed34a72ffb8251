package executor

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/base/diag"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// Source answers "what does this task return?". Running and rehearsing are one walk, with different sources.
type Source interface {
	// Assumes reports whether results are made up. Any task may then in truth fail, or change nothing.
	Assumes() bool
	// Answer fills in the Outcome of an item whose condition is not false. An error fails the item.
	// Hosts call it concurrently, each in the order of its own tasks; so too Skip.
	Answer(*Item) error
	// Skip hears of an item whose condition is false.
	Skip(*Item)
	// Review may change an execution that has ended, before its result counts.
	Review(context.Context, *Execution)
	// ResetConnection carries out that meta task.
	ResetConnection(context.Context, *Execution) error
	// RefusesVariants hears of a run_once task that differs between hosts, and reports whether that ends the run.
	RefusesVariants(task *event.Task, mode string, describe func() string) bool
	// Tolerates reports whether the walk goes on past a fault that would end a real run.
	Tolerates(Fault) bool
}

// Fault is an error that no host's result holds.
type Fault struct {
	// What cannot be carried out: a "play", a "task", or what a "result" asks for.
	What string
	Name string
	Pos  diag.Pos
	// Hosts is empty for a play.
	Hosts []*vars.Host
	NoLog bool
	Err   error
}

// Hosts is the Source of a real run: tasks run, and the results are the hosts' own.
type Hosts struct{}

func (Hosts) Assumes() bool { return false }

func (Hosts) Answer(it *Item) error {
	if err := cmp.Or(it.Faults.Loop, it.Faults.When, it.Faults.NoLog, it.Task.Fault); err != nil {
		return err
	}
	if it.Task.Kind != playbook.ActionTask {
		return it.AskToInclude()
	}
	task, chosen, err := it.prepareInTime()
	if task == nil || err != nil {
		return err
	}
	it.memory.begin(it, task, chosen)
	defer func() {
		it.Outcome.python = task.UsedPython
		it.memory.end(it)
	}()
	if it.isVouchedFor() {
		return nil
	}
	return it.attemptsWithOwnFiles(task, chosen)
}

func (Hosts) Skip(it *Item) { it.noteSkip() }

func (Hosts) Review(context.Context, *Execution) {}

func (Hosts) ResetConnection(ctx context.Context, x *Execution) error {
	target, err := x.Target(ctx, nil)
	// A plugin's connection lasts for one task only.
	if _, foreign := errors.AsType[*remote.PluginError](err); foreign {
		return nil
	}
	if err == nil {
		x.Env.Pool.Reset(target)
	}
	return diag.At(x.Step.Task.Pos, err)
}

func (Hosts) RefusesVariants(_ *event.Task, mode string, _ func() string) bool {
	return mode == RunOnceStrict
}

func (Hosts) Tolerates(Fault) bool { return false }
