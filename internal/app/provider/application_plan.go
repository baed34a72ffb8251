package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

// noHosts is an inventory with which muster checks all that the catalog alone can tell.
const noHosts = ","

// planning is the plan of one application. The state is empty for a new one.
type planning struct {
	applicationResource
	written, state, plan applicationState
	problems             *tfdiag.Diagnostics
	// origin is the planned one. It has no digest while that is unknown.
	origin app.Origin
}

// ModifyPlan has muster check the change, so that what would fail at apply fails here.
func (r applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := planning{applicationResource: r, problems: &resp.Diagnostics}
	if req.Plan.Raw.IsNull() || failed(p.problems, req.Config.Get(ctx, &p.written), req.Plan.Get(ctx, &p.plan)) {
		return
	}
	r.provider.checkModel(p.problems, p.written.Model)
	if p.refuseTwice(); p.problems.HasError() {
		return
	}
	p.plan.Status = statusText(true)
	if !req.State.Raw.IsNull() && failed(p.problems, req.State.Get(ctx, &p.state)) {
		return
	}
	if req.State.Raw.IsNull() {
		p.create(ctx)
	} else if req.Plan.Raw.Equal(req.State.Raw) && p.state.Status.Equal(p.plan.Status) {
		p.origin = p.plan.Origin.known()
		p.compareSecrets(ctx)
	} else if resp.RequiresReplace = p.replacedBy(); resp.RequiresReplace == nil {
		p.update(ctx)
	}
	r.provider.planned.addApplication(ticketOf(ctx, req, resp), plannedApplication{
		model: refTo(p.written.Model, p.state.Model), name: p.plan.Name.ValueString(), origin: p.origin, isNew: req.State.Raw.IsNull(),
	})
	p.problems.Append(resp.Plan.Set(ctx, p.plan)...)
}

func (p *planning) replacedBy() (causes path.Paths) {
	if !p.written.Name.IsNull() && !p.written.Name.Equal(p.state.Name) {
		causes.Append(path.Root("name"))
	}
	if p.provider.modelMoves(p.state.Model, p.written.Model) {
		causes.Append(path.Root("model"))
	}
	return causes
}

func (p *planning) canCheck(ctx context.Context) bool {
	o := p.written.Origin
	return p.provider.known && known(ctx, p.plan.Name, o.Name, o.Channel, o.Revision, o.Base)
}

func (p *planning) create(ctx context.Context) {
	if p.written.Name.IsNull() {
		p.plan.Name = p.written.Origin.Name
	}
	if p.planSecrets(ctx, nil); !p.canCheck(ctx) {
		p.settleOrigin(ctx, nil)
		return
	}
	m, request := modelOf(p.written.Model), p.written.request(ctx, app.Preview, p.plan.Name.ValueString())
	if !known(ctx, p.written.Model, p.written.Constraints, p.written.Units) {
		m.inventory, m.hosts, m.limit = []string{noHosts}, "", ""
	}
	// muster learns a model's base from its hosts, and there may be none yet.
	request.Base = cmp.Or(request.Base, m.base)
	p.settleOrigin(ctx, p.check(ctx, m, request))
}

func (p *planning) update(ctx context.Context) {
	written, was := p.written.Origin, p.state.Origin
	if !written.Base.IsNull() && !written.Base.IsUnknown() && !written.Base.Equal(was.Base) {
		p.problems.AddAttributeError(path.Root("origin").AtName("base"), "The base cannot change", fmt.Sprintf(
			"%s was deployed on %s. Deploy it under another name on the new base, then remove this one.", p.state.Name.ValueString(), was.Base.ValueString()))
		return
	}
	p.keepWhatStays()
	var checked *app.Plan
	if p.canCheck(ctx) && !p.written.Model.IsUnknown() {
		checked = p.check(ctx, modelOf(p.written.Model), p.written.request(ctx, app.Update, p.plan.Name.ValueString()))
	}
	if checked != nil && p.plan.Units.Equal(p.state.Units) {
		p.plan.absorbUnits(*statusIn(checked.Report(), checked.Name))
	}
	p.planSecrets(ctx, checked)
	p.settleOrigin(ctx, checked)
}

// keepWhatStays plans what an update leaves alone, whether or not the hosts can be asked.
func (p *planning) keepWhatStays() {
	written, was, planned := p.written.Origin, p.state.Origin, p.plan.Origin
	p.plan.Name, p.plan.Hosts = p.state.Name, types.ListUnknown(types.StringType)
	planned.ID, planned.Digest = was.ID, types.StringUnknown()
	if p.written.Units.IsNull() && p.written.Model.Equal(p.state.Model) {
		p.plan.Units = p.state.Units
	}
	if written.Base.IsNull() {
		planned.Base = was.Base
	}
	if written.Channel.IsNull() {
		planned.Channel = was.Channel
	}
	asked, _ := spec.ParseChannel(planned.Channel.ValueString())
	followed, _ := spec.ParseChannel(was.Channel.ValueString())
	if written.Revision.IsNull() && !planned.Channel.IsUnknown() && asked == followed {
		planned.Revision = was.Revision
	}
	if planned.Revision.Equal(was.Revision) {
		planned.Digest = was.Digest
	}
}

// check returns muster's plan for the request, or nil. Hosts that are absent may be there by the time of the apply.
func (p *planning) check(ctx context.Context, m model, request app.Request) *app.Plan {
	checked, err := p.provider.preview(ctx, m, request)
	moved := request.Operation == app.Update && machinesDiffer(p.state, p.written)
	if moved && errors.Is(err, app.ErrNotDeployed) {
		p.problems.AddWarning(request.Name+" is to be deployed afresh", "None of the model's new hosts has a unit of it. Its data is not carried over.")
		checked, err = p.provider.preview(ctx, m, p.plan.afresh(app.Preview, request))
	}
	switch unavailable := errors.Is(err, app.ErrUnknownHosts); {
	case err == nil:
		return checked
	case unavailable && len(m.inventory) == 1 && m.inventory[0] == noHosts:
	case unavailable || errors.Is(err, app.ErrTooFewHosts):
		p.problems.AddWarning(fmt.Sprintf("%s needs hosts that are not there yet", request.Name), err.Error())
	case errors.Is(err, app.ErrRelated):
		// An integration that stays fails the plan itself. One that goes is destroyed before this update.
		p.problems.AddWarning(request.Name+" cannot change unless this apply ends a relation first", err.Error())
	case moved && errors.Is(err, app.ErrOtherSideGone):
		p.problems.AddWarning(request.Name+" loses a related application with its hosts", "The update ends that relation, and a muster_integration makes it again.")
	default:
		p.problems.AddError("Cannot plan "+request.Name, err.Error())
	}
	return nil
}
