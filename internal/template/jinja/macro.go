package jinja

import (
	"fmt"

	"muster/internal/base/value"
	"muster/internal/template/jinja/syntax"
)

// macro is a macro, or the body of a call block, with the frame that it was defined in.
type macro struct {
	node *syntax.Macro
	home *frame
}

func (*macro) TypeName() string { return "Macro" }

func (m *macro) String() string { return "<Macro '" + m.node.Name + "'>" }

func (m *macro) Attr(name string) (value.Value, bool) {
	switch name {
	case "name":
		return value.String(m.node.Name), true
	case "arguments":
		return value.NewTuple(value.Strings(m.node.Params).Items()...), true
	case "catch_varargs":
		return value.Bool(m.node.Varargs), true
	case "catch_kwargs":
		return value.Bool(m.node.Kwargs), true
	case "caller":
		return value.Bool(m.node.Caller), true
	}
	return nil, false
}

func (m *macro) Invoke(args Args) (value.Value, error) {
	f := m.home.inner()
	if err := f.descend(f.at(m.node.Pos)); err != nil {
		return nil, err
	}
	defer f.ascend()
	if err := m.bind(f, args); err != nil {
		return nil, err
	}
	return f.capture(m.node.Body)
}

func (m *macro) bind(f *frame, args Args) (err error) {
	n, named := m.node, args.Named
	if named != nil {
		named = named.Copy()
	}
	take := func(name string) value.Value {
		if !named.Has(name) {
			return nil
		}
		v, _ := named.Delete(name)
		return v
	}
	for i, name := range n.Params {
		var v value.Value
		if i < len(args.Pos) {
			v = args.Pos[i]
		} else if v = take(name); v == nil && n.Defaults[i] == nil {
			v = &value.Undefined{Err: Undefined("parameter '%s' was not provided", name)}
		} else if v == nil {
			if v, err = f.eval(n.Defaults[i]); err != nil {
				return err
			}
		}
		f.names.set(name, v)
	}
	if n.Caller {
		caller := take("caller")
		if caller == nil {
			caller = &value.Undefined{Err: undefinedError("No caller defined")}
		}
		f.names.set("caller", caller)
	}
	if n.Kwargs {
		f.names.set("kwargs", named.Copy())
	} else if named.Len() > 0 {
		return fmt.Errorf("macro '%s' takes no keyword argument '%s'", n.Name, named.Names()[0])
	}
	if extra := args.Pos[min(len(args.Pos), len(n.Params)):]; n.Varargs {
		f.names.set("varargs", value.NewTuple(extra...))
	} else if len(extra) > 0 {
		return fmt.Errorf("macro '%s' takes not more than %d argument(s)", n.Name, len(n.Params))
	}
	return nil
}
