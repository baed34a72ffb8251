package jinja

import (
	"errors"
	"fmt"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/builtin"
	"muster/internal/template/jinja/syntax"
)

// jump travels from break or continue to the loop that the parser has made sure of. It is never wrapped.
type jump struct{ breaks bool }

func (jump) Error() string { return "break or continue outside a loop" }

func (f *frame) runAll(body []syntax.Node, out *output) error {
	for _, node := range body {
		err := f.runNode(node, out)
		if err == nil && f.awaits != nil {
			err = py.Need(f.awaits)
		}
		if is[jump](err) {
			return err
		}
		if err != nil {
			if unknown, ok := AsUnknown(err); ok {
				// What the rest of the block would have changed is unknown too, whoever goes on.
				f.awaits = unknown
			}
			return locate(f.at(node.Position()), err)
		}
	}
	return nil
}

func (f *frame) runNode(node syntax.Node, out *output) error {
	switch n := node.(type) {
	case *syntax.Text:
		return f.print(out, n.Value)
	case *syntax.Print:
		return f.runPrint(n, out)
	case *syntax.If:
		test, err := f.operand(n.Test)
		if err != nil {
			return err
		}
		if value.Truthy(test) {
			return f.runAll(n.Then, out)
		}
		return f.runAll(n.Else, out)
	case *syntax.For:
		over, err := f.operand(n.Over)
		if err != nil {
			return err
		}
		return f.runLoop(n, over, 0, out)
	case *syntax.Jump:
		return jump{n.Break}
	case *syntax.Set:
		v, err := f.eval(n.Value)
		if err != nil {
			return err
		}
		return f.assign(n.Target, v)
	case *syntax.Do:
		_, err := f.eval(n.Value)
		return err
	case *syntax.With:
		return f.runWith(n, out)
	case *syntax.Autoescape:
		return f.runAutoescape(n, out)
	case *syntax.Macro:
		f.names.set(n.Name, &macro{n, f})
		return nil
	case *syntax.CallBlock:
		v, err := f.invoke(n.Call, &macro{n.Caller, f})
		if err != nil {
			return err
		}
		return f.print(out, v)
	case *syntax.Include:
		return f.runInclude(n, out)
	case *syntax.Import:
		return f.runImport(n)
	case *syntax.Extends:
		return f.runExtends(n, out)
	case *syntax.Block:
		return f.runBlock(n, out)
	}
	panic(fmt.Sprintf("jinja: %T is not a statement", node))
}

func (f *frame) runPrint(n *syntax.Print, out *output) error {
	if out.muted {
		return nil
	}
	v, err := f.eval(n.Value)
	f.announce(v)
	if f.unknown != "" {
		if _, awaited := AsUnknown(err); awaited || err == nil && isUnknown(v) {
			v, err = value.String(f.unknown), nil
		}
	}
	if err == nil && f.autoescape && !value.IsNone(v) {
		v, err = builtin.Escape(host{&f.call}, v, Args{})
	}
	if err != nil {
		return err
	}
	return f.print(out, v)
}

// capture runs a block and returns what it prints.
func (f *frame) capture(body []syntax.Node) (value.Value, error) {
	var out output
	if err := f.runAll(body, &out); err != nil {
		return nil, err
	}
	v, err := f.result(&out)
	if s, ok := v.(value.Str); ok && f.autoescape {
		v = s.Marked(value.Markup)
	}
	return v, err
}

func (f *frame) assign(target syntax.Node, v value.Value) error {
	switch t := target.(type) {
	case *syntax.Name:
		f.names.set(t.Name, v)
	case *syntax.Attr:
		owner, err := f.operand(t.Of)
		if err != nil {
			return err
		}
		namespace, ok := owner.(*builtin.Namespace)
		if !ok {
			return errors.New("cannot assign attribute on non-namespace object")
		}
		namespace.Fields.Set(t.Name, v)
	case *syntax.List:
		return f.unpack(t.Items, v)
	}
	return nil
}

func (f *frame) unpack(targets []syntax.Node, v value.Value) error {
	items, err := py.AsList(v)
	switch {
	case err != nil:
		return err
	case items.Len() > len(targets):
		return fmt.Errorf("too many values to unpack (expected %d)", len(targets))
	case items.Len() < len(targets):
		return fmt.Errorf("not enough values to unpack (expected %d, got %d)", len(targets), items.Len())
	}
	for i, target := range targets {
		if err := f.assign(target, items.At(i)); err != nil {
			return err
		}
	}
	return nil
}

func (f *frame) runWith(n *syntax.With, out *output) error {
	values, err := f.evalAll(n.Values)
	if err != nil {
		return err
	}
	inner := f.inner()
	if err := inner.unpack(n.Targets, value.NewList(values...)); err != nil {
		return err
	}
	return inner.runAll(n.Body, out)
}

func (f *frame) runAutoescape(n *syntax.Autoescape, out *output) error {
	on, err := f.operand(n.On)
	if err != nil {
		return err
	}
	defer func(before bool) { f.autoescape = before }(f.autoescape)
	f.autoescape = value.Truthy(on)
	return f.inner().runAll(n.Body, out)
}
