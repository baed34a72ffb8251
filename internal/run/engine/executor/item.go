package executor

import (
	"context"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// Item is one run of a task's action: the only one, or that for one item of its loop.
type Item struct {
	Ctx  context.Context
	Env  *Env
	Step *Step
	// Task is the step's, or what the debugger or run_once has made of it.
	Task *playbook.Task
	Host *vars.Host
	// StandsFor are the hosts that get the result, and Reached is as the Execution has it.
	StandsFor, Reached []*vars.Host

	// Scope has the task's variables on the host. Own adds the loop's, and Visible what the connection settings imply.
	Scope        *vars.Scope
	Own, Visible value.Scope
	Eval         *jinja.Evaluator

	// Condition is a value.Unknown if it is not known whether the task's `when` holds, or whether its loop has the item.
	Condition value.Value
	Faults    Faults
	Outcome   Outcome
	// KeepArgs is set by a Source that will review the arguments of a loop's items.
	KeepArgs bool

	once     *Once
	reporter *reporter
	added    additions
	loop     *loop
	// local lays the loop's variables on a host's scope. It is nil outside a loop.
	local func(value.Scope) value.Scope
	// marks are those of all that the item has read.
	marks     value.Marks
	attempted bool
	// unconnected hides the implied variables from what is rendered before it is known where the task runs.
	unconnected bool
	// projecting holds the register expressions that are being evaluated, as nil, and the values of those that they have read.
	projecting  map[string]value.Value
	knownTarget *remote.Target
	ticket      *ticket
	memory      *Memory
	note        note
}

// Faults are the errors in a task's loop, condition and no_log keyword. They count only if the condition is not false.
type Faults struct{ Loop, When, NoLog error }

func (x *Execution) newItem(ctx context.Context, local func(value.Scope) value.Scope, loopVars *value.Dict) *Item {
	it := &Item{
		Ctx: ctx, Env: x.Env, Step: x.Step, Task: x.Task(), Host: x.Host, StandsFor: x.StandsFor, Reached: x.Reached, Scope: x.scope, Own: x.Variables(),
		Outcome: Outcome{LoopVars: loopVars, started: time.Now()}, once: x.Once, reporter: &x.reporter, local: local, memory: x.Memory,
	}
	if local != nil {
		it.Own = local(it.Own)
	}
	it.setVariables()
	return it
}

func (it *Item) setVariables() {
	it.Visible = &itemVars{it: it}
	it.Eval = it.Env.Jinja.Evaluator(it.Ctx, it.Visible)
}

// fresh returns the same item as it was before anything was rendered.
func (it *Item) fresh() *Item {
	again := *it
	again.Outcome, again.knownTarget, again.ticket = Outcome{LoopVars: it.Outcome.LoopVars, NoLog: it.Outcome.NoLog}, nil, nil
	again.note = note{}
	again.setVariables()
	return &again
}

// Keywords reads the task's keywords with the item's variables.
func (it *Item) Keywords() *keyword.Reader { return it.Env.Keywords(it.Eval, &it.Task.Context) }

func (it *Item) run() *Outcome {
	o, bus := &it.Outcome, it.Env.Bus
	if it.memory.standsIn(it) {
		it.marks |= it.Eval.Touched()
		return o
	}
	k := it.Keywords()
	if o.NoLog = k.Flag(playbook.NoLog, it.Env.Config.NoLog); k.Err != nil {
		o.NoLog, it.Faults.NoLog = true, k.Err
		it.Env.Warnf(it.Task.Pos, "Invalid no_log value for task, output will be masked: %v", k.Err)
	}
	if o.NoLog {
		defer bus.Hush()()
	}
	if err := it.answerOrSkip(); err != nil {
		o.unprepared = !it.attempted
		o.takeError(err, it.Task.Pos, it.Env.Profile)
		if o.unprepared && it.Eval.Touched().Has(value.Withheld) {
			bus.GiveUsed(it.Step.Event)
		}
	}
	o.Data = bus.Echoes(it.Step.Event, o.Data)
	if o.Data.Flag("failed") || o.Data.Flag("unreachable") {
		k := it.Keywords()
		o.ignoreErrors, o.ignoreUnreachable = k.Flag(playbook.IgnoreErrors, false), k.Flag(playbook.IgnoreUnreachable, false)
	}
	o.settle(it.Env.Profile)
	it.marks |= it.Eval.Touched()
	return o
}

func (it *Item) answerOrSkip() error {
	runs, culprit, err := keyword.Holds(it.once.forCondition(it.Eval), it.Task.When)
	if err == nil && !runs {
		it.Env.Source.Skip(it)
		it.Outcome.Delegate, it.Outcome.delegateName, it.Outcome.delegateVia = nil, "", ""
		it.Outcome.Data = value.NewDictSize(4).Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).
			Set("skip_reason", value.String("Conditional result was False")).Set("false_condition", value.Mark(culprit, value.Unsafe))
		return nil
	}
	if it.Faults.When = err; err == nil && culprit != nil {
		it.Condition = culprit
	}
	return it.Env.Source.Answer(it)
}

// AskToInclude renders the arguments of an include, which are its result. The walk loads what they name.
func (it *Item) AskToInclude() error {
	o, raw := &it.Outcome, it.Task.Args.Copy()
	raw.Delete("apply")
	var err error
	if o.Args, err = it.renderEach(raw, nil); err != nil {
		return it.argumentFault(it.Task.Resolved.Name, err)
	}
	it.Env.Bus.Give(it.Step.Event, o.Args)
	rest := o.Args.Copy()
	o.Data = value.NewDict()
	for _, name := range []string{"file", "_raw_params"} {
		if file, ok := rest.Delete(name); ok {
			o.Data.Set("include", file)
		}
	}
	o.Data.Set("include_args", rest)
	return nil
}

// withResult returns an evaluator in which the task's result and facts are already set, for its conditions.
func (it *Item) withResult() *jinja.Evaluator {
	return it.Env.Jinja.Evaluator(it.Ctx, &vars.Overlay{Vars: it.produced(), Under: &itemVars{it: it, judging: true}})
}

// AsIfItGave returns the evaluator that the task's conditions would have for a result.
func (it *Item) AsIfItGave(result *value.Dict) *jinja.Evaluator {
	supposed := it.fresh()
	supposed.Outcome.Data = result
	return supposed.withResult()
}

// produced returns the variables that the outcome will set.
func (it *Item) produced() *value.Dict {
	o, set := &it.Outcome, value.NewDict()
	switch facts := o.Facts(); {
	case facts.Len() == 0 || o.Delegate != nil && o.DelegateFacts:
	case o.Purpose.SetsHostVariables():
		set.Update(facts)
	default:
		known, _, _ := it.Own.Lookup("ansible_facts")
		dict, _ := known.(*value.Dict)
		if set = it.Env.Vars.FactVars(dict, facts); !it.Env.Config.InjectFactsAsVars {
			// It follows the facts only from the next task on.
			set.Delete("ansible_local")
		}
	}
	if o.Layers != nil {
		set.Update(o.Layers.Dict("included")).Update(o.Layers.Dict("set")).Update(o.Layers.Dict("registered"))
	}
	if it.Task.Register != "" && !it.Env.Profile.UniformResults {
		set.Set(it.Task.Register, o.Data)
	}
	return set
}
