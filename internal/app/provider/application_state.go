package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

// applicationVersion is that of an application's state. Version 1 has secret options in config.
const applicationVersion = 2

// statusText is the value of a status attribute.
func statusText(ready bool) types.String {
	if ready {
		return types.StringValue("ready")
	}
	return types.StringValue("incomplete")
}

type applicationState struct {
	Model       types.String `tfsdk:"model"`
	Name        types.String `tfsdk:"name"`
	Origin      *originState `tfsdk:"origin"`
	Units       types.Int64  `tfsdk:"units"`
	Constraints types.String `tfsdk:"constraints"`
	Config      types.Map    `tfsdk:"config"`
	Hosts       types.List   `tfsdk:"hosts"`
	Status      types.String `tfsdk:"status"`

	// SensitiveConfig is null in all but the configuration. SensitiveOptions has its names.
	SensitiveConfig  types.Map `tfsdk:"sensitive_config"`
	SensitiveOptions types.Map `tfsdk:"sensitive_options"`
}

type originState struct {
	Name     types.String `tfsdk:"name"`
	Channel  types.String `tfsdk:"channel"`
	Revision types.Int64  `tfsdk:"revision"`
	Base     types.String `tfsdk:"base"`
	ID       types.String `tfsdk:"id"`
	Digest   types.String `tfsdk:"digest"`
}

func (applicationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = applicationSchema()
}

func applicationSchema() schema.Schema {
	defaulted := func(description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Computed: true, Description: description}
	}
	return schema.Schema{
		Version:     applicationVersion,
		Description: "An application from the catalog, deployed on some hosts of a model.",
		Attributes: map[string]schema.Attribute{
			"model":       schema.StringAttribute{Required: true, Description: "The id of a muster_model."},
			"name":        defaulted("The application's name in the model. Defaults to that of its origin. Changing it replaces the application."),
			"units":       schema.Int64Attribute{Optional: true, Computed: true, Description: "Defaults to one on every host that fits when it is deployed."},
			"constraints": schema.StringAttribute{Optional: true, Description: "What the hosts of new units need, such as \"arch=arm64 cores=2 mem=4G\"."},
			"config":      schema.MapAttribute{Optional: true, ElementType: types.StringType, Description: "The options that differ from their defaults. A secret one is refused."},
			"hosts":       schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The units' hosts."},
			"status":      schema.StringAttribute{Computed: true, Description: "ready, or incomplete after a change that did not finish."},

			"sensitive_config": schema.MapAttribute{Optional: true, Sensitive: true, WriteOnly: true, ElementType: types.StringType,
				Description: "More options, whose values reach no plan, state or history. The secret ones must be given here."},
			"sensitive_options": schema.MapAttribute{Computed: true, ElementType: types.StringType,
				Description: "Has \"set\" for each option of sensitive_config. In a plan, those whose value changes are unknown."},
		},
		Blocks: map[string]schema.Block{"origin": schema.SingleNestedBlock{
			Description: "Where the application comes from. Required.",
			Attributes: map[string]schema.Attribute{
				"name":     schema.StringAttribute{Required: true, Description: "The application's name in the catalog."},
				"channel":  defaulted("track/risk/branch. Defaults to latest/stable."),
				"revision": schema.Int64Attribute{Optional: true, Computed: true, Description: "Left out, it is the channel's, and moves only when channel changes."},
				"base":     defaulted("Defaults to the model's, else the application's preferred one. It never changes."),
				"id":       schema.StringAttribute{Computed: true, Description: "What identifies the application, whatever it is called."},
				"digest":   schema.StringAttribute{Computed: true, Description: "The revision's digest."},
			},
		}},
	}
}

// configRequest asks for a configuration's options, and for nothing else.
func (s applicationState) configRequest(ctx context.Context, operation app.Operation, name string) app.Request {
	config := options(s.Config)
	maps.Copy(config, options(s.SensitiveConfig))
	return app.Request{
		Operation: operation, Name: name, Config: config, Secrets: optionNames(s.SensitiveConfig),
		WholeConfig: true, ConfigUnknown: !known(ctx, s.Config, s.SensitiveConfig),
	}
}

// request asks for what a configuration says. What it leaves out, or does not know yet, stays as it is.
func (s applicationState) request(ctx context.Context, operation app.Operation, name string) app.Request {
	r := s.configRequest(ctx, operation, name)
	r.Source, r.Channel, r.Base = s.Origin.Name.ValueString(), s.Origin.Channel.ValueString(), s.Origin.Base.ValueString()
	r.Revision, r.Units = int(s.Origin.Revision.ValueInt64()), int(s.Units.ValueInt64())
	if !s.Constraints.IsUnknown() {
		r.Constraints = new(s.Constraints.ValueString())
	}
	return r
}

// known returns as much of the revision as is known.
func (o *originState) known() app.Origin {
	return app.Origin{Name: o.Name.ValueString(), Revision: int(o.Revision.ValueInt64()), Digest: o.Digest.ValueString()}
}

func (o *originState) absorb(found app.Origin) {
	if o.Name.IsNull() {
		o.Name = types.StringValue(found.Name)
	}
	o.Channel = spelled(o.Channel, found.Channel, spec.ParseChannel)
	o.Revision, o.Base = types.Int64Value(int64(found.Revision)), types.StringValue(found.Base)
	o.ID, o.Digest = types.StringValue(found.ID), types.StringValue(found.Digest)
}

// absorb takes in what the hosts say.
func (s *applicationState) absorb(found app.Status) {
	if s.Origin == nil {
		s.Origin = new(originState)
	}
	s.Origin.absorb(found.Origin)
	s.Constraints = spelled(s.Constraints, found.Constraints, spec.ParseConstraints)
	s.absorbUnits(found)
	s.absorbConfig(found)
	s.Status = statusText(found.Ready)
}

func (s *applicationState) absorbUnits(found app.Status) {
	hosts := []string{}
	for _, u := range found.Units {
		if !u.Leaving {
			hosts = append(hosts, u.Host)
		}
	}
	s.Hosts, s.Units = listOf(hosts), types.Int64Value(int64(len(hosts)))
}

// absorbConfig leaves out what was given in sensitive_config, even if the hosts no longer call it secret.
func (s *applicationState) absorbConfig(found app.Status) {
	config, sensitive := s.Config.Elements(), optionNames(s.SensitiveOptions)
	maps.DeleteFunc(config, func(_ string, v attr.Value) bool { return !v.IsNull() })
	for name, text := range found.Config {
		if !slices.Contains(sensitive, name) {
			config[name] = types.StringValue(text)
		}
	}
	if len(config) > 0 || !s.Config.IsNull() {
		s.Config = types.MapValueMust(types.StringType, config)
	}
}
