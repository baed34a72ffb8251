package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// readStack locks and reads applications that the plan may write to.
func (p *planner) readStack(ctx context.Context, lock bool, names ...string) error {
	for _, name := range slices.Sorted(slices.Values(names)) {
		if slices.Contains(p.changing, name) {
			continue
		}
		if lock {
			if err := p.Fleet.Lock(ctx, name); err != nil {
				return err
			}
		}
		if err := p.found.read(ctx, p.Fleet, name); err != nil {
			return err
		}
		p.changing = append(p.changing, name)
	}
	return nil
}

// readBeyond reads the applications that their steps see. A change to one of those would need a lock that this plan has.
func (p *planner) readBeyond(ctx context.Context) error {
	for _, name := range p.changing {
		if err := p.found.read(ctx, p.Fleet, p.found.get(name).neighbours()...); err != nil {
			return err
		}
	}
	return nil
}

// checkRelations refuses to take from a relation the application, or its endpoint.
func (p *planner) checkRelations() error {
	for _, r := range p.found.relations(p.found.get(p.Name)) {
		help := fmt.Sprintf("First run 'muster app unrelate %s'.", r.pair(p.Name))
		if p.Operation == Remove {
			return diag.Errorf(diag.Pos{}, "%s %w to %s, so it cannot be removed", p.Name, ErrRelated, r.With.Application).WithHelp("%s", help)
		}
		if e, provides, _ := p.content.Endpoint(r.Endpoint); e.Interface != r.Interface || provides != r.Provides {
			return diag.Errorf(diag.Pos{}, "%s %w to %s, and %s has no endpoint %s that %s %s",
				p.Name, ErrRelated, r.With.Application, p.goal.Origin, r.Endpoint, Verb(r.Provides), r.Interface).WithHelp("%s", help)
		}
	}
	return nil
}

// following returns a related application as the plan starts from it. Its units run configure as they are installed:
// a rollout of its own that has stopped is not carried on.
func following(found *deployment) *deployment {
	d := &deployment{name: found.name, goal: found.goal, units: copies(found.units)}
	d.reaches = func(u *Unit) bool { return u.canConfigure() && u.Installed.same(&d.goal.Setup) }
	return d
}

func copies(units []*Unit) []*Unit {
	copied := make([]*Unit, len(units))
	for i, u := range units {
		copied[i] = new(*u)
	}
	return copied
}

func endpointsOf(relations []Relation) (endpoints []string) {
	for _, r := range relations {
		endpoints = append(endpoints, r.Endpoint)
	}
	return slices.Compact(endpoints)
}

// renderData gives the units the data of their related endpoints. An application that only follows keeps what it has,
// so that a change never spreads beyond those that it has locked. If it has moved, all that relate to it are behind already.
func (p *planner) renderData(ctx context.Context, d *deployment) error {
	endpoints, view := endpointsOf(d.goal.Relations), p.planned.view(d)
	afresh := p.isOwn(d) || p.Operation != Unrelate && p.hasMoved(d, view)
	var units []*Unit
	var jobs []Job
	for _, u := range d.staying() {
		u.Data = only(endpoints, u.Data)
		if len(endpoints) == 0 || p.ConfigUnknown || !d.reaches(u) || !afresh && len(u.Data) == len(endpoints) {
			continue
		}
		job, err := p.job(ctx, d, u, &d.goal.Setup, view)
		if err != nil {
			return err
		}
		units, jobs = append(units, u), append(jobs, job)
	}
	if jobs == nil {
		return nil
	}
	rendered, err := p.Fleet.Render(ctx, d.name, jobs, endpoints)
	if err != nil {
		return err
	}
	for i, u := range units {
		if !afresh {
			maps.Copy(rendered[i], u.Data)
		}
		u.Data = rendered[i]
	}
	return nil
}

// hasMoved reports whether a related application has last seen other hosts, addresses or another leader. Data is often made of those.
func (p *planner) hasMoved(d *deployment, view *View) bool {
	return slices.ContainsFunc(d.goal.Relations, func(r Relation) bool {
		seen := slices.Collect(maps.Values(p.found.get(r.With.Application).rememberedAt(r.mirrored(d.name))))
		sortMembers(seen)
		return seen != nil && !slices.EqualFunc(seen, view.Units, func(was, is Member) bool {
			return was.Host == is.Host && was.Address == is.Address && was.Leader == is.Leader
		})
	})
}

// follow returns the configure that shows a related application's unit what has changed, if it needs and can take one.
func (p *planner) follow(ctx context.Context, d *deployment, u *Unit, view *View) (c Change, err error) {
	if u.Installed == nil || u.Leaving {
		return c, nil
	}
	data := u.Data
	if !d.reaches(u) {
		data = only(endpointsOf(d.goal.Relations), u.Seen.Data)
	}
	seen := view.seenBy(u, u.Installed, data)
	reasons := u.Seen.differences(seen)
	switch {
	case !u.canConfigure() && reasons != nil:
		p.notes = append(p.notes, fmt.Sprintf("%s has an unfinished %s of %s, and sees this change when that is finished", u.Host, u.Attempt.Step, d.name))
	case u.canConfigure() && (reasons != nil || u.Attempt != nil):
		c = Change{Application: d.name, Step: spec.Configure, unit: u, seen: seen, reasons: reasons}
		c.Job, err = p.job(ctx, d, u, u.Installed, view)
	}
	return c, err
}

// checkReach deals with related units that would have to see the change, and are out of sight.
func (p *planner) checkReach(d *deployment) error {
	for _, r := range d.goal.Relations {
		other, back := p.planned.get(r.With.Application), r.mirrored(d.name)
		if reflect.DeepEqual(p.found.across(other, back), p.planned.across(other, back)) {
			continue
		}
		if len(other.units) == 0 {
			return diag.Errorf(diag.Pos{}, "%s would miss this change of %s, since %w", other.name, d.name, ErrOtherSideGone).
				WithHelp("Add its hosts to the inventory and the limit. If it is gone, run 'muster app unrelate %s'.", r.pair(d.name))
		}
		for _, host := range slices.Sorted(maps.Keys(d.rememberedAt(r))) {
			if p.planned.outOfSight(host, other) {
				p.notes = append(p.notes, fmt.Sprintf("%s is left out, and its unit of %s sees this with the next change that reaches it", host, other.name))
			}
		}
	}
	return nil
}

// contentFor reads a revision of any application of the plan. One that follows may come from another catalog than the request names.
func (p *planner) contentFor(ctx context.Context, d *deployment, o Origin) (*catalog.Content, error) {
	content, err := p.contentOf(ctx, o)
	if err != nil && !p.isOwn(d) && cmp.Or(p.Request.Catalog, o.Catalog) != o.Catalog {
		content, err = p.readContent(ctx, "", o)
		p.contents[o.Digest] = content
	}
	return content, err
}
