package jmespath

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py"
)

type arguments []value.Value

func (a arguments) text(i int) string      { return value.Text(a[i]) }
func (a arguments) list(i int) *value.List { return a[i].(*value.List) }

type function struct {
	// signature gives each parameter's types. "numbers" and "strings" are arrays, and "..." repeats the last parameter.
	signature string
	run       func(arguments) (value.Value, error)
}

var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"abs":         {"number", absolute},
		"avg":         {"numbers", average},
		"ceil":        {"number", rounding(math.Ceil)},
		"contains":    {"array|string any", contains},
		"ends_with":   {"string string", textTest(strings.HasSuffix)},
		"floor":       {"number", rounding(math.Floor)},
		"join":        {"string strings", join},
		"keys":        {"object", func(a arguments) (value.Value, error) { return py.AsList(a[0]) }},
		"length":      {"string|array|object", length},
		"map":         {"expref array", mapItems},
		"max":         {"numbers|strings", firstInOrder(-1)},
		"max_by":      {"array expref", firstInOrder(-1)},
		"merge":       {"object ...", merge},
		"min":         {"numbers|strings", firstInOrder(1)},
		"min_by":      {"array expref", firstInOrder(1)},
		"not_null":    {"any ...", notNull},
		"reverse":     {"array|string", reverse},
		"sort":        {"numbers|strings", func(a arguments) (value.Value, error) { return sorted(a, 1) }},
		"sort_by":     {"array expref", func(a arguments) (value.Value, error) { return sorted(a, 1) }},
		"starts_with": {"string string", textTest(strings.HasPrefix)},
		"sum":         {"numbers", sum},
		"to_array":    {"any", toArray},
		"to_number":   {"any", toNumber},
		"to_string":   {"any", toString},
		"type":        {"any", func(a arguments) (value.Value, error) { return value.String(typeOf(a[0])), nil }},
		"values":      {"object", func(a arguments) (value.Value, error) { return dictValues(a[0]) }},
	}
})

func call(name string, parameters []node) node {
	return func(v value.Value) (value.Value, error) {
		f, ok := functions()[name]
		if !ok {
			return nil, fmt.Errorf("Unknown function: %s()", name)
		}
		args, err := applyAll(parameters, v)
		if err == nil {
			err = f.check(name, args)
		}
		if err != nil {
			return nil, err
		}
		return f.run(args)
	}
}

func (f function) check(name string, args arguments) error {
	signature, variadic := strings.CutSuffix(f.signature, " ...")
	types := strings.Fields(signature)
	if len(args) < len(types) || len(args) > len(types) && !variadic {
		return fmt.Errorf("Expected %d arguments for function %s(), received %d", len(types), name, len(args))
	}
	for i, arg := range args {
		allowed := strings.Split(types[min(i, len(types)-1)], "|")
		if !slices.ContainsFunc(allowed, func(kind string) bool { return hasType(arg, kind) }) {
			return fmt.Errorf("In function %s(), invalid type for value: expected one of %v, received: %q", name, allowed, typeOf(arg))
		}
	}
	return nil
}

func hasType(v value.Value, kind string) bool {
	if list, ok := v.(*value.List); ok && (kind == "numbers" || kind == "strings") {
		return !slices.ContainsFunc(list.Items(), func(item value.Value) bool { return typeOf(item)+"s" != kind })
	}
	return kind == "any" || kind == typeOf(v)
}

func typeOf(v value.Value) string {
	switch v.(type) {
	case value.Str:
		return "string"
	case value.Int, value.BigInt, value.Float:
		return "number"
	case value.Bool:
		return "boolean"
	case *value.List:
		return "array"
	case *value.Dict:
		return "object"
	case value.NoneType:
		return "null"
	}
	return v.TypeName()
}

func absolute(a arguments) (value.Value, error) {
	if order, _ := value.Compare(a[0], value.Int(0)); order < 0 {
		return py.Binary("-", value.Int(0), a[0])
	}
	return a[0], nil
}

