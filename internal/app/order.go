package app

import (
	"reflect"
	"slices"

	"muster/internal/app/spec"
)

// The stages of a rollout. A provider is ready for a unit before that starts, and its clients let go of a unit before that goes.
const (
	providersFirst = iota
	ownSteps
	clients
	removals
	providersLast
)

func (p *planner) order(changes []Change) {
	stages := p.stages(changes)
	rank := func(c Change) []int {
		if c.Step == spec.Remove {
			return append([]int{removals, 0}, c.rank()...)
		}
		return append([]int{stages[c.Application], slices.Index(p.changing, c.Application)}, c.rank()...)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Compare(rank(a), rank(b)) })
}

// stages places each application, by what it is to the first of the request.
func (p *planner) stages(changes []Change) map[string]int {
	own, providers := p.planned.get(p.Name), providersFirst
	newData := slices.ContainsFunc(own.staying(), func(u *Unit) bool { return !reflect.DeepEqual(u.Data, u.Seen.Data) })
	if !newData && slices.ContainsFunc(own.units, func(u *Unit) bool { return u.Leaving }) {
		providers = providersLast
	}
	stages := map[string]int{}
	for _, name := range p.changing {
		// One that both provides and requires counts as a client.
		is := func(provider bool) bool {
			return slices.ContainsFunc(own.goal.Relations, func(r Relation) bool { return r.With.Application == name && r.Provides != provider })
		}
		if stages[name] = clients; is(true) && !is(false) {
			stages[name] = providers
		}
	}
	if stages[p.Name] = ownSteps; p.Operation == Unrelate {
		for _, c := range changes {
			if c.dropsProvider() {
				stages[c.Application] = providersFirst
			}
		}
	}
	return stages
}

// dropsProvider reports whether the step lets go of something that the unit has required.
func (c Change) dropsProvider() bool {
	for endpoint := range c.Build.Application.Requires {
		if len(c.seen.Relations[endpoint]) < len(c.unit.Seen.Relations[endpoint]) {
			return true
		}
	}
	return false
}

// rank puts running units before new ones. Among each, a unit that failed goes first, so that a second try risks no healthy one,
// and then the leader. A role that tells the leader from the rest counts on its being the very first.
func (c Change) rank() []int {
	return []int{firstIf(c.leadsAlone()), firstIf(c.Step != spec.Install), firstIf(c.unit.Attempt != nil), firstIf(c.Host == c.View.Leader)}
}

// firstIf is a key that sorts true before false.
func firstIf(is bool) int {
	if is {
		return 0
	}
	return 1
}

func (c Change) leadsAlone() bool {
	return c.Host == c.View.Leader && c.Setup != nil && slices.Contains(c.Setup.Reads, spec.Leader)
}

// batchSize counts the first changes that can share a play. Units that serve nobody yet, or no longer, all go at once.
func batchSize(changes []Change, serial int) int {
	first := changes[0]
	if first.leadsAlone() {
		return 1
	}
	if first.Step != spec.Install && first.Step != spec.Remove {
		changes = changes[:min(serial, len(changes))]
	}
	apart := func(c Change) bool {
		return c.Application != first.Application || c.Step != first.Step || c.role() != first.role()
	}
	if size := slices.IndexFunc(changes, apart); size > 0 {
		return size
	}
	return len(changes)
}

func (c Change) role() string {
	if c.Build == nil {
		return ""
	}
	return c.Build.Role.Digest.String()
}
