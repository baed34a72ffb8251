package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/kvargs"
	"muster/internal/project/playbook"
	"muster/internal/record/report"
	"muster/internal/run/engine"
)

type adhocFlags struct {
	runFlags
	module, args, tree, playbookDir string
	background, poll, taskTimeout   int
	oneLine                         bool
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
	f.register(command)
	f.set.StringVarP(&f.module, "module-name", "m", "", "the `module` to run (default: command)")
	f.set.StringVarP(&f.args, "args", "a", "", "its `arguments`, as key=value or JSON")
	f.set.IntVarP(&f.background, "background", "B", 0, "run it as a background job of at most these `seconds`")
	f.set.IntVarP(&f.poll, "poll", "P", 0, "`seconds` between reports on that job; 0 does not wait for it (default 15)")
	f.set.IntVar(&f.taskTimeout, "task-timeout", 0, "fail the task after these `seconds`")
	f.set.BoolVarP(&f.oneLine, "one-line", "o", false, "show each result on one line")
	f.set.StringVarP(&f.tree, "tree", "t", "", "also write each host's result to a file in this `folder`")
	f.set.StringVar(&f.playbookDir, "playbook-dir", "", "`folder` that stands in for a playbook's, with its roles and group_vars")
	return command
}

func (a *app) runAdhoc(ctx context.Context, f *adhocFlags, pattern string) error {
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	if f.listHosts {
		w.introduceOutsideRun()
		return w.listAdhocHosts(ctx, f, pattern)
	}
	info := runInfo{check: f.check, style: report.Minimal, tree: f.tree}
	if f.oneLine {
		info.style = report.Oneline
	}
	return w.reported(ctx, &f.outputFlags, info, func() error {
		fields, err := w.adhocPlay(f, pattern)
		if err == nil {
			err = w.readPasswords(ctx, &f.passwords)
		}
		if err == nil {
			_, err = w.loadAdhocHosts(ctx, f, pattern)
		}
		if err != nil {
			return err
		}
		return w.withEngine(ctx, &f.runFlags, func(e *engine.Engine) error {
			if err := w.askPasswords(ctx, &f.runFlags, e); err != nil {
				return err
			}
			return runBooks(ctx, e, 1, func(int) (*playbook.Playbook, error) {
				play, err := e.Loader.LoadPlay(fields, w.playbookDir)
				return &playbook.Playbook{Path: "__adhoc_playbook__", Plays: []*playbook.Play{play}}, err
			})
		})
	})
}

func (w *workspace) loadAdhocHosts(ctx context.Context, f *adhocFlags, pattern string) ([]string, error) {
	if err := w.load(ctx, f.playbookDir); err != nil {
		return nil, err
	}
	hosts, err := w.requireHosts(pattern)
	if err != nil && f.limit == "" {
		w.bus.Warn(diag.Warning{Msg: "No hosts matched, nothing to do"})
		return nil, nil
	}
	return inventory.Names(hosts), err
}

func (w *workspace) listAdhocHosts(ctx context.Context, f *adhocFlags, pattern string) error {
	hosts, err := w.loadAdhocHosts(ctx, f, pattern)
	if err != nil {
		return err
	}
	return w.print(report.Inert(strings.Join(append([]string{fmt.Sprintf("  hosts (%d):", len(hosts))}, hosts...), "\n    ") + "\n"))
}

// adhocPlay is the play that the command line stands for.
func (w *workspace) adhocPlay(f *adhocFlags, pattern string) (*value.Dict, error) {
	name, text := cmp.Or(f.module, w.config.ModuleName), cmp.Or(f.args, w.config.ModuleArgs)
	if playbook.IsCommandLine(name) && text == "" {
		hint := ""
		if strings.HasSuffix(pattern, ".yml") {
			hint = " (did you mean to run ansible-playbook?)"
		}
		return nil, optionsError("No argument passed to %s module%s", name, hint)
	}
	if fqcn.Short(name) == "import_playbook" {
		return nil, optionsError("'%s' is not a valid action for ad-hoc commands", name)
	}
	args, err := adhocArguments(name, text)
	if err != nil {
		return nil, loadError(err)
	}
	task := value.NewDict().Set("action", value.String(name)).Set("args", args)
	if f.taskTimeout > 0 {
		task.Set("timeout", value.Int(f.taskTimeout))
	}
	if f.background > 0 {
		task.Set("async", value.Int(f.background))
	}
	if f.background > 0 && f.set.Changed("poll") {
		task.Set("poll", value.Int(f.poll))
	}
	return value.NewDict().Set("name", value.String("Ansible Ad-Hoc")).Set("hosts", value.String(pattern)).
		Set("gather_facts", value.Bool(false)).Set("tasks", value.NewList(task)), nil
}

func adhocArguments(module, text string) (value.Value, error) {
	// The text may hold a password, so it is never quoted or stored as a source.
	written := value.Written(text, diag.Pos{})
	if parsed, err := value.ParseJSON(text); err == nil && parsed.TypeName() == "dict" {
		return value.MapStrings(parsed, func(s value.Str) value.Str { return written.Part(s.S) }), nil
	}
	if playbook.IsCommandLine(module) {
		return kvargs.ParseCommand(written)
	}
	return kvargs.Parse(written)
}
