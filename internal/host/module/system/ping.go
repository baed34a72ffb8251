// Package system holds the small modules that read or set one piece of a host's configuration.
package system

import (
	"context"

	"muster/internal/host/module"
)

type pingArgs struct {
	Data string `arg:"data" default:"pong"`
}

// Ping answers with its data, which proves that modules can run on the host.
func Ping() *module.Module {
	return module.Define("ansible.builtin.ping", planPing).LooksAhead().OnlyReads().Stoppable()
}

func planPing(_ context.Context, h *module.Host, a pingArgs) (module.Plan, error) {
	if a.Data != "crash" {
		return module.Report(map[string]string{"ping": a.Data}), nil
	}
	if h.Compat.RawCrashes {
		return module.Plan{}, module.Failf("MODULE FAILURE\nSee stdout/stderr for the exact error").
			Set("rc", 1).Set("module_stdout", "").Set("module_stderr", "Exception: boom\n")
	}
	return module.Plan{}, module.Failf("Task failed: Module failed: boom")
}
