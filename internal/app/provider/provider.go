// Package provider is the Terraform provider: muster_model, muster_application, muster_integration and muster_playbook, and two data sources.
// It decides nothing that muster can decide, and asks it through a session in its own process.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Address is the provider's source in required_providers. No registry serves it.
const Address = "local/muster/muster"

// stateVersion is that of each resource's state that has had no other. Terraform refuses a state whose version is higher.
const stateVersion = 1

// musterProvider holds what its resources share.
type musterProvider struct {
	catalog, vaultPasswordFile string
	inventory                  []string
	// known is false while a plan depends on settings that only the apply will give.
	known, catalogKnown bool
	// models holds the ID of each muster_model that has been planned, by name, and renamed the names that they give up.
	models, renamed sync.Map
	planned         *planned
	queue           queue
}

// New returns the provider.
func New() provider.Provider { return &musterProvider{planned: newPlanned(), queue: newQueue()} }

func (*musterProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "muster"
}

func (*musterProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "Deploys applications to SSH hosts and runs Ansible playbooks on them. ansible.cfg and the environment apply as they do to muster.",
		Attributes: map[string]schema.Attribute{
			"catalog": schema.StringAttribute{Optional: true,
				Description: "A registry's repository, or the path of an OCI layout. Defaults to muster's setting."},
			"inventory": schema.ListAttribute{Optional: true, ElementType: types.StringType,
				Description: "The inventory sources of resources that name none. Defaults to muster's setting."},
			"vault_password_file": schema.StringAttribute{Optional: true, Description: "A file or script that gives a vault password."},
		},
	}
}

func (p *musterProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var settings struct {
		Catalog           types.String `tfsdk:"catalog"`
		Inventory         types.List   `tfsdk:"inventory"`
		VaultPasswordFile types.String `tfsdk:"vault_password_file"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &settings)...)
	p.catalog, p.vaultPasswordFile = settings.Catalog.ValueString(), settings.VaultPasswordFile.ValueString()
	p.inventory, p.known = texts(settings.Inventory), req.Config.Raw.IsFullyKnown()
	p.catalogKnown = !settings.Catalog.IsUnknown()
}

func (p *musterProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return modelResource{p} },
		func() resource.Resource { return applicationResource{p} },
		func() resource.Resource { return integrationResource{p} },
		func() resource.Resource { return playbookResource{p} },
	}
}

func (p *musterProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return applicationData{p} },
		func() datasource.DataSource { return channelData{p} },
	}
}
