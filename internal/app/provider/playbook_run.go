package provider

import (
	"cmp"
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
	plain, err := variablesOf(ctx, s.Variables)
	sensitive, sensitiveErr := variablesOf(ctx, s.SensitiveVariables)
	if err = cmp.Or(err, sensitiveErr); err != nil {
		return new(session.Result), err
	}
	name := s.Playbook.ValueString()
	options := session.Options{
		Variables: plain, SecretVariables: sensitive, Tags: texts(s.Tags), SkipTags: texts(s.SkipTags), Check: check,
		// Nobody reads the output. Naming a format keeps a stdout callback from being run for it.
		Output: session.Output{Format: string(report.JSON), NoHistory: check},
	}
	options.Inventory, options.Limit = r.hosts(s)
	options.Command = commandLine(options, "playbook", name)
	return r.provider.withSession(ctx, options, func(opened *session.Session) error {
		return opened.RunPlaybooks(ctx, session.Playbooks{Names: []string{name}, Survey: doctor.Survey})
	})
}

// hosts takes the attribute of that name for a limit or, where there is no inventory, for addresses.
func (r playbookResource) hosts(s playbookState) (inventory []string, limit string) {
	sources, hosts := r.provider.inventoryOr(texts(s.Inventory)), strings.Join(texts(s.Hosts), ",")
	if hosts != "" && len(sources) == 0 {
		return []string{hosts + ","}, ""
	}
	return sources, hosts
}
