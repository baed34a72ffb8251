package executor

import (
	"context"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

func (x *Execution) started(ctx context.Context) event.HostStarted {
	e := event.HostStarted{Task: x.Step.Event, Host: x.Host.Name, Name: x.ownName(ctx), Late: x.reporter.holds}
	if !e.Late {
		e.Waiting = turn.Of(ctx).Waiting
	}
	return e
}

// ownName renders a name that the step has rendered for another host. Ansible does not, so this must have no effects.
// It returns "" where the name as written has to do.
func (x *Execution) ownName(ctx context.Context) string {
	t, shown := x.Step.Task, x.Step.Event
	if shown.Written == "" || shown.NamedFor == x.Host.Name || x.Env.Source.Assumes() {
		return ""
	}
	eval := x.Env.Jinja.Evaluator(ctx, x.scope)
	eval.PureOnly = true
	rendered, err := eval.Resolve(t.Name)
	name, isText := rendered.(value.Str)
	switch {
	case err != nil || !isText:
		return ""
	case t.Title(name.S) == shown.Name:
		return shown.Name
	case shown.NoLog || t.UnderNoLog() || eval.Touched().Has(value.Secret) || x.Env.Bus.Hides(name):
		return ""
	}
	return t.Title(name.S)
}

// verdictOf says which of the task's conditions has made the outcome a failure, if one has.
func (o *Outcome) verdictOf(t *playbook.Task) event.Verdict {
	if o.Status != event.Failed {
		return event.Verdict{}
	}
	switch judged, _ := o.Data.Get("failed_when_result"); {
	case judged == value.Value(value.Bool(true)):
		return event.Verdict{Keyword: "failed_when", Condition: conditionText(t, t.FailedWhen)}
	case o.onlyOutOfRetries:
		return event.Verdict{Keyword: "until", Condition: conditionText(t, t.Until)}
	}
	return event.Verdict{}
}

// conditionText leaves out what is written in an encrypted file.
func conditionText(t *playbook.Task, conditions []value.Value) string {
	if t.Pos.Src != nil && t.Pos.Src.Secret {
		return ""
	}
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		texts[i] = value.Text(condition)
	}
	return strings.Join(texts, " and ")
}
