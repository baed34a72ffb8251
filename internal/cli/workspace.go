package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/record/report"
	"muster/internal/run/bridge"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// workspaceFlags are those of every command that reads an inventory.
type workspaceFlags struct {
	vaultFlags
	compat    string
	sources   []string
	limit     string
	slice     inventory.Slice
	extraVars []string
	verbosity int
	// flushCache is a flag of the commands that run tasks.
	flushCache bool
}

func (f *workspaceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.sources, "inventory", "i", nil, "inventory `source`: a file, a directory, or hosts with commas; may be repeated")
	alias(flags, "inventory", "inventory-file")
	flags.StringVarP(&f.limit, "limit", "l", "", "keep only the hosts of this `pattern`, or of @FILE")
	flags.Var(&f.slice, "slice", "keep only share K of N of the inventory: every Nth host by name")
	flags.StringArrayVarP(&f.extraVars, "extra-vars", "e", nil, "`variables` as key=value, YAML, JSON or @FILE; may be repeated")
	flags.CountVarP(&f.verbosity, "verbose", "v", "say more; may be repeated")
	flags.StringVar(&f.compat, "compat", "", "behaviour `profile`, current or classic (default: that of the installed ansible-core)")
	completeWith(command, "compat", compat.Names()...)
	f.vaultFlags.register(command)
}

// workspace is what a command knows about the user's project. newWorkspace fills in the settings, and load the rest.
type workspace struct {
	*app
	flags  *workspaceFlags
	config *config.Config
	// core is nil when no ansible-core is installed.
	core *content.Core
	// profile.Version is what ansible_version reports.
	profile   *compat.Profile
	verbosity int
	// callbacks is nil for a command that runs no callback plugins.
	callbacks *bridge.CallbackOptions
	// passwords is nil until they have been asked for.
	passwords *passwords

	playbookDir string
	keyring     *vault.Keyring
	loader      *datafile.Loader
	content     *content.Finder
	plugins     *plugins.Registry
	templates   *jinja.Env
	extraVars   *value.Dict
	inventory   *inventory.Inventory
	facts       vars.FactCache
}

func (a *app) newWorkspace(flags *workspaceFlags) (*workspace, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot find the working directory: %w", err)
	}
	w := &workspace{app: a, flags: flags}
	if w.config, err = config.Load(os.LookupEnv, cwd, a.bus.Warn); err != nil {
		return nil, &exitError{exitBadOptions, err}
	}
	if w.core, err = content.DetectCore(os.Getenv, config.CacheDir()); err != nil {
		return nil, err
	}
	if err := w.chooseProfile(); err != nil {
		return nil, &exitError{exitBadOptions, err}
	}
	if w.profile.PluralCollectionsPath && w.config.OlderCollectionsPath != nil {
		w.config.CollectionsPath = w.config.OlderCollectionsPath
	}
	w.verbosity = w.config.Verbosity + flags.verbosity
	options := w.problemOptions()
	options.Stdout = a.stderr // which keeps messages out of a command's own output
	a.setConsole(report.NewConsole(options))
	return w, nil
}

func (w *workspace) chooseProfile() (err error) {
	w.profile = compat.Current()
	if w.core != nil {
		w.profile = compat.ForCore(w.core.Major, w.core.Minor)
	}
	if name := cmp.Or(w.flags.compat, w.config.Compat); name != "" {
		if w.profile, err = compat.Named(name); err != nil {
			return err
		}
	}
	if w.core != nil {
		w.profile.Version = w.core.Version
	}
	w.profile.Version = cmp.Or(w.config.AnsibleVersion, w.profile.Version)
	return nil
}

// load asks for vault passwords, and reads the extra variables and the inventory.
// With no playbookDir, the setting playbook_dir or the working directory stands in.
func (w *workspace) load(ctx context.Context, playbookDir string) (err error) {
	if w.playbookDir, err = filepath.Abs(cmp.Or(playbookDir, w.config.PlaybookDir)); err != nil {
		return err
	}
	if w.keyring, err = w.openKeyring(ctx, w.vaultIDs(&w.flags.vaultFlags), false); err != nil {
		return err
	}
	// The passwords are known by now, and what follows are inline values.
	w.keyring.OnSecret = func(text string) { w.bus.AddSecrets(value.String(text)) }
	w.loader = &datafile.Loader{
		Keyring: w.keyring, Warn: w.bus.Warn, Profile: *w.profile,
		DuplicateKeys: w.config.DuplicateDictKey, Extensions: w.config.YAMLExtensions,
		OnRead:   func(src *diag.Source) { w.bus.Emit(event.SourceRead{Source: src}) },
		OnSecret: w.bus.AddSecrets,
	}
	w.content = content.New(w.config, w.core, w.playbookDir)
	w.content.Warn = w.bus.Warn
	if err := w.readRejectList(); err != nil {
		return err
	}
	if err := w.openPython(ctx); err != nil {
		return err
	}
	w.plugins = plugins.New(plugins.Options{Loader: w.loader, Config: w.config, Content: w.content, External: w.python})
	w.templates = &jinja.Env{
		Profile: w.profile, Plugins: w.plugins, Decrypt: w.keyring.DecryptValue, Warn: w.bus.WarnOfData, OnSecret: w.bus.AddMarked, Hushed: w.bus.Hushed,
		Native: w.config.Jinja2Native, AllowBrokenConditionals: w.config.AllowBrokenConditionals,
		Load: func(name string) (*diag.Source, error) { return w.loader.Text(filepath.Join(w.playbookDir, name)) },
	}
	if w.extraVars, err = w.readExtraVars(); err != nil {
		return err
	}
	w.python.SetCommandLine(bridge.CommandLine{ExtraVars: w.extraVars, FlushCache: w.flags.flushCache})
	return w.loadInventory(ctx)
}

func (w *workspace) loadInventory(ctx context.Context) (err error) {
	options := inventory.Options{
		Config: w.config, Profile: w.profile, Loader: w.loader, Warn: w.bus.Warn, Slice: w.flags.slice,
		Templates: w.templates, ExtraVars: w.extraVars, Plugins: w.python, VarsPlugins: w.python,
	}
	if w.facts, err = w.factCache(); err != nil {
		return err
	}
	options.CachedFacts = w.cachedFacts
	options.Say = func(text string) { w.bus.Emit(event.Message{Verbosity: 3, Text: text}) }
	if w.core != nil {
		options.LocalPython = w.core.Python
	}
	sources := w.flags.sources
	if sources == nil {
		sources = w.config.Inventory
	}
	if w.inventory, err = inventory.Load(ctx, sources, options); err != nil {
		return err
	}
	return w.inventory.SetLimit(w.flags.limit)
}

// requireHosts fails when the pattern and the limit leave nothing of an inventory that has hosts.
func (w *workspace) requireHosts(pattern string) ([]*inventory.Host, error) {
	empty := len(w.inventory.Hosts()) == 0
	if empty && w.config.LocalhostWarning && w.inventory.Host(pattern) == nil {
		w.bus.Warn(diag.Warning{Msg: "provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'"})
	}
	hosts, err := w.inventory.Select([]string{pattern}, "")
	if err == nil && len(hosts) == 0 && !empty {
		err = diag.Errorf(diag.Pos{}, "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.")
	}
	return hosts, err
}
