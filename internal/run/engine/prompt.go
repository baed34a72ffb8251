package engine

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// prompt asks for the play's vars_prompt, except those that -e has given, and those whose answers are known from the run that is resumed.
func prompt(ctx context.Context, env *executor.Env, play *vars.Play, known *value.Dict, mayAsk bool) error {
	if len(play.Prompts) == 0 {
		return nil
	}
	eval, err := env.Evaluator(ctx, play, nil, nil)
	if err != nil {
		return err
	}
	answers := value.NewDict()
	for _, raw := range play.Prompts {
		rendered, err := eval.Resolve(raw)
		if err != nil {
			return err
		}
		question := rendered.(*value.Dict)
		name := question.Text("name")
		answer, answered := known.Get(name)
		if env.Vars.Extra.Has(name) || !answered && !mayAsk {
			continue
		}
		if !answered {
			if answer, err = ask(ctx, env, eval, question); err != nil {
				return diag.At(raw.Pos, err)
			}
		}
		answers.Set(name, answer)
	}
	play.Prompted = answers
	return nil
}

func ask(ctx context.Context, env *executor.Env, eval *jinja.Evaluator, question *value.Dict) (value.Value, error) {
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
	typed, err := askUntilConfirmed(ctx, env, text+": ", flag("private", true), flag("confirm", false))
	switch {
	case errors.Is(err, action.ErrNoTerminal):
		env.Warnf(diag.Pos{}, "Not prompting as we are not in interactive mode")
	case err != nil:
		return nil, err
	case typed != "" || !hasDefault:
		answer = value.Written(typed, question.Pos)
		if flag("private", true) {
			answer = value.Mark(answer, value.Secret)
			env.Bus.AddSecret(typed)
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

func askUntilConfirmed(ctx context.Context, env *executor.Env, text string, hidden, confirm bool) (string, error) {
	for {
		first, err := env.Terminal.Ask(ctx, text, hidden)
		if err != nil || !confirm {
			return first, err
		}
		second, err := env.Terminal.Ask(ctx, "confirm "+text, hidden)
		if err != nil || first == second {
			return first, err
		}
		env.Bus.Emit(event.Message{Text: "***** VALUES ENTERED DO NOT MATCH ****"})
	}
}
