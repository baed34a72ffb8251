package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspect/complete"
	"muster/internal/record/report"
	"muster/internal/session"
)

type adhocFlags struct {
	sessionFlags
	module session.Module
	poll   int
}

func (a *app) adhocCommand() *cobra.Command {
	var f adhocFlags
	command := &cobra.Command{
		Use:     "adhoc PATTERN",
		Short:   "Run one module on some hosts",
		Example: "  muster adhoc all -i inventory -m ping\n  muster adhoc web -i inventory -b -a 'systemctl reload nginx'",
		Args:    needs("PATTERN", cobra.ExactArgs(1)),
		RunE:    func(command *cobra.Command, args []string) error { return a.runAdhoc(command.Context(), &f, args[0]) },
	}
	command.ValidArgsFunction = offerFirst(1, complete.Patterns)
	f.registerRunning(command)
	f.registerFailOnChange()
	f.set.StringVarP(&f.module.Name, "module-name", "m", "", "the `module` to run (default: command)")
	f.set.StringVarP(&f.module.Args, "args", "a", "", "its `arguments`, as key=value or JSON")
	f.set.IntVarP(&f.module.Async, "background", "B", 0, "run it as a background job of at most these `seconds`")
	f.set.IntVarP(&f.poll, "poll", "P", 0, "`seconds` between reports on that job; 0 does not wait for it (default 15)")
	f.set.IntVar(&f.module.Timeout, "task-timeout", 0, "fail the task after these `seconds`")
	f.set.BoolVarP(&f.module.OneLine, "one-line", "o", false, "show each result on one line")
	f.set.StringVarP(&f.module.Tree, "tree", "t", "", "also write each host's result to a file in this `folder`")
	f.set.StringVar(&f.module.PlaybookDir, "playbook-dir", "", "`folder` that stands in for a playbook's, with its roles and group_vars")
	return command
}

func (a *app) runAdhoc(ctx context.Context, f *adhocFlags, pattern string) error {
	if f.module.Pattern = pattern; f.set.Changed("poll") {
		f.module.Poll = &f.poll
	}
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		if f.listHosts {
			return a.listAdhocHosts(ctx, s, f.module)
		}
		defer outlastReader()()
		return s.RunModule(ctx, f.module)
	})
}

func (a *app) listAdhocHosts(ctx context.Context, s *session.Session, module session.Module) error {
	s.IntroduceCommand()
	hosts, err := s.ModuleHosts(ctx, module)
	if err != nil {
		return err
	}
	return a.Print(report.Inert(strings.Join(append([]string{fmt.Sprintf("  hosts (%d):", len(hosts))}, hosts...), "\n    ") + "\n"))
}
