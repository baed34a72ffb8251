// Package cli is muster's command line: one file for each command, which turns its flags into a session's options.
package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/process"
	"muster/internal/project/config"
	"muster/internal/session"
	"muster/internal/session/console"
)

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.playbookCommand(),
		a.adhocCommand(),
		a.pullCommand(),
		a.galaxyCommand(),
		a.inventoryCommand(),
		a.vaultCommand(),
		a.settingsCommand(),
		a.doctorCommand(),
		a.verifyCommand(),
		a.explainCommand(),
		a.preflightCommand(),
		a.lockCommand(),
		a.bundleCommand(),
		a.cacheCommand(),
		a.applicationCommand(),
		a.runsCommand(),
		a.serveCommand(),
		a.versionCommand(),
		a.completionCommand(),
	}
}

// linkedCommands has the command that muster stands for when it is called by one of Ansible's names.
func (a *app) linkedCommands() map[string]func() *cobra.Command {
	return map[string]func() *cobra.Command{
		"ansible":           a.adhocCommand,
		"ansible-playbook":  a.playbookCommand,
		"ansible-pull":      a.pullCommand,
		"ansible-galaxy":    a.galaxyCommand,
		"ansible-inventory": a.inventoryCommand,
		"ansible-config":    a.settingsCommand,
		"ansible-vault":     a.vaultCommand,
	}
}

// app is one invocation.
type app struct {
	*console.Console
	// program is the name that muster was called by, without its folder.
	program string
	// args is the whole command line.
	args []string
	// impatient is closed at the second signal.
	impatient <-chan struct{}
}

// Main runs a command line, which starts with the program's name, and returns the exit code.
func Main(args []string) int {
	ctx, impatient := watchSignals()
	streams := console.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, UseTerminal: true}
	return (&app{Console: console.New(streams), args: args, impatient: impatient}).run(ctx)
}

func (a *app) run(ctx context.Context) int {
	a.program = filepath.Base(a.args[0])
	return session.ExitStatus(session.Conclude(ctx, a.Console, a.execute(ctx, a.args[1:])))
}

// withSession calls use with the session that the flags describe.
func (a *app) withSession(ctx context.Context, f *sessionFlags, use func(*session.Session) error) error {
	options, err := a.sessionOptions(f)
	if err == nil {
		_, err = session.With(ctx, options, use)
	}
	return err
}

func (a *app) sessionOptions(f *sessionFlags) (session.Options, error) {
	f.warnOfPointless(a.Bus.Warn)
	options, err := f.options()
	options.Console, options.Command, options.Impatient = a.Console, a.args, a.impatient
	if a.linkedCommands()[a.program] != nil {
		options.CalledAs = a.program
	}
	return options, err
}

// settings serves the commands that need no session.
func (a *app) settings() (*config.Config, error) {
	return session.Settings(process.Environment{}, a.Bus.Warn)
}

// Commands returns the tree of commands, for describing it and not for running it.
func Commands() *cobra.Command {
	return (&app{Console: console.New(console.Streams{})}).rootCommand("muster")
}

// rootCommand returns what muster is when it is called by the name program.
func (a *app) rootCommand(program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "muster",
		Short: "Run Ansible playbooks, unchanged and fast",
		Long:  "Muster runs Ansible playbooks, unchanged and fast.\n\nThrough a link named ansible, or ansible-playbook, -pull, -galaxy, -inventory, -vault or -config, it acts as that command.",
	}
	if linked := a.linkedCommands()[program]; linked != nil {
		root = linked()
		root.Example = strings.ReplaceAll(root.Example, "muster "+root.Name(), program)
		root.Use = program + strings.TrimPrefix(root.Use, root.Name())
	} else {
		root.AddCommand(a.commands()...)
	}
	completeNames(root)
	root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = true, true, true
	root.PersistentFlags().Bool("version", false, "show the version and where settings come from")
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	return root
}

func (a *app) execute(ctx context.Context, args []string) error {
	root := a.rootCommand(a.program)
	if err := a.suggestPlaybook(root, args); err != nil {
		return err
	}
	// The help command is not found here, since cobra adds it as it starts. A line that is being completed has unfinished flags.
	if command, _, err := root.Find(args); err == nil && !isCompleting(args) && !command.DisableFlagParsing {
		var named []string
		if args, named, err = spellOutFlags(command, args); err != nil {
			return usageError(command, err)
		}
		if slices.Contains(named, "version") && command.Flag("version") == root.Flag("version") {
			return a.printVersion(ctx)
		}
	}
	if isCompleting(args) {
		args = spellOutFinished(root, args)
	}
	// Whatever fails before a command starts is a mistake in the command line.
	started := false
	noteStart(root, &started)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return usageError(command, err)
	}
	return err
}

func noteStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		noteStart(child, started)
	}
}
