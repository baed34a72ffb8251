package rehearsal

import (
	"cmp"
	"context"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/uncertain"
)

// runLocal runs an action that only works on variables.
func (s *source) runLocal(it *executor.Item) {
	o, traits := &it.Outcome, it.Step.Action.Traits
	sets := traits.Purpose.OnlySets()
	if !sets && (o.Doubt.Cause != nil || traits.Purpose == action.Prints && !it.Task.Registers()) {
		s.renderForLookups(it)
		return
	}
	task, chosen, err := it.Prepare()
	if awaits, unknown := traits.Awaits(task.Args); err == nil && unknown {
		if sets {
			s.lose(it.Step, it.Host, Gap{What: "arguments", Awaits: &awaits})
		}
		return
	}
	var result *value.Dict
	if err = cmp.Or(it.Faults.Loop, err); err == nil {
		result, err = task.Run(it.Ctx, chosen)
	}
	if err == nil && result.Flag("failed") {
		err = module.Failf("%s", cmp.Or(result.Text("msg"), result.Text("message")))
	}
	if err != nil {
		s.failLocally(it, err)
		return
	}
	o.TakeResult(result)
	noteEffects(it)
}

func (s *source) failLocally(it *executor.Item, err error) {
	gap, certain := Gap{What: "task", Err: err}, it.Outcome.Doubt.Cause == nil && !goesOnAfterFailure(it)
	switch purpose := it.Outcome.Purpose; {
	case purpose == action.SetsVariables:
		if certain {
			s.gap(it.Step, it.Host, gap)
		}
		facts := value.NewDict()
		for _, variable := range it.Task.Args.Names() {
			facts.Set(variable, resultOf(it.Step))
		}
		it.Outcome.Data.Set("ansible_facts", facts)
		noteEffects(it)
	case purpose.OnlySets():
		s.lose(it.Step, it.Host, gap)
	case certain:
		s.gap(it.Step, it.Host, gap)
	}
}

// noteEffects makes what a doubtful task sets unknown, and keeps the guesses up to date.
func noteEffects(it *executor.Item) {
	o := &it.Outcome
	if o.Purpose.SetsHostVariables() {
		noteVariables(it)
	}
	if group := o.Data.Text("add_group"); group != "" && o.Doubt.Cause != nil {
		it.Env.Uncertain.Of(it.Host).MayJoin(group, *o.Doubt.Cause)
	}
	if o.Doubt.Own != nil {
		o.Data.Update(executor.UnknownResult(*o.Doubt.Own))
	}
}

func noteVariables(it *executor.Item) {
	o := &it.Outcome
	if o.Delegate != nil && o.DelegateFacts {
		return
	}
	facts, after := o.Facts(), o.Facts().Copy()
	for _, h := range it.StandsFor {
		host, read := it.Env.Uncertain.Of(h), variablesOf(it.Ctx, it.Env, it.Step, h)
		if h == it.Host {
			read = variablesIn(it.Ctx, it.Env, it.Own)
		}
		for name, v := range facts.Fields() {
			host.WillSet(name, o.Purpose == action.LoadsVariables, read)
			if _, unknown := v.(value.Unknown); unknown {
				host.Guess(name, read(name), it.Visible, func(guessing value.Scope) (guess value.Value) {
					if raw, written := it.Task.Args.Get(name); written {
						guess, _ = it.Env.Jinja.Evaluator(it.Ctx, guessing).Resolve(raw)
					}
					return guess
				})
			}
			if o.Doubt.Own == nil {
				continue
			}
			if unknown, ok := host.MaySet(name, read(name), v, *o.Doubt.Own).(value.Unknown); ok {
				after.Set(name, unknown)
			}
		}
	}
	o.Data.Set("ansible_facts", after)
}

// variablesIn returns a function that reads the variables of a scope as they are now.
func variablesIn(ctx context.Context, env *executor.Env, scope value.Scope) func(name string) uncertain.Earlier {
	return func(name string) (was uncertain.Earlier) {
		was.Raw, _, _ = scope.Lookup(name)
		was.Rendered, _, _ = env.Jinja.Evaluator(ctx, scope).Variable(name)
		return was
	}
}

// variablesOf is variablesIn for a task's variables on a host.
func variablesOf(ctx context.Context, env *executor.Env, step *executor.Step, h *vars.Host) func(name string) uncertain.Earlier {
	return func(name string) uncertain.Earlier {
		// A fault in vars_files has been reported for the task; the other layers still count.
		scope, _ := env.Vars.Scope(ctx, step.Play, step.Task, h)
		return variablesIn(ctx, env, scope)(name)
	}
}
