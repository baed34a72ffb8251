package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/artifact/lockfile"
	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/session"
)

// sessionFlags are a session's options as the command line gives them. A command registers the groups that it has.
type sessionFlags struct {
	session.Options
	forks     string
	listHosts bool

	set *pflag.FlagSet
}

// registerInventory adds the flags of every command that reads an inventory.
func (f *sessionFlags) registerInventory(command *cobra.Command) {
	f.set = command.Flags()
	f.set.StringArrayVarP(&f.Inventory, "inventory", "i", nil, "inventory `source`: a file, a directory, or hosts with commas; may be repeated")
	alias(f.set, "inventory", "inventory-file")
	f.set.StringVarP(&f.Limit, "limit", "l", "", "keep only the hosts of this `pattern`, or of @FILE")
	f.set.Var(&f.Slice, "slice", "keep only share K of N of the inventory: every Nth host by name")
	f.set.StringArrayVarP(&f.ExtraVars, "extra-vars", "e", nil, "`variables` as key=value, YAML, JSON or @FILE; may be repeated")
	f.set.CountVarP(&f.Verbosity, "verbose", "v", "say more; may be repeated")
	f.set.StringVar(&f.Compat, "compat", "", "behaviour `profile`: next, current or classic (default: that of the installed ansible-core)")
	completeWith(command, "compat", compat.Names()...)
	registerVaultPasswords(command, &f.Vault)
}

// registerReading adds the flags that a command needs to read playbooks without running them.
func (f *sessionFlags) registerReading(command *cobra.Command) {
	f.registerInventory(command)
	f.set.StringArrayVarP(&f.ModulePath, "module-path", "M", nil, "`folders` of modules to search first, with colons between them")
}

// registerRunning adds the flags of every command that runs tasks on hosts.
func (f *sessionFlags) registerRunning(command *cobra.Command) {
	f.registerReading(command)
	registerOutput(command, &f.Output)
	registerConnection(command, &f.Connection)
	registerPasswords(command, &f.Passwords)
	f.set.BoolVarP(&f.Check, "check", "C", false, "change nothing, and say what would change")
	f.set.BoolVarP(&f.Diff, "diff", "D", false, "show how files change")
	f.set.BoolVar(&f.listHosts, "list-hosts", false, "list the hosts that match, and run nothing")
	f.set.BoolVar(&f.FlushCache, "flush-cache", false, "forget the cached facts of every host")
	f.set.StringVarP(&f.forks, "forks", "f", "", "work on at most this `number` of hosts at once, or on all (default: 5 for commands, downloads, packages and services)")
	completeWith(command, "forks", allForks)
	f.set.StringVar(&f.Modules, "modules", "", "`kind` of modules: auto (native where there is one) or python")
	completeWith(command, "modules", "auto", "python")
	f.set.StringVar(&f.RunOnce, "run-once", "", "`mode` for a run_once task that differs between hosts: per-variant (the default), warn or strict")
	completeWith(command, "run-once", executor.RunOnceModes()...)
	f.set.StringVar(&f.FetchVia, "fetch-via", "", "`who` fetches files and images: hosts (each for itself), controller, or the name of a host")
	completeWith(command, "fetch-via", "hosts", "controller")
}

// registerPlaybooks adds to those the flags that choose which of a playbook's tasks run.
func (f *sessionFlags) registerPlaybooks(command *cobra.Command) {
	f.registerRunning(command)
	f.registerTags()
	f.set.StringVar(&f.StartAt, "start-at-task", "", "start at the first task whose `name` matches")
	f.set.BoolVar(&f.Step, "step", false, "ask before each task")
	f.set.BoolVar(&f.ForceHandlers, "force-handlers", false, "run notified handlers even on a host that has failed")
}

func (f *sessionFlags) registerFailOnChange() {
	f.set.BoolVar(&f.FailOnChange, "fail-on-change", false,
		fmt.Sprintf("with --check, end with a summary of what would change, and exit with %d if anything would", event.ExitDrift))
}

