package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app/fleet"
	"muster/internal/app/spec"
	"muster/internal/base/value"
	"muster/internal/session"
)

// model is an inventory with defaults. No server keeps it, so its ID says all of it: NAME?KEY=VALUE&...
type model struct {
	name, limit, constraints, base string
	inventory                      []string
	// hosts is inventory_hosts, packed.
	hosts string
}

func (m model) id() string {
	var settings []string
	add := func(key, text string) {
		if text != "" {
			// Only what would be misread is escaped, since people read and type these.
			settings = append(settings, key+"="+strings.NewReplacer("%", "%25", "&", "%26", "+", "%2B", ";", "%3B").Replace(text))
		}
	}
	for _, source := range m.inventory {
		add("inventory", source)
	}
	add("limit", m.limit)
	add("constraints", m.constraints)
	add("default_base", m.base)
	add("hosts", m.hosts)
	if settings == nil {
		return m.name
	}
	return m.name + "?" + strings.Join(settings, "&")
}

func parseModel(id string) (model, error) {
	name, query, _ := strings.Cut(id, "?")
	settings, err := url.ParseQuery(query)
	m := model{name, settings.Get("limit"), settings.Get("constraints"), settings.Get("default_base"), settings["inventory"], settings.Get("hosts")}
	for key := range settings {
		if !slices.Contains([]string{"inventory", "limit", "constraints", "default_base", "hosts"}, key) {
			err = fmt.Errorf("a model has no setting %q", key)
		}
	}
	_, hostsErr := m.givenHosts()
	if err = cmp.Or(err, checkModelName(name), hostsErr); err != nil {
		return m, fmt.Errorf("%q is not the id of a muster_model: %w", id, err)
	}
	return m, nil
}

func checkModelName(name string) error {
	if spec.CheckName(name) != nil {
		return fmt.Errorf("%q is not a name for a model: use lower-case letters, digits and inner dashes", name)
	}
	return nil
}

// modelOptions make a session see a model.
func (p *musterProvider) modelOptions(m model) session.Options {
	defaults := value.NewDict()
	if m.constraints != "" {
		defaults.Set(fleet.ConstraintsVariable, value.String(m.constraints))
	}
	if m.base != "" {
		defaults.Set(fleet.BaseVariable, value.String(m.base))
	}
	hosts, _ := m.givenHosts() // parseModel has accepted them
	return session.Options{Inventory: p.sourcesOf(m.inventory, hosts), Hosts: hosts, Limit: m.limit, Variables: defaults}
}

type modelResource struct{ provider *musterProvider }

type modelState struct {
	ID             types.String  `tfsdk:"id"`
	Name           types.String  `tfsdk:"name"`
	Inventory      types.List    `tfsdk:"inventory"`
	InventoryHosts types.Dynamic `tfsdk:"inventory_hosts"`
	Limit          types.String  `tfsdk:"limit"`
	Constraints    types.String  `tfsdk:"constraints"`
	DefaultBase    types.String  `tfsdk:"default_base"`
}

// identify sets the ID from settings that are all known.
func (s *modelState) identify(ctx context.Context) (problems tfdiag.Diagnostics) {
	hosts, err := packHosts(dataOf(ctx, s.InventoryHosts))
	m := model{s.Name.ValueString(), s.Limit.ValueString(), s.Constraints.ValueString(), s.DefaultBase.ValueString(), texts(s.Inventory), hosts}
	if _, unpackErr := m.givenHosts(); cmp.Or(err, unpackErr) != nil {
		problems.AddAttributeError(path.Root(hostsName), "The hosts do not fit in an id", cmp.Or(err, unpackErr).Error())
	}
	s.ID = types.StringValue(m.id())
	return problems
}

func (modelResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "muster_model"
}

