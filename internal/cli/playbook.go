package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/internal/base/fqcn"
	"muster/internal/project/playbook"
	"muster/internal/run/engine"
)

type playbookFlags struct {
	runFlags
	pinFlags
	syntaxCheck, listTasks, listTags bool
}

// registerPlaybookFlags adds the flags that choose which of a playbook's tasks run.
func (f *runFlags) registerPlaybookFlags(command *cobra.Command) {
	f.register(command)
	f.set.StringArrayVarP(&f.tags, "tags", "t", nil, "run only the tasks with these `tags`")
	f.set.StringArrayVar(&f.skipTags, "skip-tags", nil, "leave out the tasks with these `tags`")
	f.set.StringVar(&f.startAt, "start-at-task", "", "start at the first task whose `name` matches")
	f.set.BoolVar(&f.step, "step", false, "ask before each task")
	f.set.BoolVar(&f.forceHandlers, "force-handlers", false, "run notified handlers even on a host that has failed")
}

func (a *app) playbookCommand() *cobra.Command {
	var f playbookFlags
	command := &cobra.Command{
		Use:               "playbook PLAYBOOK...",
		Short:             "Run playbooks",
		Example:           "  muster playbook -i inventory site.yml\n  muster playbook -i inventory site.yml --check --diff --limit web",
		Args:              needs("PLAYBOOK", cobra.MinimumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(command *cobra.Command, names []string) error {
			return a.runPlaybooks(command.Context(), &f, names)
		},
	}
	f.registerPlaybookFlags(command)
	f.pinFlags.register(command)
	f.set.BoolVar(&f.syntaxCheck, "syntax-check", false, "load the playbooks, and run nothing")
	f.set.BoolVar(&f.listTasks, "list-tasks", false, "list the tasks that would run")
	f.set.BoolVar(&f.listTags, "list-tags", false, "list the tags that can be chosen")
	return command
}

func (a *app) runPlaybooks(ctx context.Context, f *playbookFlags, names []string) error {
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	if f.syntaxCheck || f.listHosts || f.listTasks || f.listTags {
		w.introduceOutsideRun()
		return w.withPlaybooks(ctx, &f.runFlags, names, func(e *engine.Engine) error { return w.listPlaybooks(ctx, e, f, names) })
	}
	return w.reported(ctx, &f.outputFlags, runInfo{playbooks: names, check: f.check}, func() error {
		if err := w.readPasswords(ctx, &f.passwords); err != nil {
			return err
		}
		return w.withPinnedPlaybooks(ctx, f, names, func(e *engine.Engine, pins *pinning) error {
			if err := w.guard(ctx, f, e, pins, names); err != nil {
				return err
			}
			return w.recordingLock(pins, func() error {
				return runBooks(ctx, e, len(names), func(i int) (*playbook.Playbook, error) { return e.Loader.Load(names[i]) })
			})
		})
	})
}

// withPlaybooks loads the workspace around some playbooks, and calls use with its engine.
func (w *workspace) withPlaybooks(ctx context.Context, f *runFlags, names []string, use func(*engine.Engine) error) error {
	var dirs []string
	for _, name := range names {
		info, err := os.Stat(name)
		if _, _, inCollection := fqcn.Split(name); err != nil && inCollection {
			continue
		} else if err != nil {
			return fmt.Errorf("the playbook: %s could not be found", name)
		} else if info.IsDir() {
			return fmt.Errorf("the playbook: %s does not appear to be a file", name)
		}
		dirs = append(dirs, filepath.Dir(absolute(name)))
	}
	if err := w.load(ctx, append(dirs, "")[0]); err != nil {
		return err
	}
	for _, dir := range dirs {
		w.content.AddPlaybookDir(dir)
	}
	if _, err := w.requireHosts("all"); err != nil {
		return err
	}
	return w.withEngine(ctx, f, use)
}

// withEngine calls use with the engine of a loaded workspace, and closes its connections afterwards.
func (w *workspace) withEngine(ctx context.Context, f *runFlags, use func(*engine.Engine) error) error {
	e, err := w.newEngine(ctx, f)
	if err != nil {
		return err
	}
	defer e.Artifacts.Close()
	defer e.Pool.Close()
	return use(e)
}
