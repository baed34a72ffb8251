package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

type applicationData struct{ provider *musterProvider }

type deployedState struct {
	Model  types.String `tfsdk:"model"`
	Name   types.String `tfsdk:"name"`
	Origin *originState `tfsdk:"origin"`
	Units  []unitState  `tfsdk:"units"`
	Leader types.String `tfsdk:"leader"`
	Status types.String `tfsdk:"status"`
}

type unitState struct {
	Host         string `tfsdk:"host"`
	Address      string `tfsdk:"address"`
	Architecture string `tfsdk:"architecture"`
	Revision     *int   `tfsdk:"revision"`
	State        string `tfsdk:"state"`
	Leader       bool   `tfsdk:"leader"`
}

func (applicationData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "muster_application"
}

func (applicationData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, Description: description}
	}
	resp.Schema = schema.Schema{
		Description: "A deployed application, as its units' records describe it.",
		Attributes: map[string]schema.Attribute{
			"model":  schema.StringAttribute{Required: true, Description: "The id of a muster_model."},
			"name":   schema.StringAttribute{Required: true, Description: "The application's name in the model."},
			"leader": text("The host of the unit that leads."),
			"status": text("ready, or incomplete after a change that did not finish."),
			"origin": schema.SingleNestedAttribute{Computed: true, Description: "What all units are to run.", Attributes: map[string]schema.Attribute{
				"name":     text("The application's name in the catalog."),
				"channel":  text("track/risk/branch."),
				"revision": schema.Int64Attribute{Computed: true, Description: "The revision's number."},
				"base":     text("Such as debian@12."),
				"id":       text("What identifies the application, whatever it is called."),
				"digest":   text("The revision's digest."),
			}},
			"units": schema.ListNestedAttribute{Computed: true, Description: "In the inventory's order, less those that are being removed.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"host":         text("The host's name in the inventory."),
					"address":      text("Where other units reach it."),
					"architecture": text("Such as amd64."),
					"revision":     schema.Int64Attribute{Computed: true, Description: "The one that is installed. Null until an install has succeeded."},
					"state":        text("ready, waiting, running, failed or interrupted."),
					"leader":       schema.BoolAttribute{Computed: true, Description: "Whether it leads."},
				}}},
		},
	}
}

func (applicationData) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var s deployedState
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &s)) {
		return
	}
	validate(&resp.Diagnostics, path.Root("model"), s.Model, parses(parseModel))
	validate(&resp.Diagnostics, path.Root("name"), s.Name, spec.CheckName)
}

func (d applicationData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var s deployedState
	problems := &resp.Diagnostics
	if failed(problems, req.Config.Get(ctx, &s)) {
		return
	}
	name := s.Name.ValueString()
	if !d.provider.known {
		problems.AddError("Cannot read "+name, notKnownYet)
	}
	if d.provider.checkModel(problems, s.Model); problems.HasError() {
		return
	}
	switch found, err := d.provider.status(ctx, modelOf(s.Model), name); {
	case err != nil:
		problems.AddError("Cannot read "+name, err.Error())
	case found == nil:
		problems.AddError("Cannot read "+name, diag.Render(app.NotDeployed(name))+
			"\nIf this configuration deploys it, write name = muster_application.NAME.name.")
	default:
		s.absorb(*found)
		problems.Append(resp.State.Set(ctx, s)...)
	}
}

func (s *deployedState) absorb(found app.Status) {
	s.Origin, s.Units, s.Leader, s.Status = new(originState), []unitState{}, types.StringValue(found.Leader), statusText(found.Ready)
	s.Origin.absorb(found.Origin)
	for _, u := range found.Units {
		unit := unitState{Host: u.Host, Address: u.Address, Architecture: u.Arch, State: string(u.State), Leader: u.Leader}
		if u.Origin != nil {
			unit.Revision = &u.Origin.Revision
		}
		if !u.Leaving {
			s.Units = append(s.Units, unit)
		}
	}
}
