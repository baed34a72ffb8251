package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// source is the executor.Source of a rehearsal.
type source struct {
	visitor Visitor
	facts   *value.Dict
	lookups LookupVisitor
	// unseen holds the hosts on which something that was not followed may have defined variables,
	// so that an undefined one proves nothing. unreachable holds those that gave no facts.
	unseen, unreachable sync.Map
}

func (s *source) Assumes() bool { return true }

func (s *source) Answer(it *executor.Item) error {
	o, condition := &it.Outcome, it.Condition
	if it.Faults.When != nil {
		// What the condition lacks may be something that only a run defines.
		condition = resultOf(it.Step)
	}
	o.Doubt = it.Env.Uncertain.Of(it.Host).Doubt(it.Step.Place, condition)
	o.Data = executor.UnknownResult(resultOf(it.Step))
	switch purpose := it.Step.Action.Traits.Purpose; {
	case it.Task.Kind != playbook.ActionTask:
		s.askToInclude(it)
	case purpose == action.GathersFacts:
		s.gather(it)
	case it.Step.Action.Local && (purpose.OnlySets() || purpose.OnlyChecksOrPrints()):
		s.runLocal(it)
	default:
		s.visit(it)
	}
	s.passed(it, o.Doubt.Cause)
	return nil
}

func (s *source) Skip(it *executor.Item) {
	s.passed(it, it.Env.Uncertain.Of(it.Host).Doubt(it.Step.Place, nil).Cause)
}

func (s *source) passed(it *executor.Item, doubt *value.Unknown) {
	if s.lookups != nil && s.lookups.Used() {
		task := &action.Task{Event: it.Step.Event, Host: it.Host.Name, NoLog: it.Outcome.NoLog}
		s.lookups.Passed(&Visit{Task: task, Awaits: doubt, Tolerated: goesOnAfterFailure(it)})
	}
}

// Review keeps the host from failing, and notes what it registers.
func (s *source) Review(ctx context.Context, x *executor.Execution) {
	if x.Abort != nil {
		s.lose(x.Step, x.Host, Gap{What: "task", Err: x.Abort})
		x.Abort, x.Outcome = nil, &executor.Outcome{Data: executor.UnknownResult(resultOf(x.Step)), Status: event.Skipped}
		x.Registered, x.Projected = x.Outcome.Data, value.NewDict()
		for _, name := range x.Step.Task.Projections.Names() {
			x.Projected.Set(name, resultOf(x.Step))
		}
	}
	if x.Outcome.Status != event.Skipped {
		x.Outcome.Status = event.OK
	}
	for _, name := range x.Step.Task.RegisteredNames() {
		for _, h := range x.StandsFor {
			x.Env.Uncertain.Of(h).WillSet(name, false, variablesOf(ctx, x.Env, x.Step, h))
		}
	}
}

// ResetConnection leaves the connection open, for the run that follows.
func (s *source) ResetConnection(context.Context, *executor.Execution) error { return nil }

func (s *source) RefusesVariants(task *event.Task, mode string, describe func() string) bool {
	s.visitor.Variants(task, mode, describe())
	return false
}

// Tolerates makes a gap of every fault, since the run may never get there.
func (s *source) Tolerates(f executor.Fault) bool {
	gap := Gap{Task: f.Name, Pos: f.Pos, What: f.What, Err: f.Err, NoLog: f.NoLog}
	for _, h := range f.Hosts {
		if gap.Hosts = append(gap.Hosts, h.Name); f.What == "task" {
			s.unseen.Store(h, true)
		}
	}
	s.visitor.Gap(gap)
	return true
}

// gap reports a gap in a task on one host.
func (s *source) gap(step *executor.Step, h *vars.Host, gap Gap) {
	gap.Task, gap.Pos, gap.Hosts, gap.NoLog = step.Event.Name, step.Task.Pos, []string{h.Name}, step.Event.NoLog
	s.visitor.Gap(gap)
}

// lose is gap, for a task that may have set any variable.
func (s *source) lose(step *executor.Step, h *vars.Host, gap Gap) {
	s.gap(step, h, gap)
	s.unseen.Store(h, true)
}

// resultOf stands for the result that the task will have in a run.
func resultOf(step *executor.Step) value.Unknown {
	return value.Unknown{Task: step.Event.Name, Pos: step.Task.Pos}
}

// askToInclude asks for an include, if it is known which.
func (s *source) askToInclude(it *executor.Item) {
	o, unknownResult := &it.Outcome, it.Outcome.Data
	err := cmp.Or(it.Faults.Loop, it.Task.Fault)
	if err == nil {
		err = it.AskToInclude()
	}
	awaits, unknown := value.FindUnknown(o.Args)
	switch {
	case err != nil:
		s.lose(it.Step, it.Host, Gap{What: "include", Err: err})
	case unknown:
		s.lose(it.Step, it.Host, Gap{What: "include", Awaits: &awaits})
	default:
		return
	}
	o.Data = unknownResult.Set("skipped", resultOf(it.Step))
}

// gather asks the host for its facts. When it cannot answer, as when an earlier task creates it, its platform is unknown.
func (s *source) gather(it *executor.Item) {
	o := &it.Outcome
	task, chosen, err := it.Prepare()
	own := o.Delegate == nil || o.Delegate == it.Host
	if _, tried := s.unreachable.Load(it.Host); own && tried {
		return
	}
	var result *value.Dict
	if err == nil {
		result, err = task.Run(it.Ctx, chosen)
	}
	if err == nil && result.Flag("failed") {
		err = errors.New(result.Text("msg"))
	}
	facts := result.Dict("ansible_facts").Copy()
	if err == nil {
		o.TakeResult(result)
	} else {
		s.lose(it.Step, it.Host, Gap{What: "facts", Err: err})
		if _, unreachable := errors.AsType[*remote.UnreachableError](err); own && unreachable {
			s.unreachable.Store(it.Host, true)
		}
		for _, name := range vars.PlatformFacts() {
			if _, _, defined := it.Own.Lookup("ansible_" + name); own && !defined {
				facts.Set("ansible_"+name, resultOf(it.Step))
			}
		}
	}
	for name, fact := range s.facts.Fields() {
		if facts.Has("ansible_"+name) && it.Host.Name != "localhost" {
			facts.Set("ansible_"+name, fact)
		}
	}
	o.Data.Set("ansible_facts", facts)
}
