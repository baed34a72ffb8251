package provider

import (
	"context"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/session"
)

// ModifyPlan decides whether the playbook runs: what a run gives is then unknown, and otherwise stays. It is the only step
// before an apply that is given the sensitive variables, which is why drift is found here and not in Read.
// Terraform calls it again during the apply, so a run that was planned for want of a value may yet be spared.
func (r playbookResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var written, state, plan playbookState
	problems := &resp.Diagnostics
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() || failed(problems, req.Config.Get(ctx, &written), req.State.Get(ctx, &state), req.Plan.Get(ctx, &plan)) {
		return
	}
	plan.Files, plan.Fingerprint, plan.Stats, plan.HostStats = state.Files, state.Fingerprint, state.Stats, state.HostStats
	checks := !written.DetectDrift.Equal(types.BoolValue(false))
	if r.hasChanged(ctx, written, state, problems) || checks && (!req.Config.Raw.IsFullyKnown() || r.hasDrifted(ctx, written, problems)) {
		plan.Files, plan.Fingerprint = types.ListUnknown(types.StringType), types.StringUnknown()
		plan.Stats, plan.HostStats = types.DynamicUnknown(), types.DynamicUnknown()
	}
	problems.Append(resp.Plan.Set(ctx, plan)...)
}

// hasChanged reports whether more than connection settings may differ from the last run.
func (r playbookResource) hasChanged(ctx context.Context, written, state playbookState, problems *tfdiag.Diagnostics) bool {
	if !r.provider.known || written.work(ctx) != state.work(ctx) {
		return true
	}
	holds, err := stillHolds(ctx, state, written.SensitiveVariables, func() *reading { return r.load(ctx, written) })
	if err != nil {
		problems.AddError("Cannot read the files of "+written.Playbook.ValueString(), err.Error())
	}
	return !holds
}

// load reads the inventory and runs nothing. It returns nil if that fails.
func (r playbookResource) load(ctx context.Context, s playbookState) (read *reading) {
	_, _ = r.provider.withSession(ctx, r.options(ctx, s), func(opened *session.Session) error {
		p, err := opened.LoadAround(ctx, []string{s.Playbook.ValueString()})
		if err == nil {
			read = readProject(p)
		}
		return err
	})
	return read
}

func (r playbookResource) hasDrifted(ctx context.Context, written playbookState, problems *tfdiag.Diagnostics) bool {
	name := written.Playbook.ValueString()
	result, err := r.run(ctx, written, true)
	if err != nil {
		problems.AddWarning("Check mode did not finish for "+name, err.Error())
	}
	var changes []string
	for _, change := range result.Changes {
		changes = append(changes, change.Host+": "+change.Task)
	}
	if changes != nil {
		problems.AddWarning("The hosts have drifted from "+name, lastLines(strings.Join(changes, "\n")))
	}
	return changes != nil
}
