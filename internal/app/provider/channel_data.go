package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
)

// notKnownYet is for data sources, which Terraform reads even while the provider's settings are unknown.
const notKnownYet = "The provider's settings are not known until the apply. Give this data source a depends_on for the resource that they come from."

type channelData struct{ provider *musterProvider }

type channelState struct {
	Name          types.String `tfsdk:"name"`
	Channel       types.String `tfsdk:"channel"`
	Revision      types.Int64  `tfsdk:"revision"`
	Digest        types.String `tfsdk:"digest"`
	Bases         types.List   `tfsdk:"bases"`
	Architectures types.List   `tfsdk:"architectures"`
}

func (channelData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "muster_channel"
}

func (channelData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "The revision that a channel of the catalog offers now.",
		Attributes: map[string]schema.Attribute{
			"name":          schema.StringAttribute{Required: true, Description: "The application's name in the catalog."},
			"channel":       schema.StringAttribute{Optional: true, Computed: true, Description: "track/risk/branch. Defaults to latest/stable."},
			"revision":      schema.Int64Attribute{Computed: true, Description: "The channel's own or, while it is closed, that of the channel it follows."},
			"digest":        schema.StringAttribute{Computed: true, Description: "The revision's digest."},
			"bases":         schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The bases that it supports, the preferred one first."},
			"architectures": schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The architectures that it supports."},
		},
	}
}

func (channelData) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var s channelState
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &s)) {
		return
	}
	validate(&resp.Diagnostics, path.Root("name"), s.Name, spec.CheckName)
	validate(&resp.Diagnostics, path.Root("channel"), s.Channel, parses(spec.ParseChannel))
}

func (d channelData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var s channelState
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &s)) {
		return
	}
	channel, _ := spec.ParseChannel(s.Channel.ValueString()) // validation has read it
	summary := fmt.Sprintf("Cannot read the channel %s of %s", channel, s.Name.ValueString())
	if !d.provider.catalogKnown {
		resp.Diagnostics.AddError(summary, notKnownYet)
		return
	}
	revision, err := d.offered(ctx, s.Name.ValueString(), channel)
	if err != nil {
		resp.Diagnostics.AddError(summary, err.Error())
		return
	}
	if s.Channel.IsNull() {
		s.Channel = types.StringValue(channel.String())
	}
	s.Revision, s.Digest = types.Int64Value(int64(revision.Number)), types.StringValue(revision.Digest)
	s.Bases, s.Architectures = listOf(revision.Bases), listOf(revision.Architectures)
	resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
}

func (d channelData) offered(ctx context.Context, name string, channel spec.Channel) (revision catalog.Revision, err error) {
	err = d.provider.withCatalog(ctx, "", func(c *catalog.Catalog) error {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		entry, err := index.Named(name)
		if err == nil {
			revision, err = entry.Resolve(channel)
		}
		return err
	})
	return revision, err
}
