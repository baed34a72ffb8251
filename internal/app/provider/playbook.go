package provider

import (
	"context"
	"slices"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type playbookResource struct{ provider *musterProvider }

type playbookState struct {
	Playbook           types.String  `tfsdk:"playbook"`
	Inventory          types.List    `tfsdk:"inventory"`
	InventoryHosts     types.Dynamic `tfsdk:"inventory_hosts"`
	Hosts              types.List    `tfsdk:"hosts"`
	Tags               types.List    `tfsdk:"tags"`
	SkipTags           types.List    `tfsdk:"skip_tags"`
	Variables          types.Dynamic `tfsdk:"variables"`
	SensitiveVariables types.Dynamic `tfsdk:"sensitive_variables"`
	Watch              types.List    `tfsdk:"watch"`
	DetectDrift        types.Bool    `tfsdk:"detect_drift"`

	Files       types.List   `tfsdk:"files"`
	Fingerprint types.String `tfsdk:"fingerprint"`
}

func (playbookResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "muster_playbook"
}

func (playbookResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	list := func(description string) schema.Attribute {
		return schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: description}
	}
	resp.Schema = schema.Schema{
		Version:     stateVersion,
		Description: "Runs a playbook, and runs it again when its files or variables change or the hosts drift. Destroying it changes nothing.",
		Attributes: map[string]schema.Attribute{
			"playbook":  schema.StringAttribute{Required: true, Description: "The playbook's path."},
			"inventory": list("Inventory sources. Without them or inventory_hosts, the provider's."),
			hostsName:   hostsAttribute(),
			"hosts":     list("Patterns that limit the inventory or, when there is none, the hosts' addresses."),
			"tags":      list("Run only the tasks with these tags."),
			"skip_tags": list("Leave out the tasks with these tags."),
			"variables": schema.DynamicAttribute{Optional: true, Description: "An object of extra variables. They are data, never templates."},
			"sensitive_variables": schema.DynamicAttribute{Optional: true, Sensitive: true, WriteOnly: true,
				Description: "More extra variables, which reach no plan, state, log or history."},
			"watch":        list("More files and folders whose changes run the playbook again."),
			"detect_drift": schema.BoolAttribute{Optional: true, Description: "Whether each plan runs the playbook in check mode. Defaults to true."},
			"files":        schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The files and folders that are watched."},
			"fingerprint":  schema.StringAttribute{Computed: true, Description: "A slow, salted hash of those files and the sensitive variables."},
		},
	}
}

func (playbookResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var s playbookState
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &s)) {
		return
	}
	for name, variables := range map[string]types.Dynamic{"variables": s.Variables, "sensitive_variables": s.SensitiveVariables} {
		if variablesOf(ctx, variables) == nil && !isAbsent(dataOf(ctx, variables)) {
			resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid value", "It must be an object, such as { port = 80 }.")
		}
	}
	validateHosts(ctx, &resp.Diagnostics, s.InventoryHosts)
}

// ModifyPlan asks for a run when Terraform sees no change but there is one. It is the only step before
// an apply that is given the sensitive variables, which is why drift is found here and not in Read.
func (r playbookResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var written, state playbookState
	if req.Plan.Raw.IsNull() || !req.Plan.Raw.Equal(req.State.Raw) || failed(&resp.Diagnostics, req.Config.Get(ctx, &written), req.State.Get(ctx, &state)) {
		return
	}
	if !r.provider.known || !known(ctx, written.SensitiveVariables) || r.isStale(ctx, written, state, &resp.Diagnostics) {
		state.Files, state.Fingerprint = types.ListUnknown(types.StringType), types.StringUnknown()
		resp.Diagnostics.Append(resp.Plan.Set(ctx, state)...)
	}
}

func (r playbookResource) isStale(ctx context.Context, written, state playbookState, problems *tfdiag.Diagnostics) bool {
	name, recorded := written.Playbook.ValueString(), state.Fingerprint.ValueString()
	salt, _, _ := strings.Cut(recorded, ":")
	now, err := fingerprint(ctx, salt, texts(state.Files), written.SensitiveVariables)
	if err != nil {
		problems.AddError("Cannot read the files of "+name, err.Error())
	}
	if err != nil || now != recorded {
		return true
	}
	if written.DetectDrift.Equal(types.BoolValue(false)) {
		return false
	}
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

func (r playbookResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Config, &resp.State)...)
}

// Update keeps the old state when the run fails, less its fingerprint: the hosts are then in neither state.
func (r playbookResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if failed(&resp.Diagnostics, r.apply(ctx, req.Config, &resp.State)) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("fingerprint"), "")...)
	}
}

func (r playbookResource) apply(ctx context.Context, config tfsdk.Config, state *tfsdk.State) (problems tfdiag.Diagnostics) {
	var s playbookState
	if failed(&problems, config.Get(ctx, &s)) {
		return problems
	}
	name := s.Playbook.ValueString()
	result, err := r.run(ctx, s, false)
	files := watched(name, slices.Concat(r.options(ctx, s).Inventory, texts(s.Watch)), result.Files)
	var sum string
	if err == nil {
		sum, err = fingerprint(ctx, newSalt(), files, s.SensitiveVariables)
	}
	if err != nil {
		problems.AddError("The playbook "+name+" failed", err.Error())
		return problems
	}
	s.Files, s.Fingerprint, s.SensitiveVariables = listOf(files), types.StringValue(sum), types.DynamicNull()
	return state.Set(ctx, s)
}

// Read and Delete have nothing to do: ModifyPlan finds drift, and a playbook cannot be undone.
func (playbookResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (playbookResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
