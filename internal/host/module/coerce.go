package module

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/value"
)

// Coerce converts a value to one of Ansible's option types: str, path (which is not expanded), bool, int, float,
// list, dict or raw.
func Coerce(kind string, v value.Value) (value.Value, error) {
	switch kind {
	case "str", "path":
		return toStr(v), nil
	case "bool":
		return toBool(v)
	case "int":
		return toInt(v)
	case "float":
		return toFloat(v)
	case "list":
		return toList(v)
	case "dict":
		return toDict(v)
	case "raw":
		return v, nil
	}
	return nil, fmt.Errorf("%q is not an option type", kind)
}

// Coercion is Coerce with the refusals and the wording of a profile.
type Coercion struct{ Compat compat.Modules }

// Convert converts a value to an option type.
func (c Coercion) Convert(kind string, v value.Value) (value.Value, error) {
	converted, err := Coerce(kind, v)
	switch {
	case c.Compat.NoneIsNotText && value.IsNone(v) && (kind == "str" || kind == "path"):
		return nil, errors.New("'None' is not a string and conversion is not allowed")
	case !c.Compat.OlderWording:
	case err != nil && kind == "int":
		return nil, inconvertible(v, "an int")
	case err != nil && kind == "bool":
		return nil, errors.New(strings.Replace(err.Error(), ". Valid", ".  Valid", 1))
	}
	return converted, err
}

// TypeOf names a value's type in an error.
func (c Coercion) TypeOf(v value.Value) string {
	if c.Compat.OlderWording {
		return className(v)
	}
	return v.TypeName()
}

func className(v value.Value) string { return "<class '" + v.TypeName() + "'>" }

func inconvertible(v value.Value, target string) error {
	return fmt.Errorf("%s cannot be converted to %s", className(v), target)
}

func toStr(v value.Value) value.Str {
	if s, ok := v.(value.Str); ok {
		return s
	}
	if value.IsNone(v) {
		return value.String("")
	}
	return value.String(value.Text(v))
}

func toBool(v value.Value) (value.Value, error) {
	if b, ok := value.ParseBool(v); ok {
		return value.Bool(b), nil
	}
	switch v.(type) {
	case value.Str, value.Int, value.BigInt, value.Float:
		return nil, fmt.Errorf("The value '%s' is not a valid boolean. Valid booleans include: "+
			"0, 1, 'y', 'yes', 'on', '1', 'true', 't', 'n', 'no', 'off', '0', 'false', 'f'", value.Text(v))
	}
	return nil, inconvertible(v, "a bool")
}

// parseFloat reads a number as Python's float does, which has no hexadecimal form.
func parseFloat(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	return f, err == nil && !strings.ContainsAny(text, "xX")
}

func toInt(v value.Value) (value.Value, error) {
	fraction := math.NaN()
	switch v := v.(type) {
	case value.Int, value.BigInt:
		return v, nil
	case value.Bool:
		if v {
			return value.Int(1), nil
		}
		return value.Int(0), nil
	case value.Float:
		fraction = float64(v)
	case value.Str:
		if n, ok := new(big.Int).SetString(strings.TrimSpace(v.S), 10); ok {
			return value.Integer(n), nil
		}
		if f, ok := parseFloat(v.S); ok {
			fraction = f
		}
	}
	if fraction != math.Trunc(fraction) || math.IsInf(fraction, 0) {
		return nil, fmt.Errorf(`"%s" cannot be converted to an int`, value.Repr(v))
	}
	n, _ := big.NewFloat(fraction).Int(nil)
	return value.Integer(n), nil
}

func toFloat(v value.Value) (value.Value, error) {
	switch v.(type) {
	case value.Float:
		return v, nil
	case value.Bool:
		n, _ := toInt(v)
		return toFloat(n)
	case value.Int, value.BigInt, value.Str:
		if f, ok := parseFloat(value.Text(v)); ok {
			return value.Float(f), nil
		}
	}
	return nil, inconvertible(v, "a float")
}

func toList(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return v, nil
	case value.Str:
		list := value.NewList()
		for item := range strings.SplitSeq(v.S, ",") {
			list.Append(v.Part(item))
		}
		return list, nil
	case value.Int, value.BigInt, value.Float, value.Bool:
		return value.NewList(toStr(v)), nil
	}
	return nil, inconvertible(v, "a list")
}

func toDict(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case *value.Dict:
		return v, nil
	case value.Str:
		switch {
		case strings.HasPrefix(v.S, "{"):
			return parseDictLiteral(v.S)
		case strings.Contains(v.S, "="):
			return parsePairs(v)
		}
		return nil, errors.New("dictionary requested, could not parse JSON or key=value")
	}
	return nil, inconvertible(v, "a dict")
}

func parseDictLiteral(text string) (value.Value, error) {
	if parsed, err := value.ParseJSON(text); err == nil {
		return parsed, nil
	}
	if parsed, ok := value.ParseLiteral(text); ok && parsed.TypeName() == "dict" {
		return parsed, nil
	}
	return nil, errors.New("unable to evaluate string as dictionary")
}

// parsePairs reads `a=1, b="two words"`.
func parsePairs(text value.Str) (value.Value, error) {
	dict := value.NewDict()
	for _, pair := range splitPairs(strings.TrimSpace(text.S)) {
		key, content, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New(`unable to evaluate string in the "key=value" format as dictionary`)
		}
		dict.Set(key, text.Part(content))
	}
	return dict, nil
}

func splitPairs(text string) []string {
	var pairs []string
	for i := 0; i < len(text); i++ {
		var pair []byte
		var quote byte
		for ; i < len(text) && (quote != 0 || text[i] != ',' && text[i] != ' '); i++ {
			switch c := text[i]; {
			case c == '\\':
				if i++; i < len(text) {
					pair = append(pair, text[i])
				}
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote != 0 && c == quote:
				quote = 0
			default:
				pair = append(pair, c)
			}
		}
		if len(pair) > 0 {
			pairs = append(pairs, string(pair))
		}
	}
	return pairs
}
