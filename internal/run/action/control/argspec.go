package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
)

// ValidateArgumentSpec checks variables against a role's or play's argument spec.
func ValidateArgumentSpec() action.Action {
	return action.Action{Traits: harmless(action.Acts), Run: validateArgumentSpec, Local: true, Unrendered: []string{"argument_spec"}}
}

func validateArgumentSpec(_ context.Context, t *action.Task) (*value.Dict, error) {
	raw, ok := t.Args.Get("argument_spec")
	if !ok {
		return nil, fmt.Errorf(`"argument_spec" arg is required in args: %s`, value.Repr(t.Args))
	}
	rendered, err := t.Eval.Resolve(withoutDescriptions(raw))
	if err != nil {
		return nil, err
	}
	spec, ok := rendered.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("Incorrect type for argument_spec, expected dict and got <class '%s'>", rendered.TypeName())
	}
	if provided, ok := t.Args.Get("provided_arguments"); ok && t.Args.Dict("provided_arguments") == nil {
		return nil, fmt.Errorf("Incorrect type for provided_arguments, expected dict and got <class '%s'>", provided.TypeName())
	}
	given := value.NewDict()
	for _, name := range spec.Names() {
		if v, found, err := t.Eval.Variable(name); err != nil {
			return nil, err
		} else if found && !value.IsOmit(v) {
			given.Set(name, v)
		}
	}
	check := specCheck{Coercion: module.Coercion{Compat: t.Profile.Modules}, strictIntegers: t.Profile.StrictIntegers, hide: t.Bus.AddSecret}
	check.options(spec, nil, given.Update(t.Args.Dict("provided_arguments")), nil)
	result := value.NewDict().Set("validate_args_context", t.Args.Dict("validate_args_context").Copy())
	faults := check.result()
	if len(faults) == 0 {
		return result.Set("changed", value.Bool(false)).Set("msg", value.String("The arg spec validation passed")), nil
	}
	return result.Set("failed", value.Bool(true)).Set("msg", value.String("Validation of arguments failed:\n"+strings.Join(faults, "\n"))).
		Set("argument_spec_data", spec).Set("argument_errors", value.Strings(faults)), nil
}

// withoutDescriptions drops the prose of a spec, which may show templates that are not meant to be rendered.
func withoutDescriptions(spec value.Value) value.Value {
	options, ok := spec.(*value.Dict)
	if !ok {
		return spec
	}
	out := options.Copy()
	for key, option := range options.All() {
		if about, ok := option.(*value.Dict); ok {
			about = about.Copy()
			about.Delete("description")
			if nested, ok := about.Get("options"); ok {
				about.Set("options", withoutDescriptions(nested))
			}
			out.SetKey(key, about)
		}
	}
	return out
}

// specCheck gathers every fault, since a role's user wants them all at once.
type specCheck struct {
	module.Coercion
	strictIntegers                 bool
	faults, unsupported, supported []string
	hide                           func(secret string)
}

func (c *specCheck) result() []string {
	if len(c.unsupported) == 0 {
		return c.faults
	}
	slices.Sort(c.unsupported)
	return append(c.faults, strings.Join(slices.Compact(c.unsupported), ", ")+". Supported parameters include: "+strings.Join(c.supported, ", ")+".")
}

func (c *specCheck) add(err error, path []string) {
	if err == nil {
		return
	}
	fault := err.Error()
	if len(path) > 0 {
		fault += " found in " + strings.Join(path, " -> ")
	}
	c.faults = append(c.faults, fault)
}

