package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
)

// Truthy is Python's bool(). A value of another package may decide through a Truthy method.
func Truthy(v Value) bool {
	switch v := v.(type) {
	case nil, NoneType, *Undefined:
		return false
	case Bool:
		return bool(v)
	case Int:
		return v != 0
	case Float:
		return v != 0
	case Str:
		return v.S != ""
	case *List:
		return v.Len() > 0
	case *Dict:
		return v.Len() > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	}
	return true
}

// ParseBool reads the spellings of a boolean that Ansible's options accept.
func ParseBool(v Value) (result, ok bool) {
	switch v := v.(type) {
	case Bool:
		return bool(v), true
	case Int:
		return v == 1, v == 0 || v == 1
	case Float:
		return v == 1, v == 0 || v == 1
	case Str:
		switch strings.ToLower(strings.TrimSpace(v.S)) {
		case "y", "yes", "on", "1", "true", "t":
			return true, true
		case "n", "no", "off", "0", "false", "f":
			return false, true
		}
	}
	return false, false
}

// Equal is Python's ==. Origins and marks do not count.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	switch a := a.(type) {
	case Str:
		other, ok := b.(Str)
		return ok && a.S == other.S && a.Marks&Bytes == other.Marks&Bytes
	case Bool, Int, BigInt, Float:
		order, ok := compareNumbers(a, b)
		return ok && order == 0 && !isNaN(a) && !isNaN(b)
	case Time:
		other, ok := b.(Time)
		return ok && a.DateOnly == other.DateOnly && a.Zoned == other.Zoned && a.T.Equal(other.T)
	case *List:
		other, ok := b.(*List)
		return ok && (a == other || equalLists(a, other, depth))
	case *Dict:
		other, ok := b.(*Dict)
		return ok && (a == other || equalDicts(a, other, depth))
	}
	return reflect.ValueOf(a).Comparable() && a == b
}

func equalLists(a, b *List, depth int) bool {
	if a.Tuple != b.Tuple || a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if !equal(a.At(i), b.At(i), depth+1) {
			return false
		}
	}
	return true
}

func equalDicts(a, b *Dict, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, item := range a.All() {
		if other, ok := b.GetKey(key); !ok || !equal(item, other, depth+1) {
			return false
		}
	}
	return true
}

// Compare orders two values as Python's < does, and fails where Python would.
func Compare(a, b Value) (int, error) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, error) {
	switch a := a.(type) {
	case Str:
		if other, ok := b.(Str); ok {
			return strings.Compare(a.S, other.S), nil
		}
	case Time:
		if other, ok := b.(Time); ok && a.DateOnly == other.DateOnly && a.Zoned == other.Zoned {
			return a.T.Compare(other.T), nil
		}
	case *List:
		if other, ok := b.(*List); ok && a.Tuple == other.Tuple && depth <= MaxDepth {
			for i := range min(a.Len(), other.Len()) {
				if !Equal(a.At(i), other.At(i)) {
					return compare(a.At(i), other.At(i), depth+1)
				}
			}
			return cmp.Compare(a.Len(), other.Len()), nil
		}
	default:
		if order, ok := compareNumbers(a, b); ok {
			return order, nil
		}
	}
	return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", a.TypeName(), b.TypeName())
}

func isNaN(v Value) bool {
	f, ok := v.(Float)
	return ok && math.IsNaN(float64(f))
}

func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(Int); ok {
		if y, ok := b.(Int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, y := exactNumber(a), exactNumber(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func exactNumber(v Value) *big.Float {
	switch v := v.(type) {
	case Bool:
		if v {
			return big.NewFloat(1)
		}
		return new(big.Float)
	case Int:
		return new(big.Float).SetInt64(int64(v))
	case BigInt:
		return new(big.Float).SetInt(v.Int)
	case Float:
		if isNaN(v) {
			return new(big.Float)
		}
		return big.NewFloat(float64(v))
	}
	return nil
}
