package module

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Rules relate options to each other. An argument struct states them in a method, `Rules() module.Rules`.
type Rules struct {
	// Exclusive groups allow at most one member each.
	Exclusive [][]string
	// Together groups need all members or none.
	Together [][]string
	// OneOf groups need at least one member each.
	OneOf [][]string
	If    []RequiredIf
	// By groups need their other members once the first is given.
	By [][]string
}

// RequiredIf asks for more options when one has a certain value.
type RequiredIf struct {
	Option string
	// Is is a string, a bool or an int.
	Is    any
	Needs []string
	// Any is satisfied by one of Needs.
	Any bool
}

func partition(names []string, params *value.Dict) (given, missing []string) {
	for _, name := range names {
		if params.Has(name) {
			given = append(given, name)
		} else {
			missing = append(missing, name)
		}
	}
	return given, missing
}

// CheckExclusive applies the one rule that looks at options before their defaults are filled in.
func (r Rules) CheckExclusive(params *value.Dict) error {
	var clashes []string
	var option string
	for _, group := range r.Exclusive {
		if given, _ := partition(group, params); len(given) > 1 {
			clashes, option = append(clashes, strings.Join(group, "|")), given[1]
		}
	}
	if clashes == nil {
		return nil
	}
	return argErrorf(option, "parameters are mutually exclusive: %s", strings.Join(clashes, ", "))
}

// CheckRequired applies the other rules, to options that have their defaults and types.
func (r Rules) CheckRequired(params *value.Dict) error {
	for _, group := range r.Together {
		if given, missing := partition(group, params); given != nil && missing != nil {
			return argErrorf(given[0], "parameters are required together: %s", strings.Join(group, ", "))
		}
	}
	for _, group := range r.OneOf {
		if given, _ := partition(group, params); given == nil {
			return argErrorf("", "one of the following is required: %s", strings.Join(group, ", "))
		}
	}
	for _, rule := range r.If {
		if err := rule.check(params); err != nil {
			return err
		}
	}
	isSet := func(name string) bool { v, _ := params.Get(name); return !value.IsNone(v) }
	for _, group := range r.By {
		if missing := slices.DeleteFunc(slices.Clone(group[1:]), isSet); isSet(group[0]) && len(missing) > 0 {
			return argErrorf(group[0], "missing parameter(s) required by '%s': %s", group[0], strings.Join(missing, ", "))
		}
	}
	return nil
}

func (r RequiredIf) check(params *value.Dict) error {
	actual, ok := params.Get(r.Option)
	if !ok || !value.Equal(actual, value.From(r.Is)) {
		return nil
	}
	given, missing := partition(r.Needs, params)
	if missing == nil || r.Any && given != nil {
		return nil
	}
	quantity := "all"
	if r.Any {
		quantity = "any"
	}
	return argErrorf(r.Option, "%s is %s but %s of the following are missing: %s",
		r.Option, value.Text(actual), quantity, strings.Join(missing, ", "))
}
