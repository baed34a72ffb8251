package jinja

import (
	"slices"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// An unknown list or mapping may have a known part. The operations in this file keep it, since more in their operands
// can only mean more in their result. Every other operation goes through py.Need, which drops it.

// growth says in which operands a filter may be given only the known part.
type growth uint8

const (
	inInput growth = 1 << iota
	inArguments
	// ofMappings takes mappings, and lists of them.
	ofMappings
	// inElements unpacks the elements of its input.
	inElements
	// byElement decides on each element of its input alone.
	byElement
)

func growthOf(filter string) growth {
	switch filter {
	case "combine":
		return inInput | inArguments | ofMappings | inElements
	case "dict2items", "dictsort", "items":
		return inInput | ofMappings
	case "union", "intersect", "product":
		return inInput | inArguments
	case "flatten":
		return inInput | inElements
	case "select", "reject", "selectattr", "rejectattr", "map", "items2dict", "subelements", "unique", "sort", "difference":
		return inInput | byElement
	case "list", "reverse":
		return inInput
	}
	return 0
}

// parts replaces unknown operands with what is known of them, and notes the first.
type parts struct {
	*run
	rest *value.Unknown
}

// of returns v if it is known, else its known part, or else empty.
func (p *parts) of(v, empty value.Value) value.Value {
	unknown, ok := v.(value.Unknown)
	if !ok {
		if unknown, ok = value.UnknownRest(v); !ok {
			return v
		}
	}
	if p.rest == nil {
		p.rest = &unknown
	}
	if unknown.Part == nil {
		return empty
	}
	return p.shield(unknown.Part, 0)
}

// within is `of` for each element of a list, and leaves out those that have no part of the wanted kind.
func (p *parts) within(v value.Value, mappings, deep bool) value.Value {
	list, ok := v.(*value.List)
	if !ok {
		return v
	}
	var items []value.Value
	for _, item := range list.Items() {
		known := p.of(item, nil)
		if known == nil || isUnknown(item) && is[*value.Dict](known) != mappings {
			continue
		}
		if deep {
			known = p.within(known, mappings, deep)
		}
		items = append(items, known)
	}
	return value.NewList(items...)
}

// orPartly gives the unknown result of a filter the part that can be worked out.
func (ev *Evaluator) orPartly(call *Call, op *operation, in value.Value, args Args, unknown value.Unknown) value.Value {
	grows := growthOf(fqcn.Short(op.name))
	if grows == 0 || op.has(external) {
		return unknown
	}
	p, empty := &parts{run: ev.run}, value.Value(value.NewList())
	if grows&ofMappings != 0 {
		empty = value.NewDict()
	}
	known := func(v value.Value) value.Value {
		if v = p.of(v, empty); grows&inElements != 0 {
			return p.within(v, grows&ofMappings != 0, false)
		}
		return v
	}
	if in = known(in); grows&inArguments != 0 {
		args.Pos = slices.Clone(args.Pos)
		for i, arg := range args.Pos {
			args.Pos[i] = known(arg)
		}
	}
	// A fault may come of what was left out, so it is for the run to find.
	attempt := func(in value.Value) (value.Value, bool) {
		v, err := ev.apply(call, op, in, args)
		return v, err == nil && isContainer(v)
	}
	part, ok := attempt(in)
	if list, isList := in.(*value.List); !ok && isList && grows&byElement != 0 {
		part, ok = attempt(value.NewList(slices.DeleteFunc(slices.Clone(list.Items()), func(item value.Value) bool {
			_, decided := attempt(value.NewList(item))
			return !decided || isUnknown(item)
		})...))
	}
	if !ok {
		return unknown.With(nil)
	}
	return unknown.With(part)
}

// partlyJoined returns a + b where one of them is unknown.
func (r *run) partlyJoined(a, b value.Value) value.Value {
	p := &parts{run: r}
	left, right := p.of(a, value.NewList()), p.of(b, value.NewList())
	joined, _ := py.Binary("+", left, right) // what is no list has no part
	return p.rest.With(joined)
}

// partMethod returns an attribute of a value that has a known part.
func (r *renderer) partMethod(owner value.Unknown, name string) value.Value {
	switch name {
	case "items", "keys", "values", "copy":
		if method, ok := py.Attr(r.shield(owner.Part, 0), name); ok {
			return partView{method.(*py.Method), owner}
		}
	case "pop", "popitem", "remove", "clear":
		r.awaits = owner.With(nil)
	}
	return owner.With(nil)
}

// partView is a method that shows a known part in another form.
type partView struct {
	*py.Method
	of value.Unknown
}

func (v partView) Invoke(args Args) (value.Value, error) {
	part, err := v.Call(args)
	return v.of.With(part), err
}

func hasPart(v value.Value) bool { return isUnknown(v) && value.KnownPart(v) != nil }

func dropPart(v value.Value) value.Value {
	if unknown, ok := v.(value.Unknown); ok {
		return unknown.With(nil)
	}
	return v
}

// rearranges reports whether a lookup only unpacks its terms, and so can pass on what is unknown within them.
func rearranges(lookup string) bool {
	return slices.Contains([]string{"dict", "items", "list", "flattened"}, fqcn.Short(lookup))
}

// knownTerms returns the terms that a lookup can work on, and what stands for the rest if that is not all.
func (r *run) knownTerms(lookup string, terms []value.Value) ([]value.Value, *value.Unknown) {
	name := fqcn.Short(lookup)
	if !rearranges(name) || name == "list" {
		return terms, nil
	}
	p := &parts{run: r}
	return p.within(value.NewList(terms...), name == "dict", name == "flattened").(*value.List).Items(), p.rest
}

// handsOn reports whether a filter gives an input that is defined, and a container that is not empty, back as it is.
func handsOn(filter string) bool {
	return slices.Contains([]string{"default", "d", "mandatory"}, fqcn.Short(filter))
}

// queriesParts reports whether a call is a query() that can work on the known parts of its terms.
func queriesParts(function string, args Args) bool {
	return (function == "query" || function == "q") && len(args.Pos) > 0 && rearranges(value.Text(args.Pos[0]))
}

// unlessSettled returns the error of a comparison's operand, unless that is only unknown and the answer is not.
func (f *frame) unlessSettled(n *syntax.Compare, left value.Value, err error) (value.Value, error) {
	if _, unknown := AsUnknown(err); unknown && left != nil {
		if holds, settled := f.settledByPart(n, left); settled {
			return value.Bool(holds), nil
		}
	}
	return nil, err
}

// settledByPart answers the comparisons that a known part is enough for: that it has an item, and that it is not empty.
func (f *frame) settledByPart(n *syntax.Compare, left value.Value) (holds, settled bool) {
	right, err := f.eval(n.Operands[1])
	if err != nil || len(n.Ops) > 1 {
		return false, false
	}
	switch op := n.Ops[0]; {
	case (op == "in" || op == "not in") && hasPart(right) && !isContainer(left) && py.Need(left) == nil:
		found, _ := py.Contains(value.KnownPart(right), left) // what cannot be sought is not found
		return op == "in", found
	case op != ">" && op != "!=" && op != "==":
		return false, false
	case hasPart(left):
		return op == "!=", op != ">" && isContainer(right) && !value.Truthy(right)
	}
	count, ok := n.Operands[0].(*syntax.Filter)
	if !ok || right != value.Value(value.Int(0)) || !slices.Contains([]string{"length", "count"}, fqcn.Short(count.Name)) {
		return false, false
	}
	counted, _ := f.eval(count.Of) // it has been evaluated before
	return n.Ops[0] != "==", hasPart(counted)
}