func (f *sessionFlags) registerTags() {
	f.set.StringArrayVarP(&f.Tags, "tags", "t", nil, "run only the tasks with these `tags`")
	f.set.StringArrayVar(&f.SkipTags, "skip-tags", nil, "leave out the tasks with these `tags`")
}

func registerOutput(command *cobra.Command, o *session.Output) {
	flags := command.Flags()
	flags.StringVar(&o.Format, "output", "", "`format` of the output: default, compact (changes and failures only) or json (one event a line)")
	completeWith(command, "output", session.OutputFormats()...)
	flags.BoolVar(&o.Stream, "stream", false, "show the output of command and shell tasks as it is written")
	flags.BoolVar(&o.Slowest, "profile", false, "end with the round trips, the slowest tasks, and those that ran in Python")
	flags.BoolVar(&o.ShowSecrets, "show-secrets", false, "mask nothing on the console but the results of no_log tasks; logs and the history stay masked")
	flags.BoolVar(&o.NoHistory, "no-history", false, "do not record this run in the history")
	flags.StringVar(&o.ARAServer, "ara-server", "", "also record this run into the ARA server at this `URL`")
}

func registerPinning(command *cobra.Command, p *session.Pinning) {
	flags := command.Flags()
	flags.StringVar(&p.Preflight, "preflight", "", "first check that every file and image exists; with the `mode` strict, an inconclusive check stops the run too")
	flags.Lookup("preflight").NoOptDefVal = session.PreflightNormal
	completeWith(command, "preflight", session.PreflightNormal, session.PreflightStrict)
	flags.BoolVar(&p.Locked, "locked", false, "deliver the bytes that the lock file lists, and refuse what it does not list")
	flags.BoolVar(&p.RecordLock, "record-lock", false, "hold to the lock file, and add to it what the run fetches besides")
	flags.Var((*paths)(&p.Bundles), "bundle", "take every artifact from this `archive`, and none from the network; repeat it for those that it builds on")
	registerTrustedKey(command, &p.TrustedKey)
	flags.BoolVar(&p.AllowNetwork, "allow-network", false, "with --bundle, start although a task will fetch what no bundle brings")
	registerLockFile(command, &p.LockFile)
}

func registerLockFile(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "lock-file", lockfile.DefaultName, "`path` of the lock file")
}

const pointlessKey = "pointless"

// registerPointless adds a flag of Ansible's that cannot have an effect here, for the reason given.
func registerPointless(flags *pflag.FlagSet, name, shorthand, reason string) {
	flags.StringP(name, shorthand, "", "")
	flag := flags.Lookup(name)
	flag.Hidden, flag.Annotations = true, map[string][]string{pointlessKey: {reason}}
}

func (f *sessionFlags) warnOfPointless(warn diag.Warner) {
	if f.set == nil {
		return
	}
	f.set.Visit(func(flag *pflag.Flag) {
		if reason := flag.Annotations[pointlessKey]; reason != nil {
			warn.Warnf(diag.Pos{}, "--%s has no effect, since %s.", flag.Name, reason[0])
		}
	})
}

// options checks the flags.
func (f *sessionFlags) options() (o session.Options, err error) {
	o = f.Options
	if err := cmp.Or(session.CheckChoice("run-once", o.RunOnce, executor.RunOnceModes()...), session.CheckChoice("modules", o.Modules, "auto", "python")); err != nil {
		return o, err
	}
	if err := o.CheckFailOnChange(); err != nil {
		return o, err
	}
	if f.set != nil && f.set.Changed("forks") {
		if o.Forks, err = parseForks(f.forks); err != nil {
			return o, session.UsageError{Err: err}
		}
	}
	return o, nil
}

const allForks = "all"

func parseForks(text string) (int, error) {
	if text == allForks {
		return session.AllForks, nil
	}
	forks, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("--forks takes a number or %q, not %q", allForks, text)
	} else if forks < 1 {
		return 0, errors.New("The number of processes (--forks) must be >= 1")
	}
	return forks, nil
}
