package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// settleOrigin plans the revision, and checks the config and the relations against it. Where the hosts could not be asked, the catalog is.
func (p *planning) settleOrigin(ctx context.Context, checked *app.Plan) {
	if p.problems.HasError() {
		return
	}
	if checked != nil {
		p.origin = checked.Goal.Origin
		p.plan.Origin.absorb(p.origin)
	} else if p.origin = p.lookUp(ctx); p.origin.Digest == "" {
		return
	}
	manifest, err := p.provider.manifest(ctx, p.origin)
	if err != nil {
		// Only the hosts may know the catalog. The apply plans again, and has them.
		return
	}
	name := p.plan.Name.ValueString()
	p.refuseSecrets(manifest)
	if r := p.written.configRequest(ctx, app.Update, name); checked == nil && !r.ConfigUnknown {
		if _, err := manifest.Options.Values(r.Config, r.Secrets); err != nil {
			p.problems.AddError("Cannot plan "+name, diag.Render(fmt.Errorf("%s: %w", p.origin, err)))
		}
	}
	// An integration that does not refer to the application may have been planned before it.
	for _, r := range p.provider.planned.claimed(refTo(p.written.Model, p.state.Model).id) {
		if !r.survives(name, manifest) {
			p.problems.AddError("Cannot plan "+name, lostEndpoint(name, p.origin, r))
		}
	}
}

// lookUp plans the revision without the hosts. It has no digest where that cannot be done.
func (p *planning) lookUp(ctx context.Context) app.Origin {
	o := p.plan.Origin
	if o.Digest.IsUnknown() && p.provider.catalogKnown && known(ctx, p.written.Origin.Name, p.written.Origin.Channel, p.written.Origin.Revision) {
		if index, err := p.provider.index(ctx); err == nil {
			p.lookUpIn(index)
		}
	}
	return o.known()
}

func (p *planning) lookUpIn(index *catalog.Index) {
	o := p.plan.Origin
	entry := index.WithName(o.Name.ValueString())
	if !o.ID.IsUnknown() {
		entry = index.WithID(o.ID.ValueString())
	}
	if entry == nil {
		return
	}
	channel, _ := spec.ParseChannel(o.Channel.ValueString()) // validation has read it
	revision, err := entry.Resolve(channel)
	if !o.Revision.IsUnknown() {
		revision, err = entry.Revision(int(o.Revision.ValueInt64()))
	}
	if err != nil {
		p.problems.AddError("Cannot plan "+p.plan.Name.ValueString(), diag.Render(err))
		return
	}
	o.ID, o.Revision, o.Digest = types.StringValue(entry.ID), types.Int64Value(int64(revision.Number)), types.StringValue(revision.Digest)
}
