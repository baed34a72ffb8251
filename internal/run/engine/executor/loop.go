package executor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// loop is a task's loop on one host.
type loop struct {
	ctx     context.Context
	of      *Execution
	task    *playbook.Task
	items   *value.List
	control LoopControl
	// certain is how many of the items, from the first, a loop has although its others are not known.
	certain int
	// carried holds what earlier items have set: their facts, and the registered result of the last.
	carried *value.Dict
	added   additions
	done    *summary
	// latest is the last outcome in done.
	latest *Outcome
	broken bool
	// fault is the item that has ended the loop, where the profile has LoopStopsAtError.
	fault *Outcome
	// line is nil if the items go one by one. last is the latest to finish, and whole the summary once there is one.
	line  *pipeline
	last  *Item
	whole *Outcome
}

// loop is given the task without any item, and returns that or the last item with the outcome.
func (x *Execution) loop(whole *Item) (*Outcome, *Item) {
	l := &loop{ctx: whole.Ctx, of: x, task: x.Task(), carried: value.NewDict(), added: additions{}, last: whole}
	eval := whole.Eval
	whole.unconnected = true
	var err error
	l.items, err = x.Memory.loopItems(x.Step, func() (items *value.List, err error) {
		items, x.LoopAwaits, err = LoopItems(eval, l.task)
		return items, err
	})
	if err == nil {
		l.control, err = x.Env.LoopControl(eval, l.task.Loop)
	}
	whole.unconnected = false
	x.Marks |= eval.Touched()
	switch {
	case err != nil:
		if whole.Faults.Loop = err; !whole.conditionExcuses(err) {
			unconditional := *whole.Task
			unconditional.When, whole.Task = nil, &unconditional
		}
		return x.runItem(whole), whole
	case l.items.Len() == 0 && x.LoopAwaits == nil:
		data := value.NewDict().Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).
			Set("skipped_reason", value.String("No items in the list")).Set("results", value.NewList())
		whole.Outcome.Data, whole.Outcome.Status = data, event.Skipped
		return &whole.Outcome, whole
	}
	if _, _, inUse := x.scope.Lookup(l.control.variable); inUse {
		x.Env.Bus.Warn(diag.Warning{
			Pos: l.task.Pos, Msg: fmt.Sprintf("The loop variable '%s' is already in use.", l.control.variable),
			Help: "Give this loop another name with loop_control's loop_var.",
		})
	}
	if x.LoopAwaits != nil {
		// The unknown items may come first, and end the loop.
		if len(l.task.Loop.BreakWhen) == 0 {
			l.certain = l.items.Len()
		}
		l.guessItems()
	}
	if !l.control.extended {
		l.items = packed(l.items)
	}
	l.done = newSummary()
	l.runItems()
	if l.fault != nil {
		x.reporter.holdItems(l.done.log.items())
		return l.fault, l.last
	}
	l.whole = l.done.outcome()
	x.reporter.holdItems(l.whole.Items)
	if l.latest != nil {
		l.latest.Data = withoutGathered(l.latest.Data)
	}
	l.whole.settle(x.Env.Profile)
	return l.whole, l.last
}

// packed makes little of the items that all hosts hold at once, such as the results of an earlier loop.
func packed(items *value.List) *value.List {
	if _, ofDicts := items.At(0).(*value.Dict); !ofDicts {
		return items
	}
	var packer value.Packer
	for item := range items.All() {
		packer.Add(item)
	}
	return packer.List()
}

// conditionExcuses reports whether a false condition skips a task whose loop has this fault.
// Ansible excuses only an undefined variable; muster also a loop that is null.
func (it *Item) conditionExcuses(fault error) bool {
	if len(it.Task.When) == 0 || jinja.IsUndefined(fault) || it.Env.Source.Assumes() {
		return true
	}
	items, err := it.Env.Jinja.Pure().Evaluator(it.Ctx, it.Visible).Resolve(it.Task.Loop.Items)
	return err == nil && value.IsNone(items)
}

