package py

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"muster/internal/base/value"
)

func strFormat(s value.Str, args Args) (value.Value, error) {
	text, err := (&formatter{args: args}).expand(s.S, true)
	return value.String(text), err
}

func strFormatMap(s value.Str, args Args) (value.Value, error) {
	var named *value.Dict
	if err := args.Bind("mapping", &named); err != nil {
		return nil, err
	}
	return strFormat(s, Args{Named: named})
}

// formatter fills in the fields of str.format().
type formatter struct {
	args Args
	next int
}

func (f *formatter) expand(format string, outermost bool) (string, error) {
	var out strings.Builder
	for out.Len() <= MaxText {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return out.String() + format, nil
		}
		out.WriteString(format[:at])
		if format = format[at:]; len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := ClosingBrace(format)
		if end < 0 {
			return "", fmt.Errorf("Single '%c' encountered in format string", format[0])
		}
		text, err := f.field(format[1:end], outermost)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		format = format[end+1:]
	}
	return "", ErrTooMuchText
}

// ClosingBrace returns the index of the brace that closes the one which s begins with, or -1.
func ClosingBrace(s string) int {
	depth := 0
	for i := 0; i < len(s) && s[0] == '{'; i++ {
		switch s[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (f *formatter) field(field string, outermost bool) (string, error) {
	field, format, _ := strings.Cut(field, ":")
	path, conversion, converts := strings.Cut(field, "!")
	v, err := f.find(path)
	if err != nil {
		return "", err
	}
	if converts {
		if len(conversion) != 1 || !strings.Contains("sra", conversion) {
			return "", fmt.Errorf("Unknown conversion specifier %s", conversion)
		}
		v = value.String(converted(v, conversion[0]))
	}
	if strings.Contains(format, "{") {
		if !outermost {
			return "", errors.New("Max string recursion exceeded")
		}
		if format, err = f.expand(format, false); err != nil {
			return "", err
		}
	}
	return Format(v, format)
}

// find follows a path such as 0.name[key].
func (f *formatter) find(path string) (value.Value, error) {
	step := func(rest string) (string, string) {
		end := strings.IndexAny(rest+".", ".[")
		return rest[:end], rest[end:]
	}
	first, rest := step(path)
	if first == "" {
		first = strconv.Itoa(f.next)
		f.next++
	}
	v, ok := Item(value.NewList(f.args.Pos...), PathKey(first))
	if !ok {
		v, ok = f.args.Named.Get(first)
	}
	for ok && rest != "" {
		var key string
		if rest[0] == '[' {
			key, rest, _ = strings.Cut(rest[1:], "]")
		} else {
			key, rest = step(rest[1:])
		}
		if field, found := Item(v, PathKey(key)); found {
			v = field
		} else {
			v, ok = Attr(v, key)
		}
	}
	if !ok {
		return nil, fmt.Errorf("no argument fills the field {%s}", path)
	}
	return v, nil
}

// PathKey reads one step of a path, in which digits are an index.
func PathKey(step string) value.Value {
	if step != "" && '0' <= step[0] && step[0] <= '9' {
		if n, err := strconv.ParseInt(step, 10, 64); err == nil {
			return value.Int(n)
		}
	}
	return value.String(step)
}
