package builtin

import (
	"errors"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

// findSelector returns map, or one of the filters that select by a test. They all take None as empty.
func findSelector(name string) Filter {
	var filter listFilter
	switch name {
	case "map":
		filter = mapItems
	case "select", "reject", "selectattr", "rejectattr":
		filter = selector(strings.HasPrefix(name, "select"), strings.HasSuffix(name, "attr"))
	default:
		return nil
	}
	return func(h Host, in value.Value, args py.Args) (value.Value, error) {
		if !value.Truthy(in) {
			return value.NewList(), nil
		}
		list, err := py.AsList(in)
		if err != nil {
			return nil, err
		}
		return filter(h, list, args)
	}
}

// shift takes the first positional argument.
func shift(args py.Args) (value.Value, py.Args) {
	return args.Pos[0], py.Args{Pos: args.Pos[1:], Named: args.Named}
}

func mapper(h Host, args py.Args) (func(value.Value) (value.Value, error), error) {
	if len(args.Pos) > 0 {
		name, args := shift(args)
		filter, err := h.Filter(value.Text(name))
		return func(item value.Value) (value.Value, error) { return filter(item, args) }, err
	}
	var attribute, fallback value.Value
	err := args.Bind("attribute", &attribute, "default?", &fallback)
	p := path{pathOf(attribute).steps, fallback}
	return func(item value.Value) (value.Value, error) { return p.follow(h, item), nil }, err
}

func mapItems(h Host, in *value.List, args py.Args) (value.Value, error) {
	change, err := mapper(h, args)
	out := make([]value.Value, in.Len())
	for i := 0; i < len(out) && err == nil; i++ {
		out[i], err = change(in.At(i))
	}
	return value.NewList(out...), err
}

func selector(keep, byAttribute bool) listFilter {
	return func(h Host, in *value.List, args py.Args) (_ value.Value, err error) {
		var first value.Value
		var p path
		if byAttribute {
			if len(args.Pos) == 0 {
				return nil, errors.New("Missing parameter for attribute name")
			}
			first, args = shift(args)
			p = pathOf(first)
		}
		test := func(v value.Value, _ py.Args) (value.Value, error) { return v, nil }
		if len(args.Pos) > 0 {
			first, args = shift(args)
			if test, err = h.Test(value.Text(first)); err != nil {
				return nil, err
			}
		}
		var out []value.Value
		for i := range in.Len() {
			item := in.At(i)
			answer, err := test(p.follow(h, item), args)
			if err == nil {
				err = py.Need(answer)
			}
			if err != nil {
				return nil, err
			}
			if value.Truthy(answer) == keep {
				out = append(out, item)
			}
		}
		return value.NewList(out...), nil
	}
}
