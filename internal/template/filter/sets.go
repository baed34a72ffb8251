package filter

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

func hashable(v value.Value) bool { return hashableWithin(v, value.MaxDepth) }

func hashableWithin(v value.Value, depth int) bool {
	switch v := v.(type) {
	case *value.List:
		return v.Tuple && depth > 0 && !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !hashableWithin(item, depth-1) })
	case *value.Dict, *value.Undefined:
		return false
	}
	return true
}

func unhashable(v value.Value) bool { return !hashable(v) }

// set holds values of any type, and finds the hashable ones in constant time.
type set struct {
	hashed *value.Dict
	others []value.Value
}

func newSet(values []value.Value) *set {
	s := &set{hashed: value.NewDict()}
	for _, v := range values {
		s.add(v)
	}
	return s
}

func (s *set) add(v value.Value) {
	if hashable(v) {
		s.hashed.SetKey(v, value.None)
	} else {
		s.others = append(s.others, v)
	}
}

func (s *set) has(v value.Value) bool {
	if hashable(v) {
		return s.hashed.HasKey(v)
	}
	return slices.ContainsFunc(s.others, func(other value.Value) bool { return value.Equal(v, other) })
}

// sift returns the values that are in the set, or else those that are not.
func (s *set) sift(values []value.Value, inside bool) []value.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v value.Value) bool { return s.has(v) != inside })
}

// distinct returns the first of the values with each key.
func distinct(values, keys []value.Value) []value.Value {
	var out []value.Value
	seen := newSet(nil)
	for i, key := range keys {
		if !seen.has(key) {
			seen.add(key)
			out = append(out, values[i])
		}
	}
	return out
}

type setOperation struct {
	members func(a, b []value.Value) []value.Value
	// ordered gives the same members for sets of integers, in Python's order.
	ordered func(a, b *intSet) []value.Value
}

func setFilter(operation func() setOperation) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		var other *value.List
		a, err := items(in, args, "b", &other)
		b := other.Items()
		if err = cmp.Or(err, firstUndefined(a), firstUndefined(b)); err != nil {
			return nil, err
		}
		if x, y := intSetOf(a), intSetOf(b); x != nil && y != nil {
			return value.NewList(operation().ordered(x, y)...), nil
		}
		result := operation().members(a, b)
		return value.NewList(distinct(result, result)...), nil
	}
}

func without(a, b []value.Value) []value.Value { return newSet(b).sift(a, false) }

func union() setOperation {
	return setOperation{func(a, b []value.Value) []value.Value { return slices.Concat(a, b) }, (*intSet).union}
}

func intersect() setOperation {
	return setOperation{func(a, b []value.Value) []value.Value { return newSet(b).sift(a, true) }, (*intSet).intersection}
}

func difference() setOperation { return setOperation{without, (*intSet).difference} }

func symmetricDifference() setOperation {
	return setOperation{func(a, b []value.Value) []value.Value { return append(without(a, b), without(b, a)...) }, (*intSet).symmetricDifference}
}

func unique(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var caseSensitive, attribute value.Value
	list, err := items(in, args, "case_sensitive?", &caseSensitive, "attribute?", &attribute)
	keys := make([]value.Value, len(list))
	for i, item := range list {
		keys[i] = attributeOf(c, item, attribute)
		if s, ok := value.AsString(keys[i]); ok && !value.Truthy(caseSensitive) {
			keys[i] = value.String(strings.ToLower(s))
		}
	}
	if undefined := firstUndefined(keys); undefined != nil {
		return nil, undefined
	}
	if err != nil || slices.ContainsFunc(keys, unhashable) {
		if caseSensitive == value.Bool(false) || value.Truthy(attribute) {
			return nil, errors.New("Jinja2's unique filter failed and we cannot fall back to Ansible's version as it does not support the parameters supplied")
		}
		// With lists or dicts among the items, case counts.
		keys = list
	}
	return value.NewList(distinct(list, keys)...), err
}

// attributeOf follows a path such as "a.0.b".
func attributeOf(c *jinja.Call, v, path value.Value) value.Value {
	if value.IsNone(path) {
		return v
	}
	for name := range strings.SplitSeq(value.Text(path), ".") {
		v = c.Evaluator.Attribute(v, py.PathKey(name))
	}
	return v
}
