package engine

import (
	"cmp"
	"context"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// SyntaxError marks a fault in a playbook that came to light while it ran.
type SyntaxError struct{ error }

func (e SyntaxError) Unwrap() error { return e.error }

// Settings are a play's own keywords, rendered.
type Settings struct {
	Name     string
	Patterns []string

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
	scope, err := e.Vars.Scope(ctx, play, nil, nil)
	if err != nil {
		return nil, err
	}
	eval := e.Jinja.Evaluator(ctx, scope)
	k := e.keywords(eval, &play.Context)
	s := &Settings{
		Patterns:          texts(k.own("hosts", "raw", play.Definition.Hosts)),
		order:             textOr(k.own("order", "str", play.Order), "inventory"),
		strategy:          fqcn.Short(textOr(k.own("strategy", "str", play.Strategy), e.Config.Strategy)),
		serial:            texts(k.own("serial", "raw", play.Serial)),
		gatherFacts:       k.own("gather_facts", "bool", play.GatherFacts),
		forceHandlers:     boolOr(k.own("force_handlers", "bool", play.ForceHandlers), e.Config.ForceHandlers),
		maxFailPercentage: floatOr(k.own("max_fail_percentage", "float", play.MaxFailPercentage), -1),
		// The keyword may need a host's variables; here it only marks the play's banner.
		check: e.keywords(eval, &play.Context).flag(playbook.CheckMode, e.Check),
	}
	if k.err != nil {
		return nil, SyntaxError{diag.At(play.Pos, k.err)}
	}
	s.eval = eval
	s.Name = cmp.Or(e.title(eval, play.Name), strings.Join(s.Patterns, ","))
	return s, nil
}

// Select returns the names of the hosts that a play runs on, in its order.
func (e *Engine) Select(s *Settings) ([]string, error) { return e.selectHosts(s.Patterns, s.order) }

func (e *Engine) selectHosts(patterns []string, order string) (names []string, err error) {
	e.Vars.ReadInventory(func(inv *inventory.Inventory) {
		var selected []*inventory.Host
		selected, err = inv.Select(patterns, order)
		for _, h := range selected {
			names = append(names, h.Name)
		}
	})
	return names, err
}

func (e *Engine) hostsOf(patterns []string, order string) ([]*host, error) {
	names, err := e.selectHosts(patterns, order)
	hosts := make([]*host, len(names))
	for i, name := range names {
		hosts[i] = e.host(name)
	}
	return hosts, err
}

// runPlay reports whether the run goes on to the next play.
func (e *Engine) runPlay(ctx context.Context, definition *playbook.Play) (bool, error) {
	e.Vars.SetPlaybookDir(definition.Dir)
	play := vars.NewPlay(definition)
	if err := e.prompt(ctx, play); err != nil {
		return false, err
	}
	settings, err := e.Settings(ctx, play)
	if err != nil {
		return false, err
	}
	e.Bus.NoteVariables(settings.eval.Variable)
	hosts, err := e.hostsOf(settings.Patterns, settings.order)
	if err != nil {
		return false, diag.At(play.Pos, err)
	}
	if len(hosts) == 0 {
		e.Bus.Emit(event.PlayStarted{Play: e.describePlay(play, settings, nil)})
		e.Bus.Emit(event.NoHostsMatched{})
		return true, nil
	}
	return e.runBatches(ctx, play, settings, hosts)
}

func (e *Engine) runBatches(ctx context.Context, play *vars.Play, settings *Settings, hosts []*host) (bool, error) {
	batches, err := splitBatches(hosts, settings.serial)
	if err != nil {
		return false, SyntaxError{diag.At(value.PosOf(play.Serial).Or(play.Pos), err)}
	}
	all := hosts
	if settings.order != "inventory" {
		if all, err = e.hostsOf(settings.Patterns, "inventory"); err != nil {
			return false, err
		}
	}
	for _, h := range hosts {
		h.progress = progress{failing: h.failed}
		h.out.Store(h.failed || h.unreachable)
	}
	for _, members := range batches {
		lossesBefore := losses(members)
		b := e.newBatch(ctx, play, settings, all, members)
		if err := b.run(); err != nil {
			return false, err
		}
		if b.endsPlay {
			break
		}
		if e.stopped || losses(members)-lossesBefore == len(members) {
			return false, nil
		}
	}
	return true, nil
}

// losses counts as Ansible does when it asks whether a whole batch is lost: twice for a host that is failed and unreachable.
func losses(hosts []*host) int {
	return len(those(hosts, func(h *host) bool { return h.failed })) + len(those(hosts, func(h *host) bool { return h.unreachable }))
}

// splitBatches cuts the hosts by the sizes that `serial` gives. The last size repeats.
func splitBatches(hosts []*host, serial []string) ([][]*host, error) {
	var batches [][]*host
	for rest := hosts; len(rest) > 0; {
		size := len(rest)
		if len(serial) > 0 {
			wanted := serial[min(len(batches), len(serial)-1)]
			number, err := coerceKeyword("float", value.String(wanted))
			if err != nil {
				return nil, diag.Errorf(diag.Pos{}, "Error processing keyword 'serial': %w", err).WithHelp("Give a number of hosts, or a percentage.")
			}
			if strings.HasSuffix(wanted, "%") {
				size = max(1, int(floatOr(number, 0)/100*float64(len(hosts))))
			} else if floatOr(number, 0) >= 1 {
				size = int(min(floatOr(number, 0), float64(size)))
			}
		}
		size = min(size, len(rest))
		batches, rest = append(batches, rest[:size:size]), rest[size:]
	}
	return batches, nil
}

func (e *Engine) describePlay(play *vars.Play, s *Settings, hosts []*host) *event.Play {
	return &event.Play{
		ID: e.nextID(), Name: s.Name, Pos: play.Pos, Pattern: strings.Join(s.Patterns, ","),
		Hosts: namesOf(hosts), Strategy: s.strategy, Check: s.check,
	}
}
