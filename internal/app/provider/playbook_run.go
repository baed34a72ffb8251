package provider

import (
	"context"
	"errors"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/inspect/doctor"
	"muster/internal/record/report"
	"muster/internal/run/event"
	"muster/internal/session"
)

// outcome is what a run gave.
type outcome struct {
	*session.Result
	// read is nil if the project was not loaded.
	read *reading
	// stats are those of set_stats by owner, and masked names those that held a secret.
	stats  *value.Dict
	masked []string
}

// observer is the sink that notes what a session's result leaves out.
type observer struct {
	matched bool
	recap   event.Recap
}

func (o *observer) Handle(_ time.Time, e event.Event) {
	switch e := e.(type) {
	case event.PlayStarted:
		o.matched = o.matched || len(e.Play.Hosts) > 0
	case event.Recap:
		o.recap = e
	}
}

// run runs the playbook. In check mode, the run is not recorded.
func (r playbookResource) run(ctx context.Context, s playbookState, check bool) (out outcome, err error) {
	out.Result = new(session.Result)
	// No host is a reason to do nothing, and never one to run on all, as a blank limit would.
	if !s.Hosts.IsNull() && len(s.Hosts.Elements()) == 0 {
		return out, nil
	}
	if !s.Hosts.IsNull() && strings.Trim(strings.Join(texts(s.Hosts), ""), ",: \t\r\n") == "" {
		return out, errors.New("Every entry of hosts is blank, so it names no host. To run nothing, set hosts = [].")
	}
	name, options := s.Playbook.ValueString(), r.options(ctx, s)
	// Nobody reads the output. Naming a format keeps a stdout callback from being run for it.
	options.Check, options.Output = check, session.Output{Format: string(report.JSON), NoHistory: check}
	options.Command = commandLine(options, "playbook", name)
	out.Result, err = r.provider.withSession(ctx, options, func(opened *session.Session) error {
		seen := new(observer)
		opened.Bus.Attach(seen)
		learnNumbers(opened.Bus, withoutSettings(options.SecretVariables))
		return opened.RunPlaybooks(ctx, session.Playbooks{
			Names: []string{name}, Survey: doctor.Survey,
			Before: func(_ context.Context, runner *session.Runner) error {
				out.read = readProject(runner.Project)
				return nil
			},
			After: func(_ context.Context, runner *session.Runner) error {
				if !seen.matched {
					return diag.Errorf(diag.Pos{}, "No play matched a host (hosts in the inventory: %d).", len(runner.Inventory.Hosts())).
						WithHelp("Compare the plays' hosts with inventory, inventory_hosts and hosts. To run nothing, set hosts = [].")
				}
				out.stats, out.masked = storableStats(opened.Bus, seen.recap)
				return nil
			},
		})
	})
	return out, err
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
