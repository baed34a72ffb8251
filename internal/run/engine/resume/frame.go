package resume

import (
	"iter"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// Frame gives the tasks of a play, of an included file or of one flush of handlers their places in the journal.
type Frame struct {
	address *event.Address
	all     iter.Seq[*playbook.Task]

	// The rest is worked out at the first need.
	tasks map[*playbook.Task]*framed
	// common is the address, unless hosts have come here by different items of a loop.
	common string
}

type framed struct {
	journal.Identity
	// ref is for the latest spelling of the frame's address.
	ref *journal.Ref
}

// NewFrame takes all the tasks that are written there, whether or not they will run.
func NewFrame(address *event.Address, tasks iter.Seq[*playbook.Task]) *Frame {
	return &Frame{address: address, all: tasks}
}

func (f *Frame) identify(host string) {
	if f.tasks = map[*playbook.Task]*framed{}; f.address.IsSameForAll() {
		f.common = f.address.On(host)
	}
	twins := map[journal.Digest]int{}
	for t := range f.all {
		digest := written(t)
		f.tasks[t] = &framed{Identity: journal.Identity{Written: digest, Twins: twins[digest]}}
		twins[digest]++
	}
}

// ref describes a step of a play as one host has it.
func (f *Frame) ref(step *executor.Step, play int, host string) *journal.Ref {
	if f.tasks == nil {
		f.identify(host)
	}
	t, address := step.Task, f.common
	if address == "" {
		address = f.address.On(host)
	}
	own := f.tasks[t]
	if own.ref != nil && own.ref.Frame == address {
		return own.ref
	}
	traits := step.Action.Traits
	own.ref = &journal.Ref{Step: journal.Step{
		Place: journal.Place{Frame: address, Identity: own.Identity}, Play: play, Name: nameOf(t), Action: t.Resolved.Name, Pos: t.Pos.String(),
		Checks: traits.Purpose == action.Checks, Acts: !step.IsQuick() && traits.EffectWith(t.Args) == module.ChangesAnything,
		Incidental: t.Kind != playbook.ActionTask || traits.Purpose == action.GathersFacts, ForAll: step.ForAll,
	}}
	if t.Loop != nil {
		own.ref.Loop = journal.NewSummer().Texts(t.Loop.With).Values(t.Loop.Items).Sum()
	}
	return own.ref
}

func nameOf(t *playbook.Task) string { return t.Title(t.Name.S) }

// written sums up what a task does. Its name and tags, how it reaches its host, what its failure means and whom it notifies have no part in that.
// Neither have the loop and the variables of an include, since the tasks that it brings in speak for themselves.
func written(t *playbook.Task) journal.Digest {
	action := t.Resolved.Name
	if action == "" {
		action = t.Action.S
	}
	sum := journal.NewSummer().Texts(action).Values(t.Args, t.ArgsTemplate)
	if t.Kind != playbook.ActionTask {
		return sum.Sum()
	}
	sum.Texts(t.Register).Values(t.Projections, t.OwnVars())
	for _, list := range [...][]value.Value{t.When, t.ChangedWhen, t.FailedWhen, t.Until, t.Environment} {
		sum.Values(list...)
	}
	for _, keyword := range [...]playbook.Keyword{playbook.Become, playbook.BecomeUser, playbook.CheckMode, playbook.DelegateTo, playbook.RunOnce} {
		var v value.Value
		if setting := t.Setting(keyword); setting != nil {
			v = setting.Value
		}
		sum.Values(v)
	}
	if t.Loop != nil {
		sum.Texts(t.Loop.With).Values(t.Loop.Items)
	}
	return sum.Sum()
}
