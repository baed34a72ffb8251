package py

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Order is value.Compare, extended to this package's types.
func Order(a, b value.Value) (int, error) {
	if x, ok := a.(Timedelta); ok {
		if y, ok := b.(Timedelta); ok {
			return cmp.Compare(x, y), nil
		}
	}
	if x, ok := a.(Clock); ok {
		if y, ok := b.(Clock); ok {
			return value.Compare(x.on(clockDay()), y.on(clockDay()))
		}
	}
	return value.Compare(a, b)
}

// Compare applies ==, !=, <, <=, >, >=, "in" or "not in".
func Compare(op string, a, b value.Value) (bool, error) {
	switch op {
	case "==", "!=":
		return value.Equal(a, b) == (op == "=="), nil
	case "in", "not in":
		found, err := Contains(b, a)
		return found == (op == "in"), err
	}
	order, err := Order(a, b)
	if err != nil {
		return false, fmt.Errorf("'%s' not supported between instances of '%s' and '%s'", op, a.TypeName(), b.TypeName())
	}
	if isNaN(a) || isNaN(b) {
		return false, nil
	}
	if order == 0 {
		return len(op) == 2, nil
	}
	return (order < 0) == (op[0] == '<'), nil
}

func isNaN(v value.Value) bool {
	f, ok := v.(value.Float)
	return ok && math.IsNaN(float64(f))
}

// Contains is `item in container`.
func Contains(container, item value.Value) (bool, error) {
	if rest, open := value.UnknownRest(container); open {
		return false, Need(rest)
	}
	switch c := container.(type) {
	case value.Str:
		if n, ok := item.(value.Int); ok && IsBytes(c) {
			return 0 <= n && n < 256 && strings.IndexByte(c.S, byte(n)) >= 0, nil
		}
		part, ok := item.(value.Str)
		if !ok {
			return false, fmt.Errorf("'in <string>' requires string as left operand, not %s", item.TypeName())
		}
		return strings.Contains(c.S, part.S), nil
	case *value.List:
		return indexOf(c, item, 0, c.Len()) >= 0, nil
	case *value.Dict:
		if err := CheckKey(item); err != nil {
			return false, err
		}
		return c.HasKey(item), nil
	}
	return false, fmt.Errorf("argument of type '%s' is not a container or iterable", container.TypeName())
}

func indexOf(list *value.List, item value.Value, start, stop int) int {
	for i := start; i < stop; i++ {
		if value.Equal(list.At(i), item) {
			return i
		}
	}
	return -1
}

// CheckKey fails for a value that cannot be the key of a dict.
func CheckKey(key value.Value) error {
	list, isList := key.(*value.List)
	if _, isDict := key.(*value.Dict); isDict || isList && !list.Tuple {
		return fmt.Errorf("unhashable type: '%s'", key.TypeName())
	}
	return nil
}

// Sorted returns the items in the stable order of their keys.
func Sorted(items, keys []value.Value, reverse bool) (sorted []value.Value, err error) {
	indexes := make([]int, len(items))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(i, j int) int {
		order, problem := Order(keys[i], keys[j])
		if err == nil {
			err = problem
		}
		if reverse {
			order = -order
		}
		return cmp.Or(order, i-j)
	})
	sorted = make([]value.Value, len(items))
	for place, i := range indexes {
		sorted[place] = items[i]
	}
	return sorted, err
}
