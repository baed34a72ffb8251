package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"muster/internal/app/spec"
)

// Once is what the run_once tasks of an unfinished rollout have done. One unit of the application keeps it.
type Once struct {
	// Rollout sums up what the steps are given. Of two copies, the one with the higher Serial counts.
	Rollout string `json:"rollout"`
	Serial  int    `json:"serial"`
	// Refresh is the digest of the revision that the rollout moves units to, if it does.
	Refresh string `json:"refresh,omitempty"`
	// Memory is the Fleet's own, and may hold secrets.
	Memory []byte `json:"memory"`
}

// Rollout is what the jobs of one application share, so that a run_once task runs once for all of them.
type Rollout struct {
	Units []*Unit
	// Memory is what an earlier command has given to Keep, and Keeper the host that has it.
	Memory []byte
	Keeper string
	// Keep stores a memory, if need be on the given host. It is nil where no other command goes on from this one.
	Keep func(ctx context.Context, host string, memory []byte) error
}

// keeping is a Rollout's memory among the records.
type keeping struct {
	Rollout
	fleet Fleet
	name  string
	goal  *Setup
	// units are those that have not been forgotten.
	units []*Unit
	// id and refresh go into the Once.
	id, refresh string
	// aside, if set, is for the steps that come between those of a rollout that has stopped. No record keeps it.
	aside *Rollout
	// whole says that the plan sees every unit that there may be.
	whole  bool
	keeper *Unit
	// outdated are the units as they were found, less a memory that does not count. They are saved before all else,
	// so that no record tells of a new rollout while the last one's memory is there.
	outdated []*Unit
}

// newKeeping goes on with the memory that was found, unless the plan starts another rollout.
// That of a refresh lasts until every unit has the revision, whatever else changes, so that a migration is not repeated.
func (p *planner) newKeeping(d *deployment, view *View) *keeping {
	k := &keeping{fleet: p.Fleet, name: d.name, goal: &d.goal.Setup, units: d.units, id: rolloutID(&d.goal.Setup, view), whole: len(p.model.LeftOut) == 0}
	if slices.ContainsFunc(d.staying(), func(u *Unit) bool { return u.stepToward(k.goal) == spec.Refresh }) {
		k.refresh = k.goal.Origin.Digest
	}
	found := p.found.get(d.name).units
	scales := !slices.EqualFunc(found, d.units, func(was, is *Unit) bool { return was.Host == is.Host && was.Leaving == is.Leaving })
	same := func(once *Once) bool { return once.Rollout == k.id && !scales }
	lasts := func(once *Once) bool { return once.Refresh == k.goal.Origin.Digest && (k.refresh != "" || !k.whole) }
	for _, u := range d.units {
		if u.Once != nil && (same(u.Once) || lasts(u.Once)) && (k.keeper == nil || u.Once.Serial > k.keeper.Once.Serial) {
			k.keeper = u
		}
	}
	if k.keeper != nil && !same(k.keeper.Once) || slices.ContainsFunc(d.units, func(u *Unit) bool { return !d.reaches(u) }) {
		k.aside = &Rollout{Units: d.units}
	}
	if k.keeper != nil {
		k.id, k.refresh = k.keeper.Once.Rollout, k.keeper.Once.Refresh
	}
	for _, u := range d.units {
		if u.Once != nil && u != k.keeper {
			was := found[slices.Index(HostsOf(found), u.Host)]
			u.Once, was.Once, k.outdated = nil, nil, append(k.outdated, was)
		}
	}
	if k.Rollout = (Rollout{Units: d.units, Keep: k.keep}); k.keeper != nil {
		k.Memory, k.Keeper = k.keeper.Once.Memory, k.keeper.Host
	}
	return k
}

// rolloutOf returns what a step shares its run_once tasks with.
func (k *keeping) rolloutOf(step spec.Step) *Rollout {
	if k.aside != nil && step != spec.Refresh && (step != spec.Install || k.refresh == "") {
		return k.aside
	}
	return &k.Rollout
}

// rolloutID leaves out what needs no step, such as the channel, and what a limit changes.
func rolloutID(setup *Setup, view *View) string {
	var peers []Member
	if slices.Contains(setup.Reads, spec.Peers) {
		peers = view.Units
	}
	text, _ := json.Marshal(struct { // these are only text and booleans
		Setup
		Seen
	}{Setup{Origin: Origin{Digest: setup.Origin.Digest}, Config: setup.Config}, Seen{Units: peers, Relations: view.Relations}})
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// keep prefers the unit that has the memory already, and then one that stays.
func (k *keeping) keep(ctx context.Context, host string, memory []byte) error {
	once := &Once{Rollout: k.id, Serial: 1, Refresh: k.refresh, Memory: memory}
	var candidates []*Unit
	if k.keeper != nil {
		once.Serial, candidates = k.keeper.Once.Serial+1, []*Unit{k.keeper}
	}
	own := those(k.units, func(u *Unit) bool { return u.Host == host && u != k.keeper })
	if staying := those(k.units, func(u *Unit) bool { return !u.Leaving }); k.keeper == nil && len(staying) > 0 && !slices.Contains(HostsOf(staying), host) {
		candidates = staying[:1]
	}
	return k.store(ctx, once, append(candidates, own...))
}

func (k *keeping) store(ctx context.Context, once *Once, candidates []*Unit) error {
	var problems []error
	for _, u := range candidates {
		before := u.Once
		u.Once = once
		err := k.fleet.Save(ctx, k.name, []*Unit{u})
		if err == nil {
			k.keeper = u
			return nil
		}
		u.Once, problems = before, append(problems, err)
	}
	return errors.Join(problems...)
}

// forget removes units. If the keeper is among them, another takes the memory over first.
func (k *keeping) forget(ctx context.Context, gone []*Unit) error {
	k.units = those(k.units, func(u *Unit) bool { return !slices.Contains(gone, u) })
	if slices.Contains(gone, k.keeper) {
		once := *k.keeper.Once
		once.Serial++
		if err := k.store(ctx, &once, k.units); err != nil {
			return err
		}
	}
	return k.fleet.Forget(ctx, k.name, gone)
}

// finish drops the memory, unless some unit has yet to follow. That of a related application may be in a rollout of its own.
func (k *keeping) finish(ctx context.Context) error {
	holders := those(k.units, func(u *Unit) bool { return u.Once != nil })
	if len(holders) == 0 || !k.whole || slices.ContainsFunc(k.units, func(u *Unit) bool { return u.Leaving || u.stepToward(k.goal) != "" }) {
		return nil
	}
	for _, u := range holders {
		u.Once = nil
	}
	return k.fleet.Save(ctx, k.name, holders)
}
