package rehearsal

import (
	"cmp"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// Visit is a task that a run would carry out on one host, for one item of its loop.
type Visit struct {
	// Task has no Args when there is a Fault. Otherwise they may hold unknown values.
	*action.Task
	Written *playbook.Task
	// Scope holds the task's variables, and Loop those that its loop adds.
	Scope *vars.Scope
	Loop  *value.Dict

	// For are the hosts that have come to the task and get this result: several under run_once.
	For []*vars.Host

	// Awaits is what decides whether the task runs. It is nil for one that will.
	Awaits *value.Unknown
	// Tolerated says that the run would go on if the task failed.
	Tolerated bool
	// Fault is why the task cannot be rendered. Unless it is Certain, something that only a run defines may cure it.
	Fault   error
	Certain bool
	// UnknownDelegate says that it is not known which host acts.
	UnknownDelegate bool

	item *executor.Item
}

// Guesses returns the task as it would be if the doubtful tasks before it all ran, and if none did.
// One that cannot be rendered is left out.
func (v *Visit) Guesses() []*action.Task {
	var tasks []*action.Task
	for _, scope := range v.item.Env.Uncertain.Of(v.item.Host).Guessing(v.item.Visible) {
		it := *v.item
		it.Eval = it.Env.Jinja.Evaluator(it.Ctx, scope)
		if task, _, err := it.Prepare(); err == nil {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func (s *source) visit(it *executor.Item) {
	o, t := &it.Outcome, it.Task
	if t.Resolved.Name != "" && !s.visitor.Wants(t.Resolved.Name) {
		s.renderForLookups(it)
		o.Notify = keyword.Texts(it.Keywords().Inherited(playbook.Notify, "raw"))
		s.assumeFacts(it)
		s.checkKnown(it, t.Resolved.Name)
		return
	}
	task, _, err := it.Prepare()
	if task.Action.Name == "" {
		s.lose(it.Step, it.Host, Gap{What: "action", Err: err})
		return
	}
	s.checkKnown(it, task.Action.Name)
	v := &Visit{
		Task: task, Written: t, Scope: it.Scope, Loop: o.LoopVars, For: it.Reached, item: it,
		Awaits: o.Doubt.Cause, Tolerated: goesOnAfterFailure(it), Fault: cmp.Or(it.Faults.Loop, err),
	}
	if v.For == nil {
		v.For = it.StandsFor
	}
	_, unseen := s.unseen.Load(it.Host)
	v.Certain = jinja.IsUndefined(v.Fault) && !unseen && !strings.Contains(v.Fault.Error(), "ansible_")
	if setting := t.Setting(playbook.DelegateTo); setting != nil {
		delegate, _ := it.Eval.Resolve(setting.Value)
		if awaits, unknown := delegate.(value.Unknown); unknown {
			s.gap(it.Step, it.Host, Gap{What: "delegate", Awaits: &awaits})
			v.UnknownDelegate, v.Awaits = true, cmp.Or(v.Awaits, &awaits)
		}
	}
	s.visitor.Visit(it.Ctx, v)
}

// renderForLookups renders a task that is of no other interest, if it may use the url lookup.
func (s *source) renderForLookups(it *executor.Item) {
	if s.lookups != nil && s.lookups.Used() {
		_, _, _ = it.Prepare() // the run reports its faults
	}
}

func (s *source) checkKnown(it *executor.Item, module string) {
	if !s.visitor.Knows(module) {
		s.visitor.Gap(Gap{Task: it.Step.Event.Name, Pos: it.Task.Pos, Hosts: []string{it.Host.Name}, What: "module", Module: module})
	}
}

// assumeFacts gives an unknown value to the facts that the task's module would return.
func (s *source) assumeFacts(it *executor.Item) {
	traits := it.Step.Action.Traits
	if fact := traits.Fact(it.Task.Args); fact != "" && !jinja.IsTemplate(fact) {
		it.Outcome.Data.Set("ansible_facts", value.NewDict().Set(fact, resultOf(it.Step)))
	} else if fact != "" || traits.MaySetAnyVariable {
		s.unseen.Store(it.Host, true)
	}
}

// goesOnAfterFailure reports whether the run would go on after this task's module had failed.
func goesOnAfterFailure(it *executor.Item) bool {
	if setting := it.Task.Setting(playbook.IgnoreErrors); setting != nil {
		v, _ := it.Eval.Resolve(setting.Value)
		if _, unknown := v.(value.Unknown); unknown || it.Keywords().Flag(playbook.IgnoreErrors, false) {
			return true
		}
	}
	if it.Step.Rescued || len(it.Task.FailedWhen) == 0 {
		return it.Step.Rescued
	}
	failure := value.NewDict().Set("failed", value.Bool(true)).Set("rc", value.Int(1))
	fails, doubt, err := keyword.Holds(it.AsIfItGave(failure), it.Task.FailedWhen)
	return !fails || doubt != nil || err != nil
}
