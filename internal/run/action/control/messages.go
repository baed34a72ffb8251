// Package control has the actions that steer a play rather than change a host.
package control

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

const showAlways = "_ansible_verbose_always"

type debugArgs struct {
	Msg       value.Value `arg:"msg"`
	Var       value.Value `arg:"var"`
	Verbosity int         `arg:"verbosity"`
}

func (debugArgs) Rules() module.Rules { return module.Rules{Exclusive: [][]string{{"msg", "var"}}} }

// Debug shows a message or the value of an expression.
func Debug() action.Action {
	return action.Action{Traits: harmless(action.Prints), Run: debug, Local: true, Unrendered: []string{"var"}}
}

func debug(_ context.Context, t *action.Task) (*value.Dict, error) {
	if raw, ok := t.Args.Get("var"); ok && t.Args.Has("msg") {
		if rendered, _ := t.Eval.Resolve(raw); value.IsOmit(rendered) {
			t.Args.Delete("var")
		}
	}
	var a debugArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	result := value.NewDictSize(4)
	switch msg, hasMsg := t.Args.Get("msg"); {
	case a.Verbosity > t.Verbosity:
		return result.Set("skipped_reason", value.String("Verbosity threshold not met.")).Set("skipped", value.Bool(true)), nil
	case a.Var != nil && value.Truthy(a.Var):
		if err := showVariable(t, a.Var, result); err != nil {
			return nil, err
		}
	case hasMsg:
		result.Set("msg", msg)
	default:
		result.Set("msg", value.String("Hello world!"))
	}
	return result.Set(showAlways, value.Bool(true)), nil
}

func showVariable(t *action.Task, raw value.Value, result *value.Dict) error {
	rendered, err := t.Eval.Resolve(raw)
	if err != nil {
		return err
	}
	name, isText := rendered.(value.Str)
	switch {
	case value.IsOmit(rendered):
		result.Set("msg", value.String("Hello world!"))
		return nil
	case !isText && t.Profile.DebugTakesAnyVar:
		result.Set("<class '"+rendered.TypeName()+"'>", rendered)
		return nil
	case !isText:
		return action.Refusef("argument 'var' is of type %s and we were unable to convert to str", rendered.TypeName())
	}
	expression, _ := raw.(value.Str)
	shown, err := t.Eval.Expression(expression)
	switch {
	case errors.Is(err, jinja.ErrUntrusted) && t.Profile.DebugShowsUntrustedVar:
		shown = value.String("{{" + name.S + "}}").Marked(name.Marks&value.Spreading | value.Unsafe)
	case jinja.IsUndefined(err) && t.Profile.DebugSaysNotDefined:
		shown = value.String("VARIABLE IS NOT DEFINED!")
		if t.Verbosity > 0 {
			shown = value.String("VARIABLE IS NOT DEFINED!: " + err.Error())
		}
	case jinja.IsUndefined(err):
		shown = value.String(fmt.Sprintf("<< error 1 - %v >>", err))
		result.Set("warnings", value.Strings([]string{"Encountered 1 template error.\nerror 1 - " + err.Error()}))
	case err != nil:
		return fmt.Errorf("Error while resolving `var` expression: %w", err)
	case value.IsOmit(shown):
		shown = value.String("<<Omit>>")
	}
	result.Set(name.S, shown)
	return nil
}

// Fail fails the task with a message.
func Fail() action.Action {
	return action.Action{Traits: harmless(action.Checks), Local: true, Run: func(_ context.Context, t *action.Task) (*value.Dict, error) {
		if err := checkOptions(t, "msg"); err != nil {
			return nil, err
		}
		msg, ok := t.Args.Get("msg")
		if !ok {
			msg = value.String("Failed as requested from task")
		}
		return value.NewDict().Set("failed", value.Bool(true)).Set("msg", msg), nil
	}}
}

type assertArgs struct {
	That       value.Value `arg:"that,required"`
	FailMsg    value.Value `arg:"fail_msg" alias:"msg"`
	SuccessMsg value.Value `arg:"success_msg"`
	Quiet      bool        `arg:"quiet"`
}

// Assert fails the task unless every condition holds.
func Assert() action.Action {
	return action.Action{Traits: harmless(action.Checks), Run: assert, Local: true, Unrendered: []string{"that"}}
}

func assert(_ context.Context, t *action.Task) (*value.Dict, error) {
	var a assertArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	result := value.NewDictSize(4)
	if !a.Quiet {
		result.Set(showAlways, value.Bool(true))
	}
	for _, condition := range conditionsOf(t.Eval, a.That) {
		verdict, err := t.Eval.Condition(condition)
		if err != nil {
			return nil, err
		}
		if !value.Truthy(verdict) {
			return result.Set("failed", value.Bool(true)).Set("evaluated_to", verdict).
				Set("assertion", value.Mark(condition, value.Unsafe)).Set("msg", messageOr(a.FailMsg, "Assertion failed")), nil
		}
	}
	return result.Set("changed", value.Bool(false)).Set("msg", messageOr(a.SuccessMsg, "All assertions passed")), nil
}

// conditionsOf reads `that`: one condition, a list of them, or a template that gives such a list.
func conditionsOf(eval *jinja.Evaluator, that value.Value) []value.Value {
	if text, ok := that.(value.Str); ok && jinja.IsTemplate(text.S) {
		if rendered, err := eval.Resolve(text); err == nil && rendered.TypeName() == "list" {
			that = rendered
		}
	}
	if list, ok := that.(*value.List); ok {
		return list.Items()
	}
	return []value.Value{that}
}

func messageOr(msg value.Value, fallback string) value.Value {
	if value.IsNone(msg) {
		return value.String(fallback)
	}
	return msg
}
