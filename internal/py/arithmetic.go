package py

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Limits on what one operation may make.
const (
	MaxItems   = 10_000_000
	MaxText    = 64 << 20
	MaxIntBits = 1 << 16
)

var (
	// ErrTooManyItems and ErrTooMuchText report a result past MaxItems or MaxText.
	ErrTooManyItems = errors.New("the result would have more than 10000000 items")
	ErrTooMuchText  = errors.New("the result would be more than 64 MiB of text")

	errIntTooLarge = errors.New("the result would be an integer of more than 65536 bits")
	errZeroDivisor = errors.New("division by zero")
)

// Binary applies one of + - * / // % **. A resulting string has the spreading marks of the operands that are strings.
func Binary(op string, a, b value.Value) (value.Value, error) {
	if IsNumber(a) && IsNumber(b) {
		return arithmetic(op, a, b)
	}
	switch x := a.(type) {
	case value.Str:
		if y, ok := b.(value.Str); ok && op == "+" {
			if len(x.S)+len(y.S) > MaxText {
				return nil, ErrTooMuchText
			}
			return SecretIn(Derived(x, x.S+y.S).Marked(y.Marks&value.Spreading|x.Marks&y.Marks&value.Bytes), AppendSecrets(AppendSecrets(nil, x, 0), y, len(x.S))), nil
		}
		if op == "%" {
			text, err := Percent(x.S, b)
			return Derived(x, text), err
		}
	case *value.List:
		if y, ok := b.(*value.List); ok && op == "+" && x.Tuple == y.Tuple {
			if x.Len()+y.Len() > MaxItems {
				return nil, ErrTooManyItems
			}
			return listLike(x, slices.Concat(x.Items(), y.Items())), nil
		}
	}
	if result, err := timeArithmetic(op, a, b); result != nil || err != nil {
		return result, err
	}
	if n, ok := smallInt(b); ok && op == "*" && isSequence(a) {
		return repeat(a, int(n))
	}
	if n, ok := smallInt(a); ok && op == "*" && isSequence(b) {
		return repeat(b, int(n))
	}
	if op == "+" && isSequence(a) {
		return nil, fmt.Errorf(`can only concatenate %s (not "%s") to %[1]s`, a.TypeName(), b.TypeName())
	}
	return nil, unsupported(op, a, b)
}

func unsupported(op string, a, b value.Value) error {
	return fmt.Errorf("unsupported operand type(s) for %s: '%s' and '%s'", op, a.TypeName(), b.TypeName())
}

func isSequence(v value.Value) bool {
	switch v.(type) {
	case value.Str, *value.List:
		return true
	}
	return false
}

func listLike(model *value.List, items []value.Value) *value.List {
	list := value.NewList(items...)
	list.Tuple = model.Tuple
	return list
}

// Repeat is text * count, within MaxText.
func Repeat(text string, count int) (string, error) {
	if count > 0 && len(text) > MaxText/count {
		return "", ErrTooMuchText
	}
	return strings.Repeat(text, max(0, count)), nil
}

func repeat(sequence value.Value, count int) (value.Value, error) {
	if s, ok := sequence.(value.Str); ok {
		text, err := Repeat(s.S, count)
		return Derived(s, text).Marked(s.Marks & value.Bytes), err
	}
	list := sequence.(*value.List)
	if count > 0 && list.Len() > MaxItems/count {
		return nil, ErrTooManyItems
	}
	return listLike(list, slices.Repeat(list.Items(), max(0, count))), nil
}

// Unary applies - or +.
func Unary(op string, v value.Value) (value.Value, error) {
	if _, isDelta := v.(Timedelta); !isDelta && !IsNumber(v) {
		return nil, fmt.Errorf("bad operand type for unary %s: '%s'", op, v.TypeName())
	}
	if op == "-" {
		return Binary("*", v, value.Int(-1))
	}
	return Binary("*", v, value.Int(1))
}

func arithmetic(op string, a, b value.Value) (value.Value, error) {
	if (op == "/" || op == "//" || op == "%") && !value.Truthy(b) {
		return nil, errZeroDivisor
	}
	if x, ok := smallInt(a); ok {
		if y, ok := smallInt(b); ok {
			if result, ok := smallArithmetic(op, x, y); ok {
				return result, nil
			}
		}
	}
	if x, ok := AsBig(a); ok {
		if y, ok := AsBig(b); ok && (op != "**" || y.Sign() >= 0) {
			return bigArithmetic(op, x, y)
		}
	}
	x, errA := AsFloat(a)
	y, errB := AsFloat(b)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	return floatArithmetic(op, x, y)
}

// smallArithmetic covers the operands for which nothing can overflow or round.
func smallArithmetic(op string, x, y int64) (value.Value, bool) {
	if x != int64(int32(x)) || y != int64(int32(y)) {
		return nil, false
	}
	switch op {
	case "+":
		return value.Int(x + y), true
	case "-":
		return value.Int(x - y), true
	case "*":
		return value.Int(x * y), true
	case "/":
		return value.Float(float64(x) / float64(y)), true
	case "%":
		return value.Int((x%y + y) % y), true
	case "//":
		return value.Int((x - (x%y+y)%y) / y), true
	}
	return nil, false
}

func bigArithmetic(op string, x, y *big.Int) (value.Value, error) {
	z := new(big.Int)
	switch op {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "/":
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		return value.Float(f), nil
	case "**":
		if bits := int64(x.BitLen() - 1); bits > 0 && (!y.IsInt64() || y.Int64() > MaxIntBits/bits) {
			return nil, errIntTooLarge
		}
		z.Exp(x, y, nil)
	default:
		_, rest := z.QuoRem(x, y, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != y.Sign() {
			z.Sub(z, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == "%" {
			z = rest
		}
	}
	if z.BitLen() > MaxIntBits {
		return nil, errIntTooLarge
	}
	return value.Integer(z), nil
}

func floatArithmetic(op string, x, y float64) (value.Value, error) {
	switch op {
	case "+":
		return value.Float(x + y), nil
	case "-":
		return value.Float(x - y), nil
	case "*":
		return value.Float(x * y), nil
	case "/":
		return value.Float(x / y), nil
	case "**":
		z := power(x, y)
		if (math.IsInf(z, 0) || math.IsNaN(z)) && !math.IsInf(x+y, 0) && !math.IsNaN(x+y) {
			return nil, errors.New("the power is not a finite real number")
		}
		return value.Float(z), nil
	}
	rest := math.Mod(x, y)
	if rest != 0 && (rest < 0) != (y < 0) {
		rest += y
	}
	if op == "%" {
		return value.Float(math.Copysign(rest, y)), nil
	}
	return value.Float(math.Round((x - rest) / y)), nil
}

// power rounds a whole power once, as C does; math.Pow rounds at each step and can miss the last digit.
func power(x, y float64) float64 {
	if y != math.Trunc(y) || math.Abs(y) > 1024 || x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return math.Pow(x, y)
	}
	z := big.NewFloat(1).SetPrec(256)
	for range int(math.Abs(y)) {
		z.Mul(z, big.NewFloat(x))
	}
	if y < 0 {
		z.Quo(big.NewFloat(1), z)
	}
	f, _ := z.Float64()
	return f
}
