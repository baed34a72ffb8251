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
}

// ModifyPlan has muster check the change, so that what would fail at apply fails here.
func (r applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := planning{applicationResource: r, problems: &resp.Diagnostics}
	if req.Plan.Raw.IsNull() || failed(p.problems, req.Config.Get(ctx, &p.written), req.Plan.Get(ctx, &p.plan)) {
		return
	}
	if p.checkModel(); p.problems.HasError() {
		return
	}
	p.plan.Status = types.StringValue(statusReady)
	if req.State.Raw.IsNull() {
		p.create(ctx)
	} else if failed(p.problems, req.State.Get(ctx, &p.state)) || req.Plan.Raw.Equal(req.State.Raw) && p.state.Status.Equal(p.plan.Status) {
		return
	} else if resp.RequiresReplace = p.replacedBy(); resp.RequiresReplace == nil {
		p.update(ctx)
	}
	p.problems.Append(resp.Plan.Set(ctx, p.plan)...)
}

// checkModel refuses a model's name where that would lose its settings. With none, the name is the ID.
func (p *planning) checkModel() {
	name := p.written.Model.ValueString()
	if id, planned := p.provider.models.Load(name); planned && name != "" && id != name {
		p.problems.AddAttributeError(path.Root("model"), "Use the model's id",
			fmt.Sprintf("The model %s has settings of its own, which only its id carries. Write muster_model.NAME.id.", name))
	}
}

func (p *planning) replacedBy() (causes path.Paths) {
	if !p.written.Name.IsNull() && !p.written.Name.Equal(p.state.Name) {
		causes.Append(path.Root("name"))
	}
	if !p.written.Model.IsUnknown() && modelOf(p.written).name != modelOf(p.state).name {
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
	if !p.canCheck(ctx) {
		return
	}
	m, request := modelOf(p.written), p.written.request(ctx, app.Preview, p.plan.Name.ValueString())
	if !known(ctx, p.written.Model, p.written.Constraints, p.written.Units) {
		m.inventory, m.hosts, m.limit = []string{noHosts}, "", ""
	}
	// muster learns a model's base from its hosts, and there may be none yet.
	request.Base = cmp.Or(request.Base, m.base)
	p.check(ctx, m, request)
}

func (p *planning) update(ctx context.Context) {
	written, was := p.written.Origin, p.state.Origin
	if !written.Base.IsNull() && !written.Base.IsUnknown() && !written.Base.Equal(was.Base) {
		p.problems.AddAttributeError(path.Root("origin").AtName("base"), "The base cannot change", fmt.Sprintf(
			"%s was deployed on %s. Deploy it under another name on the new base, then remove this one.", p.state.Name.ValueString(), was.Base.ValueString()))
		return
	}
	p.keepWhatStays()
	if !p.canCheck(ctx) || p.written.Model.IsUnknown() {
		return
	}
	found := p.check(ctx, modelOf(p.written), p.written.request(ctx, app.Update, p.plan.Name.ValueString()))
	if found != nil && p.plan.Units.Equal(p.state.Units) {
		p.plan.absorbUnits(*found)
	}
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
}

// check returns what the request would lead to, or nil. Hosts that are absent may be there by the time of the apply.
func (p *planning) check(ctx context.Context, m model, request app.Request) *app.Status {
	found, err := p.change(ctx, m, request, true)
	switch unavailable := errors.Is(err, app.ErrUnknownHosts); {
	case err == nil:
		p.plan.Origin.absorb(found.Origin)
	case unavailable && len(m.inventory) == 1 && m.inventory[0] == noHosts:
	case unavailable || errors.Is(err, app.ErrTooFewHosts):
		p.problems.AddWarning(fmt.Sprintf("%s needs hosts that are not there yet", request.Name), err.Error())
	default:
		p.problems.AddError("Cannot plan "+request.Name, err.Error())
	}
	return found
}
