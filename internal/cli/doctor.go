package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"muster/internal/inspect/doctor"
	"muster/internal/record/report"
	"muster/internal/session"
)

type doctorFlags struct {
	playbookFlags
	format  string
	all     bool
	connect bool
}

func (a *app) doctorCommand() *cobra.Command {
	var f doctorFlags
	command := &cobra.Command{
		Use:   "doctor PLAYBOOK...",
		Short: "Say what in a playbook is native, bridged, removed from Ansible or unable to run",
		Long: "Says what would keep `muster playbook` from running with the same flags, and counts the rest. It connects to no host,\n" +
			"unless --connect has it ask each for its Python.\n\n" +
			"The exit code is 1 when something cannot run.",
		Example: "  muster doctor -i inventory site.yml\n  muster doctor -i inventory site.yml -b --tags web --all\n  muster doctor site.yml --format json",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(command *cobra.Command, names []string) error { return a.runDoctor(command.Context(), &f, names) },
	}
	f.register(command)
	f.set.StringVar(&f.format, "format", "text", "`format` of the report: text or json")
	completeWith(command, "format", "text", "json")
	f.set.BoolVar(&f.all, "all", false, "list everything that the playbooks use, as -v does, and not only the problems")
	f.set.BoolVar(&f.connect, "connect", false, "ask each host for its Python, and list the tasks that this is too old for; nothing is changed")
	return command
}

func (a *app) runDoctor(ctx context.Context, f *doctorFlags, names []string) error {
	if err := cmp.Or(session.CheckChoice("format", f.format, "text", "json"), f.Output.Check()); err != nil {
		return err
	}
	if f.Output.Format == "json" && !f.set.Changed("format") {
		f.format = "json"
	}
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		pins, err := s.OpenPins(f.pinning)
		if err != nil {
			return err
		}
		err = s.HoldContent(ctx, pins, names)
		if pins.Close(); err != nil {
			return err
		}
		found, err := f.examine(ctx, s, names)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		found.ShowAll = f.all || f.Verbosity > 0
		if err := a.printAnswer(found, f.format); err != nil || found.CanRun {
			return err
		}
		return failedAsShown("the playbooks cannot run")
	})
}

func (f *doctorFlags) examine(ctx context.Context, s *session.Session, names []string) (found *doctor.Report, err error) {
	request := doctor.Request{Playbooks: names, LoadOnly: f.onlyLists(), StartAt: f.StartAt, Output: f.Output.Format, Hosts: !f.connect}
	if !f.connect || request.LoadOnly {
		err = s.Inspect(ctx, names, func(run *session.Run) error {
			found = doctor.Examine(ctx, s.Console, run, request)
			return nil
		})
		return found, err
	}
	runner, err := s.Open(ctx, names)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	found = doctor.Examine(ctx, s.Console, runner.NewRun(ctx), request)
	return found, found.AskHosts(ctx, runner, names)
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
