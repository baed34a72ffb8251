package executor

import (
	"cmp"
	"fmt"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// taskVariable lets a task read its own result.
const taskVariable = "_task"

// register works out what the playbook keeps of the outcome. The expressions see the variables of the last item.
func (x *Execution) register(last *Item) {
	t, o := x.Step.Task, x.Outcome
	if x.Registered = o.Data; t.Register != "" || o.Status == event.Failed {
		x.Registered = last.kept(o)
	}
	if t.Projections.Len() == 0 {
		return
	}
	var first error
	x.Projected = value.NewDictSize(t.Projections.Len())
	for key := range t.Projections.All() {
		name := value.Text(key)
		v := last.project(name)
		switch failure, failed := v.(*value.Undefined); {
		case failed && x.Env.Source.Assumes():
			// What it lacks may be something that only a run defines.
			v = value.Unknown{Task: x.Step.Event.Name, Pos: t.Pos}
		case failed:
			first = cmp.Or(first, diag.At(t.Projections.KeyPos(name), fmt.Errorf("Register projection '%s' failed: %w", name, failure.Err)))
			v = value.Written(fmt.Sprintf(`{{ undef("The variable '%s' is undefined because its register expression failed.") }}`, name), value.PosOf(key))
		}
		x.Projected.SetKey(key, v)
	}
	if x.Marks |= last.marks; first != nil {
		x.failToRegister(last, first)
	}
}

// failToRegister fails the task, unless failed_when has had the last word.
func (x *Execution) failToRegister(last *Item, err error) {
	o := x.Outcome
	if o.Status == event.Failed || o.isJudged() {
		x.Env.Warnf(diag.PosOf(err), "%v", err)
		return
	}
	o.Err, o.ignoreErrors = err, last.Keywords().Flag(playbook.IgnoreErrors, false)
	o.Data = o.Data.Copy().Set("failed", value.Bool(true))
	o.settle(x.Env.Profile)
	x.Registered = last.kept(o)
}

// project evaluates one of register's expressions with the latest result. A failure is a *value.Undefined.
func (it *Item) project(name string) value.Value {
	raw, _ := it.Task.Projections.Get(name)
	if known, begun := it.projecting[name]; known != nil {
		return known
	} else if begun {
		err := diag.Errorf(value.PosOf(raw), "The register expression of '%s' is defined in terms of itself.", name).
			WithHelp("Register the new value under another name.")
		return &value.Undefined{Err: err, Broken: true}
	}
	if it.projecting == nil {
		it.projecting = map[string]value.Value{}
		defer func() { it.projecting = nil }()
	}
	it.projecting[name] = nil
	eval := it.withResult()
	var v value.Value
	var err error
	if expression, isText := raw.(value.Str); isText {
		v, err = eval.BareExpression(expression)
	} else {
		v, err = eval.Resolve(raw)
	}
	if it.marks |= eval.Touched(); err != nil {
		v = &value.Undefined{Err: err, Broken: !jinja.IsUndefined(err)}
	}
	it.projecting[name] = v
	return v
}

// awaitEarlier waits for the items before this one that are still on their way.
func (it *Item) awaitEarlier() {
	if it.loop != nil && it.loop.line != nil {
		it.loop.line.flush()
	}
}

// latest returns the item's outcome, or before it has one that of the item before. It may be nil.
func (it *Item) latest() *Outcome {
	it.awaitEarlier()
	switch {
	case it.Outcome.Data != nil:
		return &it.Outcome
	case it.loop == nil:
		return nil
	}
	return it.loop.latest
}

// loopSoFar is the outcome that the loop would have if it ended here. It is nil outside a loop.
func (it *Item) loopSoFar() *Outcome {
	if it.loop == nil {
		return nil
	}
	if it.loop.whole != nil {
		return it.loop.whole
	}
	it.awaitEarlier()
	soFar := newSummary()
	add := func(o Outcome) {
		o.Data = o.Data.Copy()
		o.settle(it.Env.Profile)
		soFar.add(&o)
	}
	for _, o := range it.loop.done.log.items().read(columns) {
		add(*o)
	}
	if it.Outcome.Data != nil && it.loop.latest != &it.Outcome {
		add(it.Outcome)
	}
	return soFar.outcome()
}

// taskView is the variable `_task`.
type taskView struct{ it *Item }

func (v taskView) Keys() []string {
	return slices.DeleteFunc([]string{"result", "loop_result", "polymorphic_result"}, func(name string) bool { return v.outcome(name) == nil })
}

func (v taskView) Lookup(name string) (value.Value, bool) {
	if o := v.outcome(name); o != nil {
		return v.it.kept(o), true
	}
	return nil, false
}

func (v taskView) outcome(name string) *Outcome {
	switch it := v.it; {
	case name == "loop_result", name == "polymorphic_result" && it.loop != nil && it.loop.whole != nil:
		return it.loopSoFar()
	case name == "result", name == "polymorphic_result":
		return it.latest()
	}
	return nil
}
