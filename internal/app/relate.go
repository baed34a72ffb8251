package app

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// planRelation plans a Relate or an Unrelate. Both applications only follow it.
func (p *planner) planRelation(ctx context.Context, lock bool) (*Plan, error) {
	if err := cmp.Or(p.model.requireHosts(), checkApart(p.end(), p.Other)); err != nil {
		return nil, err
	}
	if err := p.readStack(ctx, lock, p.Name, p.Other.Application); err != nil {
		return nil, err
	}
	if err := p.readBeyond(ctx); err != nil {
		return nil, err
	}
	a, b := following(p.found.get(p.Name)), following(p.found.get(p.Other.Application))
	change := p.relate
	if p.Operation == Unrelate {
		change = p.unrelate
	}
	if err := change(ctx, a, b); err != nil {
		return nil, err
	}
	return p.finish(ctx, a, b)
}

func (r *Request) end() End { return End{r.Name, r.Endpoint} }

func (p *planner) manifestOf(ctx context.Context, d *deployment) (*spec.Manifest, error) {
	if len(d.units) == 0 {
		return nil, NotDeployed(d.name)
	}
	content, err := p.contentFor(ctx, d, d.goal.Origin)
	if err != nil {
		return nil, err
	}
	return content.Manifest, nil
}

func (p *planner) relate(ctx context.Context, a, b *deployment) error {
	ofA, errA := p.manifestOf(ctx, a)
	ofB, errB := p.manifestOf(ctx, b)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	r, err := Match(p.end(), p.Other, ofA, ofB)
	if err != nil {
		return err
	}
	p.relation = &r
	if slices.Contains(a.goal.Relations, r) && slices.Contains(b.goal.Relations, r.mirrored(a.name)) {
		return nil
	}
	return cmp.Or(a.addRelation(r), b.addRelation(r.mirrored(a.name)))
}

func (d *deployment) addRelation(r Relation) error {
	for _, u := range d.units {
		if !d.reaches(u) {
			return diag.Errorf(diag.Pos{}, "%s has an unfinished change on %s", d.name, u.Host).
				WithHelp("Finish that first; 'muster app status %s' shows it.", d.name)
		}
	}
	d.goal.Relations = slices.Compact(slices.SortedFunc(slices.Values(append(slices.Clone(d.goal.Relations), r)), compareRelations))
	return nil
}

// unrelate works from either side's record, since the other may have been written already, or be gone.
func (p *planner) unrelate(ctx context.Context, a, b *deployment) error {
	recorded := slices.Clone(a.goal.Relations)
	for _, r := range b.goal.Relations {
		if r.With.Application == a.name && !slices.Contains(recorded, r.mirrored(b.name)) {
			recorded = append(recorded, r.mirrored(b.name))
		}
	}
	recorded = slices.DeleteFunc(recorded, func(r Relation) bool {
		return r.With.Application != b.name || !p.end().covers(r.Endpoint) || !p.Other.covers(r.With.Endpoint)
	})
	switch {
	case len(recorded) > 1:
		return ambiguous(p.end(), p.Other, recorded)
	case len(recorded) == 1:
		p.relation = &recorded[0]
		a.dropRelation(recorded[0])
		b.dropRelation(recorded[0].mirrored(a.name))
		return nil
	case slices.Contains(a.neighbours(), b.name) && len(b.units) == 0, slices.Contains(b.neighbours(), a.name) && len(a.units) == 0:
		return nil
	}
	// This repeats an unrelate, unless it has a name wrong.
	ofA, errA := p.manifestOf(ctx, a)
	ofB, errB := p.manifestOf(ctx, b)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	return cmp.Or(p.end().existsIn(ofA), p.Other.existsIn(ofB))
}

func (d *deployment) dropRelation(r Relation) {
	d.goal.Relations = slices.DeleteFunc(slices.Clone(d.goal.Relations), func(other Relation) bool { return other == r })
}
