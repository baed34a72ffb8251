// Package executor takes one task on one host from its variables to its result: the loop, the condition, the arguments
// and the retries. It changes nothing that hosts share; the engine does that with the Outcome.
package executor

import (
	"context"
	"slices"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/staging"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Env is what every task of a run shares.
type Env struct {
	*action.Services
	Vars        *vars.Store
	Jinja       *jinja.Env
	Connections *remote.Defaults
	Check, Diff bool
	// Compares asks for diffs that are not to be shown too. See Outcome.Report.
	Compares bool

	Source    Source
	Uncertain uncertain.Hosts
	// Ledger returns the record of the files that the variants of run_once tasks have made.
	Ledger func() *staging.Ledger

	// collisions holds the places of the tasks whose variants are known to write one path.
	collisions sync.Map
}

// Evaluator renders with a task's variables on a host. Without a host it has only what the play defines,
// and without a task only what all tasks see.
func (e *Env) Evaluator(ctx context.Context, play *vars.Play, t *playbook.Task, h *vars.Host) (*jinja.Evaluator, error) {
	scope, err := e.Vars.Scope(ctx, play, t, h)
	return e.Jinja.Evaluator(ctx, scope), err
}

// Keywords reads the keywords of a play, block or task.
func (e *Env) Keywords(eval *jinja.Evaluator, context *playbook.Context) *keyword.Reader {
	return keyword.NewReader(eval, context, e.Profile)
}

// Title renders the name of a task or play.
func (e *Env) Title(eval *jinja.Evaluator, name value.Str) string {
	return keyword.Title(eval, name, e.Profile, e.Bus)
}

// Tags renders a task's tags, those it inherits included.
func (e *Env) Tags(ctx context.Context, play *vars.Play, t *playbook.Task) ([]string, error) {
	var tags []string
	for _, tag := range t.Tags {
		if text, ok := value.AsString(tag); !ok || jinja.IsTemplate(text) {
			eval, err := e.Evaluator(ctx, play, t, nil)
			if err == nil {
				tag, err = eval.Resolve(tag)
			}
			if err != nil {
				return nil, diag.At(t.Pos, err)
			}
		}
		tags = append(tags, keyword.Texts(tag)...)
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}

// Warnf warns on the bus.
func (e *Env) Warnf(pos diag.Pos, format string, args ...any) {
	diag.Warner(e.Bus.Warn).Warnf(pos, format, args...)
}

// Step is a task as a play has reached it. It is the same for all hosts, and does not change.
type Step struct {
	Play  *vars.Play
	Task  *playbook.Task
	Event *event.Task
	Place uncertain.Place
	// Action is what the task's name resolves to. It is zero for an include, and for a name that is a template.
	Action     action.Action
	SearchPath []string
	// Rescued says that a rescue section follows a failure here, and Handling that handlers are running.
	Rescued, Handling bool
	// ForAll says that one host runs the task for others.
	ForAll bool
	// OnNotify hears of a change that notifies handlers as soon as it is made, for the sake of an interrupt.
	OnNotify func(h *vars.Host, notifications []string)
}

// IsQuick reports whether the task neither reaches a host nor waits. Its results are then shown in the hosts' order.
func (s *Step) IsQuick() bool {
	t := s.Task
	waits := len(t.Until) > 0 || !value.IsNone(t.Retries) || t.Loop != nil && t.Loop.Pause != nil
	return !waits && (s.Action.Local || t.Kind != playbook.ActionTask)
}