func sum(a arguments) (total value.Value, err error) {
	total = value.Int(0)
	for _, item := range a.list(0).Items() {
		if total, err = py.Binary("+", total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func average(a arguments) (value.Value, error) {
	total, err := sum(a)
	if err != nil || a.list(0).Len() == 0 {
		return value.None, err
	}
	return py.Binary("/", total, value.Int(a.list(0).Len()))
}

func rounding(round func(float64) float64) func(arguments) (value.Value, error) {
	return func(a arguments) (value.Value, error) {
		if f, ok := a[0].(value.Float); ok {
			return py.Truncate(round(float64(f)))
		}
		return a[0], nil
	}
}

func textTest(test func(string, string) bool) func(arguments) (value.Value, error) {
	return func(a arguments) (value.Value, error) { return value.Bool(test(a.text(0), a.text(1))), nil }
}

func contains(a arguments) (value.Value, error) {
	found, err := py.Contains(a[0], a[1])
	return value.Bool(found), err
}

func join(a arguments) (value.Value, error) {
	texts := make([]string, a.list(1).Len())
	for i, item := range a.list(1).Items() {
		texts[i] = value.Text(item)
	}
	return value.String(strings.Join(texts, a.text(0))), nil
}

func length(a arguments) (value.Value, error) {
	n, err := py.Len(a[0])
	return value.Int(n), err
}

func mapItems(a arguments) (value.Value, error) {
	results, err := applyToEach(a[0].(reference).apply, a.list(1))
	return value.NewList(results...), err
}

func merge(a arguments) (value.Value, error) {
	out := value.NewDict()
	for _, dict := range a {
		out.Update(dict.(*value.Dict))
	}
	return out, nil
}

func notNull(a arguments) (value.Value, error) {
	for _, v := range a {
		if !value.IsNone(v) {
			return v, nil
		}
	}
	return value.None, nil
}

func reverse(a arguments) (value.Value, error) {
	if text, ok := value.AsString(a[0]); ok {
		runes := []rune(text)
		slices.Reverse(runes)
		return value.String(string(runes)), nil
	}
	items := slices.Clone(a.list(0).Items())
	slices.Reverse(items)
	return value.NewList(items...), nil
}

// sorted orders the first argument, by the expression in the second when there is one.
func sorted(a arguments, direction int) (*value.List, error) {
	key := node(identity)
	if len(a) > 1 {
		key = a[1].(reference).apply
	}
	keys, err := applyToEach(key, a.list(0))
	if err != nil {
		return nil, err
	}
	if list := value.NewList(keys...); !hasType(list, "numbers") && !hasType(list, "strings") {
		return nil, fmt.Errorf("invalid type for value: the keys to sort by must be all numbers or all strings")
	}
	positions := make([]int, len(keys))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(i, j int) int {
		order, _ := value.Compare(keys[i], keys[j])
		return order * direction
	})
	out := value.NewList()
	for _, i := range positions {
		out.Append(a.list(0).At(i))
	}
	return out, nil
}

func firstInOrder(direction int) func(arguments) (value.Value, error) {
	return func(a arguments) (value.Value, error) {
		list, err := sorted(a, direction)
		if list.Len() == 0 {
			return value.None, err
		}
		return list.At(0), nil
	}
}

func toArray(a arguments) (value.Value, error) {
	if typeOf(a[0]) == "array" {
		return a[0], nil
	}
	return value.NewList(a[0]), nil
}

func toNumber(a arguments) (value.Value, error) {
	switch v := a[0].(type) {
	case value.Int, value.BigInt:
		return v, nil
	case value.Float:
		// The Python library tries int() first, whatever the type.
		return py.Truncate(float64(v))
	case value.Str:
		if n, ok := py.ParseInt(v.S, 10); ok {
			return n, nil
		} else if f, ok := py.ParseFloat(v.S); ok {
			return value.Float(f), nil
		}
	}
	return value.None, nil
}

func toString(a arguments) (value.Value, error) {
	if typeOf(a[0]) == "string" {
		return a[0], nil
	}
	asText := func(v value.Value) (value.Value, error) { return value.String(value.Text(v)), nil }
	text, err := value.JSON(a[0], value.JSONOptions{ASCII: true, ItemSeparator: ",", KeySeparator: ":", Default: asText})
	return value.String(text), err
}
