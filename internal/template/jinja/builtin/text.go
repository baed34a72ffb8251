package builtin

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

func toString(h Host, in value.Value, args py.Args) (value.Value, error) {
	s, err := h.Text(in)
	if err != nil {
		return nil, err
	}
	return s, args.Bind()
}

func center(s string, args py.Args) (value.Value, error) {
	width := value.Value(value.Int(80))
	if err := args.Bind("width?", &width); err != nil {
		return nil, err
	}
	return py.CallMethod(s, "center", py.Args{Pos: []value.Value{width}})
}

func title(s string, args py.Args) (value.Value, error) {
	return value.String(py.TitleAfter(s, func(r rune) bool { return py.IsSpace(r) || strings.ContainsRune("-({[<", r) })), args.Bind()
}

func format(s string, args py.Args) (value.Value, error) {
	operand := value.Value(value.NewTuple(args.Pos...))
	if args.Named.Len() > 0 {
		if operand = args.Named; len(args.Pos) > 0 {
			return nil, errors.New("can't handle positional and keyword arguments at the same time")
		}
	}
	text, err := py.Percent(s, operand)
	return value.String(text), err
}

func indent(s string, args py.Args) (value.Value, error) {
	width, first, blank := value.Value(value.Int(4)), false, false
	if err := args.Bind("width?", &width, "first?", &first, "blank?", &blank); err != nil {
		return nil, err
	}
	if _, isText := width.(value.Str); !isText {
		var err error
		if width, err = py.Binary("*", value.String(" "), width); err != nil {
			return nil, err
		}
	}
	margin, lines := value.Text(width), py.SplitLines(s+"\n", false)
	if len(margin)*len(lines) > py.MaxText {
		return nil, py.ErrTooMuchText
	}
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = margin + line
		}
	}
	return py.Join(lines, "\n")
}

func truncate(s string, args py.Args) (value.Value, error) {
	length, killWords, end, leeway := 255, false, "...", 5
	if err := args.Bind("length?", &length, "killwords?", &killWords, "end?", &end, "leeway?", &leeway); err != nil {
		return nil, err
	}
	runes, endLength := []rune(s), len([]rune(end))
	if length < endLength || leeway < 0 {
		return nil, fmt.Errorf("expected length >= %d and leeway >= 0", endLength)
	}
	if len(runes)-length <= leeway {
		return value.String(s), nil
	}
	kept := string(runes[:length-endLength])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !killWords {
		kept = kept[:space]
	}
	return value.String(kept + end), nil
}

func wordCount(s string, args py.Args) (value.Value, error) {
	return value.Int(len(strings.FieldsFunc(s, func(r rune) bool { return !py.IsWordRune(r) }))), args.Bind()
}
