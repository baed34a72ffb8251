package app

import (
	"cmp"
	"context"
	"fmt"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
)

func (p *planner) changeFor(ctx context.Context, d *deployment, u *Unit, view *View) (c Change, err error) {
	setup := &d.goal.Setup
	c = Change{Application: d.name, Step: u.stepToward(setup), unit: u, seen: view.seenBy(u, setup, u.Data)}
	if u.Leaving {
		setups := u.Setups()
		if c.Step = spec.Remove; len(setups) == 0 || p.Force {
			c.Job = Job{Host: u.Host, View: view}
			return c, nil
		}
		setup = setups[len(setups)-1]
	}
	if c.Step == "" {
		if c.reasons = u.Seen.differences(c.seen); c.reasons == nil {
			return c, nil
		}
		c.Step = spec.Configure
	}
	c.Job, err = p.job(ctx, d, u, setup, view)
	return c, err
}

func (p *planner) job(ctx context.Context, d *deployment, u *Unit, setup *Setup, view *View) (Job, error) {
	job := Job{Host: u.Host, Address: u.Address, Setup: setup, View: view}
	if u.Installed != nil {
		job.Previous = u.Installed.Origin.Revision
	}
	content, err := p.contentFor(ctx, d, setup.Origin)
	if err != nil {
		return job, err
	}
	if job.Build, err = content.Build(ctx, setup.Origin.Base, u.Arch); err != nil {
		return job, fmt.Errorf("%s cannot have %s: %w", u.Host, setup.Origin, err)
	}
	if !p.ConfigUnknown || !p.isOwn(d) {
		job.Config, err = content.Options.Values(setup.Config, setup.Secrets)
	}
	return job, err
}

func (p *planner) contentOf(ctx context.Context, o Origin) (_ *catalog.Content, err error) {
	if p.contents[o.Digest] == nil {
		p.contents[o.Digest], err = p.readContent(ctx, p.Request.Catalog, o)
	}
	return p.contents[o.Digest], err
}

// readContent needs no index, so units can be configured and removed while the store has their revision.
func (m *Manager) readContent(ctx context.Context, location string, o Origin) (*catalog.Content, error) {
	c, err := m.Catalog(cmp.Or(location, o.Catalog))
	if err != nil {
		return nil, err
	}
	return c.Content(ctx, o.Digest)
}
