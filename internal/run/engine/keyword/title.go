package keyword

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Title renders the name of a task or play. A part that cannot be rendered is shown, not fatal.
func Title(eval *jinja.Evaluator, name value.Str, profile *compat.Profile, bus *event.Bus) string {
	if !jinja.IsTemplate(name.S) {
		return name.S
	}
	rendered, err := eval.Resolve(name)
	if _, unknown := rendered.(value.Unknown); unknown || err != nil && profile.NamesFailSilently {
		return name.S
	}
	if err == nil {
		if value.IsOmit(rendered) || value.IsNone(rendered) {
			return ""
		}
		if text, ok := rendered.(value.Str); ok {
			bus.AddTitle(text)
		} else {
			bus.AddMarked(rendered)
		}
		return value.Text(rendered)
	}
	var out strings.Builder
	faults := 0
	for piece := range strings.SplitAfterSeq(name.S, "}}") {
		before, expression, found := strings.Cut(piece, "{{")
		out.WriteString(before)
		if !found {
			continue
		}
		if part, err := eval.Resolve(name.Part("{{" + expression)); err == nil {
			bus.AddMarked(part)
			out.WriteString(value.Text(part))
		} else {
			faults++
			fmt.Fprintf(&out, "<< error %d - %s >>", faults, rootCause(err))
		}
	}
	bus.AddTitle(value.String(out.String()))
	return out.String()
}

func rootCause(err error) error {
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	return err
}
