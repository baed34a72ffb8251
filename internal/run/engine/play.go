package engine

import (
	"context"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
)

// SyntaxError marks a fault in a playbook that came to light while it ran.
type SyntaxError struct{ error }

func (e SyntaxError) Unwrap() error { return e.error }

// runPlay reports whether the run goes on to the next play.
func (e *Engine) runPlay(ctx context.Context, definition *playbook.Play) (bool, error) {
	e.env.Vars.SetPlaybookDir(definition.Dir)
	play, address := vars.NewPlay(definition), e.playAddress(definition)
	var answers *value.Dict
	mayAsk := true
	if e.resume != nil {
		if e.resume.EndsBefore(address.String()) {
			return false, nil
		}
		answers, mayAsk = e.resume.Answers(address.String())
	}
	if err := prompt(ctx, e.env, play, answers, mayAsk); err != nil {
		return false, err
	}
	settings, err := e.Settings(ctx, play)
	if err != nil {
		return false, err
	}
	e.env.Bus.NoteVariables(settings.eval.Variable)
	hosts, err := e.enterPlay(play, settings, address)
	if err != nil {
		return false, diag.At(play.Pos, err)
	}
	if len(hosts) == 0 {
		e.announce(play, e.describePlay(play, settings, address, nil))
		e.env.Bus.Emit(event.NoHostsMatched{})
		return true, nil
	}
	return e.runBatches(ctx, play, settings, address, hosts)
}

func (e *Engine) runBatches(ctx context.Context, play *vars.Play, settings *Settings, address *event.Address, hosts []*host) (bool, error) {
	batches, err := splitBatches(hosts, settings.serial)
	if err != nil {
		return false, SyntaxError{diag.At(value.PosOf(play.Serial).Or(play.Pos), err)}
	}
	all := hosts
	if settings.order != "inventory" {
		if all, err = e.fleet.matching(settings.Patterns, "inventory"); err != nil {
			return false, err
		}
	}
	for _, h := range e.fleet.hosts {
		h.unreachable = h.unreachable || h.wasUnreachable
		h.standing = h.between()
	}
	overLimit := false
	for i, members := range batches {
		lossesBefore := losses(members)
		b := e.newBatch(play, settings, address, all, members)
		if err := e.runBatch(ctx, b); err != nil {
			return false, err
		}
		if b.endsPlay {
			break
		}
		// A batch that is over the limit lets the next one run if some of its hosts had been lost before.
		overLimit = overLimit || b.overLimit
		if e.fleet.stopped || losses(members)-lossesBefore == len(members) {
			e.fleet.stopped = e.fleet.stopped || overLimit
			e.leaveOut(batches[i+1:])
			return false, nil
		}
		for _, h := range members {
			h.wasUnreachable = h.wasUnreachable || h.unreachable
		}
	}
	e.fleet.stopped = e.fleet.stopped || overLimit
	return !overLimit, nil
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
			number, err := keyword.Coerce("float", value.String(wanted))
			if err != nil {
				return nil, diag.Errorf(diag.Pos{}, "Error processing keyword 'serial': %w", err).WithHelp("Give a number of hosts, or a percentage.")
			}
			if strings.HasSuffix(wanted, "%") {
				size = max(1, int(keyword.FloatOr(number, 0)/100*float64(len(hosts))))
			} else if keyword.FloatOr(number, 0) >= 1 {
				size = int(min(keyword.FloatOr(number, 0), float64(size)))
			}
		}
		size = min(size, len(rest))
		batches, rest = append(batches, rest[:size:size]), rest[size:]
	}
	return batches, nil
}

func (e *Engine) announce(play *vars.Play, described *event.Play) {
	if e.onPlay != nil {
		e.onPlay(play)
	}
	e.env.Bus.Emit(event.PlayStarted{Play: described})
}

func (e *Engine) describePlay(play *vars.Play, s *Settings, address *event.Address, hosts []*host) *event.Play {
	return &event.Play{
		ID: e.ids.next(), Address: address, Name: s.Name, Pos: play.Pos, Pattern: strings.Join(s.Patterns, ","),
		Hosts: namesOf(hosts), Strategy: fqcn.Short(s.strategy), Check: s.check,
	}
}
