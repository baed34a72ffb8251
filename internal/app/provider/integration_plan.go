package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// relating is the plan of one integration.
type relating struct {
	integrationResource
	written  integrationState
	model    modelRef
	problems *tfdiag.Diagnostics
}

// revision is one that an application may be at when the integration is applied.
type revision struct {
	origin   app.Origin
	manifest *spec.Manifest
}

// ModifyPlan checks the relation against the revisions that the same plan gives its applications.
func (r integrationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state integrationState
	p, exists := relating{integrationResource: r, problems: &resp.Diagnostics}, !req.State.Raw.IsNull()
	if req.Plan.Raw.IsNull() || failed(p.problems, req.Config.Get(ctx, &p.written), req.Plan.Get(ctx, &plan)) ||
		exists && failed(p.problems, req.State.Get(ctx, &state)) {
		return
	}
	if r.provider.checkModel(p.problems, p.written.Model); p.problems.HasError() {
		return
	}
	p.model, plan.Status = refTo(p.written.Model, state.Model), statusText(true)
	var wanted *relation
	if !exists {
		wanted = p.match(ctx)
	} else if kept := state.relation(); p.keeps(ctx, kept, state.Model) {
		wanted = &kept
	} else {
		// Terraform now plans it again, as a new one.
		plan.ID, resp.RequiresReplace = types.StringUnknown(), path.Paths{path.Root("id")}
	}
	if wanted != nil {
		plan.absorb(*wanted, true)
		if p.model.id != "" && !r.provider.planned.claim(ticketOf(ctx, req, resp), plannedRelation{p.model.id, *wanted}) {
			p.problems.AddError("Two resources for one relation", fmt.Sprintf(
				"Another muster_integration relates %s and %s too, and destroying either would end it for both. Keep one.", wanted.provider, wanted.requirer))
		}
	}
	p.problems.Append(resp.Plan.Set(ctx, plan)...)
}

// keeps reports whether a relation that exists can stay. It has to go first if an application is replaced, or loses its endpoint.
func (p *relating) keeps(ctx context.Context, kept relation, modelID types.String) bool {
	if !known(ctx, p.written.Applications) || !kept.joins(p.written.ends()) || p.provider.modelMoves(modelID, p.written.Model) {
		return false
	}
	for _, name := range []string{kept.provider.Application, kept.requirer.Application} {
		candidates := p.provider.planned.candidates(p.model, name)
		if len(candidates) > 0 && !slices.ContainsFunc(candidates, func(a plannedApplication) bool { return !a.isNew }) {
			return false
		}
		revisions := p.revisionsOf(ctx, candidates)
		if len(revisions) == 0 || slices.ContainsFunc(revisions, func(r revision) bool { return kept.survives(name, r.manifest) }) {
			continue
		}
		// It is given up only for one that is known to fit.
		if p.match(ctx) == nil && !p.problems.HasError() {
			p.problems.AddError("Cannot keep the relation", lostEndpoint(name, revisions[0].origin, kept))
		}
		return false
	}
	return true
}

const keepOrRemove = "Choose revisions that fit, or remove the muster_integration in the same apply."

func lostEndpoint(name string, origin app.Origin, r relation) string {
	return fmt.Sprintf("%s is to be at %s, which lacks its endpoint in the relation of %s and %s. %s", name, origin, r.provider, r.requirer, keepOrRemove)
}

// match returns the relation that the configuration means, or nil where that is not known yet.
func (p *relating) match(ctx context.Context) *relation {
	if !known(ctx, p.written.Applications) {
		return nil
	}
	a, b := p.written.ends()
	ofA, ofB := p.revisions(ctx, a.Application), p.revisions(ctx, b.Application)
	var fits []relation
	var refusal string
	for _, x := range ofA {
		for _, y := range ofB {
			if r, err := app.Match(a, b, x.manifest, y.manifest); err == nil {
				fits = append(fits, relationOf(a.Application, r))
			} else {
				refusal = fmt.Sprintf("%s\n\nThe plan has %s and %s. %s", diag.Render(err), x.origin, y.origin, keepOrRemove)
			}
		}
	}
	if fits = slices.Compact(fits); len(fits) == 1 {
		return &fits[0]
	}
	if len(fits) == 0 && refusal != "" {
		p.problems.AddError(fmt.Sprintf("Cannot relate %s and %s", a, b), refusal)
	}
	return nil
}

// revisions asks the hosts about an application that the plan does not have.
func (p *relating) revisions(ctx context.Context, name string) []revision {
	candidates := p.provider.planned.candidates(p.model, name)
	if len(candidates) > 0 || p.model.unknown || !p.provider.known {
		return p.revisionsOf(ctx, candidates)
	}
	switch found, err := p.provider.status(ctx, modelOf(p.written.Model), name); {
	case errors.Is(err, app.ErrUnknownHosts):
		p.problems.AddWarning(fmt.Sprintf("The endpoints of %s are not checked until the apply", name), err.Error())
	case err != nil:
		p.problems.AddError("Cannot read "+name, err.Error())
	case found == nil:
		p.problems.AddError(name+" is not deployed", "No host of the model has it, and the integration refers to no muster_application that deploys it there. "+
			"Write name = muster_application.NAME.name, and give both the same model.")
	default:
		return p.revisionsOf(ctx, []plannedApplication{{origin: found.Origin}})
	}
	return nil
}

// revisionsOf returns none unless it has them all. The check is then left to the apply, before any step.
func (p *relating) revisionsOf(ctx context.Context, candidates []plannedApplication) (all []revision) {
	for _, a := range candidates {
		if a.origin.Digest == "" {
			return nil
		}
		manifest, err := p.provider.manifest(ctx, a.origin)
		if err != nil {
			return nil
		}
		all = append(all, revision{a.origin, manifest})
	}
	return all
}
