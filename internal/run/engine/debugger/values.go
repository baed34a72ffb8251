package debugger

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/template/jinja"
)

const assignable = `(task\.args|task_vars)((?:\[[^\]]+\])+)`

var (
	assignment = regexp.MustCompile(`^` + assignable + `\s*=([^=].*)$`)
	deletion   = regexp.MustCompile(`^del[ (]\s*` + assignable + `\s*\)?$`)
)

// statement carries out a line that is no command: an assignment, a deletion, or an expression to show.
func (d *debugger) statement(line string) (string, error) {
	if parts := deletion.FindStringSubmatch(line); parts != nil {
		return "", d.assign(parts[1], parts[2], nil)
	}
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		return d.show(line)
	}
	v, err := d.evaluate(strings.TrimSpace(parts[3]))
	if err != nil {
		return "", err
	}
	return "", d.assign(parts[1], parts[2], v)
}

func (d *debugger) show(expression string) (string, error) {
	switch expression {
	case "task":
		return d.heading(), nil
	case "host":
		return d.x.Host.Name, nil
	}
	v, err := d.evaluate(expression)
	if err != nil {
		return "", err
	}
	d.env.Bus.AddMarked(v)
	shown, err := d.evaluator().With(value.NewDict().Set("shown", inert(d.env.Bus.MaskValue(v)))).Expression(value.Written("shown | pprint", diag.Pos{}))
	return value.Text(shown), err
}

// evaluate reads a Python literal, whose strings may be templates, or else an expression.
func (d *debugger) evaluate(text string) (value.Value, error) {
	if literal, ok := value.ParseLiteral(text); ok {
		return value.MapStrings(literal, func(s value.Str) value.Str { return value.Written(s.S, diag.Pos{}) }), nil
	}
	return d.evaluator().Expression(value.Written(text, diag.Pos{}))
}

func (d *debugger) evaluator() *jinja.Evaluator {
	name, result := value.String(d.x.Host.Name), inert(d.x.Outcome.Data)
	return d.env.Jinja.Evaluator(d.ctx, &vars.Overlay{Under: d.taskVars(), Vars: value.NewDict().
		Set("task", d.x.Describe(d.ctx).Set("args", inert(d.args))).
		Set("task_vars", value.DictOver(inertVariables{d.taskVars()})).
		Set("host", value.NewDict().Set("name", name)).
		Set("result", value.NewDict().Set("_result", result).Set("_return_data", result).Set("host", name)),
	})
}

func (d *debugger) taskVars() value.Scope {
	return &vars.Overlay{Vars: d.overrides, Under: d.x.Variables()}
}

// inert keeps the templates in a value from being rendered.
func inert(v value.Value) value.Value { return value.Mark(v, value.Unsafe) }

// inertVariables shows variables as they were written. Those that hold the whole scope or every host are given only by name.
type inertVariables struct{ scope value.Scope }

func isView(name string) bool { return name == "hostvars" || name == "vars" }

func (v inertVariables) Keys() []string { return slices.DeleteFunc(v.scope.Names(), isView) }

func (v inertVariables) Lookup(name string) (value.Value, bool) {
	raw, _, found := v.scope.Lookup(name)
	if !found || isView(name) {
		return raw, found
	}
	return inert(raw), true
}

// assign sets the element that the subscripts lead to. A nil value removes it.
func (d *debugger) assign(target, subscripts string, v value.Value) error {
	var path []value.Value
	for subscript := range strings.SplitSeq(subscripts[1:len(subscripts)-1], "][") {
		key, err := d.evaluate(subscript)
		if err != nil {
			return err
		}
		path = append(path, key)
	}
	root := &d.args
	if target == "task_vars" {
		if v == nil && len(path) == 1 {
			return errors.New("a variable cannot be removed; give it another value")
		}
		root = &d.overrides
		if raw, _, found := d.taskVars().Lookup(value.Text(path[0])); found {
			d.overrides.SetKey(path[0], raw)
		}
	}
	changed, err := withElement(*root, path, v)
	if err == nil {
		*root = changed
	}
	return err
}

// withElement returns a copy of a dict in which the element at a path is v, or is gone if that is nil.
func withElement(owner value.Value, path []value.Value, v value.Value) (*value.Dict, error) {
	dict, ok := owner.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s cannot be changed in a %s; assign the whole value", value.Repr(path[0]), owner.TypeName())
	}
	inner, found := dict.GetKey(path[0])
	switch dict = dict.Copy(); {
	case !found && (v == nil || len(path) > 1):
		return nil, fmt.Errorf("there is no key %s", value.Repr(path[0]))
	case len(path) > 1:
		changed, err := withElement(inner, path[1:], v)
		return dict.SetKey(path[0], changed), err
	case v == nil:
		dict.DeleteKey(path[0])
		return dict, nil
	}
	return dict.SetKey(path[0], v), nil
}
