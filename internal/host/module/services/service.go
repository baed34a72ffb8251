package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
	"muster/internal/py/shellwords"
)

type serviceArgs struct {
	Name      string           `arg:"name,required"`
	State     string           `arg:"state" oneof:"started,stopped,reloaded,restarted"`
	Sleep     int              `arg:"sleep"`
	Pattern   string           `arg:"pattern"`
	Enabled   module.Opt[bool] `arg:"enabled"`
	Arguments string           `arg:"arguments" default:"" alias:"args"`
	// Runlevel is for OpenRC, which the Python module manages.
	Runlevel string `arg:"runlevel" default:"default"`
}

func (serviceArgs) Rules() module.Rules { return module.Rules{OneOf: [][]string{{"state", "enabled"}}} }

type serviceReport struct {
	Name    string `key:"name"`
	Enabled *bool  `key:"enabled,omitempty"`
	State   string `key:"state,omitempty"`
}

// initSystem is a way to control one service.
type initSystem interface {
	enabled(context.Context) (bool, error)
	// enableCommands returns what to run to enable or disable it.
	enableCommands(enable bool) [][]string
	running(context.Context) (bool, error)
	command(verb string) []string
}

// Service is what the service task runs when no module is named after the host's init system.
func Service() *module.Module {
	return module.Define("ansible.builtin.service", planService).LooksAheadIf(maySettle).Forked()
}

func planService(ctx context.Context, h *module.Host, a serviceArgs) (module.Plan, error) {
	system, err := a.findInitSystem(h)
	if err != nil {
		return module.Plan{}, err
	}
	r := &serviceReport{Name: a.Name}
	var enabling [][]string
	if a.Enabled.Set {
		r.Enabled = &a.Enabled.Value
		if enabled, err := system.enabled(ctx); err != nil {
			return module.Plan{}, err
		} else if enabled != a.Enabled.Value {
			enabling = system.enableCommands(a.Enabled.Value)
		}
	}
	verb := ""
	if a.State != "" {
		running, err := a.isRunning(ctx, h, system)
		if err != nil {
			return module.Plan{}, err
		}
		verb, r.State = verbFor(a.State, running || a.State == "restarted"), choose(a.State == "stopped", "stopped", "started")
	}
	if enabling == nil && verb == "" {
		return module.Report(r), nil
	}
	return module.Plan{
		Result: module.Result{Changed: true, Data: r},
		Apply: func(ctx context.Context, _ *module.Result) error {
			for _, argv := range enabling {
				if err := control(ctx, h, argv); err != nil {
					return err
				}
			}
			return a.perform(ctx, h, system, verb)
		},
	}, nil
}

func (a serviceArgs) findInitSystem(h *module.Host) (initSystem, error) {
	arguments, err := shellwords.Split(a.Arguments)
	if err != nil {
		return nil, fmt.Errorf("cannot split the arguments into words: %w", err)
	}
	if facts.SystemdRuns(h) {
		s, err := newSystemctl(h)
		return systemdUnit{s, a.Name, arguments}, err
	}
	updateRC, err := h.LookPath("update-rc.d")
	if err != nil || hasAny(h, "initctl", "rc-service") {
		return nil, module.UsePython("an init system other than systemd and Debian's System V")
	}
	if !fileops.IsFile(initScript(a.Name)) {
		return nil, missingService(a.Name)
	}
	script := sysvScript{host: h, name: a.Name, updateRC: updateRC, launcher: []string{initScript(a.Name)}, arguments: arguments}
	if service, err := h.LookPath("service"); err == nil {
		script.launcher = []string{service, a.Name}
	}
	return script, nil
}

func hasAny(h *module.Host, programs ...string) bool {
	return slices.ContainsFunc(programs, func(name string) bool {
		_, err := h.LookPath(name)
		return err == nil
	})
}

