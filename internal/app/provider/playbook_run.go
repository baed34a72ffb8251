package provider

import (
	"context"
	"strings"

	"muster/internal/inspect/doctor"
	"muster/internal/record/report"
	"muster/internal/session"
)

// run runs the playbook. In check mode, the run is not recorded.
func (r playbookResource) run(ctx context.Context, s playbookState, check bool) (*session.Result, error) {
	// No host is a reason to do nothing, and never one to run on all.
	if !s.Hosts.IsNull() && len(texts(s.Hosts)) == 0 {
		return new(session.Result), nil
	}
	name, options := s.Playbook.ValueString(), r.options(ctx, s)
	// Nobody reads the output. Naming a format keeps a stdout callback from being run for it.
	options.Check, options.Output = check, session.Output{Format: string(report.JSON), NoHistory: check}
	options.Command = commandLine(options, "playbook", name)
	return r.provider.withSession(ctx, options, func(opened *session.Session) error {
		return opened.RunPlaybooks(ctx, session.Playbooks{Names: []string{name}, Survey: doctor.Survey})
	})
}

// options take the attribute hosts for a limit or, where there is no inventory, for addresses.
func (r playbookResource) options(ctx context.Context, s playbookState) session.Options {
	hosts, _ := parseHosts(dataOf(ctx, s.InventoryHosts)) // validation has accepted them
	o := session.Options{
		Inventory: r.provider.sourcesOf(texts(s.Inventory), hosts), Hosts: hosts, Limit: strings.Join(texts(s.Hosts), ","),
		Variables: variablesOf(ctx, s.Variables), SecretVariables: variablesOf(ctx, s.SensitiveVariables),
		Tags: texts(s.Tags), SkipTags: texts(s.SkipTags),
	}
	if o.Limit != "" && len(o.Inventory) == 0 && hosts == nil {
		o.Inventory, o.Limit = []string{o.Limit + ","}, ""
	}
	return o
}
