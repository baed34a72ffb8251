package jinja

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

func (f *frame) filter(n *syntax.Filter) (value.Value, error) {
	op, err := f.env.filter(n.Name)
	if err != nil {
		return nil, f.env.notFound("filter", n.Name, f.at(n.Pos), err)
	}
	return f.operate(op, n.Of, &n.Args, n.Pos)
}

func (f *frame) test(n *syntax.Test) (value.Value, error) {
	op, err := f.env.test(n.Name)
	if err != nil {
		return nil, f.env.notFound("test", n.Name, f.at(n.Pos), err)
	}
	return f.operate(op, n.Of, &n.Args, n.Pos)
}

func (f *frame) operate(op *operation, of syntax.Node, nodes *syntax.Args, pos syntax.Pos) (value.Value, error) {
	in, err := f.eval(of)
	if err != nil {
		return nil, err
	}
	if name, ok := of.(*syntax.Name); ok && f.env.Profile.EagerErrors && isContainer(in) && asksDefined(op.name) {
		in = f.wholeOrUndefined(name.Name, in)
	}
	args, err := f.arguments(nodes)
	if err != nil {
		return nil, err
	}
	if f.call.Pos = f.at(pos); hasPart(in) && (op.name == "defined" || op.name == "undefined") {
		return value.Bool(op.name == "defined"), nil
	}
	v, err := f.settle(f.apply(&f.call, op, in, args))
	if unknown, ok := v.(value.Unknown); ok && isUnknown(in) && handsOn(op.name) {
		return in, nil
	} else if ok && !op.has(forgives) {
		return f.orPartly(&f.call, op, in, args, unknown), nil
	}
	return v, err
}

func asksDefined(name string) bool {
	return name == "defined" || name == "undefined" || name == "default" || name == "d"
}

// wholeOrUndefined is the classic rule that a variable with an undefined part is undefined as a whole.
func (f *frame) wholeOrUndefined(name string, v value.Value) value.Value {
	if _, isLocal := f.local(name); isLocal {
		return v
	}
	raw, _, _ := f.scope.Lookup(name)
	if undefined := f.undefinedPart(raw); undefined != nil {
		return undefined
	}
	return v
}

func (ev *Evaluator) undefinedPart(raw value.Value) *value.Undefined {
	if s, ok := raw.(value.Str); ok && isLive(s) {
		if undefined, ok := ev.view(s, 0).(*value.Undefined); ok && !undefined.Broken {
			return undefined
		}
	}
	for element := range value.Evaluated(raw) {
		if undefined := ev.undefinedPart(element); undefined != nil {
			return undefined
		}
	}
	return nil
}

// apply runs a filter or a test, and sees to undefined values, unknown values and marks on its behalf.
func (ev *Evaluator) apply(call *Call, op *operation, in value.Value, args Args) (v value.Value, err error) {
	pos := call.Pos
	if err := ev.step(pos); err != nil {
		return nil, err
	}
	if op.wasFilter {
		ev.env.Warn.Report(diag.Warning{
			Pos: pos, Deprecated: true, Msg: "'" + op.name + "' is a test, and Ansible no longer accepts it as a filter.",
			Help: "Write `is " + op.name + "` for `| " + op.name + "`.",
		})
	}
	if !op.has(forgives) && isNoElse(in) {
		in = value.String("")
	}
	if vaulted, ok := undecrypted(in); ok && op.has(unseals) {
		in = vaulted
	}
	if op.has(sealed) {
		if in, err = (&finisher{ev: ev, keepPlaceholders: true, keepVaulted: !ev.decryptsFor(op, args)}).finish(in); err != nil {
			return nil, err
		}
	}
	if obstacle := op.obstacle(in, args); obstacle != nil {
		return nil, py.Need(obstacle)
	}
	if op.has(random) && !isSeeded(op.name, args) {
		if unknown := ev.unpredictable("the "+op.name+" filter", pos); unknown != nil {
			return unknown, nil
		}
	}
	switch {
	case op.has(external):
		v, err = ev.runExternal(call, op, in, args)
	case op.has(picks):
		v, err = op.run(call, in, args)
	case op.has(arranges):
		v, err = op.run(call, in, args)
		if obstacle := elementObstacle(in, args); obstacle != nil {
			err = py.Need(obstacle)
		}
	default:
		v, err = ev.computed(in, args, func() (value.Value, error) { return op.run(call, in, args) })
	}
	// An error may quote the operands, and a host may undo what the filter did.
	if ev.announce(in); err != nil {
		ev.announce(args.Pos...)
	} else if s, ok := v.(value.Str); ok && s.Marks.Has(value.Secret) && op.has(quotes) {
		v = ev.secretWhereQuoted(v, in, value.NewList(args.Pos...), args.Named.Copy())
	}
	if err != nil && ev.env.Profile.OlderTemplateWording {
		return nil, locate(pos, err)
	} else if err != nil {
		return nil, ev.failure(pos, op.description, err)
	}
	if s, ok := v.(value.Str); ok && op.has(verbatim) && ev.env.Profile.RendersToText {
		return s.Unvaulted().Marked(value.Verbatim), nil
	}
	return v, nil
}

