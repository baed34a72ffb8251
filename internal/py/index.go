package py

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"muster/internal/base/value"
)

// Item is container[key].
func Item(container, key value.Value) (value.Value, bool) {
	switch c := container.(type) {
	case *value.Dict:
		if v, ok := c.GetKey(key); ok {
			return v, true
		}
		if rest, open := value.UnknownRest(c); open {
			return rest, true
		}
	case *value.List:
		if i, ok := position(key, c.Len()); ok {
			return c.At(i), true
		}
	case value.Str:
		if c.Marks.Has(value.Bytes) {
			if i, ok := position(key, len(c.S)); ok {
				return value.Int(c.S[i]), true
			}
		} else if i, ok := position(key, utf8.RuneCountInString(c.S)); ok {
			return Derived(c, substring(c.S, i, i+1)), true
		}
	}
	return nil, false
}

func position(key value.Value, length int) (int, bool) {
	i, ok := smallInt(key)
	if i < 0 {
		i += int64(length)
	}
	return int(i), ok && 0 <= i && i < int64(length)
}

// substring cuts s between two character counts.
func substring(s string, start, stop int) string {
	s = s[byteOffset(s, start):]
	return s[:byteOffset(s, stop-start)]
}

func byteOffset(s string, characters int) int {
	for offset := range s {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(s)
}

// clamp turns a bound that may count from the end into an index between low and high.
func clamp(i, length, low, high int) int {
	if i < 0 {
		i += length
	}
	return min(max(i, low), high)
}

// Slice is sequence[start:stop:step], with None for what is left out. It reads no item that it does not need.
func Slice(sequence, start, stop, step value.Value) (value.Value, error) {
	if !isSequence(sequence) {
		return nil, fmt.Errorf("'%s' object cannot be sliced", sequence.TypeName())
	}
	length, _ := Len(sequence)
	from, to, stride, err := sliceBounds(length, start, stop, step)
	if err != nil {
		return nil, err
	}
	s, isText := sequence.(value.Str)
	switch {
	case s.Marks.Has(value.Bytes):
		return Derived(s, string(stepped(from, to, stride, func(i int) byte { return s.S[i] }))).Marked(value.Bytes), nil
	case isText && stride == 1:
		return Derived(s, substring(s.S, from, to)), nil
	case isText:
		runes := []rune(s.S)
		return Derived(s, string(stepped(from, to, stride, func(i int) rune { return runes[i] }))), nil
	}
	list := sequence.(*value.List)
	if stride == 1 {
		return list.Slice(from, max(from, to)), nil
	}
	return listLike(list, stepped(from, to, stride, list.At)), nil
}

func sliceBounds(length int, start, stop, step value.Value) (from, to, stride int, err error) {
	from, to, stride = 0, math.MaxInt, 1
	if n, _ := smallInt(step); n < 0 {
		from, to = math.MaxInt, math.MinInt
	}
	if (Args{Pos: []value.Value{start, stop, step}}).Bind("start?", &from, "stop?", &to, "step?", &stride) != nil {
		return 0, 0, 0, errors.New("slice indices must be integers or None")
	}
	if stride == 0 {
		return 0, 0, 0, errors.New("slice step cannot be zero")
	}
	low, high := 0, length
	if stride < 0 {
		low, high = -1, length-1
	}
	return clamp(from, length, low, high), clamp(to, length, low, high), min(max(stride, -length-1), length+1), nil
}

func stepped[T any](from, to, stride int, at func(int) T) (items []T) {
	for i := from; stride > 0 && i < to || stride < 0 && i > to; i += stride {
		items = append(items, at(i))
	}
	return items
}
