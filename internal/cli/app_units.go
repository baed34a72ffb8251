package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/session"
)

// changeCommand completes a command that changes an application. complete fills in the request from the arguments.
func (a *app) changeCommand(command *cobra.Command, f *changeFlags, complete func(args []string) error) *cobra.Command {
	f.register(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := complete(args); err != nil {
			return err
		}
		return a.changeApplication(command.Context(), f)
	}
	return command
}

func (a *app) deployCommand() *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: apps.Deploy}}
	command := a.changeCommand(&cobra.Command{
		Use:     "deploy APPLICATION [NAME]",
		Short:   "Install an application on the hosts that fit, under its own name or another",
		Example: "  muster app deploy hello -i inventory --channel edge --units 3 --constraints 'cores=2 mem=4G'",
		Args:    cobra.RangeArgs(1, 2),
	}, f, func(args []string) error {
		f.request.Source, f.request.Name = args[0], args[len(args)-1]
		return nil
	})
	f.registerOrigin()
	f.registerConfig()
	f.registerConstraints()
	f.set.StringVar(&f.request.Base, "base", "", "the `base`, such as debian@12 (default: the model's, else the application's preferred one)")
	f.set.IntVarP(&f.request.Units, "units", "n", 0, "the `number` of units (default: one on every host that fits)")
	return command
}

func (a *app) refreshCommand() *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: apps.Refresh}}
	var rollback bool
	command := a.changeCommand(&cobra.Command{
		Use:     "refresh NAME",
		Short:   "Move the units, one after another, to what their channel holds now",
		Example: "  muster app refresh hello -i inventory\n  muster app refresh hello -i inventory --rollback",
		Args:    cobra.ExactArgs(1),
	}, f, func(args []string) error {
		if f.request.Name = args[0]; rollback {
			f.request.Operation = apps.Rollback
		}
		return nil
	})
	f.registerOrigin()
	f.registerConfig()
	f.registerRolling()
	f.set.BoolVar(&rollback, "rollback", false, "return to the revision and channel from before the last refresh; config set since then stays")
	command.MarkFlagsMutuallyExclusive("rollback", "channel")
	command.MarkFlagsMutuallyExclusive("rollback", "revision")
	return command
}

func (a *app) configCommand() *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: apps.Update}}
	command := &cobra.Command{
		Use:     "config NAME [OPTION=VALUE...]",
		Short:   "Show an application's config, or change it",
		Example: "  muster app config hello -i inventory greeting=Hi --reset port",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			f.request.Name, f.config = args[0], args[1:]
			if len(f.config)+len(f.request.Reset) == 0 && f.configFile == "" {
				return a.showConfig(command.Context(), f)
			}
			return a.changeApplication(command.Context(), f)
		},
	}
	f.register(command)
	f.registerConfigFile()
	f.registerRolling()
	return command
}

func (a *app) scaleCommand() *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: apps.Update}}
	command := a.changeCommand(&cobra.Command{
		Use:     "scale NAME UNITS",
		Short:   "Add or remove units until there are that many",
		Example: "  muster app scale hello 5 -i inventory --constraints arch=arm64",
		Args:    cobra.ExactArgs(2),
	}, f, func(args []string) (err error) {
		f.request.Name = args[0]
		if f.request.Units, err = strconv.Atoi(args[1]); err != nil || f.request.Units < 1 {
			return session.BadOptions("the number of units is %q, and must be 1 or more; 'muster app remove' takes the last one away", args[1])
		}
		return nil
	})
	f.registerConstraints()
	f.registerForce()
	return command
}

func (a *app) removeCommand() *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: apps.Remove}}
	command := a.changeCommand(&cobra.Command{
		Use:   "remove NAME",
		Short: "Remove every unit of an application",
		Args:  cobra.ExactArgs(1),
	}, f, func(args []string) error {
		f.request.Name = args[0]
		return nil
	})
	f.registerForce()
	return command
}

func (a *app) statusCommand() *cobra.Command {
	var f modelFlags
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what the hosts say about their units",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.readModel(command.Context(), &f, func(m *apps.Manager) error {
				return a.showStatus(command.Context(), m, append(args, "")[0], f.json)
			})
		},
	}
	f.register(command)
	return command
}

func (a *app) showStatus(ctx context.Context, m *apps.Manager, name string, asJSON bool) error {
	found, err := m.Status(ctx, name)
	switch {
	case len(found.Applications) == 0 && err != nil:
		return err
	case asJSON:
		return errors.Join(err, a.printJSON(found))
	case len(found.Applications) == 0 && name != "":
		return apps.NotDeployed(name)
	case len(found.Applications) == 0:
		return a.Print("No application is deployed.\n")
	}
	return errors.Join(err, a.printText("%s", found.Text()))
}

func (a *app) showConfig(ctx context.Context, f *changeFlags) error {
	return a.readModel(ctx, &f.modelFlags, func(m *apps.Manager) error {
		if f.json {
			return a.showStatus(ctx, m, f.request.Name, true)
		}
		status, options, err := m.Options(ctx, f.request.Name, f.request.Catalog)
		if err != nil {
			return err
		}
		return a.printText("%s", optionTable(options, "OPTION", "VALUE", func(name string, o spec.Option) string {
			if text, set := status.Config[name]; set {
				return strconv.Quote(text)
			} else if o.Secret || slices.Contains(status.Secrets, name) {
				return "secret"
			}
			return defaultOf(name, o) + " (default)"
		}))
	})
}
