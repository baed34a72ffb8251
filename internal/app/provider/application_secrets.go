package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

// The errors here name no attribute, since Terraform would then quote its line, with the value.

// optionSet stands for the value in sensitive_options. Only the units' records have the real one.
const optionSet = "set"

// options returns a map's entries, less the null ones. One that is not known yet is "".
func options(config types.Map) map[string]string {
	set := map[string]string{}
	for name, v := range config.Elements() {
		if !v.IsNull() {
			set[name] = v.(types.String).ValueString()
		}
	}
	return set
}

func optionNames(config types.Map) []string { return slices.Sorted(maps.Keys(options(config))) }

// sensitiveOptions is null for no names. A value that may change is unknown, which is how a plan shows it.
func sensitiveOptions(names []string, mayChange func(name string) bool) types.Map {
	if len(names) == 0 {
		return types.MapNull(types.StringType)
	}
	entries := map[string]attr.Value{}
	for _, name := range names {
		if entries[name] = types.StringValue(optionSet); mayChange != nil && mayChange(name) {
			entries[name] = types.StringUnknown()
		}
	}
	return types.MapValueMust(types.StringType, entries)
}

func (p *planning) refuseTwice() {
	public := options(p.written.Config)
	for _, name := range optionNames(p.written.SensitiveConfig) {
		if _, both := public[name]; both {
			p.problems.AddError("An option is given twice", fmt.Sprintf("%q is in both config and sensitive_config. Take it out of config.", name))
		}
	}
}

// absorbSecrets takes in which secrets the hosts have. An option that was given in sensitive_config and has since been set
// by hand is no secret there, but stays out of config.
func (s *applicationState) absorbSecrets(found app.Status) {
	exposed := slices.DeleteFunc(optionNames(s.SensitiveOptions), func(name string) bool {
		_, set := found.Config[name]
		return !set
	})
	s.SensitiveOptions = sensitiveOptions(slices.Concat(found.Withheld, exposed), nil)
}

// refuseSecrets keeps a revision's secret options out of config, and so out of plans and the state.
func (p *planning) refuseSecrets(manifest *spec.Manifest) {
	secrets := slices.DeleteFunc(optionNames(p.written.Config), func(name string) bool { return !manifest.Options[name].Secret })
	if len(secrets) > 0 {
		p.problems.AddError("A secret option is in config", fmt.Sprintf(
			"Plans and the state would hold it. Move these from the config of %s to sensitive_config, since they are secret in %s: %s.\n\n"+
				"Write sensitive_config = { %s = var.NAME }, with a variable that is ephemeral. The same value runs no step.",
			p.plan.Name.ValueString(), p.origin, strings.Join(secrets, ", "), secrets[0]))
	}
}

// planSecrets shows which values of sensitive_config differ from those that the units have recorded.
// Without a plan of muster's to tell, any of them may.
func (p *planning) planSecrets(ctx context.Context, checked *app.Plan) {
	if !known(ctx, p.written.SensitiveConfig) {
		p.plan.SensitiveOptions = types.MapUnknown(types.StringType)
		return
	}
	before := optionNames(p.state.SensitiveOptions)
	p.plan.SensitiveOptions = sensitiveOptions(optionNames(p.written.SensitiveConfig), func(name string) bool {
		return slices.Contains(before, name) && (checked == nil || !known(ctx, p.written.Config) ||
			slices.ContainsFunc(checked.Config, func(c app.ConfigChange) bool { return c.Option == name }))
	})
}

// compareSecrets plans an application in which Terraform sees no change. That needs no index, as it names no origin.
func (p *planning) compareSecrets(ctx context.Context) {
	var checked *app.Plan
	if len(optionNames(p.written.SensitiveConfig)) > 0 && p.provider.known {
		name := p.state.Name.ValueString()
		if checked = p.check(ctx, modelOf(p.written.Model), p.written.configRequest(ctx, app.Update, name)); checked == nil && !p.problems.HasError() {
			p.problems.AddWarning(fmt.Sprintf("Cannot tell whether the sensitive_config of %s has changed", name),
				"Only the hosts have the values, so an update is planned. It runs no step if they are the same.")
		}
	}
	p.planSecrets(ctx, checked)
}
