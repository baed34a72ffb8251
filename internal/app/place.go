package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// maxReasons limits the hosts that an error explains.
const maxReasons = 20

// place marks the units that are Leaving, or adds new ones.
// The goal is settled by now, so new units are chosen by the new constraints.
func (p *planner) place(ctx context.Context, units []*Unit) ([]*Unit, error) {
	if p.Units == 0 && p.deploys() && (len(units) == 0 || p.resumesDeploy()) {
		return p.grow(ctx, units, 0)
	}
	wanted := cmp.Or(p.Units, len(those(units, func(u *Unit) bool { return !u.Leaving })))
	switch {
	case wanted == 0:
		return nil, diag.Errorf(diag.Pos{}, "%s is half removed", p.Name).WithHelp("Finish with 'muster app remove %s'.", p.Name)
	case p.Units == 0 && wanted == len(units) && wanted < p.MakeUp:
		return p.grow(ctx, units, p.MakeUp)
	case p.Units == 0:
		return units, nil
	case wanted > len(units):
		return p.grow(ctx, units, wanted)
	}
	return units, p.shrink(ctx, units, wanted)
}

// grow adds units up to the wanted number or, for 0, on every host that fits. Only the request's Units have to be reached.
func (p *planner) grow(ctx context.Context, units []*Unit, wanted int) ([]*Unit, error) {
	taken := map[string]bool{}
	for _, u := range units {
		taken[u.Host], u.Leaving = true, false
	}
	free := slices.DeleteFunc(slices.Clone(p.model.Hosts), func(host string) bool { return taken[host] })
	machines, err := p.Fleet.Machines(ctx, free)
	if err != nil {
		return nil, err
	}
	constraints, err := p.constraints()
	if err != nil {
		return nil, err
	}
	if p.goal.Origin.Base == "" {
		if p.goal.Origin.Base, err = p.preferredBase(machines, constraints, wanted); err != nil {
			return nil, err
		}
	}
	for _, host := range free {
		if wanted > 0 && len(units) == wanted {
			break
		}
		if reason := p.unfit(machines[host], p.goal.Origin.Base, constraints); reason != "" {
			p.passedOver = append(p.passedOver, host+" "+reason)
			continue
		}
		units = append(units, &Unit{Host: host, Record: Record{Version: recordVersion, Arch: machines[host].Arch, Founding: p.deploys()}})
	}
	if needed := max(p.Units, 1); len(units) < needed {
		return nil, p.tooFew(len(units), needed)
	}
	return units, nil
}

func (p *planner) unfit(m spec.Machine, base string, constraints spec.Constraints) string {
	if m.Base != base {
		return fmt.Sprintf("runs %s, not %s", m.Base, base)
	}
	if reason := constraints.Unmet(m); reason != "" {
		return reason
	}
	if !slices.Contains(p.content.Architectures, m.Arch) {
		return fmt.Sprintf("is %s, for which there is no build", m.Arch)
	}
	return ""
}

// preferredBase returns the application's first base that enough hosts offer. Failing that, it returns
// the one that most hosts offer, for the error that follows.
func (p *planner) preferredBase(machines map[string]spec.Machine, constraints spec.Constraints, wanted int) (string, error) {
	best, most := "", -1
	for _, base := range p.content.Bases {
		if !spec.SupportedBase(base) {
			continue
		}
		offering, fit := 0, 0
		for _, m := range machines {
			if m.Base == base {
				offering++
			}
			if p.unfit(m, base, constraints) == "" {
				fit++
			}
		}
		if fit >= max(wanted, 1) {
			return base, nil
		}
		if offering > most {
			best, most = base, offering
		}
	}
	if best == "" {
		return "", p.content.Unsupported("muster supports no base of %s", p.goal.Origin)
	}
	return best, nil
}

func (p *planner) tooFew(found, wanted int) error {
	reasons := p.passedOver
	if len(reasons) > maxReasons {
		reasons = append(reasons[:maxReasons:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	text := fmt.Sprintf("for %s: %d wanted, and %d of the model's %d fit", p.Name, wanted, found, len(p.model.Hosts))
	return diag.Errorf(diag.Pos{}, "%w %s", ErrTooFewHosts, strings.Join(append([]string{text}, reasons...), "\n  ")).
		WithHelp("Add hosts, ask for fewer units, or loosen the constraints.")
}

// shrink keeps the wanted number of units. The first to go are those already leaving, then those that no longer meet
// the constraints, then those with an unfinished step, then the last in the inventory that do not lead.
func (p *planner) shrink(ctx context.Context, units []*Unit, wanted int) error {
	constraints, err := p.constraints()
	var machines map[string]spec.Machine
	if err == nil && wanted < len(units) && constraints != (spec.Constraints{}) {
		machines, err = p.Fleet.Machines(ctx, HostsOf(units))
	}
	if err != nil {
		return err
	}
	leader := p.found.leader(p.found.get(p.Name))
	dispensable := func(u *Unit) int {
		flaws := []bool{u.Leaving, constraints.Unmet(machines[u.Host]) != "", u.Installed == nil || u.Attempt != nil, u.Host != leader}
		if worst := slices.Index(flaws, true); worst >= 0 {
			return len(flaws) - worst
		}
		return 0
	}
	ranked := slices.SortedStableFunc(slices.Values(units), func(a, b *Unit) int { return dispensable(a) - dispensable(b) })
	for i, u := range ranked {
		u.Leaving = i >= wanted
	}
	return nil
}
