package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspect/preflight/rehearse"
	"muster/internal/session"
)

type playbookFlags struct {
	sessionFlags
	pinning                          session.Pinning
	syntaxCheck, listTasks, listTags bool
	// resumable is nil for the commands that only borrow these flags.
	resumable *session.Resumable
}

func (a *app) playbookCommand() *cobra.Command {
	var f playbookFlags
	var resuming resumeFlags
	command := &cobra.Command{
		Use:     "playbook PLAYBOOK...",
		Short:   "Run playbooks",
		Example: "  muster playbook -i inventory site.yml\n  muster playbook -i inventory site.yml --check --diff --limit web",
		Args:    needs("PLAYBOOK", cobra.MinimumNArgs(1)),
		RunE: func(command *cobra.Command, names []string) (err error) {
			called := slices.Concat(a.args[:1], strings.Fields(command.CommandPath())[1:])
			if f.resumable, err = resuming.resumable(f.set, called, names); err != nil {
				return err
			}
			return a.runPlaybooks(command.Context(), &f, names)
		},
	}
	f.register(command)
	f.registerFailOnChange()
	resuming.register(command)
	return command
}

// register adds all the flags of `playbook`.
func (f *playbookFlags) register(command *cobra.Command) {
	f.registerPlaybooks(command)
	registerPinning(command, &f.pinning)
	f.set.BoolVar(&f.syntaxCheck, "syntax-check", false, "load the playbooks, and run nothing")
	f.set.BoolVar(&f.listTasks, "list-tasks", false, "list the tasks that would run")
	f.set.BoolVar(&f.listTags, "list-tags", false, "list the tags that can be chosen")
}

func (f *playbookFlags) onlyLists() bool {
	return f.syntaxCheck || f.listHosts || f.listTasks || f.listTags
}

func (a *app) runPlaybooks(ctx context.Context, f *playbookFlags, names []string) error {
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		if f.onlyLists() {
			s.IntroduceCommand()
			return s.Inspect(ctx, names, func(run *session.Run) error { return a.listPlaybooks(ctx, run, f, names) })
		}
		defer outlastReader()()
		books := rehearse.Guarded(names, f.pinning)
		books.Last, books.Resumable = true, f.resumable
		return s.RunPlaybooks(ctx, books)
	})
}
