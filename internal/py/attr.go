package py

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"muster/internal/base/value"
)

// Method is a method bound to its value.
type Method struct {
	Receiver value.Value
	Name     string
	Call     func(Args) (value.Value, error)
}

func (*Method) TypeName() string { return "builtin_function_or_method" }

func (m *Method) String() string {
	return fmt.Sprintf("<built-in method %s of %s object>", m.Name, m.Receiver.TypeName())
}

// Invoke calls the method.
func (m *Method) Invoke(args Args) (value.Value, error) { return m.Call(args) }

// Function returns a callable that is bound to nothing.
func Function(name string, call func(Args) (value.Value, error)) *Method {
	return &Method{value.None, name, call}
}

// Callable is a value that a template may call.
type Callable interface {
	Invoke(Args) (value.Value, error)
}

// Object is a value with attributes of its own.
type Object interface {
	Attr(name string) (value.Value, bool)
}

// Class is the value of `x.__class__`: the name of a type.
type Class string

func (Class) TypeName() string { return "type" }

func (c Class) String() string { return "<class '" + string(c) + "'>" }

// Attr gives __name__.
func (c Class) Attr(name string) (value.Value, bool) {
	return value.String(string(c)), name == "__name__"
}

type method[T value.Value] func(receiver T, args Args) (value.Value, error)

func bound[T value.Value](receiver T, name string, m method[T]) (value.Value, bool) {
	if m == nil {
		return nil, false
	}
	return &Method{receiver, name, func(args Args) (value.Value, error) { return m(receiver, args) }}, true
}

// nullary makes a method of a function that takes no arguments.
func nullary[T, R value.Value](f func(T) R) method[T] {
	return func(receiver T, args Args) (value.Value, error) {
		if err := args.Bind(); err != nil {
			return nil, err
		}
		return f(receiver), nil
	}
}

// Attr is Python's getattr(): a *Method, or a field of a number or a date.
func Attr(v value.Value, name string) (value.Value, bool) {
	switch v := v.(type) {
	case *value.Dict:
		return bound(v, name, dictMethod(name))
	case *value.List:
		if v.Tuple && name != "index" && name != "count" {
			return tupleField(v, name)
		}
		return bound(v, name, listMethod(name))
	case value.Str:
		if v.Marks.Has(value.Bytes) {
			return bound(v, name, bytesMethod(name))
		}
		return bound(v, name, strMethod(name))
	case Object:
		return v.Attr(name)
	case value.Time:
		return timeAttr(v, name)
	case value.Int, value.BigInt, value.Bool, value.Float:
		return numberAttr(v, name)
	}
	return nil, false
}

func tupleField(tuple *value.List, name string) (value.Value, bool) {
	_, fields := tuple.Record.Describe()
	switch i := slices.Index(fields, name); {
	case i >= 0:
		return tuple.At(i), true
	case tuple.Record == value.StructTime:
		return value.None, name == "tm_zone" || name == "tm_gmtoff"
	}
	return groupField(tuple, name)
}

// groupField names the halves of the pairs that the groupby filter makes.
func groupField(pair *value.List, name string) (value.Value, bool) {
	if pair.Len() != 2 || name != "grouper" && name != "list" {
		return nil, false
	}
	if name == "grouper" {
		return pair.At(0), true
	}
	return pair.At(1), true
}

func numberAttr(v value.Value, name string) (value.Value, bool) {
	n, whole := AsBig(v)
	f, _ := v.(value.Float)
	var result value.Value
	switch {
	case name == "real", name == "numerator" && whole:
		return v, true
	case name == "imag" && whole:
		return value.Int(0), true
	case name == "imag":
		return value.Float(0), true
	case name == "denominator" && whole:
		return value.Int(1), true
	case name == "to_bytes" && whole:
		return bound(v, name, intToBytes)
	case name == "from_bytes" && whole:
		return bound(v, name, intFromBytes)
	case name == "fromhex" && !whole:
		return bound(v, name, floatFromHex)
	case name == "hex" && !whole:
		result = value.String(floatHex(float64(f)))
	case name == "conjugate":
		result = v
	case name == "is_integer":
		result = value.Bool(whole || math.Mod(float64(f), 1) == 0)
	case name == "bit_length" && whole:
		result = value.Int(n.BitLen())
	case name == "bit_count" && whole:
		count := uint(0)
		for i, size := 0, new(big.Int).Abs(n); i < size.BitLen(); i++ {
			count += size.Bit(i)
		}
		result = value.Int(count)
	case name == "as_integer_ratio" && whole:
		result = value.NewTuple(value.Integer(n), value.Int(1))
	case name == "as_integer_ratio" && !math.IsNaN(float64(f*0)):
		ratio := new(big.Rat).SetFloat64(float64(f))
		result = value.NewTuple(value.Integer(ratio.Num()), value.Integer(ratio.Denom()))
	default:
		return nil, false
	}
	return bound(v, name, nullary(func(value.Value) value.Value { return result }))
}
