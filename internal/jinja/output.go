package jinja

import (
	"strings"

	"muster/internal/jinja/py"
	"muster/internal/value"
)

// output collects what a template prints. A lone value is held as it is, since it may keep its type.
type output struct {
	first value.Value
	count int
	text  []byte
	marks value.Marks
	// muted is set once a template has named the one it extends.
	muted bool
}

func (r *renderer) print(out *output, v value.Value) error {
	if isNoElse(v) {
		v = value.String("")
	}
	if err := py.Need(v); err != nil || out.muted {
		return err
	}
	if value.IsNone(v) {
		if !r.env.Profile.TextResults {
			return nil
		}
		if !r.env.Native {
			v = value.String("")
		}
	}
	if out.count++; out.count == 1 {
		out.first = v
		return nil
	}
	if out.count == 2 {
		if err := r.write(out, out.first); err != nil {
			return err
		}
	}
	return r.write(out, v)
}

func (r *renderer) write(out *output, v value.Value) error {
	if value.IsOmit(v) || value.IsNone(v) {
		return nil
	}
	s, err := r.text(v)
	if len(out.text)+len(s.S) > py.MaxText {
		return py.ErrTooMuchText
	}
	out.text, out.marks = append(out.text, s.S...), out.marks|s.Marks&value.Spreading
	return err
}

// result is the value of a template, a macro or a captured block.
func (r *renderer) result(out *output) (value.Value, error) {
	v := out.first
	if out.count > 1 {
		v = value.Str{S: string(out.text), Marks: out.marks}
	}
	switch {
	case r.env.Profile.TextResults && (!r.env.Native || !r.readsBack):
		return r.textResult(v)
	case v == nil:
		return value.None, nil
	case r.env.Profile.TextResults:
		return r.readBack(v, func(string) bool { return true }), nil
	}
	return v, nil
}

// textResult is the classic rule: everything becomes text, from which lists, dicts and booleans are read back.
func (r *renderer) textResult(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case nil, value.NoneType:
		return value.String(""), nil
	case value.Bool, *value.Dict:
		if r.readsBack {
			return v, nil
		}
	case *value.List:
		if r.readsBack && !v.Tuple {
			return v, nil
		}
	}
	s, err := r.text(v)
	if err != nil || !r.readsBack {
		return s, err
	}
	return r.readBack(s, func(text string) bool {
		return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") || text == "True" || text == "False"
	}), nil
}

func (r *renderer) readBack(v value.Value, candidate func(string) bool) value.Value {
	s, ok := v.(value.Str)
	if !ok || s.Marks.Has(value.Verbatim) || !candidate(s.S) {
		return v
	}
	data, ok := readLiteral(s.S)
	if _, quoted := data.(value.Str); !ok || quoted || r.env.Native && !isPythonSpelling(s.S, data) {
		return v
	}
	return r.spread(data, s.Marks)
}

// isPythonSpelling is false for the scalars that Jinja reads and Python does not.
func isPythonSpelling(text string, data value.Value) bool {
	switch data.(type) {
	case value.Bool, value.NoneType:
		return strings.TrimSpace(text) == value.Repr(data)
	}
	return !strings.HasPrefix(text, " ")
}

func trailingNewlines(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }
