package builtin

import (
	"errors"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

// path is an attribute argument such as "address.0.city".
type path struct {
	steps []value.Value
	// fallback replaces what is undefined, unless it is nil or None.
	fallback value.Value
}

func pathOf(attribute value.Value) (p path) {
	if text, ok := value.AsString(attribute); ok {
		for step := range strings.SplitSeq(text, ".") {
			p.steps = append(p.steps, py.PathKey(step))
		}
	} else if !value.IsNone(attribute) {
		p.steps = []value.Value{attribute}
	}
	return p
}

func (p path) follow(h Host, v value.Value) value.Value {
	for _, step := range p.steps {
		v = h.Attribute(v, step)
		if undefined, ok := v.(*value.Undefined); ok && !undefined.Broken && !value.IsNone(p.fallback) {
			v = p.fallback
		}
	}
	return v
}

func sortKeys(h Host, in *value.List, p path, caseSensitive bool) ([]value.Value, error) {
	keys := make([]value.Value, in.Len())
	for i := range keys {
		keys[i] = p.follow(h, in.At(i))
		if err := py.Need(keys[i]); err != nil {
			return nil, err
		}
		if s, ok := keys[i].(value.Str); ok && !caseSensitive {
			keys[i] = value.String(strings.ToLower(s.S))
		}
	}
	return keys, nil
}

func sorted(in *value.List, keys []value.Value, reverse bool) (*value.List, error) {
	items, err := py.Sorted(in.Items(), keys, reverse)
	return value.NewList(items...), err
}

func sort(h Host, in *value.List, args py.Args) (value.Value, error) {
	var reverse, caseSensitive bool
	attribute := value.None
	if err := args.Bind("reverse?", &reverse, "case_sensitive?", &caseSensitive, "attribute?", &attribute); err != nil {
		return nil, err
	}
	attributes := []value.Value{attribute}
	if text, ok := value.AsString(attribute); ok {
		attributes = value.Strings(strings.Split(text, ",")).Items()
	}
	// Each key is a list, as in Jinja2, so that equal values need no order.
	keys := make([]value.Value, in.Len())
	for i := range keys {
		keys[i] = value.NewList()
	}
	for _, attribute := range attributes {
		column, err := sortKeys(h, in, pathOf(attribute), caseSensitive)
		if err != nil {
			return nil, err
		}
		for i, key := range column {
			keys[i].(*value.List).Append(key)
		}
	}
	return sorted(in, keys, reverse)
}

func dictSort(h Host, in value.Value, args py.Args) (value.Value, error) {
	var reverse, caseSensitive bool
	by := "key"
	dict, err := asDict(in)
	if err := errors.Join(err, args.Bind("case_sensitive?", &caseSensitive, "by?", &by, "reverse?", &reverse)); err != nil {
		return nil, err
	}
	half := value.Int(0)
	if by == "value" {
		half = 1
	} else if by != "key" {
		return nil, errors.New(`You can only sort by either "key" or "value"`)
	}
	pairs := py.Pairs(dict)
	keys, err := sortKeys(h, pairs, pathOf(half), caseSensitive)
	if err != nil {
		return nil, err
	}
	return sorted(pairs, keys, reverse)
}

func boundKeys(h Host, in *value.List, args py.Args) ([]value.Value, error) {
	var caseSensitive bool
	attribute := value.None
	if err := args.Bind("case_sensitive?", &caseSensitive, "attribute?", &attribute); err != nil {
		return nil, err
	}
	return sortKeys(h, in, pathOf(attribute), caseSensitive)
}

func unique(h Host, in *value.List, args py.Args) (value.Value, error) {
	keys, err := boundKeys(h, in, args)
	out, seen := value.NewList(), value.NewDict()
	for i, key := range keys {
		if !seen.HasKey(key) {
			seen.SetKey(key, value.None)
			out.Append(in.At(i))
		}
	}
	return out, err
}

// extreme is min for a negative direction, and max for a positive one.
func extreme(direction int) listFilter {
	return func(h Host, in *value.List, args py.Args) (value.Value, error) {
		keys, err := boundKeys(h, in, args)
		if len(keys) == 0 {
			return h.Undefined("No aggregated item, sequence was empty."), err
		}
		best := 0
		for i := 1; i < len(keys); i++ {
			order, err := py.Order(keys[i], keys[best])
			if err != nil {
				return nil, err
			}
			if order*direction > 0 {
				best = i
			}
		}
		return in.At(best), nil
	}
}

func groupBy(h Host, in *value.List, args py.Args) (value.Value, error) {
	var attribute, fallback value.Value
	var caseSensitive bool
	if err := args.Bind("attribute", &attribute, "default?", &fallback, "case_sensitive?", &caseSensitive); err != nil {
		return nil, err
	}
	p := path{pathOf(attribute).steps, fallback}
	keys, err := sortKeys(h, in, p, caseSensitive)
	if err != nil {
		return nil, err
	}
	members, err := py.Sorted(in.Items(), keys, false)
	if err != nil {
		return nil, err
	}
	keys, err = py.Sorted(keys, keys, false)
	out := value.NewList()
	var group *value.List
	for i, member := range members {
		if i == 0 || !value.Equal(keys[i], keys[i-1]) {
			group = value.NewList()
			out.Append(value.NewTuple(p.follow(h, member), group))
		}
		group.Append(member)
	}
	return out, err
}
