package builtin

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"muster/internal/base/value"
	"muster/internal/py"
)

// floatOf is Python's float().
func floatOf(v value.Value) (float64, bool) {
	if text, ok := value.AsString(v); ok {
		return py.ParseFloat(text)
	}
	f, err := py.AsFloat(v)
	return f, err == nil
}

func toInt(_ Host, in value.Value, args py.Args) (value.Value, error) {
	fallback, base := value.Value(value.Int(0)), 10
	if err := args.Bind("default?", &fallback, "base?", &base); err != nil {
		return nil, err
	}
	switch v := in.(type) {
	case value.Int, value.BigInt:
		return in, nil
	case value.Str:
		if n, ok := py.ParseInt(v.S, base); ok {
			return n, nil
		}
	}
	if f, ok := floatOf(in); ok {
		if n, err := py.Truncate(f); err == nil {
			return n, nil
		}
	}
	return fallback, nil
}

func toFloat(_ Host, in value.Value, args py.Args) (value.Value, error) {
	result := value.Value(value.Float(0))
	err := args.Bind("default?", &result)
	if f, ok := floatOf(in); ok {
		result = value.Float(f)
	}
	return result, err
}

func abs(_ Host, in value.Value, args py.Args) (value.Value, error) {
	negated, err := py.Unary("-", in)
	if err := errors.Join(err, args.Bind()); err != nil {
		return nil, err
	}
	if f, ok := in.(value.Float); ok {
		return value.Float(math.Abs(float64(f))), nil
	}
	if order, _ := py.Order(negated, in); order > 0 {
		return negated, nil
	}
	return py.Unary("+", in)
}

// No float has digits further than this from the point.
const maxPrecision = 400

func round(_ Host, in value.Value, args py.Args) (value.Value, error) {
	precision, method := 0, "common"
	if err := args.Bind("precision?", &precision, "method?", &method); err != nil {
		return nil, err
	}
	precision = min(max(precision, -maxPrecision), maxPrecision)
	f, err := py.AsFloat(in)
	if err != nil {
		return nil, fmt.Errorf("type %s doesn't define __round__ method", in.TypeName())
	}
	switch scale := math.Pow10(precision); method {
	case "ceil":
		return value.Float(math.Ceil(f*scale)/scale + 0), nil
	case "floor":
		return value.Float(math.Floor(f*scale) / scale), nil
	case "common":
		if n, ok := py.AsBig(in); ok {
			return value.Integer(roundHalfEven(new(big.Rat).SetInt(n), min(precision, 0)).Num()), nil
		}
		if exact := new(big.Rat).SetFloat64(f); exact != nil {
			rounded, _ := roundHalfEven(exact, precision).Float64()
			f = math.Copysign(rounded, f)
		}
		return value.Float(f), nil
	}
	return nil, errors.New("method must be common, ceil or floor")
}

func roundHalfEven(x *big.Rat, precision int) *big.Rat {
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(precision))
	x.Mul(x, scale)
	whole, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if order := rest.Lsh(rest, 1).Cmp(x.Denom()); order > 0 || order == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return x.Quo(x.SetInt(whole), scale)
}

func fileSize(_ Host, in value.Value, args py.Args) (value.Value, error) {
	var binary bool
	if err := args.Bind("binary?", &binary); err != nil {
		return nil, err
	}
	size, ok := floatOf(in)
	if !ok {
		return nil, fmt.Errorf("could not convert a '%s' to float", in.TypeName())
	}
	base, prefixes, suffix := 1000.0, "kMGTPEZY", "B"
	if binary {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return value.String("1 Byte"), nil
	}
	if size < base {
		return value.String(fmt.Sprintf("%.0f Bytes", math.Trunc(size))), nil
	}
	for size /= base; size >= base && len(prefixes) > 1; prefixes = prefixes[1:] {
		size /= base
	}
	return value.String(fmt.Sprintf("%.1f %c%s", size, prefixes[0], suffix)), nil
}