func (a serviceArgs) isRunning(ctx context.Context, h *module.Host, system initSystem) (bool, error) {
	if a.Pattern == "" {
		return system.running(ctx)
	}
	if err := h.NotAhead("lists the processes"); err != nil {
		return false, err
	}
	out, err := h.MustRun(ctx, module.Command{Argv: []string{"ps", "auxww"}, Query: true})
	return strings.Contains(out.Stdout, a.Pattern), err
}

// perform restarts by stopping and starting, since not every script can restart.
func (a serviceArgs) perform(ctx context.Context, h *module.Host, system initSystem, verb string) error {
	if verb == "" {
		return nil
	}
	if verb == "restart" {
		// A service that was not running may refuse to stop.
		_ = control(ctx, h, system.command("stop"))
		select {
		case <-time.After(time.Duration(a.Sleep) * time.Second):
		case <-ctx.Done():
		}
		verb = "start"
	}
	return control(ctx, h, system.command(verb))
}

func control(ctx context.Context, h *module.Host, argv []string) error {
	out, err := h.Run(ctx, module.Command{Argv: argv, Dir: "/"})
	if err == nil && out.RC != 0 {
		err = errors.New(cmp.Or(out.Stderr, out.Stdout))
	}
	return err
}

type systemdUnit struct {
	systemctl
	name      string
	arguments []string
}

func (u systemdUnit) enabled(ctx context.Context) (bool, error) {
	out, err := u.enablement(ctx, u.name, nil)
	return out.RC == 0 || out.Stdout != "disabled" && hasRunlevelLink("S", u.name), err
}

func (u systemdUnit) enableCommands(enable bool) [][]string {
	return [][]string{slices.Concat(u.argv, []string{choose(enable, "enable", "disable"), u.name})}
}

func (u systemdUnit) running(ctx context.Context) (bool, error) {
	out, err := u.run(ctx, "show", u.name)
	properties := parseProperties(out.Stdout)
	switch {
	case err != nil:
	case out.RC != 0:
		err = fmt.Errorf("failure %d running systemctl show for '%s': %s", out.RC, u.name, out.Stderr)
	case properties["LoadState"] == "not-found":
		err = fmt.Errorf(`systemd could not find the requested service "'%s'": %s`, u.name, out.Stderr)
	default:
		err = u.needSettled(properties)
	}
	return properties["ActiveState"] == "active", err
}

func (u systemdUnit) command(verb string) []string {
	return slices.Concat(u.argv, []string{verb, u.name}, u.arguments)
}

type sysvScript struct {
	host                *module.Host
	name, updateRC      string
	launcher, arguments []string
}

func (s sysvScript) enabled(context.Context) (bool, error) { return hasRunlevelLink("S", s.name), nil }

func (s sysvScript) enableCommands(enable bool) [][]string {
	commands := [][]string{{s.updateRC, s.name, "defaults"}, {s.updateRC, s.name, choose(enable, "enable", "disable")}}
	if !enable || hasRunlevelLink("K", s.name) {
		return commands[1:]
	}
	return commands
}

// running goes by the LSB exit codes, and by a one-line message for scripts that always exit with 0.
func (s sysvScript) running(ctx context.Context) (bool, error) {
	out, err := s.host.QueryInTurn(ctx, module.Command{Argv: s.command("status"), Env: []string{"LC_ALL=C"}})
	if err != nil || slices.Contains([]int{1, 2, 3, 4, 69}, out.RC) {
		return false, err
	}
	message := strings.ReplaceAll(strings.ToLower(out.Stdout), strings.ToLower(s.name), "")
	says := func(words string) bool { return strings.Count(message, "\n") <= 1 && strings.Contains(message, words) }
	switch {
	case says("stop") || says("not ") && (says("run") || says("pid file")) || says("dead "):
		return false, nil
	case out.RC == 0 || says("run"):
		return true, nil
	}
	return false, errors.New("failed determining service state, possible typo of service name?")
}

func (s sysvScript) command(verb string) []string {
	return slices.Concat(s.launcher, []string{verb}, s.arguments)
}
