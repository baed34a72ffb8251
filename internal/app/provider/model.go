package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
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
	if settings == nil {
		return m.name
	}
	return m.name + "?" + strings.Join(settings, "&")
}

func parseModel(id string) (model, error) {
	name, query, _ := strings.Cut(id, "?")
	settings, err := url.ParseQuery(query)
	m := model{name, settings.Get("limit"), settings.Get("constraints"), settings.Get("default_base"), settings["inventory"]}
	for key := range settings {
		if key != "inventory" && key != "limit" && key != "constraints" && key != "default_base" {
			err = fmt.Errorf("a model has no setting %q", key)
		}
	}
	if err = cmp.Or(err, checkModelName(name)); err != nil {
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
	return session.Options{Inventory: p.inventoryOr(m.inventory), Limit: m.limit, Variables: defaults}
}

type modelResource struct{ provider *musterProvider }

type modelState struct {
	ID          types.String `tfsdk:"id"`
	Name        types.String `tfsdk:"name"`
	Inventory   types.List   `tfsdk:"inventory"`
	Limit       types.String `tfsdk:"limit"`
	Constraints types.String `tfsdk:"constraints"`
	DefaultBase types.String `tfsdk:"default_base"`
}

func (s modelState) withID() modelState {
	m := model{s.Name.ValueString(), s.Limit.ValueString(), s.Constraints.ValueString(), s.DefaultBase.ValueString(), texts(s.Inventory)}
	s.ID = types.StringValue(m.id())
	return s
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
			"inventory":    schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "Inventory sources. Defaults to the provider's."},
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
}

// ModifyPlan makes the ID known, so that the model's applications can be checked before anything is created.
func (r modelResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var s modelState
	if req.Plan.Raw.IsNull() || failed(&resp.Diagnostics, req.Plan.Get(ctx, &s)) {
		return
	}
	if req.Config.Raw.IsFullyKnown() {
		s = s.withID()
	}
	r.provider.models.Store(s.Name.ValueString(), s.ID.ValueString())
	resp.Diagnostics.Append(resp.Plan.Set(ctx, s)...)
}

func (modelResource) Create(_ context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (modelResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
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
	resp.Diagnostics.Append(resp.State.Set(ctx, modelState{
		Name: types.StringValue(m.name), Inventory: listOf(m.inventory), Limit: optional(m.limit),
		Constraints: optional(m.constraints), DefaultBase: optional(m.base),
	}.withID())...)
}
