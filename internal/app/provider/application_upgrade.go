package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
)

// UpgradeState takes the secret options out of a state of version 1. Read would be too late:
// it may not run, and a saved plan holds the state from before it.
func (r applicationResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	// Version 2 only adds attributes, which read as null.
	return map[int64]resource.StateUpgrader{1: {PriorSchema: new(applicationSchema()), StateUpgrader: r.dropSecrets}}
}

func (r applicationResource) dropSecrets(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
	var s applicationState
	if failed(&resp.Diagnostics, req.State.Get(ctx, &s)) {
		return
	}
	if given := optionNames(s.Config); len(given) > 0 {
		secrets, told := r.secretsOf(ctx, s)
		secrets = slices.DeleteFunc(given, func(name string) bool { return told && !slices.Contains(secrets, name) })
		config := s.Config.Elements()
		maps.DeleteFunc(config, func(name string, _ attr.Value) bool { return slices.Contains(secrets, name) })
		if s.Config = types.MapValueMust(types.StringType, config); len(config) == 0 {
			s.Config = types.MapNull(types.StringType)
		}
		if told {
			s.SensitiveOptions = sensitiveOptions(secrets, nil)
		} else {
			resp.Diagnostics.AddWarning("The config of "+s.Name.ValueString()+" has left the state",
				"Neither the hosts nor the catalog could tell which of its options are secret. The others come back when the hosts are next read.")
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, s)...)
}

// secretsOf asks both the catalog and the hosts, since a value stays secret there under a revision that does not call it so.
func (r applicationResource) secretsOf(ctx context.Context, s applicationState) (names []string, told bool) {
	if s.Origin == nil {
		return nil, false
	}
	origin := app.Origin{Digest: s.Origin.Digest.ValueString()}
	if r.provider.known {
		// Any host that answers will do.
		if found, _ := r.provider.status(ctx, modelOf(s.Model), s.Name.ValueString()); found != nil {
			names, told, origin.Catalog = found.Secrets, found.Origin.Digest == origin.Digest, found.Origin.Catalog
		}
	}
	if manifest, err := r.provider.manifest(ctx, origin); err == nil {
		names, told = append(names, manifest.Options.Secrets()...), true
	}
	return names, told
}
