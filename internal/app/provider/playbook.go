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

	Files       types.List    `tfsdk:"files"`
	Fingerprint types.String  `tfsdk:"fingerprint"`
	Stats       types.Dynamic `tfsdk:"stats"`
	HostStats   types.Dynamic `tfsdk:"host_stats"`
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
			"fingerprint":  schema.StringAttribute{Computed: true, Description: "Salted hashes of those files and the sensitive variables, as the last run had them."},
			"stats":        schema.DynamicAttribute{Computed: true, Description: "What set_stats gave in the last run, with secrets masked."},
			"host_stats":   schema.DynamicAttribute{Computed: true, Description: "The same by host, for set_stats with per_host."},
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

func (r playbookResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Config, &resp.State)...)
}

// Update keeps the old state when the run fails, less its fingerprint: the hosts are then in neither state.
func (r playbookResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var planned types.String
	if failed(&resp.Diagnostics, req.Plan.GetAttribute(ctx, path.Root("fingerprint"), &planned)) {
		return
	}
	if !planned.IsUnknown() { // no run is planned
		resp.State.Raw = req.Plan.Raw
	} else if failed(&resp.Diagnostics, r.apply(ctx, req.Config, &resp.State)) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("fingerprint"), "")...)
	}
}

func (r playbookResource) apply(ctx context.Context, config tfsdk.Config, state *tfsdk.State) (problems tfdiag.Diagnostics) {
	var s playbookState
	if failed(&problems, config.Get(ctx, &s)) || failed(&problems, r.runAndRecord(ctx, &s)) {
		return problems
	}
	return append(problems, state.Set(ctx, s)...)
}

// runAndRecord turns a configuration into the state that its run leaves.
func (r playbookResource) runAndRecord(ctx context.Context, s *playbookState) (problems tfdiag.Diagnostics) {
	name := s.Playbook.ValueString()
	result, err := r.run(ctx, *s, false)
	var sum string
	if err == nil {
		given := slices.Concat(r.options(ctx, *s).Inventory, texts(s.Watch))
		if result.read != nil {
			given = append(given, result.read.varsFolders...)
		}
		s.Files = listOf(watched(name, given, result.Files))
		sum, err = newFingerprint(ctx, *s, result.read)
	}
	if err != nil {
		problems.AddError("The playbook "+name+" failed", err.Error())
		return problems
	}
	if result.masked != nil {
		problems.AddWarning("Secrets are masked in the stats of "+name, "The state is no place for them. Masked in whole or in part: "+
			lastLines(strings.Join(slices.Compact(slices.Sorted(slices.Values(result.masked))), ", ")))
	}
	s.Fingerprint, s.SensitiveVariables = types.StringValue(sum), types.DynamicNull()
	s.setStats(ctx, result.stats)
	return problems
}

// Read and Delete have nothing to do: ModifyPlan finds drift, and a playbook cannot be undone.
func (playbookResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (playbookResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
