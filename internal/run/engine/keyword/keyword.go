// Package keyword renders the keywords of plays and tasks: their values, names and conditions.
package keyword

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/template/jinja"
)

// Reader renders and converts keywords. It keeps the first error, and gives fallbacks after it.
type Reader struct {
	Err error

	eval    *jinja.Evaluator
	context *playbook.Context
	profile *compat.Profile
}

// NewReader reads the keywords of a play, block or task. The context may be nil if none of them is inherited.
func NewReader(eval *jinja.Evaluator, context *playbook.Context, profile *compat.Profile) *Reader {
	return &Reader{eval: eval, context: context, profile: profile}
}

// Own renders a keyword that is not inherited into one of Ansible's option types. It returns nil for one that is not set.
func (k *Reader) Own(name, kind string, raw value.Value) value.Value {
	if value.IsNone(raw) || k.Err != nil {
		return nil
	}
	v, err := k.eval.Resolve(raw)
	if _, unknown := v.(value.Unknown); err == nil && (unknown || value.IsOmit(v) || value.IsNone(v)) {
		return nil
	}
	if err == nil {
		v, err = Coerce(kind, v)
	}
	if err != nil {
		k.Fail(name, value.PosOf(raw), err)
		return nil
	}
	return v
}

// Coerce converts a rendered keyword. A number may end in a percent sign.
func Coerce(kind string, v value.Value) (value.Value, error) {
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

// Fail records that a keyword cannot be used.
func (k *Reader) Fail(name string, pos diag.Pos, cause error) {
	conversion, mistyped := errors.AsType[conversionError](cause)
	switch {
	case k.profile.OlderTaskWording && mistyped:
		k.Err = diag.Errorf(pos, "the field '%s' has an invalid value. %w The error was: %w", name, cause, conversion.reason)
	case !k.profile.OlderTaskWording:
		k.Err = diag.Errorf(pos, "Error processing keyword '%s': %w", name, cause)
	case jinja.IsUndefined(cause):
		k.Err = diag.Errorf(pos, "The field '%s' has an invalid value, which includes an undefined variable.. %w", name, cause)
	default:
		k.Err = diag.Errorf(pos, "the field '%s' has an invalid value: %w", name, cause)
	}
}

// Inherited returns the innermost value of a keyword that does not render to omit.
func (k *Reader) Inherited(keyword playbook.Keyword, kind string) value.Value {
	for setting := k.context.Setting(keyword); setting != nil && k.Err == nil; setting = setting.Outer {
		if v := k.Own(keyword.String(), kind, setting.Value); v != nil || value.IsNone(setting.Value) {
			return v
		}
		k.Err = diag.At(setting.Pos, k.Err)
	}
	return nil
}

func (k *Reader) Flag(keyword playbook.Keyword, fallback bool) bool {
	return BoolOr(k.Inherited(keyword, "bool"), fallback)
}

func (k *Reader) Number(keyword playbook.Keyword, fallback int) int {
	return IntOr(k.Inherited(keyword, "int"), fallback)
}

func (k *Reader) Text(keyword playbook.Keyword) string {
	return TextOr(k.Inherited(keyword, "str"), "")
}

func BoolOr(v value.Value, fallback bool) bool {
	if b, ok := v.(value.Bool); ok {
		return bool(b)
	}
	return fallback
}

func IntOr(v value.Value, fallback int) int {
	if n, ok := v.(value.Int); ok {
		return int(n)
	}
	return fallback
}

func FloatOr(v value.Value, fallback float64) float64 {
	if f, ok := v.(value.Float); ok {
		return float64(f)
	}
	return fallback
}

func TextOr(v value.Value, fallback string) string {
	if s, ok := value.AsString(v); ok {
		return s
	}
	return fallback
}

// Texts reads a keyword that is one value or a list, with lists inside it flattened.
func Texts(v value.Value) []string {
	list, ok := v.(*value.List)
	if !ok {
		if _, unknown := v.(value.Unknown); unknown || value.IsNone(v) || value.IsOmit(v) {
			return nil
		}
		return []string{value.Text(v)}
	}
	var all []string
	for _, item := range list.Items() {
		all = append(all, Texts(item)...)
	}
	return all
}
