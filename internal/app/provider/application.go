package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

type applicationResource struct{ provider *musterProvider }

func (applicationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "muster_application"
}

func (applicationResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var origin types.Object
	var s applicationState
	problems, inOrigin := &resp.Diagnostics, path.Root("origin").AtName
	// A dynamic block is unknown until the plan.
	if failed(problems, req.Config.GetAttribute(ctx, path.Root("origin"), &origin)) || origin.IsUnknown() || failed(problems, req.Config.Get(ctx, &s)) {
		return
	}
	if s.Origin == nil {
		problems.AddError("Missing origin block", "Name the application: origin { name = \"...\" }")
		return
	}
	validate(problems, path.Root("model"), s.Model, parses(parseModel))
	validate(problems, path.Root("name"), s.Name, spec.CheckName)
	validate(problems, path.Root("constraints"), s.Constraints, parses(spec.ParseConstraints))
	validate(problems, inOrigin("name"), s.Origin.Name, spec.CheckName)
	validate(problems, inOrigin("channel"), s.Origin.Channel, parses(spec.ParseChannel))
	validate(problems, inOrigin("base"), s.Origin.Base, spec.CheckBase)
	positive := func(at path.Path, n types.Int64) {
		if !n.IsNull() && !n.IsUnknown() && n.ValueInt64() < 1 {
			problems.AddAttributeError(at, "Invalid value", "It must be 1 or more.")
		}
	}
	positive(path.Root("units"), s.Units)
	positive(inOrigin("revision"), s.Origin.Revision)
}

// Create stores nothing when it fails, and the next apply goes on with the units that it left. A tainted
// resource would be removed instead, and might be the deploy of whoever held the lock.
func (r applicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, app.Deploy, req.Config, req.Plan, &resp.State)...)
}

func (r applicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, app.Update, req.Config, req.Plan, &resp.State)...)
}

func (r applicationResource) apply(ctx context.Context, operation app.Operation, config tfsdk.Config, plan tfsdk.Plan, state *tfsdk.State) (problems tfdiag.Diagnostics) {
	var written, planned, before applicationState
	if failed(&problems, config.Get(ctx, &written), plan.Get(ctx, &planned)) {
		return problems
	}
	request := written.request(ctx, operation, planned.Name.ValueString())
	// What the plan showed is what is deployed, even if the channel has moved since.
	request.Revision = cmp.Or(int(planned.Origin.Revision.ValueInt64()), request.Revision)
	moved := operation == app.Update && !failed(&problems, state.Get(ctx, &before)) && machinesDiffer(before, planned)
	// Without this, an application that leaves its units open would lose one with each machine that is replaced.
	if moved && planned.Units.IsUnknown() {
		request.MakeUp = int(before.Units.ValueInt64())
	}
	m := modelOf(planned.Model)
	done, err := r.provider.change(ctx, m, request)
	if moved && errors.Is(err, app.ErrNotDeployed) {
		done, err = r.provider.change(ctx, m, planned.afresh(app.Deploy, request))
	} else if moved && errors.Is(err, app.ErrOtherSideGone) {
		done, err = r.changeWithoutTheGone(ctx, m, request)
	}
	if err != nil {
		problems.AddError(fmt.Sprintf("Cannot %s %s", operation, request.Name), err.Error())
		return problems
	}
	planned.SensitiveOptions = sensitiveOptions(optionNames(written.SensitiveConfig), nil)
	planned.absorb(*statusIn(done.Report(), request.Name))
	// All its steps have run. What a related application has yet to do is for that resource.
	planned.Status = statusText(true)
	return state.Set(ctx, planned)
}

func (r applicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var s applicationState
	if !r.provider.known || failed(&resp.Diagnostics, req.State.Get(ctx, &s)) {
		return
	}
	found, err := r.provider.status(ctx, modelOf(s.Model), s.Name.ValueString())
	switch {
	case unread(&resp.Diagnostics, s.Name.ValueString(), err, s.Origin == nil):
	case found == nil:
		resp.State.RemoveResource(ctx)
	default:
		s.absorbSecrets(*found)
		s.absorb(*found)
		resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
	}
}

func (r applicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var s applicationState
	if failed(&resp.Diagnostics, req.State.Get(ctx, &s)) {
		return
	}
	if _, err := r.provider.change(ctx, modelOf(s.Model), app.Request{Operation: app.Remove, Name: s.Name.ValueString()}); err != nil {
		resp.Diagnostics.AddError("Cannot remove "+s.Name.ValueString(), err.Error())
	}
}

func (applicationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	colon := strings.LastIndexByte(req.ID, ':')
	modelID, name := req.ID[:max(colon, 0)], req.ID[colon+1:]
	if _, err := parseModel(modelID); cmp.Or(err, spec.CheckName(name)) != nil {
		resp.Diagnostics.AddError("Cannot import the application", fmt.Sprintf("%q is not of the form MODEL_ID:NAME.", req.ID))
		return
	}
	failed(&resp.Diagnostics, resp.State.SetAttribute(ctx, path.Root("model"), modelID), resp.State.SetAttribute(ctx, path.Root("name"), name))
}
