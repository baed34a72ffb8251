package py

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

// Pending is the error of an operation that cannot go on without an unknown value.
type Pending struct{ value.Unknown }

func (*Pending) Error() string { return "the value is known only in a real run" }

// Need fails for a value that is undefined or unknown.
func Need(v value.Value) error {
	switch v := v.(type) {
	case *value.Undefined:
		return v.Err
	case value.Unknown:
		return &Pending{v.With(nil)}
	}
	return nil
}

// AsInt accepts what Python accepts as an index: an integer or a boolean.
func AsInt(v value.Value) (int, error) {
	if n, ok := smallInt(v); ok {
		return int(n), nil
	}
	if _, ok := v.(value.BigInt); ok {
		return 0, errors.New("the integer is too large")
	}
	return 0, fmt.Errorf("'%s' object cannot be interpreted as an integer", v.TypeName())
}

func smallInt(v value.Value) (int64, bool) {
	switch v := v.(type) {
	case value.Int:
		return int64(v), true
	case value.Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsBig returns an integer or a boolean as a big integer, which the caller must not change.
func AsBig(v value.Value) (*big.Int, bool) {
	if n, ok := smallInt(v); ok {
		return big.NewInt(n), true
	}
	n, ok := v.(value.BigInt)
	return n.Int, ok
}

// IsNumber reports whether v is an integer, a float or a boolean.
func IsNumber(v value.Value) bool {
	switch v.(type) {
	case value.Int, value.Float, value.Bool, value.BigInt:
		return true
	}
	return false
}

// AsFloat accepts any number, but no text.
func AsFloat(v value.Value) (float64, error) {
	switch v := v.(type) {
	case value.Float:
		return float64(v), nil
	case value.BigInt:
		if f, _ := v.Float64(); !math.IsInf(f, 0) {
			return f, nil
		}
		return 0, errors.New("int too large to convert to float")
	}
	if n, ok := smallInt(v); ok {
		return float64(n), nil
	}
	return 0, fmt.Errorf("must be real number, not %s", v.TypeName())
}

// AsList is Python's iteration: a list is itself, a dict gives its keys and a string its characters.
func AsList(v value.Value) (*value.List, error) {
	switch v := v.(type) {
	case *value.List:
		return v, nil
	case *value.Dict:
		return value.NewList(v.Keys()...), nil
	case value.Str:
		items := make([]value.Value, 0, len(v.S))
		if v.Marks.Has(value.Bytes) {
			for _, b := range []byte(v.S) {
				items = append(items, value.Int(b))
			}
			return value.NewList(items...), nil
		}
		for rest := v.S; rest != ""; {
			_, size := utf8.DecodeRuneInString(rest)
			items, rest = append(items, Derived(v, rest[:size])), rest[size:]
		}
		return value.NewList(items...), nil
	case *value.Undefined, value.Unknown:
		return nil, Need(v)
	}
	return nil, fmt.Errorf("'%s' object is not iterable", v.TypeName())
}

// Derived returns text made from source: it keeps the spreading marks, and is never trusted.
func Derived(source value.Str, text string) value.Str {
	return value.Str{S: text, Marks: source.Marks & value.Spreading}
}

// Len is Python's len().
func Len(v value.Value) (int, error) {
	switch v := v.(type) {
	case value.Str:
		if v.Marks.Has(value.Bytes) {
			return len(v.S), nil
		}
		return utf8.RuneCountInString(v.S), nil
	case interface{ Len() int }:
		return v.Len(), nil
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", v.TypeName())
}

// Truncate is Python's int() of a float.
func Truncate(f float64) (value.Value, error) {
	switch {
	case math.IsNaN(f):
		return nil, errors.New("cannot convert float NaN to integer")
	case math.IsInf(f, 0):
		return nil, errors.New("cannot convert float infinity to integer")
	case math.Abs(f) < 1<<62:
		return value.Int(f), nil
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.Integer(n), nil
}

// maxDigits is Python's own bound on the text of an integer.
const maxDigits = 4300

// ParseInt is Python's int(text, base). Base 0 takes the base from the prefix.
func ParseInt(text string, base int) (value.Value, bool) {
	digits, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("box", digits[1]|0x20); i >= 0 {
			if prefixed := [...]int{2, 8, 16}[i]; base == 0 || base == prefixed {
				digits, base = strings.TrimPrefix(digits[2:], "_"), prefixed
			}
		}
	}
	if base == 0 {
		if base = 10; strings.HasPrefix(digits, "0") && strings.Trim(digits, "0_") != "" {
			return nil, false
		}
	}
	digits, ok := withoutUnderscores(digits)
	if !ok || base < 2 || base > 36 || len(digits) > maxDigits || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	if negative {
		digits = "-" + digits
	}
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		return value.Int(n), true
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return nil, false
	}
	return value.Integer(n), true
}

// ParseFloat is Python's float(text).
func ParseFloat(text string) (float64, bool) {
	digits, ok := withoutUnderscores(strings.TrimSpace(text))
	if !ok || strings.ContainsAny(digits, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(digits, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func withoutUnderscores(digits string) (string, bool) {
	if strings.HasPrefix(digits, "_") || strings.HasSuffix(digits, "_") || strings.Contains(digits, "__") {
		return "", false
	}
	return strings.ReplaceAll(digits, "_", ""), true
}
