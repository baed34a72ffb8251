package engine

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/template/jinja"
)

// keywords renders and converts keywords. It keeps the first error, and gives fallbacks after it.
type keywords struct {
	eval    *jinja.Evaluator
	context *playbook.Context
	plain   bool // the classic profile's wording
	err     error
}

func (e *Engine) keywords(eval *jinja.Evaluator, context *playbook.Context) *keywords {
	return &keywords{eval: eval, context: context, plain: e.Profile.OlderTaskWording}
}

// own renders a keyword that is not inherited into one of Ansible's option types. It returns nil for one that is not set.
func (k *keywords) own(name, kind string, raw value.Value) value.Value {
	if value.IsNone(raw) || k.err != nil {
		return nil
	}
	v, err := k.eval.Resolve(raw)
	if _, unknown := v.(value.Unknown); err == nil && (unknown || value.IsOmit(v) || value.IsNone(v)) {
		return nil
	}
	if err == nil {
		v, err = coerceKeyword(kind, v)
	}
	if err != nil {
		k.fail(name, value.PosOf(raw), err)
		return nil
	}
	return v
}

func coerceKeyword(kind string, v value.Value) (value.Value, error) {
	text, isText := v.(value.Str)
	if isText && (kind == "int" || kind == "float") {
		v = text.Part(strings.TrimSuffix(strings.TrimSpace(text.S), "%"))
	}
	converted, err := module.Coerce(kind, v)
	if err != nil {
		return nil, conversionError{fmt.Sprintf("The value %s could not be converted to '%s'.", value.Repr(v), kind), err}
	}
	return converted, nil
}

// conversionError says that a keyword has the wrong type. The classic profile gives the reason too.
type conversionError struct {
	summary string
	reason  error
}

func (e conversionError) Error() string { return e.summary }

func (k *keywords) fail(name string, pos diag.Pos, cause error) {
	conversion, mistyped := errors.AsType[conversionError](cause)
	switch {
	case k.plain && mistyped:
		k.err = diag.Errorf(pos, "the field '%s' has an invalid value. %w The error was: %w", name, cause, conversion.reason)
	case !k.plain:
		k.err = diag.Errorf(pos, "Error processing keyword '%s': %w", name, cause)
	case jinja.IsUndefined(cause):
		k.err = diag.Errorf(pos, "The field '%s' has an invalid value, which includes an undefined variable.. %w", name, cause)
	default:
		k.err = diag.Errorf(pos, "the field '%s' has an invalid value: %w", name, cause)
	}
}

// inherited returns the innermost value of a keyword that does not render to omit.
func (k *keywords) inherited(keyword playbook.Keyword, kind string) value.Value {
	for setting := k.context.Setting(keyword); setting != nil && k.err == nil; setting = setting.Outer {
		if v := k.own(keyword.String(), kind, setting.Value); v != nil || value.IsNone(setting.Value) {
			return v
		}
		k.err = diag.At(setting.Pos, k.err)
	}
	return nil
}

func (k *keywords) flag(keyword playbook.Keyword, fallback bool) bool {
	return boolOr(k.inherited(keyword, "bool"), fallback)
}

func (k *keywords) number(keyword playbook.Keyword, fallback int) int {
	return intOr(k.inherited(keyword, "int"), fallback)
}

func (k *keywords) text(keyword playbook.Keyword) string {
	return textOr(k.inherited(keyword, "str"), "")
}

func boolOr(v value.Value, fallback bool) bool {
	if b, ok := v.(value.Bool); ok {
		return bool(b)
	}
	return fallback
}

func intOr(v value.Value, fallback int) int {
	if n, ok := v.(value.Int); ok {
		return int(n)
	}
	return fallback
}

func floatOr(v value.Value, fallback float64) float64 {
	if f, ok := v.(value.Float); ok {
		return float64(f)
	}
	return fallback
}

func textOr(v value.Value, fallback string) string {
	if s, ok := value.AsString(v); ok {
		return s
	}
	return fallback
}

// texts reads a keyword that is one value or a list, with lists inside it flattened.
func texts(v value.Value) []string {
	list, ok := v.(*value.List)
	if !ok {
		if _, unknown := v.(value.Unknown); unknown || value.IsNone(v) || value.IsOmit(v) {
			return nil
		}
		return []string{value.Text(v)}
	}
	var all []string
	for _, item := range list.Items() {
		all = append(all, texts(item)...)
	}
	return all
}

// title renders the name of a task or play. A part that cannot be rendered is shown, not fatal.
func (e *Engine) title(eval *jinja.Evaluator, name value.Str) string {
	if !jinja.IsTemplate(name.S) {
		return name.S
	}
	rendered, err := eval.Resolve(name)
	if _, unknown := rendered.(value.Unknown); unknown || err != nil && e.Profile.NamesFailSilently {
		return name.S
	}
	if err == nil {
		if value.IsOmit(rendered) || value.IsNone(rendered) {
			return ""
		}
		if text, ok := rendered.(value.Str); ok {
			e.Bus.AddTitle(text)
		} else {
			e.Bus.AddMarked(rendered)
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
			e.Bus.AddMarked(part)
			out.WriteString(value.Text(part))
		} else {
			faults++
			fmt.Fprintf(&out, "<< error %d - %s >>", faults, rootCause(err))
		}
	}
	e.Bus.AddTitle(value.String(out.String()))
	return out.String()
}

func rootCause(err error) error {
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	return err
}

// holds evaluates conditions in order. It returns the first that is false, or else any result that is not known.
func holds(eval *jinja.Evaluator, conditions []value.Value) (ok bool, culprit value.Value, err error) {
	for _, condition := range conditions {
		result, err := eval.Condition(condition)
		if err != nil || !value.Truthy(result) {
			return false, condition, err
		}
		if _, unknown := result.(value.Unknown); unknown {
			culprit = result
		}
	}
	return true, culprit, nil
}
