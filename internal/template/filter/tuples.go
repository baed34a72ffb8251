package filter

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

// MaxGenerated is the most items that one filter or lookup makes out of combinations or a range.
const MaxGenerated = 1_000_000

// ErrTooMany reports a result of more than MaxGenerated items.
var ErrTooMany = fmt.Errorf("the result would have more than %d items", MaxGenerated)

// Lists returns the items of each iterable.
func Lists(iterables []value.Value) ([][]value.Value, error) {
	lists := make([][]value.Value, len(iterables))
	for i, iterable := range iterables {
		list, err := py.AsList(iterable)
		if err != nil {
			return nil, err
		}
		lists[i] = list.Items()
	}
	return lists, nil
}

// operands returns the items of the input and of each positional argument, having bound the named ones.
func operands(in value.Value, args jinja.Args, signature ...any) ([][]value.Value, error) {
	if err := (jinja.Args{Named: args.Named}).Bind(signature...); err != nil {
		return nil, err
	}
	return Lists(append([]value.Value{in}, args.Pos...))
}

// Zip returns count tuples, each with one item of every list, or fill where a list is too short.
func Zip(lists [][]value.Value, count int, fill value.Value) []value.Value {
	tuples := make([]value.Value, count)
	for i := range tuples {
		row := slices.Repeat([]value.Value{fill}, len(lists))
		for j, list := range lists {
			if i < len(list) {
				row[j] = list[i]
			}
		}
		tuples[i] = value.NewTuple(row...)
	}
	return tuples
}

// Lengths returns the length of the shortest list and of the longest.
func Lengths(lists [][]value.Value) (shortest, longest int) {
	for i, list := range lists {
		if longest = max(longest, len(list)); i == 0 || len(list) < shortest {
			shortest = len(list)
		}
	}
	return shortest, longest
}

func zip(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	strict := false
	lists, err := operands(in, args, "strict?", &strict)
	shortest, longest := Lengths(lists)
	if strict && shortest != longest {
		return nil, errors.New("zip() arguments differ in length")
	}
	return value.NewList(Zip(lists, shortest, value.None)...), err
}

func zipLongest(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	fill := value.None
	lists, err := operands(in, args, "fillvalue?", &fill)
	_, longest := Lengths(lists)
	return value.NewList(Zip(lists, longest, fill)...), err
}

// Product returns a tuple for each way to take one item of every list.
func Product(lists [][]value.Value) ([]value.Value, error) {
	count := 1
	for _, list := range lists {
		count = min(count*len(list), MaxGenerated+1)
	}
	if count > MaxGenerated {
		return nil, ErrTooMany
	}
	tuples := make([]value.Value, count)
	for i := range tuples {
		row, rest := make([]value.Value, len(lists)), i
		for j, list := range slices.Backward(lists) {
			row[j], rest = list[rest%len(list)], rest/len(list)
		}
		tuples[i] = value.NewTuple(row...)
	}
	return tuples, nil
}

func product(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	const maxRepeat = 1000
	repeat := 1
	lists, err := operands(in, args, "repeat?", &repeat)
	if err != nil {
		return nil, err
	} else if repeat < 0 || repeat > maxRepeat {
		return nil, fmt.Errorf("repeat must be from 0 to %d", maxRepeat)
	}
	tuples, err := Product(slices.Repeat(lists, repeat))
	return value.NewList(tuples...), err
}

func permutations(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	size, _ := py.Len(in)
	pool, err := items(in, args, "r?", &size)
	if err != nil {
		return nil, err
	}
	return selections(pool, size, true)
}

func combinations(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var size int
	pool, err := items(in, args, "r", &size)
	if err != nil {
		return nil, err
	}
	return selections(pool, size, false)
}

// selections returns every tuple of size different items, in any order or only in the pool's.
func selections(pool []value.Value, size int, anyOrder bool) (value.Value, error) {
	if size < 0 {
		return nil, errors.New("r must be non-negative")
	} else if size > len(pool) {
		return value.NewList(), nil
	}
	count := 1.0
	for i := range size {
		if count *= float64(len(pool) - i); !anyOrder {
			count /= float64(i + 1)
		}
	}
	if count > MaxGenerated {
		return nil, ErrTooMany
	}
	out := value.NewList()
	var extend func(chosen, rest []value.Value)
	extend = func(chosen, rest []value.Value) {
		if len(chosen) == size {
			out.Append(value.NewTuple(slices.Clone(chosen)...))
			return
		}
		for i, item := range rest {
			if anyOrder {
				extend(append(chosen, item), slices.Concat(rest[:i], rest[i+1:]))
			} else if len(chosen)+len(rest)-i >= size {
				extend(append(chosen, item), rest[i+1:])
			}
		}
	}
	extend(nil, pool)
	return out, nil
}
