package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspect/complete"
	"muster/internal/project/config"
	"muster/internal/record/history"
	"muster/internal/record/web"
	"muster/internal/session"
)

func (a *app) runsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "runs",
		Short:   "List, show, compare, export and prune recorded runs",
		Long:    "List, show, compare, export and prune recorded runs.\n\nA RUN is a number from the list, `last`, or `last~N` for the Nth run before it.",
		Example: "  muster runs list --status failed --since 7d\n  muster runs show last\n  muster runs diff last~1 last",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.runsListCommand(), a.runsShowCommand(), a.runsDiffCommand(), a.runsExportCommand(), a.runsPruneCommand())
	return command
}

func (a *app) withHistory(use func(*history.Store, *config.Config) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	store, err := history.Open(session.HistoryDir(settings))
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store, settings)
}

// answer is something read from the history. Its JSON form is the struct's own.
type answer interface{ Text() string }

// asksHistory makes a command print an answer, as text or as JSON.
func (a *app) asksHistory(command *cobra.Command, ask func(store *history.Store, args []string) (answer, error)) *cobra.Command {
	format := command.Flags().String("format", "text", "`format` of the output: text or json")
	completeWith(command, "format", "text", "json")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := session.CheckChoice("format", *format, "text", "json"); err != nil {
			return err
		}
		return a.withHistory(func(store *history.Store, _ *config.Config) error {
			found, err := ask(store, args)
			if err != nil {
				return err
			}
			return a.printAnswer(found, *format)
		})
	}
	return command
}

func (a *app) runsListCommand() *cobra.Command {
	var filter history.RunFilter
	var since moment
	command := &cobra.Command{Use: "list [WORD...]", Short: "List runs, the newest first; words search their numbers, commands, labels, plays, tasks, hosts and failures"}
	flags := command.Flags()
	flags.StringVar(&filter.Status, "status", "", "only runs with this `status`: "+strings.Join(history.RunStatuses(), ", "))
	completeWith(command, "status", history.RunStatuses()...)
	flags.StringVar(&filter.Host, "host", "", "only runs on this `host`")
	flags.StringVar(&filter.Label, "label", "", "only runs with this `label`")
	flags.StringVar(&filter.Playbook, "playbook", "", "only runs of playbooks with this `text` in their path")
	flags.Var(&since, "since", "only runs that started since this: an age such as 90m or 7d, or a date such as 2026-03-01 or '2026-03-01 14:30'")
	flags.IntVarP(&filter.Limit, "limit", "n", 20, "show at most this `number` of runs; 0 shows all")
	return a.asksHistory(command, func(store *history.Store, words []string) (answer, error) {
		if err := session.CheckChoice("status", filter.Status, history.RunStatuses()...); err != nil {
			return nil, err
		}
		filter.Search, filter.Since = strings.Join(words, " "), since.Time
		runs, err := store.Runs(filter)
		return history.RunList(runs), err
	})
}

func (a *app) runsShowCommand() *cobra.Command {
	var filter history.ResultFilter
	command := &cobra.Command{Use: "show [RUN]", Short: "Show a run's tasks and their outcomes", Args: cobra.MaximumNArgs(1)}
	command.ValidArgsFunction = offerFirst(1, complete.Runs)
	flags := command.Flags()
	flags.StringVar(&filter.Host, "host", "", "list the results on this `host`")
	flags.IntVar(&filter.Task, "task", 0, "list the results of the task with this `number`")
	flags.StringSliceVar(&filter.Statuses, "status", nil, "list the results with these `statuses`: "+strings.Join(history.ResultStatuses(), ", "))
	completeWith(command, "status", history.ResultStatuses()...)
	flags.BoolVar(&filter.Details, "details", false, "list results with their diffs and data")
	return a.asksHistory(command, func(store *history.Store, args []string) (answer, error) {
		for _, status := range filter.Statuses {
			if err := session.CheckChoice("status", status, history.ResultStatuses()...); err != nil {
				return nil, err
			}
		}
		if format, _ := flags.GetString("format"); format == "json" {
			filter.Details = true
		}
		if filter.Host == "" && filter.Task == 0 && filter.Statuses == nil && !filter.Details {
			filter.Statuses = []string{"failed", "unreachable"}
		}
		return store.Show(runName(args), filter)
	})
}

func runName(args []string) string { return cmp.Or(strings.Join(args, ""), "last") }

func (a *app) runsDiffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [RUN [RUN]]",
		Short: "Show which tasks, hosts, sources and artifacts differ between two runs (default: last~1 and last)",
		Args:  cobra.MaximumNArgs(2),
	}
	command.ValidArgsFunction = offerFirst(2, complete.Runs)
	return a.asksHistory(command, func(store *history.Store, args []string) (answer, error) {
		names := []string{"last~1", "last"}
		copy(names, args)
		return store.Compare(names[0], names[1])
	})
}

func (a *app) runsExportCommand() *cobra.Command {
	var format, output string
	command := &cobra.Command{
		Use:     "export [RUN]",
		Short:   "Write a run as one self-contained HTML file, or as JUnit XML",
		Example: "  muster runs export last -o run.html\n  muster runs export last --format junit > junit.xml",
		Args:    cobra.MaximumNArgs(1),
	}
	command.ValidArgsFunction = offerFirst(1, complete.Runs)
	command.Flags().StringVar(&format, "format", "", "`format`: html or junit (default: junit for a .xml file, else html)")
	completeWith(command, "format", "html", "junit")
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `file`, with mode 0600, instead of standard output")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := session.CheckChoice("format", format, "html", "junit"); err != nil {
			return err
		}
		return a.withHistory(func(store *history.Store, _ *config.Config) (err error) {
			var out bytes.Buffer
			if format == "junit" || format == "" && strings.HasSuffix(output, ".xml") {
				err = store.WriteJUnit(&out, runName(args))
			} else {
				err = web.Export(&out, store, runName(args))
			}
			switch {
			case err != nil:
				return err
			case output == "":
				return a.printExport(out.String())
			}
			return writeExport(output, out.Bytes())
		})
	}
	return command
}

// writeExport makes a new file even where there is one, since others may hold the old one open.
func writeExport(path string, data []byte) error {
	if err := replaceFile(path, data, private); err != nil {
		return fmt.Errorf("cannot write the export to %s: %w", path, err)
	}
	return nil
}

// printExport also makes private a file that the shell has opened as standard output.
func (a *app) printExport(text string) error {
	if file, ok := a.StdoutFile(); ok {
		// One that has content is a log, which others may be meant to read.
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = file.Chmod(0o600) // it may be another user's
		}
	}
	return a.Print(text)
}
