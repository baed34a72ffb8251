package module

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Bind fills the struct that typed points to from args, with Ansible's coercions and messages.
// Its errors are *ArgError. A Path is left as written, since only its host can expand it.
//
// A field is an option when it has an `arg` tag, and embedded structs are flattened:
//
//	Path  Path        `arg:"path,required" alias:"dest,name"`
//	State string      `arg:"state" default:"present" oneof:"present,absent"`
//	Token Opt[string] `arg:"token,no_log"`
//
// A field is a string, bool, int, int64 or float64, a Path, a value.Str (which keeps its marks), a *value.Dict,
// a value.Value (taken as it is; nil when unset), a slice of one of these, or an Opt of any of them.
// See Rules for relations between options.
func Bind(name string, args *value.Dict, typed any) error {
	return new(binder).bind(name, args, reflect.ValueOf(typed).Elem())
}

// BindKnown is Bind for an action that reads some options and leaves the others to its module.
func BindKnown(args *value.Dict, typed any) error {
	target := reflect.ValueOf(typed).Elem()
	return new(binder).fill(specOf(target.Type()), args, target)
}

type binder struct {
	// host is nil on the controller.
	host     *Host
	coercion Coercion

	params            *value.Dict
	secrets, warnings []string
}

func (b *binder) bind(name string, args *value.Dict, target reflect.Value) error {
	s := specOf(target.Type())
	if err := b.fill(s, args, target); err != nil {
		return err
	}
	return s.checkNames(name, args)
}

// fill makes its checks in Ansible's order, which decides the message when there are several faults.
func (b *binder) fill(s *spec, args *value.Dict, target reflect.Value) error {
	b.params = value.NewDictSize(len(s.fields)).Update(args)
	for _, f := range s.fields {
		b.resolveAliases(f.Option)
		if given, ok := b.params.Get(f.Name); ok && f.NoLog {
			b.secrets = appendSecrets(b.secrets, given)
		}
	}
	if err := s.rules.CheckExclusive(b.params); err != nil {
		return err
	}
	if err := b.applyDefaults(s); err != nil {
		return err
	}
	for _, step := range []func(Option) error{b.convert, b.checkChoices} {
		for _, f := range s.fields {
			if err := step(f.Option); err != nil {
				return err
			}
		}
	}
	if err := s.rules.CheckRequired(b.params); err != nil {
		return err
	}
	for _, f := range s.fields {
		if v, _ := b.params.Get(f.Name); value.IsNone(v) {
			b.params.Set(f.Name, value.None)
		} else if !store(target.FieldByIndex(f.index), v) {
			return argErrorf(f.Name, "argument '%s' is out of range: %s", f.Name, value.Text(v))
		}
	}
	return nil
}

func (b *binder) resolveAliases(o Option) {
	for _, alias := range o.Aliases {
		if v, ok := b.params.Get(alias); ok {
			if b.params.Has(o.Name) {
				b.warnings = append(b.warnings, fmt.Sprintf("Both option %s and its alias %s are set.", o.Name, alias))
			}
			b.params.Set(o.Name, v)
		}
	}
}

func appendSecrets(secrets []string, v value.Value) []string {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			secrets = appendSecrets(secrets, item)
		}
	case *value.Dict:
		for _, item := range v.All() {
			secrets = appendSecrets(secrets, item)
		}
	case value.Bool:
	default:
		if value.Truthy(v) {
			secrets = append(secrets, value.Text(v))
		}
	}
	return secrets
}

func (b *binder) applyDefaults(s *spec) error {
	var missing []string
	for _, f := range s.fields {
		switch {
		case b.params.Has(f.Name):
		case f.Default != nil:
			b.params.Set(f.Name, f.Default)
		case f.Required:
			missing = append(missing, f.Name)
		}
	}
	if missing != nil {
		return argErrorf("", "missing required arguments: %s", joinSorted(missing))
	}
	return nil
}

func (b *binder) convert(o Option) error {
	given, ok := b.params.Get(o.Name)
	if !ok || value.IsNone(given) && !o.Required && o.Default == nil {
		return nil
	}
	converted, err := b.coerce(o.Type, given)
	if err != nil {
		return argErrorf(o.Name, "argument '%s' is of type %s and we were unable to convert to %s: %v",
			o.Name, b.coercion.TypeOf(given), o.Type, err)
	}
	if list, ok := converted.(*value.List); ok && o.Elements != "" {
		items := make([]value.Value, list.Len())
		for i, item := range list.Items() {
			if items[i], err = b.coerce(o.Elements, item); err != nil {
				return argErrorf(o.Name, "Elements value for option '%s' is of type %s and we were unable to convert to %s: %v",
					o.Name, b.coercion.TypeOf(item), o.Elements, err)
			}
		}
		converted = value.NewList(items...)
	}
	b.params.Set(o.Name, converted)
	return nil
}

func (b *binder) coerce(kind string, v value.Value) (value.Value, error) {
	converted, err := b.coercion.Convert(kind, v)
	if path, ok := converted.(value.Str); ok && kind == "path" && b.host != nil {
		expanded := b.host.Expand(path.S)
		return path.Part(expanded), b.host.Reach(expanded)
	}
	return converted, err
}

func (b *binder) checkChoices(o Option) error {
	given, ok := b.params.Get(o.Name)
	if !ok || o.Choices == nil {
		return nil
	}
	chosen, err := Choose(o.Name, given, value.Strings(o.Choices).Items())
	if err == nil {
		b.params.Set(o.Name, chosen)
	}
	return err
}

// Choose checks an option's value, or each item of a list, against its choices. It returns the value to use:
// a YAML boolean that became text stands for the one choice that means the same, such as "yes".
func Choose(option string, v value.Value, choices []value.Value) (value.Value, error) {
	allowed := func(v value.Value) bool {
		return slices.ContainsFunc(choices, func(choice value.Value) bool { return value.Equal(choice, v) })
	}
	if list, ok := v.(*value.List); ok {
		if others := slices.DeleteFunc(slices.Clone(list.Items()), allowed); len(others) > 0 {
			return nil, argErrorf(option, "value of %s must be one or more of: %s. Got no match for: %s",
				option, joinTexts(choices), joinTexts(others))
		}
		return v, nil
	}
	if allowed(v) {
		return v, nil
	}
	if text, _ := value.AsString(v); text == "True" || text == "False" {
		synonyms := slices.DeleteFunc(slices.Clone(choices), func(choice value.Value) bool {
			meaning, ok := value.ParseBool(choice)
			return !ok || meaning != (text == "True")
		})
		if len(synonyms) == 1 {
			return synonyms[0], nil
		}
	}
	return nil, argErrorf(option, "value of %s must be one of: %s, got: %s", option, joinTexts(choices), value.Text(v))
}

func joinTexts(values []value.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = value.Text(v)
	}
	return strings.Join(texts, ", ")
}

// store puts a coerced value in its field, and reports whether it fits.
func store(target reflect.Value, v value.Value) bool {
	if isOpt(target.Type()) {
		target.Field(1).SetBool(true)
		return store(target.Field(0), v)
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(v.(value.Str).S)
	case reflect.Bool:
		target.SetBool(bool(v.(value.Bool)))
	case reflect.Float64:
		target.SetFloat(float64(v.(value.Float)))
	case reflect.Int, reflect.Int64:
		n, small := v.(value.Int)
		target.SetInt(int64(n))
		return small && !target.OverflowInt(int64(n))
	case reflect.Slice:
		items := v.(*value.List).Items()
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if !store(target.Index(i), item) {
				return false
			}
		}
	default:
		target.Set(reflect.ValueOf(v))
	}
	return true
}
