package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"muster/internal/inspect/preflight/rehearse"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/record/report"
	"muster/internal/session"
)

func (a *app) preflightCommand() *cobra.Command {
	var f playbookFlags
	var strict bool
	command := &cobra.Command{
		Use:   "preflight PLAYBOOK...",
		Short: "Check that every file and image of a run exists, changing nothing",
		Long: "Walks the playbooks for each host, and checks each file, image and repository that a run would fetch.\n\n" +
			"The exit code is 0 when all are verified, 10 when one is sure to fail, and 11 when the check is inconclusive.",
		Example: "  muster preflight -i inventory site.yml\n  muster preflight -i inventory site.yml --output json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if strict {
				f.pinning.Preflight = session.PreflightStrict
			}
			return a.runPreflight(command.Context(), &f, names)
		},
	}
	f.registerPlaybooks(command)
	registerPinning(command, &f.pinning)
	f.set.BoolVar(&strict, "strict", false, "report what is not verified as an error, as --preflight=strict does")
	return command
}

func (a *app) runPreflight(ctx context.Context, f *playbookFlags, names []string) error {
	if err := f.Output.Check(); err != nil {
		return err
	}
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		result, err := rehearse.Preflight(ctx, s, names, f.pinning)
		if err != nil {
			return err
		}
		if err := a.printPreflight(result, report.Style(cmp.Or(f.Output.Format, s.Config.Output))); err != nil {
			return err
		}
		if verdict := rehearse.Verdict(result); verdict != nil {
			return session.ShownError{Err: verdict}
		}
		return nil
	})
}

func (a *app) printPreflight(result *summary.Report, style report.Style) error {
	text := report.Inert(result.Problems()+result.Conclusion()) + "\n"
	switch style {
	case report.JSON:
		document, err := json.MarshalIndent(result, "", "  ")
		if err != nil {
			return err
		}
		text = string(document) + "\n"
	case report.Default:
		text = report.Inert(result.Listing()) + text
	}
	return a.Print(text)
}
