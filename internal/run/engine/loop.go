package engine

import (
	"cmp"
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/module"
	"muster/internal/project/lookup"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// loop is a task's loop on one host.
type loop struct {
	*execution
	items   *value.List
	control loopControl
	// carried holds what earlier items have set: their facts, and the registered result of the last.
	carried *value.Dict
	done    []*outcome
	broken  bool
	// fault is the item that has ended the loop in the classic profile.
	fault *outcome
}

// loopControl is loop_control, rendered.
type loopControl struct {
	variable, indexVariable string
	pause                   float64
	extended, allItems      bool
}

func (x *execution) loop() *outcome {
	whole := x.newItem(nil, nil)
	l := &loop{execution: x, carried: value.NewDict()}
	var err error
	if l.items, err = loopItems(whole.eval, x.task); err == nil {
		l.control, err = x.loopControl(whole.eval, x.task.Loop)
	}
	x.marks |= whole.eval.Touched()
	switch {
	case err != nil:
		whole.loopFault = err
		return whole.run()
	case l.items.Len() == 0:
		data := value.NewDict().Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).
			Set("skipped_reason", value.String("No items in the list")).Set("results", value.NewList())
		return &outcome{data: data, status: event.Skipped}
	}
	if _, _, inUse := x.scope.Lookup(l.control.variable); inUse {
		x.Bus.Warn(diag.Warning{
			Pos: x.task.Pos, Msg: fmt.Sprintf("The loop variable '%s' is already in use.", l.control.variable),
			Help: "Give this loop another name with loop_control's loop_var.",
		})
	}
	if x.rehearsal != nil {
		l.rehearseLoop()
	}
	l.runItems()
	if l.fault != nil {
		return l.fault
	}
	all := summary(l.done)
	all.settle(x.Profile.FailuresWithoutException)
	return all
}

func loopItems(eval *jinja.Evaluator, t *playbook.Task) (*value.List, error) {
	loop, pos := t.Loop, value.PosOf(t.Loop.Items)
	if loop.With != "" {
		items, err := lookup.Loop(eval, loop.With, loop.Items, t.Action.S)
		return value.NewList(items...), diag.At(pos, err)
	}
	rendered, err := eval.ResolveLoop("", loop.Items)
	if _, unknown := rendered.(value.Unknown); unknown {
		return value.NewList(rendered), nil
	}
	items, ok := rendered.(*value.List)
	if err != nil || ok {
		return items, err
	}
	failure := module.Failf("The `loop` value must resolve to a 'list', not '%s'.", rendered.TypeName())
	return nil, &diag.Error{Pos: pos, Err: failure, Help: "Give a list. A lookup gives one when it is called as query()."}
}

func (r *round) loopControl(eval *jinja.Evaluator, raw *playbook.Loop) (loopControl, error) {
	k := r.keywords(eval, nil)
	control := loopControl{
		variable:      cmp.Or(textOr(k.own("loop_var", "str", raw.Var), ""), "item"),
		indexVariable: textOr(k.own("index_var", "str", raw.IndexVar), ""),
		pause:         floatOr(k.own("pause", "float", raw.Pause), 0),
		extended:      boolOr(k.own("extended", "bool", raw.Extended), false),
		allItems:      boolOr(k.own("extended_allitems", "bool", raw.AllItems), true),
	}
	return control, k.err
}

// variables returns the loop's variables for item i.
func (c loopControl) variables(items *value.List, i int) *value.Dict {
	set := value.NewDictSize(2).Set(c.variable, items.At(i)).Set("ansible_loop_var", value.String(c.variable))
	if c.indexVariable != "" {
		set.Set(c.indexVariable, value.Int(i)).Set("ansible_index_var", value.String(c.indexVariable))
	}
	if !c.extended {
		return set
	}
	count := items.Len()
	about := value.NewDict().Set("index", value.Int(i+1)).Set("index0", value.Int(i)).
		Set("first", value.Bool(i == 0)).Set("last", value.Bool(i == count-1)).Set("length", value.Int(count)).
		Set("revindex", value.Int(count-i)).Set("revindex0", value.Int(count-i-1))
	if c.allItems {
		about.Set("allitems", items)
	}
	if i+1 < count {
		about.Set("nextitem", items.At(i+1))
	}
	if i > 0 {
		about.Set("previtem", items.At(i-1))
	}
	return set.Set("ansible_loop", about)
}

func (l *loop) runItems() {
	var line *pipeline
	if l.mayShareRoundTrips() {
		line = &pipeline{loop: l}
		defer line.flush()
	}
	for i := 0; i < l.items.Len() && !l.broken && turn.Of(l.ctx).Proceed() == nil && l.ctx.Err() == nil; i++ {
		if i > 0 && l.control.pause > 0 && action.Sleep(l.ctx, action.Seconds(l.control.pause)) != nil {
			return
		}
		loopVars := l.control.variables(l.items, i)
		it := l.newItem(func(scope value.Scope) value.Scope {
			return &vars.Overlay{Vars: loopVars, Under: line.guard(&vars.Overlay{Vars: l.carried, Under: scope})}
		}, loopVars)
		if line != nil {
			line.start(it)
		} else {
			it.run()
			l.finish(it)
		}
		if l.endsAt(it) {
			return
		}
	}
}

// endsAt lets the loop go on past an item that is reported as an exception, as Ansible does.
func (l *loop) endsAt(it *item) bool {
	return it.outcome.unprepared && l.Profile.LoopStopsAtError && !it.outcome.data.Has("exception")
}

// finish reports an item that has run, and lets the later ones see what it set.
func (l *loop) finish(it *item) {
	o := &it.outcome
	if l.endsAt(it) {
		l.fault = o
		return
	}
	l.remember(o)
	if o.status != event.Skipped || l.task.Register != "" {
		l.carried.Update(it.produced())
	}
	o.data.Update(o.loopVars)
	o.label, _ = o.loopVars.Get(l.control.variable)
	if raw := l.task.Loop.Label; value.Truthy(raw) {
		if label, err := it.eval.Resolve(raw); err == nil {
			o.label = label
		} else {
			it.failAfterwards(fmt.Errorf("Failed to template loop_control.label: %w", err))
		}
	}
	if len(l.task.Loop.BreakWhen) > 0 {
		broken, culprit, err := holds(it.eval, l.task.Loop.BreakWhen)
		if unknown, ok := culprit.(value.Unknown); ok {
			broken, l.loopAwaits = false, &unknown
		}
		if l.broken = broken; err != nil {
			it.failAfterwards(err)
		}
	}
	l.done = append(l.done, o)
	if l.ctx.Err() == nil {
		l.emit(event.ItemResult{Result: l.report(o), Label: o.label})
	}
}

func (it *item) failAfterwards(err error) {
	o := &it.outcome
	o.err, o.ignoreErrors = err, it.keywords(it.eval, &it.task.Context).flag(playbook.IgnoreErrors, false)
	o.data.Set("failed", value.Bool(true)).Set("msg", value.String(err.Error()))
	o.settle(it.Profile.FailuresWithoutException)
}
