// Package explain shows where a variable gets its value, and what it overrides.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/session"
	"muster/internal/template/jinja"
)

// Question names a variable, or a part of one such as settings.port, on a host.
type Question struct {
	Variable, Host string
	ShowSecrets    bool
}

// name is the variable itself, without attributes or subscripts.
func (q Question) name() string {
	name, _, _ := strings.Cut(strings.ReplaceAll(q.Variable, "[", "."), ".")
	return name
}

// explanation is the answer for one play.
type explanation struct {
	*session.Run
	Question
	ctx  context.Context
	play *vars.Play
	out  strings.Builder
	// shown holds the chains of definitions that have been printed, and names every variable met on the way.
	shown map[string]bool
	names []string
}

// Explain answers for each play that runs on the host. Nothing runs, so what tasks would set is only pointed at.
func Explain(ctx context.Context, run *session.Run, book *playbook.Playbook, q Question) (string, error) {
	var text strings.Builder
	var names []string
	plays := 0
	for _, definition := range book.Plays {
		run.Vars.SetPlaybookDir(definition.Dir)
		x := &explanation{Run: run, Question: q, ctx: ctx, play: vars.NewPlay(definition), shown: map[string]bool{}}
		settings, err := run.Engine.Settings(ctx, x.play)
		if err != nil {
			return "", err
		}
		if hosts, err := run.Engine.Select(settings); err != nil {
			return "", err
		} else if !slices.Contains(hosts, q.Host) {
			continue
		}
		if err := x.explainPlay(); err != nil {
			return "", err
		}
		if plays, names = plays+1, append(names, x.names...); x.out.Len() > 0 {
			fmt.Fprintf(&text, "PLAY [%s] (%s)\n%s\n", settings.Name, definition.Pos.FileLine(), &x.out)
		}
	}
	switch {
	case plays == 0:
		return "", diag.Errorf(diag.Pos{}, "No play in %s runs on %s.", book.Path, q.Host).WithHelp("See which hosts match with `muster playbook --list-hosts`.")
	case text.Len() == 0:
		return "", &diag.Error{
			Err:  fmt.Errorf("'%s' is undefined for %s", q.name(), q.Host),
			Help: cmp.Or(diag.DidYouMean(q.name(), names), "Facts, and what dynamic includes bring, exist only during a run."),
		}
	}
	if q.ShowSecrets {
		return text.String(), nil
	}
	return run.Services.Bus.MaskWritten(text.String()), nil
}

func (x *explanation) explainPlay() error {
	if err := x.Vars.Host(x.Host).Load(); err != nil {
		return err
	}
	if err := x.explainTask(nil); err != nil {
		return err
	}
	var setters []string
	for t := range playbook.Tasks(x.play.Steps()) {
		if err := x.explainTask(t); err != nil {
			return err
		}
		if slices.Contains(t.RegisteredNames(), x.name()) {
			setters = append(setters, "    register at "+t.Pos.FileLine()+"\n")
		} else if x.Services.TraitsOf(t.Resolved).Purpose == action.SetsVariables && t.Args.Has(x.name()) {
			setters = append(setters, "    set_fact at "+t.Args.KeyPos(x.name()).FileLine()+"\n")
		}
	}
	if len(setters) > 0 {
		x.out.WriteString("\n  Set while the play runs, over all but parameters and extra vars:\n" + strings.Join(setters, ""))
	}
	return nil
}

// explainTask prints the variable as a task sees it, unless an earlier one saw the same definitions.
func (x *explanation) explainTask(t *playbook.Task) error {
	scope, err := x.Vars.Scope(x.ctx, x.play, t, x.Vars.Host(x.Host))
	if err != nil {
		return err
	}
	if t == nil {
		x.names = scope.Names()
	}
	definitions := scope.Definitions(x.name())
	chain := x.describe(definitions)
	if len(definitions) == 0 || x.shown[chain] {
		return nil
	}
	x.shown[chain] = true
	if t != nil {
		fmt.Fprintf(&x.out, "\n  In TASK [%s] (%s), and others like it:", t.Title(t.Name.S), t.Pos.FileLine())
	}
	fmt.Fprintf(&x.out, "\n  %s = %s\n%s", x.Variable, x.render(scope, definitions[0]), chain)
	return nil
}

func (x *explanation) render(scope *vars.Scope, winner playbook.Layer) string {
	guard := &guarded{Scope: scope}
	eval := x.Templates.Evaluator(x.ctx, guard)
	eval.PureOnly = true
	v, err := eval.Expression(value.Written(x.Variable, diag.Pos{}))
	switch _, unknown := v.(value.Unknown); {
	case err != nil && eval.Touched().Has(value.Secret) && !jinja.IsUndefined(err) && !x.ShowSecrets:
		return "(not known before the run: an expression fails on a secret; --show-secrets says why)"
	case err != nil:
		return "(not known before the run: " + err.Error() + ")"
	case unknown:
		return "(not known before the run: it needs a lookup or a random value)"
	case guard.readNumber && !x.ShowSecrets:
		return event.Mask
	}
	return x.masked(v, winner)
}

func (x *explanation) describe(definitions []playbook.Layer) string {
	var out strings.Builder
	for i, layer := range definitions {
		verdict, where := "overridden", layer.Label
		if i == 0 {
			verdict = "wins"
		}
		if pos := layer.Vars.KeyPos(x.name()); pos.IsValid() {
			where = pos.FileLine() + " (" + layer.Label + ")"
		}
		raw, _ := layer.Vars.Get(x.name())
		fmt.Fprintf(&out, "    %-10s  %s: %s\n", verdict, where, x.masked(raw, layer))
	}
	return out.String()
}
