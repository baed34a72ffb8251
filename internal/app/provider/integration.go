package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

type integrationResource struct{ provider *musterProvider }

func (integrationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "muster_integration"
}

func (integrationResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var s integrationState
	problems, at := &resp.Diagnostics, path.Root("application")
	if failed(problems, req.Config.Get(ctx, &s)) {
		return
	}
	validate(problems, path.Root("model"), s.Model, parses(parseModel))
	// A dynamic block is unknown until the plan.
	blocks := s.blocks()
	if !s.Applications.IsUnknown() && (len(blocks) != 2 || known(ctx, blocks[0].name) && blocks[0].name.Equal(blocks[1].name)) {
		problems.AddError("An integration joins two applications", "Write two application blocks, with different names.")
	}
	for _, b := range blocks {
		validate(problems, at, b.name, spec.CheckName)
		if b.endpoint.Equal(types.StringValue("")) {
			problems.AddAttributeError(at, "Invalid value", "An endpoint is empty. Name one, or leave it out.")
		}
	}
}

// Create stores a relation whose steps have failed, since the hosts have it by then, and would refuse to remove its applications.
func (r integrationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.relate(ctx, req.Plan, &resp.State)...)
}

// Update takes a new model ID, or finishes a relation.
func (r integrationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.relate(ctx, req.Plan, &resp.State)...)
}

func (r integrationResource) relate(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) (problems tfdiag.Diagnostics) {
	var s integrationState
	if failed(&problems, plan.Get(ctx, &s)) {
		return problems
	}
	a, b := s.ends()
	done, err := r.provider.change(ctx, modelOf(s.Model), relationRequest(app.Relate, a, b))
	if err != nil {
		problems.AddError(fmt.Sprintf("Cannot relate %s and %s", a, b), err.Error())
	}
	if done != nil {
		s.absorb(relationOf(a.Application, *done.Relation), err == nil)
		problems.Append(state.Set(ctx, s)...)
	}
	return problems
}

func (r integrationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var s integrationState
	if !r.provider.known || failed(&resp.Diagnostics, req.State.Get(ctx, &s)) {
		return
	}
	a, b := s.ends()
	subject := fmt.Sprintf("the relation of %s and %s", a, b)
	found, err := r.provider.statuses(ctx, modelOf(s.Model), a.Application, b.Application)
	if unread(&resp.Diagnostics, subject, err, s.ID.IsNull()) {
		return
	}
	sides := readySides(found, a, b)
	switch relations := slices.Collect(maps.Keys(sides)); len(relations) {
	case 0:
		resp.State.RemoveResource(ctx)
	case 1:
		s.absorb(relations[0], sides[relations[0]] == 2)
		resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
	default:
		resp.Diagnostics.AddError("Cannot read "+subject, "They have several. Name the endpoints, which 'muster app status' lists.")
	}
}

// readySides returns the relations that join two ends, each with the number of its sides that are ready.
func readySides(found app.Report, a, b app.End) map[relation]int {
	sides := map[relation]int{}
	for _, status := range found.Applications {
		for _, side := range status.Relations {
			if r := relationOf(status.Name, side.Relation); r.joins(a, b) {
				ready := sides[r]
				if side.Ready {
					ready++
				}
				sides[r] = ready
			}
		}
	}
	return sides
}

func (r integrationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var s integrationState
	if failed(&resp.Diagnostics, req.State.Get(ctx, &s)) {
		return
	}
	a, b := s.ends()
	err := r.provider.queue.turn(ctx, alone, func() error {
		// This apply has already given the relation to another resource, as when one is renamed.
		if slices.Contains(r.provider.planned.claimed(s.Model.ValueString()), s.relation()) {
			return nil
		}
		_, err := r.provider.send(ctx, modelOf(s.Model), relationRequest(app.Unrelate, a, b), false)
		return err
	})
	if err != nil && !errors.Is(err, app.ErrNotDeployed) {
		resp.Diagnostics.AddError(fmt.Sprintf("Cannot unrelate %s and %s", a, b), err.Error())
	}
}

func (integrationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	modelID, a, b := splitIntegrationID(req.ID)
	if _, err := parseModel(modelID); cmp.Or(err, spec.CheckName(a.Application), spec.CheckName(b.Application)) != nil || a.Application == b.Application {
		resp.Diagnostics.AddError("Cannot import the integration", fmt.Sprintf("%q is not of the form %s, with two different applications.", req.ID, integrationIDForm))
		return
	}
	s := integrationState{Model: types.StringValue(modelID)}
	s.setEnds(a, b)
	resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
}
