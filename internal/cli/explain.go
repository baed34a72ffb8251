package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/inspect/explain"
	"muster/internal/record/report"
	"muster/internal/run/engine"
)

func (a *app) explainCommand() *cobra.Command {
	var f runFlags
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

func (a *app) runExplain(ctx context.Context, f *runFlags, question explain.Question, name string) error {
	w, err := a.openWorkspace(f)
	if err != nil {
		return err
	}
	return w.withPlaybooks(ctx, f, []string{name}, func(e *engine.Engine) error {
		book, err := e.Loader.Load(name)
		if err != nil {
			return playbookError(err)
		}
		text, err := explain.Explain(ctx, e, book, question)
		if err != nil {
			return err
		}
		return a.print(report.Inert(text))
	})
}
