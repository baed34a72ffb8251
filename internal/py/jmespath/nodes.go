package jmespath

import (
	"errors"
	"strings"

	"muster/internal/base/value"
)

// A node is a parsed expression, applied to the current value.
type node func(value.Value) (value.Value, error)

// reference is an expression passed to a function with &.
type reference struct{ apply node }

func (reference) TypeName() string { return "expref" }

func identity(v value.Value) (value.Value, error) { return v, nil }

func constant(v value.Value) node {
	return func(value.Value) (value.Value, error) { return v, nil }
}

func pipe(first, second node) node {
	return func(v value.Value) (value.Value, error) {
		v, err := first(v)
		if err != nil {
			return nil, err
		}
		return second(v)
	}
}

// on applies f to a T, and gives null for anything else.
func on[T value.Value](f func(T) (value.Value, error)) node {
	return func(v value.Value) (value.Value, error) {
		if typed, ok := v.(T); ok {
			return f(typed)
		}
		return value.None, nil
	}
}

func field(name string) node {
	return on(func(dict *value.Dict) (value.Value, error) {
		v, ok := dict.Get(name)
		if undefined, broken := v.(*value.Undefined); broken {
			return nil, undefined.Err
		} else if !ok {
			return value.None, nil
		}
		return v, nil
	})
}

func index(i int) node {
	return on(func(list *value.List) (value.Value, error) {
		if i >= list.Len() || i < -list.Len() {
			return value.None, nil
		}
		return list.At((i + list.Len()) % list.Len()), nil
	})
}

func slice(bounds [3]value.Value) node {
	return on(func(list *value.List) (value.Value, error) {
		size, step := list.Len(), 1
		if n, ok := bounds[2].(value.Int); ok {
			step = max(min(int(n), size+1), -size-1)
		}
		if step == 0 {
			return nil, errors.New("slice step cannot be zero")
		}
		ends := [2]int{0, size}
		if step < 0 {
			ends = [2]int{size - 1, -1}
		}
		low, high := min(ends[0], ends[1]), max(ends[0], ends[1])
		for i := range ends {
			if n, ok := bounds[i].(value.Int); ok && n < 0 {
				ends[i] = max(int(n)+size, low)
			} else if ok {
				ends[i] = min(int(n), high)
			}
		}
		out := value.NewList()
		for i := ends[0]; (ends[1]-i)*step > 0; i += step {
			out.Append(list.At(i))
		}
		return out, nil
	})
}

func dictValues(v value.Value) (value.Value, error) {
	dict, ok := v.(*value.Dict)
	if !ok {
		return value.None, nil
	}
	out := value.NewList()
	for _, item := range dict.All() {
		out.Append(item)
	}
	return out, nil
}

func flatten(v value.Value) (value.Value, error) {
	list, ok := v.(*value.List)
	if !ok {
		return value.None, nil
	}
	out := value.NewList()
	for _, item := range list.Items() {
		if inner, ok := item.(*value.List); ok {
			out.Append(inner.Items()...)
		} else {
			out.Append(item)
		}
	}
	return out, nil
}

func applyToEach(n node, list *value.List) ([]value.Value, error) {
	results := make([]value.Value, list.Len())
	for i, item := range list.Items() {
		var err error
		if results[i], err = n(item); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func project(source, each node) node {
	return pipe(source, on(func(list *value.List) (value.Value, error) {
		results, err := applyToEach(each, list)
		out := value.NewList()
		for _, result := range results {
			if !value.IsNone(result) {
				out.Append(result)
			}
		}
		return out, err
	}))
}

func keep(condition node) node {
	return on(func(list *value.List) (value.Value, error) {
		verdicts, err := applyToEach(condition, list)
		out := value.NewList()
		for i, verdict := range verdicts {
			if truthy(verdict) {
				out.Append(list.At(i))
			}
		}
		return out, err
	})
}

func truthy(v value.Value) bool { return typeOf(v) == "number" || value.Truthy(v) }

func negate(v value.Value) (value.Value, error) { return value.Bool(!truthy(v)), nil }

func shortCircuit(left, right node, stopAt bool) node {
	return func(v value.Value) (value.Value, error) {
		if result, err := left(v); err != nil || truthy(result) == stopAt {
			return result, err
		}
		return right(v)
	}
}

func applyAll(nodes []node, v value.Value) ([]value.Value, error) {
	results := make([]value.Value, len(nodes))
	for i, n := range nodes {
		var err error
		if results[i], err = n(v); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func comparison(operator string, left, right node) node {
	ordered := func(v value.Value) bool { return typeOf(v) == "number" || typeOf(v) == "string" }
	return func(v value.Value) (value.Value, error) {
		sides, err := applyAll([]node{left, right}, v)
		if err != nil {
			return nil, err
		}
		a, b := sides[0], sides[1]
		if operator == "==" || operator == "!=" {
			return value.Bool((typeOf(a) == typeOf(b) && value.Equal(a, b)) == (operator == "==")), nil
		}
		if !ordered(a) || !ordered(b) {
			return value.None, nil
		}
		order, err := value.Compare(a, b)
		return value.Bool(strings.ContainsRune(operator, '='+rune(order))), err // '<', '=' and '>' are consecutive
	}
}

func selectList(items []node) node {
	return func(v value.Value) (value.Value, error) {
		if value.IsNone(v) {
			return v, nil
		}
		results, err := applyAll(items, v)
		return value.NewList(results...), err
	}
}

func selectDict(keys []string, values []node) node {
	return pipe(selectList(values), on(func(results *value.List) (value.Value, error) {
		out := value.NewDict()
		for i, key := range keys {
			out.Set(key, results.At(i))
		}
		return out, nil
	}))
}