// obstacle returns the operand that keeps the operation from running.
func (op *operation) obstacle(in value.Value, args Args) value.Value {
	if !op.has(forgives) {
		if rest, open := value.UnknownRest(in); open {
			return rest
		}
		var found survey
		if found.addCall(in, args, 0); op.has(external) && !isUnknown(found.obstacle) {
			return nil
		}
		return found.obstacle
	}
	if undefined, ok := in.(*value.Undefined); isUnknown(in) || ok && (undefined.Broken || fqcn.Last(op.name) == "ternary" && !isNoElse(in)) {
		return in
	}
	return nil
}

// elementObstacle returns an undefined or unknown item of the operands that are lists.
func elementObstacle(in value.Value, args Args) value.Value {
	var found survey
	for _, operand := range append(slices.Clip(args.Pos), in) {
		if _, ok := operand.(*value.List); ok {
			found.add(operand, 1)
		}
	}
	return found.obstacle
}

func isSeeded(name string, args Args) bool {
	place := 0
	switch fqcn.Last(name) {
	case "random":
		place = 2
	case "password_hash", "vault":
		place = 1
	}
	return len(args.Pos) > place || args.Named.Has("seed") || args.Named.Has("salt")
}

// computed runs an operation whose result is made from all that it reads of its operands.
func (r *run) computed(in value.Value, args Args, operation func() (value.Value, error)) (value.Value, error) {
	var found survey
	if found.addCall(in, args, value.MaxDepth); found.obstacle != nil {
		return nil, py.Need(found.obstacle)
	}
	if found.visited > py.MaxItems {
		return nil, py.ErrTooManyItems
	}
	earlier := r.watch()
	v, err := operation()
	if found.marks |= r.watched(earlier); found.partial {
		found.visited = 0
		found.addCall(in, args, value.MaxDepth)
	}
	if found.obstacle != nil {
		return nil, py.Need(found.obstacle)
	}
	if err != nil {
		return nil, err
	}
	if _, isText := v.(value.Str); isText && r.touched.Has(value.Secret) {
		found.marks |= keyMarks(in, 0) | keyMarks(value.NewList(args.Pos...), 0)
	}
	if s, ok := v.(value.Str); ok && s.Marks.Has(value.Trusted|value.Verbatim) {
		s.Marks &^= value.Trusted | value.Verbatim
		v = s
	}
	return r.spread(v, found.marks), nil
}

// host lets Jinja2's own filters reach the evaluator.
type host struct{ call *Call }

func (h host) Attribute(owner, key value.Value) value.Value {
	return h.call.Evaluator.item(owner, key, h.call.Pos)
}

func (h host) Text(v value.Value) (value.Str, error) { return h.call.Evaluator.text(v) }

func (h host) Filter(name string) (func(value.Value, Args) (value.Value, error), error) {
	op, err := h.call.Evaluator.env.filter(name)
	return h.bind(op), h.call.Evaluator.env.notFound("filter", name, h.call.Pos, err)
}

func (h host) Test(name string) (func(value.Value, Args) (value.Value, error), error) {
	op, err := h.call.Evaluator.env.test(name)
	return h.bind(op), h.call.Evaluator.env.notFound("test", name, h.call.Pos, err)
}

func (h host) bind(op *operation) func(value.Value, Args) (value.Value, error) {
	return func(in value.Value, args Args) (value.Value, error) {
		v, err := h.call.Evaluator.apply(h.call, op, in, args)
		if ev := h.call.Evaluator; err != nil && ev.fatal == nil && !ev.env.Profile.EagerErrors {
			return deferred(err), nil
		}
		return v, err
	}
}

func (h host) Undefined(reason string) value.Value {
	return &value.Undefined{Err: diag.At(h.call.Pos, undefinedError(reason))}
}
