package jinja

import (
	"context"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

// output collects what a template prints. A lone value is held as it is, since it may keep its type.
type output struct {
	first value.Value
	count int
	text  []byte
	marks value.Marks
	// secrets are the secret parts of text.
	secrets []value.Span
	// muted is set once a template has named the one it extends.
	muted bool
	// final tells that nothing runs after the first value.
	final bool
	// sawNone tells a template that gave None from one that printed nothing.
	sawNone bool
}

type blankIsTextKey struct{}

// BlankIsText returns a context in which a template that prints nothing, such as a loop over an empty list,
// gives empty text in every profile. Since ansible-core 2.19 it gives None.
func BlankIsText(ctx context.Context) context.Context {
	return context.WithValue(ctx, blankIsTextKey{}, true)
}

func (r *renderer) print(out *output, v value.Value) error {
	if isNoElse(v) {
		v = value.String("")
	}
	// A lone value keeps its known part.
	if err := py.Need(v); err != nil && !hasPart(v) || out.muted {
		return err
	}
	if value.IsNone(v) {
		if out.sawNone = true; !r.env.Profile.RendersToText {
			return nil
		}
		if !r.env.Native || !r.readsBack {
			v = value.String("")
		}
	}
	if out.count++; out.count == 1 {
		if out.first = v; !out.final && isContainer(v) {
			// The rest of the template may change what has been printed.
			out.first = r.shield(detached(v, 0), 0)
		}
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
	if value.IsOmit(v) {
		return nil
	}
	s, err := r.printed(v)
	if len(out.text)+len(s.S) > py.MaxText {
		return py.ErrTooMuchText
	}
	out.secrets = py.AppendSecrets(out.secrets, s, len(out.text))
	out.text, out.marks = append(out.text, s.S...), out.marks|s.Marks&value.Spreading
	return err
}

// result is the value of a template, a macro or a captured block.
func (r *renderer) result(out *output) (value.Value, error) {
	v := out.first
	if out.count > 1 {
		v = py.SecretIn(value.Str{S: string(out.text), Marks: out.marks}, out.secrets)
	}
	switch {
	case r.env.Profile.RendersToText && (!r.env.Native || !r.readsBack):
		return r.textResult(v)
	case v == nil && !out.sawNone && r.ctx.Value(blankIsTextKey{}) != nil:
		return value.String(""), nil
	case v == nil:
		return value.None, nil
	}
	if s, ok := v.(value.Str); ok && r.env.Profile.RendersToText && !strings.HasPrefix(s.S, " ") {
		return r.readBack(s, value.ParseLiteral), nil
	}
	return v, nil
}

// textResult is the classic rule: everything becomes text, from which lists, dicts and booleans are read back.
func (r *renderer) textResult(v value.Value) (value.Value, error) {
	switch v := (unvaulter{}).ResolveLazily(v).(type) {
	case nil, value.NoneType:
		return value.String(""), nil
	case value.Bool, *value.Dict, value.Unknown:
		if r.readsBack {
			return v, nil
		}
	case *value.List:
		if r.readsBack && !v.Tuple {
			return v, nil
		}
	}
	s, err := r.text(v)
	if s = s.Unvaulted(); err != nil || !r.readsBack {
		return s, err
	}
	if strings.HasPrefix(s.S, "[") || strings.HasPrefix(s.S, "{") || s.S == "True" || s.S == "False" {
		return r.readBack(s, value.ParseMixedLiteral), nil
	}
	return s, nil
}

func (r *renderer) readBack(s value.Str, parse func(string) (value.Value, bool)) value.Value {
	if s.Marks.Has(value.Verbatim) {
		return s
	}
	data, ok := parse(s.S)
	if !ok {
		return s
	}
	if inner, quoted := value.AsString(data); quoted {
		return py.Derived(s, s.S[:1]+inner+s.S[:1])
	}
	return r.spread(data, s.Marks)
}

func trailingNewlines(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }
