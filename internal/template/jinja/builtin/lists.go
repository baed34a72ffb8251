package builtin

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"muster/internal/base/value"
	"muster/internal/py"
)

func length(_ Host, in value.Value, args py.Args) (value.Value, error) {
	n, err := py.Len(in)
	return value.Int(n), errors.Join(err, args.Bind())
}

func toList(_ Host, in *value.List, args py.Args) (value.Value, error) {
	list := in.Slice(0, in.Len())
	list.Tuple = false
	return list, args.Bind()
}

func randomIndex(length int) int { return rand.IntN(length) }

func pick(index func(length int) int) listFilter {
	return func(h Host, in *value.List, args py.Args) (value.Value, error) {
		if in.Len() == 0 {
			return h.Undefined("No item to take: the sequence was empty."), args.Bind()
		}
		return in.At(index(in.Len())), args.Bind()
	}
}

func reverse(_ Host, in value.Value, args py.Args) (value.Value, error) {
	if _, ok := in.(value.Str); ok {
		return py.Slice(in, value.None, value.None, value.Int(-1))
	}
	list, err := py.AsList(in)
	if err != nil {
		return nil, err
	}
	return value.NewList(py.Reversed(list)...), args.Bind()
}

func asDict(in value.Value) (*value.Dict, error) {
	dict, ok := in.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("Can only get item pairs from a mapping, not from '%s'.", in.TypeName())
	}
	return dict, nil
}

func items(_ Host, in value.Value, args py.Args) (value.Value, error) {
	dict, err := asDict(in)
	return py.Pairs(dict), errors.Join(err, args.Bind())
}

func join(h Host, in *value.List, args py.Args) (value.Value, error) {
	separator, attribute := value.Value(value.String("")), value.None
	if err := args.Bind("d?", &separator, "attribute?", &attribute); err != nil {
		return nil, err
	}
	path, parts := pathOf(attribute), make([]string, in.Len())
	for i := range parts {
		s, err := h.Text(path.follow(h, in.At(i)))
		if err != nil {
			return nil, err
		}
		parts[i] = s.S
	}
	return py.Join(parts, value.Text(separator))
}

func sum(h Host, in *value.List, args py.Args) (value.Value, error) {
	attribute, total := value.None, value.Value(value.Int(0))
	if err := args.Bind("attribute?", &attribute, "start?", &total); err != nil {
		return nil, err
	}
	if _, ok := total.(value.Str); ok {
		return nil, errors.New("sum() can't sum strings: use join instead")
	}
	terms, err := sortKeys(h, in, pathOf(attribute), true)
	// A list is grown in place, where + would copy it for every term.
	grown, _ := total.(*value.List)
	if grown != nil {
		grown = grown.Copy()
		total = grown
	}
	for i := 0; i < len(terms) && err == nil; i++ {
		if more, ok := terms[i].(*value.List); ok && grown != nil && more.Tuple == grown.Tuple && grown.Len()+more.Len() <= py.MaxItems {
			grown.Append(more.Items()...)
		} else {
			total, err = py.Binary("+", total, terms[i])
		}
	}
	return total, err
}

func bindPartition(args py.Args, name string) (count int, fill value.Value, err error) {
	fill = value.None
	if err = args.Bind(name, &count, "fill_with?", &fill); err == nil && (count < 1 || count > py.MaxItems) {
		err = fmt.Errorf("%s must be between 1 and %d", name, py.MaxItems)
	}
	return count, fill, err
}

func batch(_ Host, in *value.List, args py.Args) (value.Value, error) {
	size, fill, err := bindPartition(args, "linecount")
	if err != nil {
		return nil, err
	}
	out := value.NewList()
	for row := range slices.Chunk(in.Items(), size) {
		for len(row) < size && !value.IsNone(fill) {
			row = append(row, fill)
		}
		out.Append(value.NewList(row...))
	}
	return out, nil
}

func slice(_ Host, in *value.List, args py.Args) (value.Value, error) {
	count, fill, err := bindPartition(args, "slices")
	if err != nil {
		return nil, err
	}
	out, size, longer := value.NewList(), in.Len()/count, in.Len()%count
	for i := range count {
		column := in.Slice(i*size+min(i, longer), (i+1)*size+min(i+1, longer))
		if column.Tuple = false; i >= longer && !value.IsNone(fill) {
			column.Append(fill)
		}
		out.Append(column)
	}
	return out, nil
}
