package jinja

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja/syntax"
)

// ErrUntrusted is the cause when the text of an expression did not come from the user's own files.
var ErrUntrusted = errors.New("Encountered untrusted template or expression.")

// Expression evaluates an expression without braces, as in `debug: var=`, to a finished value.
// One that holds a template is rendered first, by the rules for conditions. Untrusted text is refused.
func (ev *Evaluator) Expression(src value.Str) (value.Value, error) {
	return ev.finishedExpression(src, isLive(src))
}

// BareExpression is Expression where no template may stand: braces are a syntax error, or part of a string.
func (ev *Evaluator) BareExpression(src value.Str) (value.Value, error) {
	v, err := ev.finishedExpression(src, false)
	if value.IsOmit(v) {
		return nil, diag.Errorf(src.Pos(), "`omit` cannot be the value of this expression.").WithHelp("Give `none` or another value.")
	}
	return v, err
}

func (ev *Evaluator) finishedExpression(src value.Str, isTemplate bool) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) {
		f := &finisher{ev: ev}
		if isTemplate {
			v, err := ev.renderToExpression(src)
			text, ok := v.(value.Str)
			if !ok {
				return v, err
			}
			src = text
		}
		earlier := ev.watch()
		v, err := ev.expression(src, false)
		if f.marks = ev.watched(earlier) & (value.Platform | value.Identity); err == nil {
			v, err = f.finish(v)
		}
		return v, locate(src.Pos(), err)
	})
}

// renderToExpression renders a template whose result, if it is text, is to be evaluated in turn.
func (ev *Evaluator) renderToExpression(src value.Str) (value.Value, error) {
	earlier := ev.watch()
	v, err := (&finisher{ev: ev, keepPlaceholders: true}).resolve(src)
	read := ev.watched(earlier)
	result, ok := v.(value.Str)
	if !ok {
		return v, err
	}
	expression := src.Part(result.S)
	switch {
	case !ev.env.Profile.BracesInConditions:
		expression.Marks = result.Marks
	case (read | result.Marks).Has(value.Unsafe):
		expression = expression.Marked(value.Unsafe)
	}
	return expression, nil
}

func (ev *Evaluator) expression(src value.Str, isCondition bool) (value.Value, error) {
	if !src.Marks.Has(value.Trusted) {
		cause := ErrUntrusted
		if isCondition && ev.env.Profile.OlderTemplateWording {
			cause = errors.New("Conditional is marked as unsafe, and cannot be evaluated.")
		}
		return nil, diag.Errorf(src.Pos(), "%w", cause).
			WithHelp("Only text written in playbooks, roles and inventories is evaluated. Name variables in the expression, without {{ }}.")
	}
	tree, err := ev.env.expressions.get(expressionKey{src.S, !isCondition}, func() (syntax.Node, error) {
		return parseExpression(src, !isCondition)
	})
	if err != nil {
		return nil, err
	}
	ev.note(src.Marks)
	r := ev.newRenderer(origin{start: src.Pos()})
	r.rendersLiterals = isCondition && !ev.env.Profile.BracesInConditions
	return r.mainFrame.eval(tree)
}

// Condition evaluates one item of `when`, or of a keyword like it, to a value.Bool or a value.Unknown.
func (ev *Evaluator) Condition(raw value.Value) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) {
		v, err := ev.condition(raw)
		switch s, _ := raw.(value.Str); {
		case err == nil:
			return v, nil
		case ev.env.Profile.OlderTemplateWording && !s.Marks.Has(value.Secret):
			err = fmt.Errorf("The conditional check '%s' failed. The error was: %w", value.Text(raw), err)
		case IsUndefined(err):
			err = fmt.Errorf("Error while evaluating conditional: %w", err)
		}
		return nil, locate(value.PosOf(raw), err)
	})
}

func (ev *Evaluator) condition(raw value.Value) (value.Value, error) {
	pos := value.PosOf(raw)
	if s, ok := raw.(value.Str); ok {
		raw = s.Part(strings.TrimSpace(s.S))
	}
	switch src := raw.(type) {
	case value.Bool, value.Unknown:
		return raw, nil
	case value.NoneType:
		return ev.notBoolean(pos, true, "Empty conditional expressions are not allowed.")
	case value.Str:
		if src.S == "" {
			return ev.condition(value.None)
		}
		v, err := ev.conditionValue(src)
		if err != nil {
			return nil, err
		}
		return ev.truth(v, pos)
	}
	return ev.notBoolean(pos, value.Truthy(raw), "Conditional expressions must be strings.")
}

func (ev *Evaluator) conditionValue(src value.Str) (value.Value, error) {
	if !isLive(src) || !ev.env.Profile.BracesInConditions && !isAllTemplate(src.S) {
		return ev.expression(src, true)
	}
	v, err := ev.renderToExpression(src)
	if err != nil {
		return nil, err
	}
	text, isText := v.(value.Str)
	if ev.env.Profile.BracesInConditions {
		ev.env.Warn.Warnf(diag.Pos{}, "conditional statements should not include jinja2 templating delimiters such as {{ }} or {%% %%}. Found: %s", src.S)
	} else if !isText {
		ev.env.Warn.Report(diag.Warning{
			Pos: src.Pos(), Deprecated: true,
			Msg: "A condition should not hold templating delimiters such as {{ }} or {% %}.", Help: "Write the expression without them.",
		})
	}
	if !isText || strings.TrimSpace(text.S) == "" {
		return v, nil
	}
	return ev.expression(text, true)
}

func isAllTemplate(s string) bool {
	return strings.HasPrefix(s, headerPrefix) || IsTemplate(s[:2]) && (strings.HasSuffix(s, "}}") || strings.HasSuffix(s, "%}") || strings.HasSuffix(s, "#}"))
}

func (ev *Evaluator) truth(v value.Value, pos diag.Pos) (value.Value, error) {
	switch result := v.(type) {
	case value.Bool, value.Unknown:
		return v, nil
	case *value.Undefined:
		if !isNoElse(v) {
			return nil, result.Err
		}
	}
	truthy := value.Truthy(v)
	if ev.env.Profile.TruthyConditions {
		return value.Bool(truthy), nil
	}
	return ev.notBoolean(pos, truthy, fmt.Sprintf(
		"Conditional result (%s) was derived from value of type '%s' at '%s'. Conditionals must have a boolean result.",
		value.Repr(value.Bool(truthy)), v.TypeName(), value.PosOf(v).Or(pos)))
}

func (ev *Evaluator) notBoolean(pos diag.Pos, truthy bool, problem string) (value.Value, error) {
	const help = "Compare the value, or use `| bool` or `is truthy`. --compat=classic accepts conditions of any type."
	switch {
	case ev.env.Profile.TruthyConditions:
	case ev.env.AllowBrokenConditionals:
		ev.env.Warn.Report(diag.Warning{Pos: pos, Msg: problem, Help: help, Deprecated: true})
	default:
		return nil, &diag.Error{Pos: pos, Err: errors.New(problem), Help: help}
	}
	return value.Bool(truthy), nil
}
