package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/artifact"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/record/report"
	"muster/internal/session"
)

func (a *app) cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "cache",
		Short:   "List, verify and prune the stored artifacts",
		Example: "  muster cache list\n  muster cache prune --older-than 30d",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.cacheListCommand(), a.cacheVerifyCommand(), a.cachePruneCommand())
	return command
}

func (a *app) withStore(use func(*store.Store, []store.Entry) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	s, err := store.Open(artifact.OptionsFrom(settings).Dir)
	if err != nil {
		return err
	}
	defer s.Close()
	entries, err := s.Entries()
	if err != nil {
		return err
	}
	return use(s, entries)
}

type cacheRow struct {
	store.Ref
	Digest   string      `json:"digest"`
	Size     int64       `json:"size"`
	LastUsed time.Time   `json:"last_used"`
	About    store.About `json:"about,omitzero"`
}

func (a *app) cacheListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List what is stored, newest first", Args: cobra.NoArgs}
	format := command.Flags().String("format", "text", "`format` of the output: text or json")
	completeWith(command, "format", "text", "json")
	command.RunE = func(*cobra.Command, []string) error {
		if err := session.CheckChoice("format", *format, "text", "json"); err != nil {
			return err
		}
		return a.withStore(func(s *store.Store, entries []store.Entry) error {
			rows := make([]cacheRow, len(entries))
			for i, e := range entries {
				rows[i] = cacheRow{e.Ref, e.Digest, e.Size, s.LastUsed(e), e.About}
			}
			if *format == "json" {
				out := json.NewEncoder(a.Stdout)
				out.SetIndent("", "  ")
				return out.Encode(rows)
			}
			table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "KIND\tDIGEST\tSIZE\tLAST USED\tREFERENCE")
			for _, row := range rows {
				fmt.Fprintf(table, "%s\t%.19s\t%s\t%s\t%s\n", row.Kind, row.Digest, report.Bytes(row.Size), row.LastUsed.Format("2006-01-02 15:04"), report.Inert(row.String()))
			}
			return table.Flush()
		})
	}
	return command
}

func (a *app) cacheVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify", Short: "Read everything stored, and remove what is damaged", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withStore(func(s *store.Store, entries []store.Entry) error {
				var damage []error
				for _, e := range entries {
					if err := command.Context().Err(); err != nil {
						return err
					}
					if err := s.Verify(e); err != nil {
						damage = append(damage, fmt.Errorf("%s: %w", e.Ref, err))
					}
				}
				if damage != nil {
					return &diag.Error{Err: errors.Join(damage...), Help: "The next run fetches these again, and `muster cache prune` drops them from the list."}
				}
				return a.Print(fmt.Sprintf("Verified: %d\n", len(entries)))
			})
		},
	}
}

func (a *app) cachePruneCommand() *cobra.Command {
	command := &cobra.Command{Use: "prune", Short: "Remove what has not been used lately, or is incomplete", Args: cobra.NoArgs}
	olderThan := age(30 * 24 * time.Hour)
	command.Flags().Var(&olderThan, "older-than", "remove what was last used longer ago than this `age`, such as 12h or 7d")
	all := command.Flags().Bool("all", false, "remove everything")
	command.MarkFlagsMutuallyExclusive("all", "older-than")
	command.RunE = func(*cobra.Command, []string) error {
		limit := time.Now().Add(-time.Duration(olderThan))
		return a.withStore(func(s *store.Store, _ []store.Entry) error {
			pruned, err := s.Prune(func(e store.Entry) bool { return *all || s.LastUsed(e).Before(limit) })
			if errors.Is(err, store.ErrInUse) {
				return &diag.Error{Err: err, Help: "Prune again when it has ended."}
			} else if err != nil {
				return err
			}
			return a.Print(fmt.Sprintf("Removed: %d (%s)\n", len(pruned.Entries), report.Bytes(pruned.Bytes)))
		})
	}
	return command
}
