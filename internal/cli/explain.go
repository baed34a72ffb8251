package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/inspect/explain"
	"muster/internal/record/report"
	"muster/internal/session"
)

func (a *app) explainCommand() *cobra.Command {
	var f sessionFlags
	var question explain.Question
	command := &cobra.Command{
		Use:     "explain VARIABLE --host HOST PLAYBOOK",
		Short:   "Show a variable's value for a host, and every definition it overrides",
		Example: "  muster explain http_port --host web1 -i inventory site.yml",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			question.Variable = args[0]
			return a.runExplain(command.Context(), &f, question, args[1])
		},
	}
	f.registerReading(command)
	f.set.StringVar(&question.Host, "host", "", "the `host` whose value is wanted")
	f.set.BoolVar(&question.ShowSecrets, "show-secrets", false, "mask no value")
	cobra.CheckErr(command.MarkFlagRequired("host"))
	return command
}

func (a *app) runExplain(ctx context.Context, f *sessionFlags, question explain.Question, name string) error {
	return a.withSession(ctx, f, func(s *session.Session) error {
		return s.Inspect(ctx, []string{name}, func(run *session.Run) error {
			book, err := run.Loader.Load(name)
			if err != nil {
				return session.PlaybookError(err)
			}
			text, err := explain.Explain(ctx, run, book, question)
			if err != nil {
				return err
			}
			return a.Print(report.Inert(text))
		})
	})
}
