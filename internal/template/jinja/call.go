package jinja

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/builtin"
	"muster/internal/template/jinja/syntax"
)

func (f *frame) arguments(nodes *syntax.Args) (args Args, err error) {
	if args.Pos, err = f.evalAll(nodes.Positional); err != nil {
		return args, err
	}
	if nodes.Star != nil {
		v, err := f.eval(nodes.Star)
		if err != nil {
			return args, err
		}
		more, err := py.AsList(v)
		if err != nil {
			return args, err
		}
		args.Pos = append(args.Pos, more.Items()...)
	}
	if nodes.Names != nil || nodes.DoubleStar != nil {
		args.Named, err = f.namedArguments(nodes)
	}
	return args, err
}

func (f *frame) namedArguments(nodes *syntax.Args) (*value.Dict, error) {
	values, err := f.evalAll(nodes.Named)
	if err != nil {
		return nil, err
	}
	named := value.NewDictSize(len(values))
	for i, name := range nodes.Names {
		named.Set(name, values[i])
	}
	if nodes.DoubleStar == nil {
		return named, nil
	}
	v, err := f.operand(nodes.DoubleStar)
	if err != nil {
		return nil, err
	}
	more, ok := v.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("argument after ** must be a mapping, not %s", v.TypeName())
	}
	if i := slices.IndexFunc(nodes.Names, more.Has); i >= 0 {
		return nil, fmt.Errorf("got multiple values for keyword argument '%s'", nodes.Names[i])
	}
	return named.Update(more), nil
}

// invoke evaluates a call, which a call block gives a caller.
func (f *frame) invoke(n *syntax.Call, caller *macro) (value.Value, error) {
	callee, err := f.eval(n.Func)
	if err != nil {
		return nil, err
	}
	args, err := f.arguments(&n.Args)
	if err != nil {
		return nil, err
	}
	if caller != nil {
		args.Named = args.Named.Copy().Set("caller", caller)
	}
	if isLookup(n) {
		noteUndefinedDefault(args)
		for i, arg := range n.Args.Positional {
			if literal, ok := arg.(*syntax.Const); ok && !f.rendersLiterals {
				args.Pos[i] = f.embedded(literal)
			}
		}
	}
	pos := f.at(n.Pos)
	if f.call.Pos = pos; f.PureOnly && isLookup(n) {
		f.noteUnknownTerms(args)
	}
	v, err := f.callValue(callee, args)
	if err != nil {
		context := "Error rendering template"
		if method, ok := callee.(*py.Method); ok {
			context += ": " + method.Name + "()"
		}
		err = f.failure(pos, context, err)
	}
	return f.settle(v, err)
}

func isLookup(n *syntax.Call) bool {
	name, ok := n.Func.(*syntax.Name)
	return ok && (name.Name == "lookup" || name.Name == "query" || name.Name == "q")
}

func (r *renderer) callValue(callee value.Value, args Args) (value.Value, error) {
	switch callee := callee.(type) {
	case *py.Method:
		return r.callMethod(callee, args)
	case py.Callable:
		return callee.Invoke(args)
	case *value.Undefined, value.Unknown:
		return nil, py.Need(callee)
	}
	return nil, fmt.Errorf("'%s' object is not callable", callee.TypeName())
}

func (r *renderer) callMethod(method *py.Method, args Args) (value.Value, error) {
	var direct survey
	direct.addCall(nil, args, 0)
	stores := slices.Contains([]string{"append", "insert", "dict", "namespace"}, method.Name)
	switch {
	case direct.obstacle == nil:
	case isUnknown(direct.obstacle) && queriesParts(method.Name, args):
	case isUnknown(direct.obstacle):
		if changes := slices.Contains([]string{"extend", "update", "setdefault", "__setitem__", "pop", "remove"}, method.Name); changes {
			r.awaits = direct.obstacle
		}
		if !stores {
			return direct.obstacle, nil
		}
	case !r.env.Profile.EagerErrors || !stores && !isContainer(method.Receiver):
		return nil, py.Need(direct.obstacle)
	}
	if _, isTime := method.Receiver.(value.Time); isTime && slices.Contains([]string{"now", "utcnow", "today"}, method.Name) {
		if unknown := r.unpredictable(method.Name, r.call.Pos); unknown != nil {
			return unknown, nil
		}
	}
	switch method.Receiver.(type) {
	case value.Str, value.Time, py.Clock:
		return r.computed(method.Receiver, args, func() (value.Value, error) { return method.Call(args) })
	}
	return method.Call(args)
}

// global returns nil for a name that is not one.
func (f *frame) global(name string) value.Value {
	switch name {
	case "omit":
		return f.env.omit()
	case "lookup", "query", "q":
		return py.Function(name, func(args Args) (value.Value, error) { return f.callLookup(args, name != "lookup") })
	case "now":
		return py.Function(name, f.now)
	case "undef":
		return py.Function(name, undef)
	case "lipsum":
		return py.Function(name, func(args Args) (value.Value, error) {
			if unknown := f.unpredictable(name, f.call.Pos); unknown != nil {
				return unknown, nil
			}
			return builtin.Lipsum(args)
		})
	case "self":
		if f.family != nil {
			return f.family
		}
	}
	return builtin.Global(name)
}

func (r *renderer) now(args Args) (value.Value, error) {
	var utc bool
	var format string
	if err := args.Bind("utc?", &utc, "fmt?", &format); err != nil {
		return nil, err
	}
	if unknown := r.unpredictable("now", r.call.Pos); unknown != nil {
		return unknown, nil
	}
	t := time.Now()
	if utc {
		t = t.UTC()
	}
	if format != "" {
		return value.String(py.Strftime(py.Naive(t), format)), nil
	}
	return py.Naive(t), nil
}

func undef(args Args) (value.Value, error) {
	hint := "Mandatory variable has not been overridden"
	err := args.Bind("hint?", &hint)
	return &value.Undefined{Err: undefinedError(hint)}, err
}
