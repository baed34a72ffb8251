package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"muster/internal/inspect/preflight/rehearse"
	"muster/internal/inspect/verify"
	"muster/internal/session"
)

func (a *app) verifyCommand() *cobra.Command {
	var f playbookFlags
	var yes bool
	command := &cobra.Command{
		Use:   "verify PLAYBOOK...",
		Short: "Run playbooks in check mode under Ansible and under muster, and compare each task",
		Long: "Runs the playbooks with --check --diff under the installed Ansible and under muster, and reports each task\n" +
			"whose status, arguments or diff differ. Tasks with `check_mode: false` really run, so they need your consent.\n\n" +
			"The exit code is 0 when the engines agree, 10 when they differ, and 11 when not all could be compared.",
		Example:           "  muster verify -i inventory site.yml --limit staging\n  muster verify -i inventory site.yml --yes --output json",
		Args:              needs("PLAYBOOK", cobra.MinimumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(command *cobra.Command, names []string) error {
			return a.runVerify(command.Context(), &f, yes, names)
		},
	}
	f.register(command)
	f.set.BoolVarP(&yes, "yes", "y", false, "let the tasks with check_mode: false really run, without asking")
	return command
}

func (a *app) runVerify(ctx context.Context, f *playbookFlags, yes bool, names []string) error {
	if f.onlyLists() {
		return a.runPlaybooks(ctx, f, names)
	}
	if f.Step {
		return session.UsageError{Err: errors.New("--step cannot go with verify, since both engines must run the same tasks; choose them with --tags or --start-at-task")}
	}
	if err := f.Output.Check(); err != nil {
		return err
	}
	f.Check, f.Diff = true, true
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		found, err := verify.Playbooks(ctx, s, verify.Request{Playbooks: rehearse.Guarded(names, f.pinning), Yes: yes})
		if err != nil {
			return err
		}
		if err := a.printAnswer(found, cmp.Or(f.Output.Format, s.Config.Output)); err != nil {
			return err
		}
		return found.Verdict()
	})
}
