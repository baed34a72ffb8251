package services

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
)

type serviceFact struct {
	Name string `key:"name"`
	// State is text, or the exit code of a script that refused to tell.
	State  any    `key:"state"`
	Status string `key:"status,omitempty"`
	Source string `key:"source"`
}

// serviceList is what service_facts has found so far, in the order found.
type serviceList struct {
	names  []string
	byName map[string]*serviceFact
}

func (l *serviceList) add(service serviceFact) {
	if l.byName[service.Name] == nil {
		l.names = append(l.names, service.Name)
	}
	l.byName[service.Name] = &service
}

func (l *serviceList) dict() *value.Dict {
	all := value.NewDictSize(len(l.names))
	for _, name := range l.names {
		all.Set(name, value.From(l.byName[name]))
	}
	return all
}

type factsArgs struct{}

func (factsArgs) Fact() string { return "services" }

// ServiceFacts lists the services of systemd and of System V scripts.
func ServiceFacts() *module.Module {
	return module.Define("ansible.builtin.service_facts", planFacts).LooksInTurn().OnlyReads().ReturnsFacts().Stoppable()
}

func planFacts(ctx context.Context, h *module.Host, a factsArgs) (module.Plan, error) {
	if runtime.GOOS != "linux" || hasAny(h, "initctl", "rc-status") && !hasAny(h, "chkconfig") {
		return module.Plan{}, module.UsePython("services of Upstart or OpenRC")
	}
	services := &serviceList{byName: map[string]*serviceFact{}}
	// RHEL 9 has `service`, but no folder of scripts until chkconfig is installed.
	if chkconfig, err := h.LookPath("chkconfig"); err == nil {
		services.addChkconfig(ctx, h, chkconfig)
	} else if service, err := h.LookPath("service"); err == nil && fileops.Exists("/etc/init.d") {
		for _, row := range table(ctx, h, service, "--status-all") {
			if len(row) == 4 && (row[1] == "+" || row[1] == "-") {
				services.add(serviceFact{Name: row[3], State: choose(row[1] == "+", "running", "stopped"), Source: "sysv"})
			}
		}
	}
	if systemctl, err := h.LookPath("systemctl"); err == nil && facts.SystemdRuns(h) {
		services.addUnits(table(ctx, h, systemctl, "list-units", "--no-pager", "--type", "service", "--all", "--plain", "--no-legend"))
		unloaded := services.addUnitFiles(table(ctx, h, systemctl, "list-unit-files", "--no-pager", "--type", "service", "--all", "--no-legend"))
		if len(unloaded) > 0 {
			services.setStates(unloaded, table(ctx, h, slices.Concat([]string{systemctl, "show", "--property=ActiveState", "--"}, unloaded)...))
		}
	}
	if len(services.names) == 0 {
		const msg = "Failed to find any services. This can be due to privileges or some other configuration issue."
		return module.Plan{Result: module.Result{Skipped: true, Msg: msg}}, ctx.Err()
	}
	return module.Plan{Result: module.Result{Facts: value.NewDict().Set(a.Fact(), services.dict())}}, ctx.Err()
}

// table runs a command and returns the words of each line. A failure is only a warning.
func table(ctx context.Context, h *module.Host, argv ...string) [][]string {
	out, err := h.MustRun(ctx, module.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Query: true})
	if err != nil {
		h.Warn("Could not list services with %s %s: %v", argv[0], argv[1], err)
	}
	var rows [][]string
	for line := range strings.Lines(out.Stdout) {
		if row := strings.Fields(line); len(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func isTrouble(state string) bool {
	return state == "not-found" || state == "masked" || state == "failed"
}

// addUnits takes rows of UNIT LOAD ACTIVE SUB.
func (l *serviceList) addUnits(rows [][]string) {
	for _, row := range rows {
		if len(row) >= 4 {
			l.add(serviceFact{row[0], choose(row[3] == "running", "running", "stopped"), choose(isTrouble(row[1]), row[1], row[2]), "systemd"})
		}
	}
}

// addUnitFiles takes rows of FILE STATE, and returns the units whose state is still to be asked for.
func (l *serviceList) addUnitFiles(rows [][]string) (unloaded []string) {
	for _, row := range rows {
		switch known := l.byName[row[0]]; {
		case len(row) < 2:
		case known == nil:
			l.add(serviceFact{row[0], "unknown", row[1], "systemd"})
			if !strings.HasSuffix(row[0], "@.service") {
				unloaded = append(unloaded, row[0])
			}
		case !isTrouble(known.Status):
			known.Status = row[1]
		}
	}
	return unloaded
}

func (l *serviceList) setStates(units []string, rows [][]string) {
	for i, row := range rows[:min(len(rows), len(units))] {
		l.byName[units[i]].State = strings.TrimPrefix(row[0], "ActiveState=")
	}
}
