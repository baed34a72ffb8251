package builtin

import (
	"muster/internal/base/value"
	"muster/internal/py"
)

// Test is one of Jinja2's tests.
type Test func(h Host, in value.Value, args py.Args) (bool, error)

// HasTest reports whether Jinja2 has a test of that name.
func HasTest(name string) bool { return FindTest(name) != nil }

// AsksType reports whether a test looks only at the type of its input, so that it has an answer for an undefined one.
func AsksType(name string) bool { return typeTest(name) != nil && name != "iterable" }

// FindTest returns nil for a name that Jinja2 does not have.
func FindTest(name string) Test {
	if holds := typeTest(name); holds != nil {
		return func(_ Host, in value.Value, args py.Args) (bool, error) { return holds(in), args.Bind() }
	}
	if op := comparison(name); op != "" {
		return binary(func(in, other value.Value) (bool, error) { return py.Compare(op, in, other) })
	}
	switch name {
	case "sameas":
		return binary(sameAs)
	case "divisibleby":
		return binary(func(in, divisor value.Value) (bool, error) { return leaves(in, divisor, 0) })
	case "even":
		return unary(func(_ Host, in value.Value) (bool, error) { return leaves(in, value.Int(2), 0) })
	case "odd":
		return unary(func(_ Host, in value.Value) (bool, error) { return leaves(in, value.Int(2), 1) })
	case "lower", "upper":
		return unary(func(_ Host, in value.Value) (bool, error) {
			holds, err := py.CallMethod(value.Text(in), "is"+name, py.Args{})
			return value.Truthy(holds), err
		})
	case "filter":
		return unary(func(h Host, in value.Value) (bool, error) {
			_, err := h.Filter(value.Text(in))
			return err == nil, nil
		})
	case "test":
		return unary(func(h Host, in value.Value) (bool, error) {
			_, err := h.Test(value.Text(in))
			return err == nil, nil
		})
	}
	return nil
}

func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

func typeTest(name string) func(value.Value) bool {
	switch name {
	case "defined":
		return func(v value.Value) bool { return !is[*value.Undefined](v) }
	case "undefined":
		return is[*value.Undefined]
	case "none":
		return value.IsNone
	case "boolean":
		return is[value.Bool]
	case "true", "false":
		return func(v value.Value) bool { return v == value.Bool(name == "true") }
	case "integer":
		return func(v value.Value) bool { return is[value.Int](v) || is[value.BigInt](v) }
	case "float":
		return is[value.Float]
	case "number":
		return py.IsNumber
	case "string":
		return func(v value.Value) bool { return is[value.Str](v) && !py.IsBytes(v) }
	case "mapping":
		return is[*value.Dict]
	case "sequence", "iterable":
		return func(v value.Value) bool { return is[value.Str](v) || is[*value.List](v) || is[*value.Dict](v) }
	case "callable":
		return is[py.Callable]
	case "escaped":
		return func(v value.Value) bool {
			s, _ := v.(value.Str)
			return s.Marks.Has(value.Markup)
		}
	}
	return nil
}

func comparison(name string) string {
	switch name {
	case "==", "!=", "<", "<=", ">", ">=", "in":
		return name
	case "eq", "equalto":
		return "=="
	case "ne":
		return "!="
	case "lt", "lessthan":
		return "<"
	case "le":
		return "<="
	case "gt", "greaterthan":
		return ">"
	case "ge":
		return ">="
	}
	return ""
}

func unary(test func(h Host, in value.Value) (bool, error)) Test {
	return func(h Host, in value.Value, args py.Args) (bool, error) {
		if err := args.Bind(); err != nil {
			return false, err
		}
		return test(h, in)
	}
}

func binary(test func(in, other value.Value) (bool, error)) Test {
	return func(_ Host, in value.Value, args py.Args) (bool, error) {
		// The one argument has a different name in each test, so any is taken.
		operands := args.Pos
		for _, named := range args.Named.All() {
			operands = append(operands[:len(operands):len(operands)], named)
		}
		if len(operands) != 1 {
			return false, py.Args{Pos: operands}.Bind("other", new(value.Value))
		}
		return test(in, operands[0])
	}
}

func sameAs(in, other value.Value) (bool, error) {
	if is[*value.List](in) || is[*value.Dict](in) {
		return in == other, nil
	}
	return in.TypeName() == other.TypeName() && value.Equal(in, other), nil
}

func leaves(dividend, divisor value.Value, remainder value.Int) (bool, error) {
	rest, err := py.Binary("%", dividend, divisor)
	return err == nil && value.Equal(rest, remainder), err
}
