package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/artifact"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module/builtin"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/action/catalog"
	"muster/internal/run/engine"
	"muster/internal/run/event"
)

// runFlags are those of every command that runs tasks on hosts.
type runFlags struct {
	workspaceFlags
	outputFlags
	connectionFlags
	passwords passwordFlags

	check, diff, listHosts bool
	forks                  string
	modulePath             []string
	runOnce, modules       string
	fetchVia               string
	// Only playbooks have these.
	tags, skipTags      []string
	startAt             string
	step, forceHandlers bool

	set *pflag.FlagSet
}

// registerReading adds the flags that a command needs to read playbooks without running them.
func (f *runFlags) registerReading(command *cobra.Command) {
	f.workspaceFlags.register(command)
	f.set = command.Flags()
	f.set.StringArrayVarP(&f.modulePath, "module-path", "M", nil, "`folders` of modules to search first, with colons between them")
}

func (f *runFlags) register(command *cobra.Command) {
	f.registerReading(command)
	f.outputFlags.register(command)
	f.connectionFlags.register(command)
	f.passwords.register(command)
	f.set.BoolVarP(&f.check, "check", "C", false, "change nothing, and say what would change")
	f.set.BoolVarP(&f.diff, "diff", "D", false, "show how files change")
	f.set.BoolVar(&f.listHosts, "list-hosts", false, "list the hosts that match, and run nothing")
	f.set.BoolVar(&f.flushCache, "flush-cache", false, "forget the cached facts of every host")
	f.set.StringVarP(&f.forks, "forks", "f", "", "work on at most this `number` of hosts at once, or on all (default: 5 for commands, downloads, packages and services)")
	completeWith(command, "forks", allForks)
	f.set.StringVar(&f.modules, "modules", "", "`kind` of modules: auto (native where there is one) or python")
	completeWith(command, "modules", "auto", "python")
	f.set.StringVar(&f.runOnce, "run-once", "", "`mode` for a run_once task that differs between hosts: per-variant (the default), warn or strict")
	completeWith(command, "run-once", runOnceModes()...)
	f.set.StringVar(&f.fetchVia, "fetch-via", "", "`who` fetches files and images: hosts (each for itself), controller, or the name of a host")
	completeWith(command, "fetch-via", "hosts", "controller")
}

func runOnceModes() []string {
	return []string{engine.RunOnceWarn, engine.RunOncePerVariant, engine.RunOnceStrict}
}

// openWorkspace reads the settings, and lays the command line over them.
func (a *app) openWorkspace(f *runFlags) (*workspace, error) {
	if err := cmp.Or(checkChoice("run-once", f.runOnce, runOnceModes()...), checkChoice("modules", f.modules, "auto", "python")); err != nil {
		return nil, err
	}
	forks, err := f.numberOfForks()
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	w, err := a.newWorkspace(&f.workspaceFlags)
	if err != nil {
		return nil, err
	}
	c := w.config
	f.connectionFlags.apply(&c.Connections)
	if c.Forks = max(1, cmp.Or(forks, c.Forks)); f.forks != "" {
		c.ForksSet, c.AllForks = forks > 0, forks == 0
	}
	c.RunOnce, c.Modules = cmp.Or(f.runOnce, c.RunOnce), cmp.Or(f.modules, c.Modules)
	c.FetchVia = cmp.Or(f.fetchVia, c.FetchVia)
	c.ForceHandlers = c.ForceHandlers || f.forceHandlers
	c.RunTags, c.SkipTags = append(c.RunTags, splitAll(f.tags, ",")...), append(c.SkipTags, splitAll(f.skipTags, ",")...)
	var library []string
	for _, dir := range splitAll(f.modulePath, ":") {
		library = append(library, absolute(dir))
	}
	c.Library = append(library, c.Library...)
	return w, nil
}

const allForks = "all"

// numberOfForks returns 0 when --forks gives no number.
func (f *runFlags) numberOfForks() (int, error) {
	if !f.set.Changed("forks") || f.forks == allForks {
		return 0, nil
	}
	forks, err := strconv.Atoi(f.forks)
	if err != nil {
		return 0, fmt.Errorf("--forks takes a number or %q, not %q", allForks, f.forks)
	} else if forks < 1 {
		return 0, errors.New("The number of processes (--forks) must be >= 1")
	}
	return forks, nil
}

