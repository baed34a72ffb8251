package services

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
)

type systemdArgs struct {
	Name         module.Opt[string] `arg:"name" alias:"service,unit"`
	State        string             `arg:"state" oneof:"reloaded,restarted,started,stopped"`
	Enabled      module.Opt[bool]   `arg:"enabled"`
	Force        bool               `arg:"force"`
	Masked       module.Opt[bool]   `arg:"masked"`
	DaemonReload bool               `arg:"daemon_reload" default:"false" alias:"daemon-reload"`
	DaemonReexec bool               `arg:"daemon_reexec" default:"false" alias:"daemon-reexec"`
	Scope        string             `arg:"scope" default:"system" oneof:"system,user,global"`
	NoBlock      bool               `arg:"no_block" default:"false"`
}

func (systemdArgs) Rules() module.Rules {
	return module.Rules{By: [][]string{{"state", "name"}, {"enabled", "name"}, {"masked", "name"}}}
}

type systemdReport struct {
	Name    *string           `key:"name"`
	Status  map[string]string `key:"status"`
	Enabled *bool             `key:"enabled,omitempty"`
	State   string            `key:"state,omitempty"`
}

// systemdTask is one call of the systemd module.
type systemdTask struct {
	systemdArgs
	systemctl
	unit   string
	found  bool
	report *systemdReport
	result *module.Result
}

// SystemdService manages a systemd unit.
func SystemdService() *module.Module {
	return module.Define("ansible.builtin.systemd_service", planSystemd).LooksAheadIf(unitMaySettle).Forked()
}

// Systemd is SystemdService by its older name.
func Systemd() *module.Module {
	return module.Define("ansible.builtin.systemd", planSystemd).LooksAheadIf(unitMaySettle).Forked()
}

// unitMaySettle is false too for a call that asks nothing of the unit, which is there to measure it.
func unitMaySettle(args *value.Dict) bool {
	return maySettle(args) && module.Lacks("daemon_reload", "true")(args) && module.Lacks("daemon_reexec", "true")(args) &&
		(args.Has("state") || args.Has("enabled") || args.Has("masked"))
}

func planSystemd(_ context.Context, h *module.Host, a systemdArgs) (module.Plan, error) {
	t := &systemdTask{systemdArgs: a, unit: a.Name.Value, report: &systemdReport{}}
	if i := strings.IndexAny(t.unit, "*?["); i >= 0 {
		return module.Plan{}, fmt.Errorf("This module does not currently support using glob patterns, found '%c' in service name: %s", t.unit[i], t.unit)
	}
	// A user's manager may be started by the question.
	if a.Scope != "system" || a.State == "" && !a.Enabled.Set && !a.Masked.Set {
		if err := h.NotAhead("asks a user's manager, or only for the status"); err != nil {
			return module.Plan{}, err
		}
	}
	if a.Name.Set {
		t.report.Name = &t.unit
	}
	options := slices.Concat(module.When(a.Scope != "system", "--"+a.Scope), module.When(a.NoBlock, "--no-block"), module.When(a.Force, "--force"))
	var err error
	t.systemctl, err = newSystemctl(h, options...)
	return module.Steps(t.report, t.converge), err
}

