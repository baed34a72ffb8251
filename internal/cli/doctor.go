package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"muster/internal/inspect/doctor"
	"muster/internal/record/report"
	"muster/internal/run/engine"
)

func (a *app) doctorCommand() *cobra.Command {
	var f runFlags
	var format string
	command := &cobra.Command{
		Use:     "doctor PLAYBOOK...",
		Short:   "Say what in a playbook is native, bridged, removed from Ansible or unable to run",
		Example: "  muster doctor -i inventory site.yml\n  muster doctor site.yml --format json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			return a.runDoctor(command.Context(), &f, format, names)
		},
	}
	f.registerReading(command)
	f.set.StringVar(&format, "format", "text", "`format` of the output: text or json")
	completeWith(command, "format", "text", "json")
	return command
}

func (a *app) runDoctor(ctx context.Context, f *runFlags, format string, names []string) error {
	if err := checkChoice("format", format, "text", "json"); err != nil {
		return err
	}
	w, err := a.openWorkspace(f)
	if err != nil {
		return err
	}
	return w.withPlaybooks(ctx, f, names, func(e *engine.Engine) error {
		found := doctor.Examine(ctx, e, w.plugins, names)
		if err := a.printAnswer(found, format); err != nil || found.CanRun {
			return err
		}
		return &exitError{code: exitFailure}
	})
}

// printAnswer prints a struct as JSON, or else its text.
func (a *app) printAnswer(found answer, format string) error {
	if format != "json" {
		return a.print(report.Inert(found.Text()))
	}
	data, err := json.MarshalIndent(found, "", "  ")
	if err != nil {
		return err
	}
	return a.print(string(data) + "\n")
}
