package engine

import (
	"cmp"
	"context"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// Settings are a play's own keywords, rendered.
type Settings struct {
	Name     string
	Patterns []string

	// drawn says that the Patterns may be others the next time.
	drawn             bool
	order, strategy   string
	serial            []string
	gatherFacts       value.Value // nil when the play does not say
	forceHandlers     bool
	maxFailPercentage float64 // negative for no limit
	check             bool
	eval              *jinja.Evaluator
}

// Settings renders the keywords of a play.
func (e *Engine) Settings(ctx context.Context, play *vars.Play) (*Settings, error) {
	var witness jinja.Witness
	eval, err := e.env.Evaluator(witness.Context(ctx), play, nil, nil)
	if err != nil {
		return nil, err
	}
	k := e.env.Keywords(eval, &play.Context)
	s := &Settings{
		Patterns:          keyword.Texts(k.Own("hosts", "raw", play.Definition.Hosts)),
		drawn:             witness.Saw(jinja.Moment),
		order:             keyword.TextOr(k.Own("order", "str", play.Order), "inventory"),
		strategy:          keyword.TextOr(k.Own("strategy", "str", play.Strategy), e.env.Config.Strategy),
		serial:            keyword.Texts(k.Own("serial", "raw", play.Serial)),
		gatherFacts:       k.Own("gather_facts", "bool", play.GatherFacts),
		forceHandlers:     keyword.BoolOr(k.Own("force_handlers", "bool", play.ForceHandlers), e.env.Config.ForceHandlers),
		maxFailPercentage: keyword.FloatOr(k.Own("max_fail_percentage", "float", play.MaxFailPercentage), -1),
		// The keyword may need a host's variables; here it only marks the play's banner.
		check: e.env.Keywords(eval, &play.Context).Flag(playbook.CheckMode, e.env.Check),
	}
	if k.Err != nil {
		return nil, SyntaxError{diag.At(play.Pos, k.Err)}
	}
	s.eval = eval
	s.Name = cmp.Or(e.env.Title(eval, play.Name), strings.Join(s.Patterns, ","))
	return s, nil
}

// Select returns the names of the hosts that a play runs on, in its order.
func (e *Engine) Select(s *Settings) ([]string, error) { return e.fleet.names(s.Patterns, s.order) }

// FirstTask finds where --start-at-task starts, for plays that are asked in order; nil is the play's start.
// It reports false for a play that lies wholly before that.
func (e *Engine) FirstTask(ctx context.Context, play *vars.Play) (*playbook.Task, bool, error) {
	return e.selection.firstTask(ctx, play)
}

// TagsOf renders a task's tags, those it inherits included.
func (e *Engine) TagsOf(ctx context.Context, play *vars.Play, t *playbook.Task) ([]string, error) {
	return e.env.Tags(ctx, play, t)
}
