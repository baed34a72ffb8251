package system

import (
	"context"
	"fmt"
	"os"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
)

// clock is how a host keeps time. An empty field is one that the task does not set.
type clock struct {
	Hardware string `arg:"hwclock" alias:"rtc" oneof:"local,UTC" key:"hwclock,omitempty"`
	Zone     string `arg:"name" key:"name,omitempty"`
}

func (clock) Rules() module.Rules { return module.Rules{OneOf: [][]string{{"hwclock", "name"}}} }

// Timezone sets the time zone of a host that systemd manages, and whether its hardware clock keeps local time.
func Timezone() *module.Module {
	return module.Define("community.general.timezone", planTimezone).LooksAhead()
}

func planTimezone(ctx context.Context, h *module.Host, wanted clock) (module.Plan, error) {
	if wanted.Zone != "" && facts.SystemdRuns(h) && !fileops.IsFile("/usr/share/zoneinfo/"+wanted.Zone) {
		return module.Plan{}, fmt.Errorf("Error message:\ngiven timezone %q is not available", wanted.Zone)
	}
	current := currentClock(wanted)
	report := struct {
		Diff module.Diff `key:"diff"`
	}{module.Diff{Before: current, After: wanted}}
	if current == wanted && facts.SystemdRuns(h) {
		return module.Report(report), nil
	}
	// Without D-Bus, timedatectl fails even under systemd.
	program, err := h.LookPath("timedatectl")
	if err == nil {
		_, err = h.MustRun(ctx, module.Command{Argv: []string{program}})
	}
	if err != nil {
		return module.Plan{}, module.UsePython("a time zone that systemd does not keep")
	}
	var commands [][]string
	if current.Hardware != wanted.Hardware {
		commands = append(commands, []string{program, "set-local-rtc", map[string]string{"local": "yes", "UTC": "no"}[wanted.Hardware]})
	}
	if current.Zone != wanted.Zone {
		commands = append(commands, []string{program, "set-timezone", wanted.Zone})
	}
	return module.Plan{Result: module.Result{Changed: commands != nil, Data: report}, Apply: func(ctx context.Context, result *module.Result) error {
		var done []string
		for _, argv := range commands {
			if _, err := h.MustRun(ctx, module.Command{Argv: argv}); err != nil {
				return err
			}
			done = append(done, "executed `"+strings.Join(argv, " ")+"`")
		}
		result.Msg = strings.Join(done, "\n")
		return nil
	}}, nil
}

// currentClock reads the fields that are wanted from the files that systemd keeps them in.
func currentClock(wanted clock) (current clock) {
	if wanted.Zone != "" {
		target, err := os.Readlink("/etc/localtime")
		if _, current.Zone, _ = strings.Cut(target, "/usr/share/zoneinfo/"); os.IsNotExist(err) {
			current.Zone = "UTC"
		}
	}
	if wanted.Hardware != "" {
		adjustments, _ := os.ReadFile("/etc/adjtime") // without the file, the clock keeps UTC
		if current.Hardware = "UTC"; strings.Contains(string(adjustments), "\nLOCAL") {
			current.Hardware = "local"
		}
	}
	return current
}
