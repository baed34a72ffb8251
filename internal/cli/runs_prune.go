package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/inspect/complete"
	"muster/internal/project/config"
	"muster/internal/record/history"
	"muster/internal/record/report"
	"muster/internal/run/journal"
	"muster/internal/session"
)

type pruneFlags struct {
	keep      int
	olderThan moment
	dryRun    bool
}

func (a *app) runsPruneCommand() *cobra.Command {
	var f pruneFlags
	command := &cobra.Command{
		Use:   "prune [RUN...]",
		Short: "Delete the named runs, or those beyond a limit (default: the configured limits), and free their space",
	}
	command.ValidArgsFunction = offer(complete.Runs)
	flags := command.Flags()
	flags.IntVar(&f.keep, "keep", 0, "delete all but this `number` of the newest runs")
	flags.Var(&f.olderThan, "older-than", "delete the runs that started before this: an age such as 12h or 30d, or a date such as 2026-03-01")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only say what would be deleted")
	command.RunE = func(_ *cobra.Command, names []string) error {
		limited := flags.Changed("keep") || flags.Changed("older-than")
		if f.keep < 0 || limited && len(names) > 0 {
			return session.UsageError{Err: fmt.Errorf("give either runs to delete, or --older-than and a --keep of 0 or more")}
		}
		return a.withHistory(func(store *history.Store, settings *config.Config) error {
			keep := session.Retention(settings)
			if limited {
				keep = history.Retention{Runs: f.keep}
			}
			if flags.Changed("older-than") {
				keep.Age = max(time.Since(f.olderThan.Time), time.Nanosecond)
			}
			if flags.Changed("keep") && f.keep == 0 {
				keep.Age = time.Nanosecond
			}
			return a.prune(store, session.HistoryDir(settings), names, keep, f.dryRun)
		})
	}
	return command
}

func (a *app) prune(store *history.Store, dir string, names []string, keep history.Retention, dryRun bool) (err error) {
	var doomed []int64
	if len(names) > 0 {
		doomed, err = store.Finished(names)
	} else {
		doomed, err = store.Expired(keep)
	}
	if err != nil {
		return err
	}
	if dryRun {
		return a.Print(fmt.Sprintf("Would delete %s %v\n", report.Count(len(doomed), "run"), doomed))
	}
	// The journals go first, which makes room on a full disk.
	journal.DiscardRuns(dir, doomed)
	if err := store.Prune(doomed); err != nil {
		return err
	}
	return a.Print("Deleted " + report.Count(len(doomed), "run") + "\n")
}
