package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/fleet"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/run/engine"
	"muster/internal/run/event"
)

// modelFlags are those of every command that works on a model's hosts.
type modelFlags struct {
	runFlags
	json bool
}

func (f *modelFlags) register(command *cobra.Command) {
	f.workspaceFlags.register(command)
	f.connectionFlags.register(command)
	f.passwords.register(command)
	f.set = command.Flags()
	f.set.BoolVar(&f.json, "json", false, "print the units as JSON, and all else on standard error")
}

// changeFlags are those of the commands that change an application.
type changeFlags struct {
	modelFlags
	request                 apps.Request
	config                  []string
	configFile, constraints string
}

func (f *changeFlags) register(command *cobra.Command) {
	f.modelFlags.register(command)
	f.outputFlags.register(command)
	f.set.BoolVarP(&f.check, "check", "C", false, "show the plan, and change nothing")
	f.set.BoolVarP(&f.diff, "diff", "D", false, "show how the steps change files")
	f.set.StringVar(&f.request.Catalog, "catalog", "", "the catalog: a registry's `repository`, or a folder's path (default: the units' own, else the setting catalog)")
}

func (f *changeFlags) registerOrigin() {
	f.set.StringVar(&f.request.Channel, "channel", "", "the `channel` to follow, as track/risk/branch (default: the units' own, else latest/stable)")
	f.set.IntVar(&f.request.Revision, "revision", 0, "take the revision with this `number`, whatever the channel holds")
}

func (f *changeFlags) registerConfig() {
	f.set.StringArrayVar(&f.config, "config", nil, "set an `option=value`; may be repeated")
	f.registerConfigFile()
}

func (f *changeFlags) registerConfigFile() {
	f.set.StringVar(&f.configFile, "config-file", "", "YAML `file` of options and their values, which may be in a vault")
}

func (f *changeFlags) registerRolling() {
	f.set.StringArrayVar(&f.request.Reset, "reset", nil, "return this `option` to its default; may be repeated")
	f.set.IntVar(&f.request.Serial, "serial", 1, "change this `number` of units at once")
}

func (f *changeFlags) registerConstraints() {
	f.set.StringVar(&f.constraints, "constraints", "", "what new units' hosts need, as `pairs` such as 'arch=arm64 cores=2 mem=4G'")
}

func (f *changeFlags) registerForce() {
	f.set.BoolVar(&f.request.Force, "force", false, "forget the units that go, without running their remove step")
}

// completeRequest adds what needs the workspace, or depends on whether a flag was given.
func (w *workspace) completeRequest(f *changeFlags) error {
	for _, name := range []string{"revision", "units", "serial"} {
		if n, _ := f.set.GetInt(name); f.set.Changed(name) && n < 1 {
			return optionsError("--%s must be 1 or more", name)
		}
	}
	r := &f.request
	if f.set.Changed("constraints") {
		r.Constraints = &f.constraints
	}
	if r.Config == nil {
		r.Config = map[string]string{}
	}
	if err := w.readConfigFile(f.configFile, r.Config); err != nil {
		return err
	}
	for i, pair := range f.config {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return optionsError("config value number %d is not of the form OPTION=VALUE", i+1)
		}
		r.Config[name] = text
	}
	return nil
}

func (w *workspace) readConfigFile(path string, into map[string]string) error {
	if path == "" {
		return nil
	}
	// The file may hold secrets in the clear, so it stays out of the history.
	reader := &datafile.Loader{Keyring: w.keyring, DuplicateKeys: "error"}
	options, err := reader.LoadVars(path)
	if err != nil {
		return loadError(err)
	}
	for name, v := range options.Fields() {
		switch given := v.(type) {
		case value.Vaulted:
			v, err = w.keyring.DecryptValue(given)
		case value.Str, value.Int, value.Float, value.Bool:
		default:
			err = diag.Errorf(options.KeyPos(name), "the option %s must be text, a number or a boolean, not a %s", name, v.TypeName())
		}
		if err != nil {
			return err
		}
		into[name] = value.Text(v)
	}
	return nil
}

// hideConfig blanks config values in the recorded command line, since it is not yet known which are secret.
func hideConfig(args, pairs []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		for _, pair := range pairs {
			if arg == pair || strings.HasSuffix(arg, "="+pair) {
				args[i] = strings.TrimSuffix(arg, pair[strings.IndexByte(pair, '=')+1:]) + event.Mask
			}
		}
	}
	return args
}

func (a *app) changeApplication(ctx context.Context, f *changeFlags) error {
	// With --json the run is shown on standard error.
	out := *a
	if f.json {
		a.stdout = a.stderr
	}
	a.args = hideConfig(a.args, f.config)
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	var plan *apps.Plan
	err = w.reported(ctx, &f.outputFlags, runInfo{check: f.check}, func() error {
		return w.withModel(ctx, &f.modelFlags, func(m *apps.Manager, e *engine.Engine) (err error) {
			plan, err = w.planAndRoll(ctx, f, m, e)
			return err
		})
	})
	if exit, _ := errors.AsType[*exitError](err); exit != nil && exit.code == 0 && f.json {
		return out.printJSON(plan.Report())
	}
	return err
}

func (w *workspace) planAndRoll(ctx context.Context, f *changeFlags, m *apps.Manager, e *engine.Engine) (*apps.Plan, error) {
	if err := w.completeRequest(f); err != nil {
		return nil, err
	}
	w.bus.Emit(event.RunNamed{Name: fmt.Sprintf("%s %s", f.request.Operation, f.request.Name)})
	plan, err := m.Plan(ctx, &f.request, !f.check)
	if err != nil {
		return nil, err
	}
	w.bus.Emit(event.Message{Text: strings.TrimSuffix(planText(plan), "\n")})
	if f.check {
		return plan, nil
	}
	defer e.Recap()
	return plan, m.Roll(ctx, plan)
}

// readModel is withModel for a command that is not a run.
func (a *app) readModel(ctx context.Context, f *modelFlags, use func(*apps.Manager) error) error {
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	return w.withModel(ctx, f, func(m *apps.Manager, _ *engine.Engine) error { return use(m) })
}

// withModel owns all that a command opens: each thing is opened when it is first needed, shared, and closed here.
func (w *workspace) withModel(ctx context.Context, f *modelFlags, use func(*apps.Manager, *engine.Engine) error) error {
	// An empty folder stands for the playbook's, so that only the inventory's own group_vars apply.
	workDir, err := os.MkdirTemp("", "muster-app-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	if err := w.load(ctx, workDir); err != nil {
		return err
	}
	hosts, err := w.inventory.Select([]string{"all"}, "")
	if err != nil {
		return err
	}
	return applicationError(w.withEngine(ctx, &f.runFlags, func(e *engine.Engine) error {
		if err := w.askPasswords(ctx, &f.runFlags, e); err != nil {
			return err
		}
		model := fleet.New(e, inventory.Names(hosts), workDir)
		defer model.Close()
		open := func(location string) (*catalog.Catalog, error) { return w.openCatalog(e.Artifacts, location) }
		return use(&apps.Manager{Fleet: model, Catalog: open, OnSecret: w.bus.AddSecret}, e)
	}))
}

func applicationError(err error) error {
	switch {
	case errors.Is(err, apps.ErrStepFailed):
		return &exitError{apps.ExitStepFailed, err}
	case errors.Is(err, apps.ErrTooFewHosts):
		return &exitError{apps.ExitTooFewHosts, err}
	case errors.Is(err, apps.ErrUnknownHosts):
		return &exitError{apps.ExitUnknownHosts, err}
	}
	return err
}
