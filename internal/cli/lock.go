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

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/inspect/preflight/rehearse"
	"muster/internal/project/requirements"
	"muster/internal/record/report"
	"muster/internal/session"
)

type lockFlags struct {
	sessionFlags
	locking rehearse.Locking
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
	f.registerPlaybooks(command)
	registerLockFile(command, &f.locking.Path)
	f.set.StringArrayVar(&f.locking.Platforms, "platform", nil, "also lock for hosts of this `platform`, such as linux/arm64; may be repeated")
	f.set.StringArrayVar(&f.locking.Update, "update", nil, "look again at what this `reference` points to, or at all of them")
	f.set.Lookup("update").NoOptDefVal = lockfile.Everything
	f.set.BoolVar(&f.locking.Prune, "prune", false, "drop the entries that the playbooks were not seen to use")
	f.set.Lookup("check").Usage = "write nothing, and fail if the lock file would change"
	return command
}

// sortWords takes the references that follow --update out of the arguments, and returns the playbooks.
func (f *lockFlags) sortWords(words []string) (playbooks []string) {
	bare := slices.Index(f.locking.Update, lockfile.Everything)
	for _, word := range words {
		if _, err := os.Stat(word); err == nil || bare < 0 {
			playbooks = append(playbooks, word)
		} else {
			f.locking.Update = append(f.locking.Update, word)
		}
	}
	if len(playbooks) < len(words) {
		f.locking.Update = slices.Delete(f.locking.Update, bare, bare+1)
	}
	return playbooks
}

func (a *app) runLock(ctx context.Context, f *lockFlags, words []string) (err error) {
	l, dry := &f.locking, f.Check
	l.Playbooks = f.sortWords(words)
	if len(l.Playbooks) == 0 && requirements.Paths(".") == nil && (l.Prune || len(l.Update)+len(l.Platforms) == 0) {
		return session.UsageError{Err: errors.New("Name a playbook; with no requirements.yml, only --update and --platform work without one.")}
	}
	f.Check, l.Platforms = false, session.SplitAll(l.Platforms, ",")
	for i, given := range l.Platforms {
		if l.Platforms[i], err = registry.Platform(given); err != nil {
			return session.UsageError{Err: err}
		}
	}
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		lock, changes, err := rehearse.Lock(ctx, s, *l)
		if err != nil {
			return err
		}
		if slices.Contains(l.Update, lockfile.Everything) && len(lock.OfKind(store.Package)) > 0 {
			s.Console.Note("Packages stay as they were recorded. `muster lock --update apt`, `dnf` or `pip` drops those, for --record-lock to record anew.")
		}
		return a.concludeLock(lock, changes, dry)
	})
}

func (a *app) concludeLock(lock *lockfile.Lock, changes []lockfile.Change, dry bool) error {
	var out strings.Builder
	for _, change := range changes {
		fmt.Fprintln(&out, change)
	}
	out.WriteString(describeNeeds(lock, lockfile.AnsibleCore))
	var outcome error
	verb := "lists"
	if dry && len(changes) > 0 {
		verb, outcome = "would list", failedAsShown("the lock file would change")
	} else if !dry {
		if err := lock.Write(); err != nil {
			return err
		}
	}
	fmt.Fprintf(&out, "%s %s %s, with %s.\n", lock.Path, verb, report.Count(len(lock.Entries()), "artifact"), report.Count(len(changes), "change"))
	return cmp.Or(a.Print(report.Inert(out.String())), outcome)
}
