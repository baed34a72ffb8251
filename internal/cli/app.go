package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/fleet"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/project/datafile"
	"muster/internal/record/report"
	"muster/internal/session"
)

func (a *app) applicationCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "app",
		Short: "Publish applications, and deploy them by channel, revision, base and architecture",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(
		a.initCommand(), a.publishCommand(), a.releaseCommand(), a.closeCommand(), a.renameCommand(), a.infoCommand(),
		a.deployCommand(), a.refreshCommand(), a.configCommand(), a.scaleCommand(), a.statusCommand(), a.removeCommand(),
		a.relateCommand(), a.unrelateCommand(), a.actionCommand(),
	)
	return command
}

func (a *app) initCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "init FOLDER",
		Short: "Start an application",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := filepath.Abs(config.ExpandPath(args[0]))
			if err != nil {
				return err
			}
			if err := spec.Init(args[0], cmp.Or(name, filepath.Base(dir))); err != nil {
				return err
			}
			return a.printText("Wrote %s and the four steps in %s.\n", filepath.Join(args[0], spec.ManifestFile), filepath.Join(args[0], spec.RoleDir))
		},
	}
	command.Flags().StringVar(&name, "name", "", "the application's `name` (default: the folder's)")
	return command
}

// printText is print for text that holds words from a catalog or a host.
func (a *app) printText(format string, args ...any) error {
	return a.Print(report.Inert(fmt.Sprintf(format, args...)))
}

func (a *app) printJSON(data any) error {
	text, err := json.MarshalIndent(data, "", "  ")
	if err != nil {
		return err
	}
	return a.printText("%s\n", text)
}

// catalogCommand completes a command that works on a catalog and on no host.
func (a *app) catalogCommand(command *cobra.Command, run func(context.Context, *catalog.Catalog, []string) error) *cobra.Command {
	location := command.Flags().String("catalog", "", "the catalog: a registry's `repository`, or a folder's path (default: the setting catalog)")
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.withSession(command.Context(), new(sessionFlags), func(s *session.Session) error {
			return fleet.WithCatalog(s.Config, *location, func(c *catalog.Catalog) error { return run(command.Context(), c, args) })
		})
	}
	return command
}

func parseChannels(texts []string) (channels []spec.Channel, err error) {
	for _, text := range texts {
		// An unset shell variable must not release to stable.
		if text == "" {
			return nil, session.BadOptions("a channel's name is empty")
		}
		channel, err := spec.ParseChannel(text)
		if err != nil {
			return nil, err
		}
		channels = append(channels, channel)
	}
	return channels, nil
}

func (a *app) publishCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "publish FOLDER",
		Short:   "Store an application's folder as its next revision",
		Example: "  muster app publish ./hello --release edge",
		Args:    cobra.ExactArgs(1),
	}
	release := command.Flags().StringArray("release", nil, "also release the revision to this `channel`; may be repeated")
	return a.catalogCommand(command, func(ctx context.Context, c *catalog.Catalog, args []string) error {
		channels, err := parseChannels(*release)
		if err != nil {
			return err
		}
		folder, err := a.openApplication(args[0])
		if err != nil {
			return err
		}
		entry, revision, err := c.Publish(ctx, folder, channels)
		if err != nil {
			return err
		}
		return a.printText("%s is revision %d of %s.\n%s", args[0], revision.Number, entry.Name, channelMap(entry))
	})
}

// openApplication finds what it can before a revision makes a mistake permanent.
func (a *app) openApplication(dir string) (*spec.Folder, error) {
	folder, err := spec.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	for _, path := range folder.StepFiles() {
		if _, err := new(datafile.Loader).Load(path); err != nil {
			return nil, err
		}
	}
	for _, base := range folder.Bases {
		if !spec.SupportedBase(base) {
			a.Bus.Warn(diag.Warning{Msg: "This muster cannot deploy to the base " + base + ".", Help: "It supports " + spec.SupportedBases() + "."})
		}
	}
	return folder, nil
}

func (a *app) releaseCommand() *cobra.Command {
	return a.catalogCommand(&cobra.Command{
		Use:     "release NAME REVISION CHANNEL...",
		Short:   "Point channels at a revision",
		Example: "  muster app release hello 2 stable",
		Args:    cobra.MinimumNArgs(3),
	}, func(ctx context.Context, c *catalog.Catalog, args []string) error {
		number, err := strconv.Atoi(args[1])
		if err != nil {
			return session.BadOptions("the revision %q is not a number", args[1])
		}
		channels, err := parseChannels(args[2:])
		if err != nil {
			return err
		}
		return a.printChannels(c.Release(ctx, args[0], number, channels))
	})
}

func (a *app) closeCommand() *cobra.Command {
	return a.catalogCommand(&cobra.Command{
		Use:   "close NAME CHANNEL...",
		Short: "Make channels follow the next safer ones",
		Args:  cobra.MinimumNArgs(2),
	}, func(ctx context.Context, c *catalog.Catalog, args []string) error {
		channels, err := parseChannels(args[1:])
		if err != nil {
			return err
		}
		return a.printChannels(c.Close(ctx, args[0], channels))
	})
}

func (a *app) renameCommand() *cobra.Command {
	return a.catalogCommand(&cobra.Command{
		Use:   "rename NAME NEW-NAME",
		Short: "Rename an application in the catalog; what is deployed goes on following it",
		Args:  cobra.ExactArgs(2),
	}, func(ctx context.Context, c *catalog.Catalog, args []string) error {
		if _, err := c.Rename(ctx, args[0], args[1]); err != nil {
			return err
		}
		return a.printText("%s is now %s. Put that name in its %s before you publish again.\n", args[0], args[1], spec.ManifestFile)
	})
}

func (a *app) printChannels(entry *catalog.Application, err error) error {
	if err != nil {
		return err
	}
	return a.printText("%s", channelMap(entry))
}

func channelMap(entry *catalog.Application) string {
	if len(entry.Channels) == 0 {
		return "No channel is open.\n"
	}
	rows := []string{"CHANNEL\tREVISION"}
	for _, channel := range entry.ChannelMap() {
		holds := "closed"
		if number, open := entry.Channels[channel.String()]; open {
			holds = strconv.Itoa(number)
		} else if revision, err := entry.Resolve(channel); err == nil {
			holds = fmt.Sprintf("closed, follows to %d", revision.Number)
		}
		rows = append(rows, channel.String()+"\t"+holds)
	}
	return apps.Columns(rows)
}
