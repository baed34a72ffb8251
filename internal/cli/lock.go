package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/check"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/record/report"
	"muster/internal/run/engine"
)

type lockFlags struct {
	runFlags
	path              string
	platforms, update []string
	prune             bool
}

func (a *app) lockCommand() *cobra.Command {
	var f lockFlags
	command := &cobra.Command{
		Use:   "lock [PLAYBOOK...]",
		Short: "Pin every file and image of a run to its digest",
		Long: "Walks the playbooks as preflight does, and adds their files and images to the lock file.\n" +
			"What is listed already keeps its digest, unless --update names it. With --check nothing is written.",
		Example: "  muster lock -i inventory site.yml --platform linux/arm64\n  muster lock --update\n  muster lock --update nginx:1.27",
		RunE: func(command *cobra.Command, words []string) error {
			return a.runLock(command.Context(), &f, words)
		},
	}
	f.registerPlaybookFlags(command)
	registerLockFile(command, &f.path)
	f.set.StringArrayVar(&f.platforms, "platform", nil, "also lock for hosts of this `platform`, such as linux/arm64; may be repeated")
	f.set.StringArrayVar(&f.update, "update", nil, "look again at what this `reference` points to, or at all of them")
	f.set.Lookup("update").NoOptDefVal = lockfile.Everything
	f.set.BoolVar(&f.prune, "prune", false, "drop the entries that the playbooks were not seen to use")
	f.set.Lookup("check").Usage = "write nothing, and fail if the lock file would change"
	return command
}

// sortWords takes the references that follow --update out of the arguments, and returns the playbooks.
func (f *lockFlags) sortWords(words []string) (playbooks []string) {
	bare := slices.Index(f.update, lockfile.Everything)
	for _, word := range words {
		if _, err := os.Stat(word); err == nil || bare < 0 {
			playbooks = append(playbooks, word)
		} else {
			f.update = append(f.update, word)
		}
	}
	if len(playbooks) < len(words) {
		f.update = slices.Delete(f.update, bare, bare+1)
	}
	return playbooks
}

func (a *app) runLock(ctx context.Context, f *lockFlags, words []string) (err error) {
	names, dry := f.sortWords(words), f.check
	if len(names) == 0 && (f.prune || len(f.update)+len(f.platforms) == 0) {
		return &exitError{exitUsage, errors.New("Name a playbook; only --update and --platform work without one.")}
	}
	f.check, f.platforms = false, splitAll(f.platforms, ",")
	for i, given := range f.platforms {
		if f.platforms[i], err = registry.Platform(given); err != nil {
			return &exitError{exitUsage, err}
		}
	}
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	read := lockfile.ReadOrNew
	if len(names) == 0 {
		read = lockfile.Read
	}
	old, err := read(f.path)
	if err != nil {
		return loadError(err)
	}
	lock, err := w.relock(ctx, f, old, names)
	if err != nil {
		return err
	}
	lock.Conceal(w.bus.Mask)
	return a.concludeLock(lock, lock.Changes(old), dry)
}

// relock returns the lock that follows old.
func (w *workspace) relock(ctx context.Context, f *lockFlags, old *lockfile.Lock, names []string) (*lockfile.Lock, error) {
	lock, stale, err := old.Without(f.update)
	if err != nil {
		return nil, err
	}
	pins := &pinning{lock: lock, adds: true, fetching: artifact.OptionsFrom(w.config.Muster)}
	if len(names) == 0 {
		return lock, lock.Resolve(ctx, pins.fetching, append(stale, old.OnPlatforms(f.platforms)...))
	}
	var found []lockfile.Entry
	err = w.withPlaybooks(ctx, &f.runFlags, names, func(e *engine.Engine) (err error) {
		w.hold(e, pins)
		if err = w.askPasswords(ctx, &f.runFlags, e); err == nil {
			found, err = w.findEntries(ctx, f, e, pins, names)
		}
		return err
	})
	if err != nil || f.prune {
		return lockfile.New(f.path, found...), err
	}
	for _, e := range found {
		lock.Set(e)
	}
	return lock, lock.Resolve(ctx, pins.fetching, stale)
}

func (w *workspace) findEntries(ctx context.Context, f *lockFlags, e *engine.Engine, pins *pinning, names []string) ([]lockfile.Entry, error) {
	all := &preflight.Survey{}
	for _, platform := range append([]string{""}, f.platforms...) {
		survey, err := w.rehearse(ctx, &f.runFlags, e, names, platform)
		if err != nil {
			return nil, err
		}
		all.Wants, all.Gaps = append(all.Wants, survey.Wants...), append(all.Gaps, survey.Gaps...)
	}
	options := check.Options{Fetching: pins.fetching, Pool: e.Pool, Lock: pins.lock, Adds: true, Locking: true, Mask: w.bus.Mask}
	if err := check.Wants(ctx, all.Wants, options); err != nil {
		return nil, err
	}
	result := summary.New(all, false, w.bus.Mask)
	if problems := strings.TrimSpace(result.Problems()); problems != "" {
		w.note(problems + "\n")
	}
	if slices.ContainsFunc(all.Wants, (*preflight.Want).EludesLock) {
		return nil, &exitError{exitPreflightFailed, fmt.Errorf("%s is left as it was, since not all that the run needs could be fetched.", f.path)}
	}
	if result.Result == summary.Inconclusive {
		w.note("The run may fetch more than is locked. `muster playbook --record-lock` adds what only a run reveals.")
	}
	return check.Entries(all.Wants, w.bus.Mask), nil
}

func (a *app) concludeLock(lock *lockfile.Lock, changes []lockfile.Change, dry bool) error {
	var out strings.Builder
	for _, change := range changes {
		fmt.Fprintln(&out, change)
	}
	var outcome error
	verb := "lists"
	if dry && len(changes) > 0 {
		verb, outcome = "would list", &exitError{code: exitFailure}
	} else if !dry {
		if err := lock.Write(); err != nil {
			return err
		}
	}
	fmt.Fprintf(&out, "%s %s %s, with %s.\n", lock.Path, verb, report.Count(len(lock.Entries()), "artifact"), report.Count(len(changes), "change"))
	return cmp.Or(a.print(report.Inert(out.String())), outcome)
}
