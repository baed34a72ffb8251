package executor

import (
	"cmp"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/lookup"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// LoopControl is loop_control, rendered.
type LoopControl struct {
	variable, indexVariable string
	pause                   float64
	extended, allItems      bool
}

// LoopItems returns the items of a task's loop. If it is not known which those are, it returns the ones that are sure to
// be among them, and what stands for the rest.
func LoopItems(eval *jinja.Evaluator, t *playbook.Task) (items *value.List, rest *value.Unknown, err error) {
	loop, pos := t.Loop, value.PosOf(t.Loop.Items)
	var rendered value.Value
	if loop.With != "" {
		rendered, err = lookup.Loop(eval, loop.With, loop.Items, t.Action.S)
		err = diag.At(pos, err)
	} else {
		rendered, err = eval.ResolveLoop("", loop.Items)
	}
	if unknown, ok := rendered.(value.Unknown); ok {
		items, _ = unknown.Part.(*value.List)
		return items, new(unknown.With(nil)), nil
	}
	items, ok := rendered.(*value.List)
	if err != nil || ok {
		return items, nil, err
	}
	failure := module.Failf("The `loop` value must resolve to a 'list', not '%s'.", rendered.TypeName())
	return nil, nil, &diag.Error{Pos: pos, Err: failure, Help: "Give a list. A lookup gives one when it is called as query()."}
}

// unplaced makes an item's place in its loop unknown.
func (c LoopControl) unplaced(variables *value.Dict, awaits value.Unknown) {
	for _, name := range []string{c.indexVariable, "ansible_loop"} {
		if variables.Has(name) {
			variables.Set(name, awaits)
		}
	}
}

// LoopControl renders loop_control.
func (e *Env) LoopControl(eval *jinja.Evaluator, raw *playbook.Loop) (LoopControl, error) {
	k := e.Keywords(eval, nil)
	control := LoopControl{
		variable:      cmp.Or(keyword.TextOr(k.Own("loop_var", "str", raw.Var), ""), "item"),
		indexVariable: keyword.TextOr(k.Own("index_var", "str", raw.IndexVar), ""),
		pause:         keyword.FloatOr(k.Own("pause", "float", raw.Pause), 0),
		extended:      keyword.BoolOr(k.Own("extended", "bool", raw.Extended), false),
		allItems:      keyword.BoolOr(k.Own("extended_allitems", "bool", raw.AllItems), true),
	}
	if k.Err == nil && e.Profile.ChecksLoopNames {
		for _, name := range []string{control.variable, cmp.Or(control.indexVariable, control.variable)} {
			k.Err = cmp.Or(k.Err, playbook.CheckVariableName(value.String(name)))
		}
	}
	return control, k.Err
}

// Variables returns the loop's variables for item i.
func (c LoopControl) Variables(items *value.List, i int) *value.Dict {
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
