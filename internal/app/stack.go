package app

import (
	"context"
	"maps"
	"slices"
)

// deployment is an application in a model: as its records have it, or as a plan will leave it.
type deployment struct {
	name  string
	goal  Goal
	units []*Unit
	// reaches reports whether a plan brings a unit to its goal. It is nil for an application as it was found.
	reaches func(*Unit) bool
}

func deploymentOf(name string, units []*Unit) *deployment {
	d := &deployment{name: name, units: units}
	if len(units) > 0 {
		d.goal = goalOf(units)
	}
	return d
}

func (d *deployment) staying() []*Unit {
	return those(d.units, func(u *Unit) bool { return !u.Leaving })
}

// neighbours names the applications that it is related to, or that a unit has not yet let go of.
func (d *deployment) neighbours() []string {
	names := map[string]bool{}
	for _, r := range d.goal.Relations {
		names[r.With.Application] = true
	}
	for _, u := range d.units {
		for _, members := range u.Seen.Relations {
			for _, m := range members {
				names[m.Application] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// remembered returns the units of an application that d's own have seen in some list, by host.
func (d *deployment) remembered(application string, list func(Seen) []Member) map[string]Member {
	members := map[string]Member{}
	for _, u := range slices.Backward(d.units) {
		for _, m := range list(u.Seen) {
			if m.Application == application {
				members[m.Host] = m
			}
		}
	}
	return members
}

func (d *deployment) rememberedAt(r Relation) map[string]Member {
	return d.remembered(r.With.Application, func(seen Seen) []Member { return seen.Relations[r.Endpoint] })
}

// stack is the applications of a model that have been read. It works out who leads and what each sees of the others.
type stack struct {
	applications map[string]*deployment
	// limited has every host of the inventory, and is true for those that the limit leaves out.
	limited map[string]bool
	// partial says that some hosts have not answered.
	partial bool
}

func newStack(model Model) *stack {
	s := &stack{applications: map[string]*deployment{}, limited: map[string]bool{}}
	for _, host := range model.Hosts {
		s.limited[host] = false
	}
	for _, host := range model.LeftOut {
		s.limited[host] = true
	}
	return s
}

// read adds the named applications that are not there yet, or all for "". It stops at an error, and keeps what it got.
func (s *stack) read(ctx context.Context, fleet Fleet, names ...string) error {
	for _, name := range names {
		if s.applications[name] != nil {
			continue
		}
		found, err := fleet.Units(ctx, name)
		for name, units := range found {
			s.applications[name] = deploymentOf(name, units)
		}
		if name != "" {
			s.applications[name] = s.get(name)
		}
		if s.partial = err != nil; s.partial {
			return err
		}
	}
	return nil
}

func (s *stack) get(name string) *deployment {
	if d := s.applications[name]; d != nil {
		return d
	}
	return &deployment{name: name}
}

// outOfSight reports whether a host may hold a unit of an application, though none was found there.
// A host that has left the inventory is gone, unless the whole application is in some other inventory.
func (s *stack) outOfSight(host string, d *deployment) bool {
	limited, listed := s.limited[host]
	return limited || s.partial || !listed && len(d.units) == 0
}

// leader keeps the recorded one while it exists, and otherwise takes the first unit that runs.
func (s *stack) leader(d *deployment) string {
	recorded, candidates := d.goal.Leader, d.staying()
	if len(candidates) == 0 {
		candidates = d.units
	}
	found := slices.Contains(HostsOf(d.units), recorded)
	if len(candidates) == 0 || slices.Contains(HostsOf(candidates), recorded) || recorded != "" && !found && s.outOfSight(recorded, d) {
		return recorded
	}
	// The inventory may have renamed its host.
	if i := slices.IndexFunc(candidates, func(u *Unit) bool { return u.Seen.Leader }); i >= 0 {
		return candidates[i].Host
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(u *Unit) bool { return u.Installed != nil && u.Attempt == nil }))].Host
}

// relations returns those that stand. Both sides must record one, so that a write which was cut short counts for nothing.
// One side's word is enough where the other cannot be asked.
func (s *stack) relations(d *deployment) (standing []Relation) {
	for _, r := range d.goal.Relations {
		other, seen := s.get(r.With.Application), slices.Collect(maps.Keys(d.rememberedAt(r)))
		unasked := len(seen)+len(other.units) == 0 || slices.ContainsFunc(seen, func(host string) bool { return s.outOfSight(host, other) })
		if unasked || slices.Contains(other.goal.Relations, r.mirrored(d.name)) {
			standing = append(standing, r)
		}
	}
	return standing
}

func (s *stack) view(d *deployment) *View {
	v := &View{Leader: s.leader(d)}
	v.Units = s.members(d, d.remembered(d.name, func(seen Seen) []Member { return seen.Units }), func(*Unit) (Data, bool) { return Data{}, true })
	for _, r := range s.relations(d) {
		if members := s.across(d, r); members != nil {
			v.Relations = with(v.Relations, r.Endpoint, append(v.Relations[r.Endpoint], members...))
			sortMembers(v.Relations[r.Endpoint])
		}
	}
	return v
}

// across returns the units on the other side of a relation. What a unit provides counts once a step has made it so.
// What it requires counts at once, so that the provider can get ready for it.
func (s *stack) across(d *deployment, r Relation) []Member {
	other := s.get(r.With.Application)
	return s.members(other, d.rememberedAt(r), func(u *Unit) (Data, bool) {
		offered := u.Seen.Data
		if r.Provides || other.reaches != nil && other.reaches(u) {
			offered = u.Data
		}
		data, has := offered[r.With.Endpoint]
		return data, has
	})
}

// members lists the units that stay and have data. Those out of sight stay as they were last seen.
func (s *stack) members(d *deployment, remembered map[string]Member, dataOf func(*Unit) (Data, bool)) (members []Member) {
	leader := s.leader(d)
	for _, u := range d.units {
		delete(remembered, u.Host)
		if data, has := dataOf(u); has && !u.Leaving {
			members = append(members, Member{d.name, u.Host, u.Address.Text, u.Host == leader, data})
		}
	}
	for host, m := range remembered {
		if leader != "" {
			m.Leader = host == leader
		}
		if s.outOfSight(host, d) {
			members = append(members, m)
		}
	}
	sortMembers(members)
	return members
}
