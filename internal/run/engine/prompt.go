package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// prompt asks for the play's vars_prompt, except those that -e has given.
func (e *Engine) prompt(ctx context.Context, play *vars.Play) error {
	if len(play.Prompts) == 0 {
		return nil
	}
	scope, err := e.Vars.Scope(ctx, play, nil, nil)
	if err != nil {
		return err
	}
	eval, answers := e.Jinja.Evaluator(ctx, scope), value.NewDict()
	for _, raw := range play.Prompts {
		rendered, err := eval.Resolve(raw)
		if err != nil {
			return err
		}
		question := rendered.(*value.Dict)
		if name := question.Text("name"); !e.Vars.Extra.Has(name) {
			answer, err := e.answer(ctx, eval, question)
			if err != nil {
				return diag.At(raw.Pos, err)
			}
			answers.Set(name, answer)
		}
	}
	play.Prompted = answers
	return nil
}

func (e *Engine) answer(ctx context.Context, eval *jinja.Evaluator, question *value.Dict) (value.Value, error) {
	flag := func(name string, fallback bool) bool {
		v, _ := question.Get(name)
		set, ok := value.ParseBool(v)
		return set || !ok && fallback
	}
	text := cmp.Or(question.Text("prompt"), question.Text("name"))
	answer, hasDefault := question.Get("default")
	if hasDefault {
		text += " [" + value.Text(answer) + "]"
	} else {
		answer = value.None
	}
	typed, err := e.askUntilConfirmed(ctx, text+": ", flag("private", true), flag("confirm", false))
	switch {
	case errors.Is(err, action.ErrNoTerminal):
		e.warnf(diag.Pos{}, "Not prompting as we are not in interactive mode")
	case err != nil:
		return nil, err
	case typed != "" || !hasDefault:
		answer = value.Written(typed, question.Pos)
		if flag("private", true) {
			answer = value.Mark(answer, value.Secret)
			e.Bus.AddSecret(typed)
		}
	}
	if question.Flag("encrypt") {
		hash := "answer | password_hash(q.encrypt, salt=q.salt | default(none), salt_size=q.salt_size | default(none))"
		return eval.With(value.NewDict().Set("answer", value.Mark(answer, value.Unsafe)).Set("q", question)).Expression(value.Written(hash, question.Pos))
	}
	if flag("unsafe", false) {
		answer = value.Mark(answer, value.Unsafe)
	}
	return answer, nil
}

func (e *Engine) askUntilConfirmed(ctx context.Context, text string, hidden, confirm bool) (string, error) {
	for {
		first, err := e.Terminal.Ask(ctx, text, hidden)
		if err != nil || !confirm {
			return first, err
		}
		second, err := e.Terminal.Ask(ctx, "confirm "+text, hidden)
		if err != nil || first == second {
			return first, err
		}
		e.Bus.Emit(event.Message{Text: "***** VALUES ENTERED DO NOT MATCH ****"})
	}
}

// stepAllows asks whether to run a task, under --step.
func (b *batch) stepAllows(title string) (bool, error) {
	if !b.Step {
		return true, nil
	}
	reply, err := b.Terminal.ReadLine(b.ctx, "Perform task: TASK: "+title+" (N)o/(y)es/(c)ontinue: ")
	switch strings.ToLower(strings.TrimSpace(reply)) {
	case "c", "continue":
		b.Step = false
		return true, err
	case "y", "yes":
		return true, err
	}
	return false, err
}
