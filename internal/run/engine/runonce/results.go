package runonce

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
)

// Trace remembers which of the variables that a task sets follow from a variant or from platform facts, even where
// this host skipped the task, so that later run_once tasks can tell why hosts differ. The marks are those of the includes
// that led to the task, and first says that the host is the first of its batch.
func (p *Planner) Trace(x *executor.Execution, marks value.Marks, first bool) {
	t, store := x.Step.Task, p.env.Vars
	p.notePerVariant(x)
	marks = (marks | x.Marks) & (value.Platform | value.Identity)
	for _, name := range t.RegisteredNames() {
		if namesCPU(x.Outcome.Data) {
			marks |= value.CPU
		}
		store.Trace(name, marks, first)
	}
	if marks == 0 {
		return
	}
	if x.Step.Action.Traits.Purpose == action.SetsVariables {
		for _, name := range t.Args.Names() {
			store.Trace(name, marks, false)
		}
	}
	if !x.Outcome.SetsHostVariables() {
		return
	}
	for _, part := range x.Outcome.Parts() {
		if part.Purpose.SetsHostVariables() {
			for _, name := range part.Facts().Names() {
				store.Trace(name, marks, false)
			}
		}
	}
}

func (p *Planner) notePerVariant(x *executor.Execution) {
	divided := x.Once != nil && x.Once.Job.Divided
	if !divided && len(p.perVariant) == 0 {
		return
	}
	t := x.Step.Task
	names := t.RegisteredNames()
	if x.Step.Action.Traits.Purpose == action.SetsVariables {
		names = append(names, t.Args.Names()...)
	}
	for _, name := range names {
		if delete(p.perVariant, name); divided {
			p.perVariant[name] = true
		}
	}
}

// Notifications returns those of a result's notifications that count. A later variant of a delegated task
// must not run a handler's command a second time.
func Notifications(x *executor.Execution, o *executor.Outcome, handlersFor func(string) []*playbook.Task) []string {
	notified := func(earlier *executor.Execution) bool {
		return earlier.Outcome != nil && earlier.Outcome.Status == event.OK && earlier.Outcome.Changed()
	}
	if x.Once == nil || o.Delegate == nil || x.Env.Source.Assumes() || x.Step.Action.Local || !slices.ContainsFunc(x.Once.Earlier, notified) {
		return o.Notify
	}
	return slices.DeleteFunc(slices.Clone(o.Notify), func(notification string) bool {
		return slices.ContainsFunc(handlersFor(notification), func(handler *playbook.Task) bool {
			return !handler.Says(playbook.RunOnce, false) && staging.UseOf(handler.Resolved.Name, handler.Args).Kind == staging.Opaque
		})
	})
}
