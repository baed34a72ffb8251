package py

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

// percentArgs hands out the right side of the % operator.
type percentArgs struct {
	all    value.Value
	unused []value.Value
}

func (a *percentArgs) next() (value.Value, error) {
	if len(a.unused) == 0 {
		return nil, errors.New("not enough arguments for format string")
	}
	v := a.unused[0]
	a.unused = a.unused[1:]
	return v, nil
}

// Percent is format % operand.
func Percent(format string, operand value.Value) (string, error) {
	args := &percentArgs{operand, []value.Value{operand}}
	list, isList := operand.(*value.List)
	if isList && list.Tuple {
		args.unused = list.Items()
	}
	var out strings.Builder
	for in := (&scanner{format}); ; {
		before, after, found := strings.Cut(in.rest, "%")
		if out.WriteString(before); !found {
			break
		}
		in.rest = after
		text, err := args.convert(in)
		if err != nil {
			return "", err
		}
		if out.WriteString(text); out.Len() > MaxText {
			return "", ErrTooMuchText
		}
	}
	if _, isDict := operand.(*value.Dict); len(args.unused) > 0 && !isDict && (!isList || list.Tuple) {
		return "", errors.New("not all arguments converted during string formatting")
	}
	return out.String(), nil
}

func (a *percentArgs) convert(in *scanner) (string, error) {
	if in.oneOf("%") != 0 {
		return "%", nil
	}
	if in.oneOf("(") != 0 {
		var key string
		key, in.rest, _ = strings.Cut(in.rest, ")")
		v, ok := Item(a.all, value.String(key))
		if !ok {
			return "", fmt.Errorf("the format needs a mapping with the key '%s'", key)
		}
		a.unused = []value.Value{v}
	}
	f, err := a.readSpec(in)
	if err != nil {
		return "", err
	}
	v, err := a.next()
	if err != nil {
		return "", err
	}
	return f.percent(v)
}

func (a *percentArgs) readSpec(in *scanner) (f spec, err error) {
	start := in.rest
	in.rest = strings.TrimLeft(in.rest, "-+ #0")
	flags := start[:len(start)-len(in.rest)]
	f = spec{align: '>', precision: -1, alternate: strings.Contains(flags, "#")}
	if f.width, err = a.size(in); err == nil && in.oneOf(".") != 0 {
		f.precision, err = a.size(in)
	}
	if err != nil {
		return f, err
	}
	in.oneOf("hlL")
	if f.verb = in.oneOf("diuoxXeEfFgGcrsa"); f.verb == 0 {
		return f, fmt.Errorf("unsupported format character '%.1s'", in.rest)
	}
	if strings.Contains(flags, "+") {
		f.sign = '+'
	} else if strings.Contains(flags, " ") {
		f.sign = ' '
	}
	if f.width < 0 || strings.Contains(flags, "-") {
		f.align, f.width = '<', max(f.width, -f.width)
	} else if strings.Contains(flags, "0") && strings.IndexByte("crsa", f.verb) < 0 {
		f.align, f.fill = '=', "0"
	}
	return f, nil
}

func (a *percentArgs) size(in *scanner) (int, error) {
	if in.oneOf("*") == 0 {
		return in.number(), nil
	}
	v, err := a.next()
	if err != nil {
		return 0, err
	}
	return AsInt(v)
}

func (f spec) percent(v value.Value) (text string, err error) {
	switch f.verb {
	case 's', 'r', 'a':
		return f.text(converted(v, f.verb))
	case 'c':
		if s, ok := v.(value.Str); ok && utf8.RuneCountInString(s.S) == 1 {
			return f.text(s.S)
		}
		code, err := AsInt(v)
		if err != nil {
			return "", err
		}
		return f.text(string(rune(code)))
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return f.float(v)
	}
	if x, ok := v.(value.Float); ok && strings.IndexByte("diu", f.verb) >= 0 {
		if v, err = Truncate(float64(x)); err != nil {
			return "", err
		}
	}
	n, ok := AsBig(v)
	if !ok {
		return "", fmt.Errorf("%%%c format: a real number is required, not %s", f.verb, v.TypeName())
	}
	return f.integer(n)
}

// converted is str(), repr() or ascii().
func converted(v value.Value, how byte) string {
	switch {
	case how == 's' && !IsBytes(v):
		return value.Text(v)
	case how != 'a':
		return value.Repr(v)
	}
	var out []byte
	for _, r := range value.Repr(v) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
		} else {
			out = appendCodePoint(out, r)
		}
	}
	return string(out)
}
