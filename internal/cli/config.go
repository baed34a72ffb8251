package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/process"
	"muster/internal/inspect/settings"
	"muster/internal/project/config"
	"muster/internal/record/report"
	"muster/internal/session"
)

type configFlags struct {
	sessionFlags
	settings.Question
	file string
}

type configAnswer func(context.Context, *session.Session, settings.Question) (string, error)

func (a *app) settingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "config {dump | list | view}",
		Short:   "Show the settings, and where each comes from",
		Example: "  muster config dump --only-changed\n  muster config dump -t connection ssh --format json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return usageError(command, errors.New("the following arguments are required: dump, list or view"))
		},
	}
	verbosity := command.PersistentFlags().CountP("verbose", "v", "say more; may be repeated")
	dump, f := a.configAction("dump [PLUGIN...]", "Show each setting's value and origin", verbosity, settings.Dump, "display", "json", "yaml")
	f.set.BoolVar(&f.OnlyChanged, "only-changed", false, "leave out the settings that have their defaults")
	alias(f.set, "only-changed", "changed-only")
	f.set.BoolVar(&f.ShowSecrets, "show-secrets", false, "mask no value")
	list, _ := a.configAction("list [PLUGIN...]", "Show what each setting is for, and how it is set", verbosity, settings.List, "yaml", "json")
	view, f := a.configAction("view", "Show the configuration file", verbosity, settings.View)
	f.set.BoolVar(&f.ShowSecrets, "show-secrets", false, "mask no value")
	view.Args = cobra.NoArgs
	command.AddCommand(dump, list, view, a.handedOver("init", "Print a sample configuration"), a.handedOver("validate", "Check the configuration for unknown keys"))
	return command
}

// configAction makes a command that prints an answer. One that has formats, of which the first is the default, has types too.
func (a *app) configAction(use, short string, verbosity *int, ask configAnswer, formats ...string) (*cobra.Command, *configFlags) {
	command := &cobra.Command{Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions}
	f := &configFlags{}
	f.set = command.Flags()
	f.set.StringVarP(&f.file, "config", "c", "", "read this `file` as ansible.cfg")
	if formats != nil {
		f.set.StringVarP(&f.Format, "format", "f", formats[0], "`format` of the output: "+strings.Join(formats, ", "))
		completeWith(command, "format", formats...)
		f.set.StringVarP(&f.Type, "type", "t", settings.Base, "`type` of the settings: base, all, or a type of plugin such as connection")
		completeWith(command, "type", settings.Types()...)
	}
	command.RunE = func(command *cobra.Command, plugins []string) (err error) {
		f.Plugins, f.Verbosity = plugins, *verbosity
		if err := cmp.Or(session.CheckChoice("format", f.Format, formats...), session.CheckChoice("type", f.Type, settings.Types()...)); err != nil {
			return err
		}
		if formats != nil {
			f.Format, f.Type = cmp.Or(f.Format, formats[0]), cmp.Or(f.Type, settings.Base)
		}
		if f.Process, err = withConfigFile(f.file); err != nil {
			return err
		}
		return a.withSession(command.Context(), &f.sessionFlags, func(s *session.Session) error {
			if *verbosity > 0 {
				s.IntroduceCommand()
			}
			text, err := ask(command.Context(), s, f.Question)
			return cmp.Or(err, a.Print(report.Inert(text)))
		})
	}
	return command, f
}

// withConfigFile returns the environment in which a file, if one is named, is the configuration.
func withConfigFile(file string) (process.Environment, error) {
	if file == "" {
		return process.Environment{}, nil
	}
	if info, err := os.Stat(config.ExpandPath(file)); err != nil || info.IsDir() {
		return process.Environment{}, session.BadOptions("The provided configuration file is missing or not accessible: %s", file)
	}
	return process.Environment{Variables: []string{"ANSIBLE_CONFIG=" + file}}, nil
}

// handedOver makes a command whose arguments all go to the installed ansible-config.
func (a *app) handedOver(action, short string) *cobra.Command {
	return &cobra.Command{
		Use: action, Short: short + ", through the installed ansible-core", DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(command.Context(), new(sessionFlags), func(s *session.Session) error {
				text, err := settings.HandOver(command.Context(), s, action, args)
				return cmp.Or(a.Print(text), err)
			})
		},
	}
}