func (modelResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:     stateVersion,
		Description: "An inventory, with the default constraints and base of its applications. It changes nothing on the hosts.",
		Attributes: map[string]schema.Attribute{
			"id":           schema.StringAttribute{Computed: true, Description: "What a muster_application takes as its model."},
			"name":         schema.StringAttribute{Required: true, Description: "Changing it replaces the model's applications."},
			"inventory":    schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "Inventory sources. Without them or inventory_hosts, the provider's."},
			hostsName:      hostsAttribute(),
			"limit":        schema.StringAttribute{Optional: true, Description: "A host pattern that keeps part of the inventory."},
			"constraints":  schema.StringAttribute{Optional: true, Description: "Such as \"arch=arm64 mem=4G\". Defaults to the inventory's " + fleet.ConstraintsVariable + "."},
			"default_base": schema.StringAttribute{Optional: true, Description: "Such as debian@12. Defaults to the inventory's " + fleet.BaseVariable + "."},
		},
	}
}

func (modelResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var s modelState
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &s)) {
		return
	}
	validate(&resp.Diagnostics, path.Root("name"), s.Name, checkModelName)
	validate(&resp.Diagnostics, path.Root("constraints"), s.Constraints, parses(spec.ParseConstraints))
	validate(&resp.Diagnostics, path.Root("default_base"), s.DefaultBase, spec.CheckBase)
	if err := refuseCredentials(validateHosts(ctx, &resp.Diagnostics, s.InventoryHosts)); err != nil {
		resp.Diagnostics.AddAttributeError(path.Root(hostsName), "A model takes no credentials", err.Error())
	}
}

// ModifyPlan makes the ID known if it can, so that the model's applications can be checked before anything is created.
// A model that has not changed keeps its ID, however this release would pack its hosts.
func (r modelResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var s, was modelState
	problems := &resp.Diagnostics
	if req.Plan.Raw.IsNull() || failed(problems, req.Plan.Get(ctx, &s)) || !req.State.Raw.IsNull() && failed(problems, req.State.Get(ctx, &was)) {
		return
	}
	if s.ID.IsUnknown() && req.Config.Raw.IsFullyKnown() && failed(problems, s.identify(ctx)) {
		return
	}
	if gone := departed(dataOf(ctx, was.InventoryHosts), dataOf(ctx, s.InventoryHosts)); len(gone) > 0 {
		problems.AddAttributeWarning(path.Root(hostsName), "Hosts leave the model "+s.Name.ValueString(), strings.Join(gone, ", ")+
			": a unit on a host that leaves the model is left as it is, without its remove step. If the machine stays in use, remove its units first.")
	}
	if !was.Name.IsNull() && !s.Name.IsUnknown() && !s.Name.Equal(was.Name) {
		r.provider.renamed.Store(was.Name.ValueString(), true)
	}
	r.provider.models.Store(s.Name.ValueString(), s.ID.ValueString())
	problems.Append(resp.Plan.Set(ctx, s)...)
}

func (modelResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(storeModel(ctx, req.Plan, &resp.State)...)
}

func (modelResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(storeModel(ctx, req.Plan, &resp.State)...)
}

func storeModel(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) (problems tfdiag.Diagnostics) {
	var s modelState
	if failed(&problems, plan.Get(ctx, &s)) || s.ID.IsUnknown() && failed(&problems, s.identify(ctx)) {
		return problems
	}
	return state.Set(ctx, s)
}

// Read and Delete have nothing to do, since a model exists only in the state.
func (modelResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (modelResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func (modelResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	m, err := parseModel(req.ID)
	if err != nil {
		resp.Diagnostics.AddError("Cannot import the model", err.Error())
		return
	}
	s := modelState{
		ID: types.StringValue(m.id()), Name: types.StringValue(m.name), Inventory: listOf(m.inventory), Limit: optional(m.limit),
		Constraints: optional(m.constraints), DefaultBase: optional(m.base),
	}
	if hosts, _ := unpackHosts(m.hosts); m.hosts != "" {
		s.InventoryHosts = types.DynamicValue(attributeOf(ctx, hosts))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
}