func (t *systemdTask) converge(ctx context.Context, result *module.Result) error {
	t.result = result
	for _, step := range []struct {
		wanted bool
		run    func(context.Context) error
	}{
		{t.DaemonReload && !t.host.Check, func(ctx context.Context) error { return t.restartManager(ctx, "daemon-reload") }},
		{t.DaemonReexec && !t.host.Check, func(ctx context.Context) error { return t.restartManager(ctx, "daemon-reexec") }},
		{t.unit != "", t.observe},
		{t.unit != "" && t.Masked.Set, t.setMasked},
		{t.unit != "" && t.Enabled.Set, t.setEnabled},
		{t.unit != "" && t.State != "", t.setState},
	} {
		if !step.wanted {
			continue
		}
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *systemdTask) offline() bool {
	return t.host.Getenv("SYSTEMD_OFFLINE") == "1" || facts.InChroot(t.host)
}

func (t *systemdTask) restartManager(ctx context.Context, verb string) error {
	if err := t.host.NeedFork(); err != nil {
		return err
	}
	out, err := t.run(ctx, verb)
	if err != nil || out.RC == 0 {
		return err
	}
	if !t.offline() {
		return fmt.Errorf("failure %d during %s: %s", out.RC, verb, out.Stderr)
	}
	t.host.Warn("%s failed, but target is a chroot or systemd is offline. Continuing. Error was: %d / %s", verb, out.RC, out.Stderr)
	return nil
}

func (t *systemdTask) observe(ctx context.Context) error {
	out, err := t.run(ctx, "show", t.unit)
	if err != nil {
		return err
	}
	if out.RC == 0 && strings.Contains(out.Stdout, "=") {
		t.report.Status = parseProperties(out.Stdout)
		if err := t.needSettled(t.report.Status); err != nil {
			return err
		}
		state := t.report.Status["LoadState"]
		t.found = state != "" && state != "not-found"
		if problem, broken := t.report.Status["LoadError"]; broken && t.found && state != "masked" {
			return fmt.Errorf("Error loading unit file '%s': %s", t.unit, problem)
		}
	} else if t.found, err = t.hasUnitFile(ctx); err != nil {
		return err
	}
	if !t.found && fileops.Exists(initScript(t.unit)) {
		t.found = true
		t.host.Warn("The service (%s) is actually an init script but the system is managed by systemd", t.unit)
	}
	return nil
}

// hasUnitFile is for when systemd will not describe the unit: it is not running, or the unit is a template.
func (t *systemdTask) hasUnitFile(ctx context.Context) (bool, error) {
	states := strings.Fields("enabled enabled-runtime linked linked-runtime masked masked-runtime static indirect disabled generated transient")
	if out, err := t.enablement(ctx, t.unit, nil); err != nil || slices.Contains(states, out.Stdout) {
		return true, err
	}
	if out, err := t.run(ctx, "list-unit-files", t.unit); err != nil || out.RC == 0 {
		return true, err
	}
	_, err := t.host.MustRun(ctx, module.Command{Argv: t.argv, Query: true})
	return false, err
}

// change runs a verb on the unit, unless this is check mode.
func (t *systemdTask) change(ctx context.Context, verb string) (module.Outcome, error) {
	if t.result.Changed = true; t.host.Check {
		return module.Outcome{}, nil
	}
	if err := t.host.NeedFork(); err != nil {
		return module.Outcome{}, err
	}
	return t.run(ctx, verb, t.unit)
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (t *systemdTask) setMasked(ctx context.Context) error {
	current, err := t.enablement(ctx, t.unit, t.report.Status)
	if err != nil || (current.Stdout == "masked") == t.Masked.Value {
		return err
	}
	verb := choose(t.Masked.Value, "mask", "unmask")
	out, err := t.change(ctx, verb)
	switch {
	case err != nil || out.RC == 0:
		return err
	case !t.found:
		return missingService(t.unit)
	}
	return fmt.Errorf("Failed to %s the service (%s): %s", verb, t.unit, strings.TrimSpace(out.Stderr))
}

func (t *systemdTask) setEnabled(ctx context.Context) error {
	if !t.found {
		return missingService(t.unit)
	}
	current, err := t.enablement(ctx, t.unit, t.report.Status)
	if err != nil {
		return err
	}
	enabled := current.RC == 0 && !slices.Contains([]string{"enabled-runtime", "indirect", "alias"}, current.Stdout)
	if current.RC == 1 && t.Scope == "system" && !strings.HasSuffix(current.Stdout, "disabled") {
		enabled = fileops.Exists(initScript(t.unit)) && hasRunlevelLink("S", t.unit)
	}
	if t.report.Enabled = &t.Enabled.Value; enabled == t.Enabled.Value {
		return nil
	}
	verb := choose(t.Enabled.Value, "enable", "disable")
	out, err := t.change(ctx, verb)
	if err == nil && out.RC != 0 {
		err = fmt.Errorf("Unable to %s service %s: %s", verb, t.unit, out.Stdout+out.Stderr)
	}
	return err
}

func (t *systemdTask) setState(ctx context.Context) error {
	if !t.found {
		return missingService(t.unit)
	}
	active, known := t.report.Status["ActiveState"]
	if t.report.State = t.State; !known {
		if !t.offline() {
			return module.Failf("Service is in unknown state").Set("status", t.report.Status)
		}
		t.host.Warn("Target is a chroot or systemd is offline. This can lead to false positives or prevent the init system tools from working.")
		return nil
	}
	t.report.State = choose(t.State == "stopped", "stopped", "started")
	verb := verbFor(t.State, active == "active" || active == "activating" || active == "deactivating" && t.State == "stopped")
	if verb == "" {
		return nil
	}
	out, err := t.change(ctx, verb)
	if err == nil && out.RC != 0 {
		err = fmt.Errorf("Unable to %s service %s: %s", verb, t.unit, out.Stderr)
	}
	return err
}

// verbFor returns what brings a service to a state, or nothing when it is there.
func verbFor(state string, running bool) string {
	if !running {
		return choose(state == "stopped", "", "start")
	}
	return map[string]string{"stopped": "stop", "restarted": "restart", "reloaded": "reload"}[state]
}