// options checks one level of options. parent is the spec of the option that holds them, with the rules between them.
func (c *specCheck) options(spec, parent, given *value.Dict, path []string) {
	params := c.canonical(spec, given, path)
	rules := rulesOf(parent)
	c.add(rules.CheckExclusive(params), path)
	var missing []string
	for name := range spec.Fields() {
		about := spec.Dict(name)
		if fallback, _ := about.Get("default"); !params.Has(name) && !value.IsNone(fallback) {
			params.Set(name, fallback)
		}
		if !params.Has(name) && flagOf(about, "required", false) {
			missing = append(missing, name)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		c.add(errors.New("missing required arguments: "+strings.Join(missing, ", ")), path)
	}
	for _, pass := range []func(string, *value.Dict, *value.Dict, []string){c.checkType, c.checkChoices} {
		for _, name := range spec.Names() {
			pass(name, spec.Dict(name), params, path)
		}
	}
	c.add(rules.CheckRequired(params), path)
	for _, name := range spec.Names() {
		c.nested(name, spec.Dict(name), params, path)
	}
}

// canonical renames aliases, and notes the names that the spec lacks.
func (c *specCheck) canonical(spec, given *value.Dict, path []string) *value.Dict {
	params := value.NewDict()
	for name, v := range given.Fields() {
		at := slices.IndexFunc(spec.Names(), func(option string) bool {
			return option == name || slices.Contains(textsOf(spec.Dict(option).List("aliases")), name)
		})
		if at < 0 {
			c.unsupported = append(c.unsupported, strings.Join(append(slices.Clone(path), name), "."))
			c.supported = slices.Sorted(slices.Values(spec.Names()))
			continue
		}
		option := spec.Names()[at]
		if params.Set(option, v); flagOf(spec.Dict(option), "no_log", false) {
			c.hide(value.Text(v))
		}
	}
	return params
}

func (c *specCheck) checkType(name string, about, params *value.Dict, path []string) {
	v, ok := params.Get(name)
	if !ok || value.IsNone(v) && !about.Flag("required") && !about.Has("default") {
		return
	}
	where := ""
	if len(path) > 0 {
		where = " found in '" + strings.Join(path, " -> ") + "'"
	}
	kind := cmp.Or(about.Text("type"), "str")
	converted, err := c.convert(kind, v)
	if err != nil {
		if where != "" {
			where += "."
		}
		c.faults = append(c.faults, fmt.Sprintf("argument '%s' is of type %s%s and we were unable to convert to %s: %v", name, c.TypeOf(v), where, kind, err))
		return
	}
	if list, ok := converted.(*value.List); ok && about.Has("elements") {
		items := value.NewList()
		for _, item := range list.Items() {
			if element, err := c.convert(about.Text("elements"), item); err == nil {
				items.Append(element)
			} else {
				c.faults = append(c.faults, fmt.Sprintf("Elements value for option '%s'%s is of type %s and we were unable to convert to %s: %v",
					name, where, c.TypeOf(item), about.Text("elements"), err))
			}
		}
		converted = items
	}
	params.Set(name, converted)
}

func (c *specCheck) convert(kind string, v value.Value) (value.Value, error) {
	switch kind {
	case "int":
		if v.TypeName() == "float" && c.strictIntegers {
			return nil, errors.New("<class 'float'> cannot be converted to an int")
		}
	case "json", "jsonarg":
		if name := v.TypeName(); name != "str" && name != "list" && name != "dict" {
			return nil, fmt.Errorf("<class '%s'> cannot be converted to a json string", name)
		}
		return v, nil
	case "bytes", "bits":
		if !isSize(strings.TrimSpace(value.Text(v))) {
			return nil, fmt.Errorf("<class '%s'> cannot be converted to a B%s value", v.TypeName(), kind[1:len(kind)-1])
		}
		return v, nil
	}
	return c.Convert(kind, v)
}

// isSize reports whether text is a number with an optional unit, such as 1.5 GB.
func isSize(text string) bool {
	unit := strings.TrimLeft(text, "0123456789.")
	if unit == text {
		return false
	}
	unit = strings.ToUpper(strings.TrimSpace(unit))
	return unit == "" || strings.Contains("BKMGTPEZY", unit[:1])
}

func (c *specCheck) checkChoices(name string, about, params *value.Dict, path []string) {
	if v, ok := params.Get(name); ok && about.List("choices") != nil {
		_, err := module.Choose(name, v, about.List("choices").Items())
		c.add(err, path)
	}
}

func (c *specCheck) nested(name string, about, params *value.Dict, path []string) {
	spec := about.Dict("options")
	v, _ := params.Get(name)
	if value.IsNone(v) && flagOf(about, "apply_defaults", false) {
		v = value.NewDict()
	}
	items := []value.Value{v}
	if list, ok := v.(*value.List); ok {
		items = list.Items()
	}
	for _, item := range items {
		switch given, ok := item.(*value.Dict); {
		case spec == nil || value.IsNone(v):
		case ok:
			c.options(spec, about, given, append(slices.Clone(path), name))
		default:
			c.faults = append(c.faults, "value of '"+name+"' must be of type dict or list of dicts")
			// Ansible also meets this while it looks for secrets among the nested options.
			if _, err := c.Convert("dict", item); err != nil && item.TypeName() == "str" {
				c.add(err, nil)
			}
		}
	}
}

func textsOf(v value.Value) []string {
	list, ok := v.(*value.List)
	if !ok {
		return []string{value.Text(v)}
	}
	var texts []string
	for _, item := range list.Items() {
		texts = append(texts, value.Text(item))
	}
	return texts
}

func rulesOf(about *value.Dict) module.Rules {
	groups := func(key string) (all [][]string) {
		for _, group := range about.List(key).Items() {
			all = append(all, textsOf(group))
		}
		return all
	}
	rules := module.Rules{Exclusive: groups("mutually_exclusive"), Together: groups("required_together"), OneOf: groups("required_one_of")}
	for name, needs := range about.Dict("required_by").Fields() {
		rules.By = append(rules.By, append([]string{name}, textsOf(needs)...))
	}
	for _, entry := range about.List("required_if").Items() {
		if rule, _ := entry.(*value.List); rule.Len() >= 3 {
			rules.If = append(rules.If, module.RequiredIf{
				Option: value.Text(rule.At(0)), Is: rule.At(1), Needs: textsOf(rule.At(2)), Any: rule.Len() > 3 && value.Truthy(rule.At(3)),
			})
		}
	}
	return rules
}