// guessItems adds the items that an unknown list would have, by a guess at the variables, and one that stands for the rest.
func (l *loop) guessItems() {
	env, items := l.of.Env, slices.Clone(l.items.Items())
	for _, scope := range env.Uncertain.Of(l.of.Host).Guessing(l.of.scope) {
		guessed, _, err := LoopItems(env.Jinja.Evaluator(l.ctx, scope), l.task)
		if err == nil && guessed.Len() > 0 {
			items = append(items, slices.DeleteFunc(slices.Clone(guessed.Items()), l.items.Holds)...)
			break
		}
	}
	l.items = value.NewList(append(items, *l.of.LoopAwaits)...)
}

func (l *loop) runItems() {
	var line *pipeline
	if l.mayShareRoundTrips() {
		line = &pipeline{ctx: l.ctx, run: l.of.runItem, finish: l.finish, register: l.task.Register}
		l.line = line
		defer line.flush()
	}
	open := l.of.LoopAwaits != nil
	pauses := l.control.pause > 0 && !l.of.Env.Source.Assumes() && l.of.IsLive()
	for i := 0; i < l.items.Len() && !l.broken && turn.Of(l.ctx).Proceed() == nil && l.ctx.Err() == nil; i++ {
		if i > 0 && pauses && l.of.Env.wait(l.ctx, l.control.pause) != nil {
			return
		}
		l.of.begun, l.of.items = i+1, l.items.Len()
		loopVars := l.control.Variables(l.items, i)
		if open {
			l.control.unplaced(loopVars, *l.of.LoopAwaits)
		}
		it := l.of.newItem(l.ctx, func(scope value.Scope) value.Scope {
			return &vars.Overlay{Vars: loopVars, Under: line.guard(&vars.Overlay{Vars: l.carried, Under: scope})}
		}, loopVars)
		if it.added, it.loop = l.added, l; l.of.LoopAwaits != nil && i >= l.certain {
			it.Condition = *l.of.LoopAwaits
		}
		item, _ := loopVars.Get(l.control.variable)
		if it.memory.identify(it, item, i); line != nil {
			line.start(it)
		} else {
			l.of.runItem(it)
			l.finish(it)
		}
		if l.endsAt(it) {
			return
		}
	}
}

func (l *loop) endsAt(it *Item) bool { return it.Outcome.unprepared && it.Env.Profile.LoopStopsAtError }

// finish reports an item that has run, and lets the later ones see what it set.
func (l *loop) finish(it *Item) {
	o := &it.Outcome
	if l.last = it; l.endsAt(it) {
		l.fault = o
		return
	}
	l.added.remember(it.Host, o)
	if o.Status != event.Skipped || l.task.Register != "" {
		l.carried.Update(it.produced())
	}
	o.Data.Update(o.LoopVars)
	o.Label, _ = o.LoopVars.Get(l.control.variable)
	if raw := l.task.Loop.Label; value.Truthy(raw) {
		if label, err := it.Eval.Resolve(raw); err == nil {
			o.Label = label
		} else {
			it.failAfterwards(fmt.Errorf("Failed to template loop_control.label: %w", err))
		}
	}
	if len(l.task.Loop.BreakWhen) > 0 {
		broken, culprit, err := keyword.Holds(it.withResult(), l.task.Loop.BreakWhen)
		if unknown, ok := culprit.(value.Unknown); ok {
			broken, l.of.LoopAwaits = false, &unknown
		}
		o.verdict("break_when_result", broken)
		if l.broken = broken || err != nil; err != nil {
			it.failAfterwards(err)
		}
	}
	o.took = time.Since(o.started)
	it.memory.itemEnded(it)
	kept := *o
	if l.task.Kind == playbook.ActionTask {
		// Only an include is carried out from these.
		if kept.LoopVars = nil; !it.KeepArgs {
			kept.Args = nil
		}
	}
	l.done.add(&kept)
	l.latest = o
	if l.ctx.Err() == nil && !it.reporter.holds && !it.note.recalled {
		it.reporter.emit(it.reporter.item(o))
	}
}

func (it *Item) failAfterwards(err error) {
	o := &it.Outcome
	o.Err, o.ignoreErrors = err, it.Keywords().Flag(playbook.IgnoreErrors, false)
	o.Data.Set("failed", value.Bool(true)).Set("msg", value.String(err.Error()))
	o.settle(it.Env.Profile)
}