func splitAll(given []string, separator string) []string {
	var parts []string
	for _, text := range given {
		for part := range strings.SplitSeq(text, separator) {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	return parts
}

func (w *workspace) newEngine(ctx context.Context, f *runFlags) (*engine.Engine, error) {
	if w.config.AllForks {
		// ansible_forks and plugins then see how many hosts can work at once.
		w.config.Forks = max(1, len(w.inventory.Hosts()))
	}
	store := vars.NewStore(vars.Options{
		Inventory: w.inventory, Config: w.config, Jinja: w.templates, Files: w.loader, Warn: w.bus.Warn,
		Extra: w.extraVars, Run: w.runVariables(f), Cache: w.facts,
	}, w.playbookDir)
	w.python.SetVariables(store)
	if f.flushCache {
		if err := w.flushFacts(); err != nil {
			return nil, err
		}
	}
	playbook.WarnIfReserved(w.bus.Warn, w.profile, w.extraVars)
	fetching := artifact.OptionsFrom(w.config.Muster)
	fetching.Observer = action.ArtifactEvents{Bus: w.bus}
	var trace func(line string)
	if max(w.verbosity, w.config.LogVerbosity) >= 3 {
		trace = func(line string) { w.bus.Emit(event.Message{Verbosity: 3, Text: line}) }
	}
	services := &action.Services{
		Artifacts: artifact.New(fetching),
		Config:    w.config, Profile: w.profile, Files: w.loader, Content: w.content, Bus: w.bus,
		Pool: remote.NewPool(remote.Options{LocalDir: w.playbookDir, Trace: trace, Terminal: w.sshTerminal(ctx)}), Modules: builtin.Table(), Actions: catalog.Actions(),
		Python: action.ForkedPython{Python: w.python}, ForcePython: w.config.Modules == "python", Stream: f.stream, Verbosity: w.verbosity, Terminal: terminal{w.app},
	}
	loader := &playbook.Loader{
		Files: w.loader, Content: w.content, Config: w.config, Profile: w.profile, Warn: w.bus.Warn,
		Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
			return store.RenderStatic(ctx, play, task, raw)
		},
	}
	return engine.New(engine.Options{
		Services: services, Loader: loader, Vars: store, Jinja: w.templates, Connections: &remote.Defaults{Connections: w.config.Connections, Replaced: w.content.Replaces},
		Check: f.check, Diff: f.diff || w.config.DiffAlways, StartAt: f.startAt, Step: f.step, Impatient: w.impatient,
		Tags: playbook.TagFilter{Only: w.config.RunTags, Skip: w.config.SkipTags},
	}), nil
}

// askPasswords gives the engine the passwords that the command line or the settings ask for.
func (w *workspace) askPasswords(ctx context.Context, f *runFlags, e *engine.Engine) error {
	if err := w.readPasswords(ctx, &f.passwords); err != nil {
		return err
	}
	e.Connections.Password, e.Connections.BecomePassword = w.passwords.login, w.passwords.become
	return nil
}

// runVariables are the magic variables that describe the command line.
func (w *workspace) runVariables(f *runFlags) *value.Dict {
	tags := w.config.RunTags
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	python := "/usr/bin/python3"
	if w.core != nil {
		python = w.core.Python
	}
	set := value.NewDict().Set("ansible_version", versionVariable(w.profile.Version)).
		Set("ansible_check_mode", value.Bool(f.check)).Set("ansible_diff_mode", value.Bool(f.diff || w.config.DiffAlways)).
		Set("ansible_forks", value.Int(w.config.Forks)).Set("ansible_verbosity", value.Int(w.verbosity)).
		Set("ansible_inventory_sources", value.Strings(w.inventory.Sources())).
		Set("ansible_run_tags", value.Strings(tags)).Set("ansible_skip_tags", value.Strings(w.config.SkipTags)).
		Set("ansible_playbook_python", value.String(python)).Set("ansible_config_file", value.None)
	if w.config.File != "" {
		set.Set("ansible_config_file", value.String(w.config.File))
	}
	if f.limit != "" {
		set.Set("ansible_limit", value.String(f.limit))
	}
	return set
}

func versionVariable(version string) *value.Dict {
	about := value.NewDict().Set("string", value.String(version)).Set("full", value.String(version))
	parts := append(strings.Split(version, "."), "0", "0")
	for i, name := range []string{"major", "minor", "revision"} {
		if number, err := strconv.Atoi(parts[i]); err == nil {
			about.Set(name, value.Int(number))
		} else {
			about.Set(name, value.String(parts[i]))
		}
	}
	return about
}

// playbookError gives a fault in a playbook Ansible's exit code for it.
func playbookError(err error) error {
	if _, absent := errors.AsType[playbook.NotFoundError](err); absent {
		return err
	}
	return loadError(err)
}

// runBooks runs playbooks until one fails.
func runBooks(ctx context.Context, e *engine.Engine, count int, load func(i int) (*playbook.Playbook, error)) error {
	defer e.Close()
	for i := range count {
		book, err := load(i)
		if err != nil {
			return playbookError(err)
		}
		code, err := e.Run(ctx, book)
		if _, syntax := errors.AsType[engine.SyntaxError](err); syntax {
			return playbookError(err)
		}
		if err != nil {
			return err
		}
		if code != engine.ExitOK {
			return &exitError{code: code}
		}
	}
	e.Finish()
	return nil
}

// terminal lets tasks ask the person who started the run.
type terminal struct{ *app }

func (t terminal) Ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	if !isTerminal(t.stdin) {
		return "", action.ErrNoTerminal
	}
	return t.prompt(ctx, prompt, hidden)
}

func (t terminal) Streams() (io.Reader, io.Writer) { return t.stdin, t.stdout }

func (t terminal) ReadLine(ctx context.Context, prompt string) (string, error) {
	return t.prompt(ctx, prompt, false)
}
