package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"muster/internal/inspect/doctor"
	"muster/internal/record/report"
	"muster/internal/session"
)

func (a *app) doctorCommand() *cobra.Command {
	var f sessionFlags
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

func (a *app) runDoctor(ctx context.Context, f *sessionFlags, format string, names []string) error {
	if err := session.CheckChoice("format", format, "text", "json"); err != nil {
		return err
	}
	return a.withSession(ctx, f, func(s *session.Session) error {
		return s.Inspect(ctx, names, func(run *session.Run) error {
			found := doctor.Examine(ctx, run, names)
			if err := a.printAnswer(found, format); err != nil || found.CanRun {
				return err
			}
			return failedAsShown("the playbooks cannot run")
		})
	})
}

// printAnswer prints a struct as JSON, or else its text.
func (a *app) printAnswer(found answer, format string) error {
	if format != "json" {
		return a.Print(report.Inert(found.Text()))
	}
	data, err := json.MarshalIndent(found, "", "  ")
	if err != nil {
		return err
	}
	return a.Print(string(data) + "\n")
}
