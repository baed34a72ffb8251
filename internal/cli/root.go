// Package cli is muster's command line: one file for each command, over a shared workspace.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"muster/internal/bridge"
	"muster/internal/event"
)

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.playbookCommand(),
		a.adhocCommand(),
		a.inventoryCommand(),
		a.vaultCommand(),
		a.doctorCommand(),
		a.explainCommand(),
		a.preflightCommand(),
		a.lockCommand(),
		a.bundleCommand(),
		a.cacheCommand(),
		a.applicationCommand(),
		a.runsCommand(),
		a.serveCommand(),
		a.versionCommand(),
	}
}

// linkedCommand returns the command that muster stands for when it is called by one of Ansible's names.
func linkedCommand(program string) (command string, linked bool) {
	switch filepath.Base(program) {
	case "ansible":
		return "adhoc", true
	case "ansible-playbook":
		return "playbook", true
	case "ansible-inventory":
		return "inventory", true
	case "ansible-vault":
		return "vault", true
	}
	return "", false
}

// app is one invocation.
type app struct {
	program string
	// args is the whole command line.
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	bus            *event.Bus
	display        display
	// python is nil until a workspace is loaded.
	python *bridge.Bridge
}

// Main runs a command line, which starts with the program's name, and returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return run(ctx, args, os.Stdin, os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{program: args[0], args: args, stdin: stdin, stdout: stdout, stderr: stderr}
	a.bus = event.NewBus(&a.display)
	a.showProblems(nil, nil)
	defer a.bus.Flush()
	defer a.closePython()
	args = append([]string{}, args[1:]...) // cobra takes nil for "use os.Args"
	if command, linked := linkedCommand(a.program); linked {
		args = slices.Insert(args, 0, command)
	}
	return a.exit(ctx, a.execute(ctx, args))
}

// Commands returns the tree of commands, for describing it and not for running it.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "muster",
		Short:         "Run Ansible playbooks, unchanged and fast",
		Long:          "Muster runs Ansible playbooks, unchanged and fast.\n\nThrough a link named ansible, ansible-playbook, ansible-inventory or ansible-vault, it acts as that command.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("version", false, "show the version and where settings come from")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(a.commands()...)
	return root
}

func (a *app) execute(ctx context.Context, args []string) error {
	root := a.rootCommand()
	// Help and completion are not found here: cobra adds them as it starts.
	if command, _, err := root.Find(args); err == nil {
		var named []string
		if args, named, err = spellOutFlags(command, args); err != nil {
			return usageError(command, err)
		}
		if slices.Contains(named, "version") && command.Flag("version") == root.Flag("version") {
			return a.printVersion()
		}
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
