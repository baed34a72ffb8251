package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/datafile"
	"muster/internal/py/pyregex"
	"muster/internal/template/jinja"
)

const defaultSource = "/etc/ansible/hosts"

// Options say how sources are read. Each may be left out.
type Options struct {
	Config  *config.Config
	Profile *compat.Profile
	Loader  *datafile.Loader
	Warn    diag.Warner
	Slice   Slice
	// Given are added to the hosts of the sources.
	Given []Given
	// Say hears how the sources are read, for -vvv.
	Say func(text string)
	// Templates and ExtraVars serve the constructed and generator plugins.
	Templates *jinja.Env
	ExtraVars *value.Dict
	// CachedFacts gives constructed a host's variables from the fact cache, or nil.
	CachedFacts func(host string) *value.Dict
	// LocalPython is the interpreter of the implicit localhost.
	LocalPython string
	Plugins     Plugins
	VarsPlugins VarsPlugins
	// SkipScripts takes a program for a source with no hosts, and does not run it.
	SkipScripts bool
}

// Plugins runs the inventory plugins that muster does not have itself.
type Plugins interface {
	// ParseInventory returns what the plugin adds to the inventory so far, laid out as an inventory script's
	// output with `_meta.hostvars`, or nil when the plugin declines the source.
	ParseInventory(ctx context.Context, plugin, source string, soFar *Inventory) (*value.Dict, error)
}

// Load reads the sources in order: files, directories, or lists of hosts with commas.
// One that cannot be read gives warnings, unless the settings make that an error.
func Load(ctx context.Context, sources []string, options Options) (*Inventory, error) {
	if options.Config == nil {
		options.Config = config.Default()
	}
	if options.Say == nil {
		options.Say = func(string) {}
	}
	options.Profile = cmp.Or(options.Profile, compat.Current())
	options.Loader = cmp.Or(options.Loader, &datafile.Loader{Warn: options.Warn})
	options.Templates = cmp.Or(options.Templates, &jinja.Env{Profile: options.Profile, Warn: options.Warn})
	inv := &Inventory{options: options, sourceDirs: map[string]string{}}
	for _, source := range sources {
		if source != "" && !options.isHostList(source) {
			var err error
			if source, err = options.Config.Process.Abs(options.Config.Expand(source)); err != nil {
				return nil, err
			}
		}
		if source != "" {
			inv.sources = append(inv.sources, source)
		}
	}
	return inv, inv.Reload(ctx)
}

func (o Options) isHostList(source string) bool {
	if !strings.Contains(source, ",") {
		return false
	}
	_, err := os.Stat(o.Config.Process.Path(source))
	return err != nil
}

// Reload reads the sources again, and repeats the changes made since.
func (inv *Inventory) Reload(ctx context.Context) error {
	r := &reader{Inventory: inv, Options: inv.options, ctx: ctx, previous: inv.hosts}
	inv.reset()
	if err := r.readAll(); err != nil {
		return err
	}
	inv.cut(inv.options.Slice)
	changes := inv.changes
	inv.changes = nil
	for _, again := range changes {
		again()
	}
	return nil
}

func (inv *Inventory) reset() {
	inv.version++
	inv.parsed = nil
	inv.hosts, inv.hostOrder = map[string]*Host{}, nil
	inv.groups, inv.groupOrder = map[string]*Group{}, nil
	inv.groupsValue, inv.varsFolders = nil, map[folderKey]varsFolder{}
	if inv.localhost != nil && inv.localhost.Implicit {
		inv.localhost.groups = nil
	} else {
		inv.localhost = nil
	}
	all, ungrouped := inv.ensureGroup(All), inv.ensureGroup(Ungrouped)
	all.Children, ungrouped.parents, ungrouped.Depth = []*Group{ungrouped}, []*Group{all}, 1
}

// reader is one pass over the sources.
type reader struct {
	*Inventory
	Options
	ctx      context.Context
	previous map[string]*Host
	// source is the one being read.
	source string
}

func (r *reader) readAll() error {
	for _, source := range r.sources {
		if err := r.read(source, nil); err != nil {
			return err
		}
	}
	r.readGiven()
	switch {
	case len(r.parsed) > 0:
		return r.reconcile()
	case r.Config.UnparsedIsFailed:
		return errors.New("No inventory was parsed, please check your configuration and options.")
	case r.Config.InventoryUnparsedWarning:
		r.Warn.Warnf(diag.Pos{}, "No inventory was parsed, only implicit localhost is available")
	}
	return nil
}

// read is given the directories it is inside, so that a link to one of them is not followed.
func (r *reader) read(source string, inside []os.FileInfo) (err error) {
	before := len(r.parsed)
	info, statErr := os.Stat(source)
	if statErr == nil && info.IsDir() {
		r.sourceDirs[source] = source
	} else if !r.isHostList(source) {
		r.sourceDirs[source] = filepath.Dir(source)
	}
	switch {
	case statErr != nil && source == defaultSource:
		return nil
	case statErr != nil || !info.IsDir():
		err = r.readFile(source)
	case !slices.ContainsFunc(inside, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
		err = r.readDirectory(source, append(inside, info))
	}
	if err = cmp.Or(err, r.ctx.Err()); err != nil || len(r.parsed) > before {
		return err
	}
	problem := diag.Warning{Msg: "Unable to parse " + source + " as an inventory source"}
	if statErr != nil {
		problem.Msg += "."
		problem.Help = "There is no such file; a list of hosts needs a comma, as in `-i web1,`."
	}
	if r.Config.AnyUnparsedIsFailed {
		return diag.Errorf(diag.Pos{}, "Completely failed to parse inventory source %s", source).WithHelp("%s", problem.Help)
	}
	r.Warn.Report(problem)
	return nil
}

func (r *reader) readDirectory(dir string, inside []os.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		ignored, err := r.ignores(entry.Name())
		if err == nil && !ignored {
			err = r.read(filepath.Join(dir, entry.Name()), inside)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) ignores(name string) (bool, error) {
	if name[0] == '.' || name == "group_vars" || name == "host_vars" || name == "vars_plugins" ||
		slices.ContainsFunc(r.Config.InventoryIgnoreExtensions, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
		return true, nil
	}
	if r.Profile.SkipsINIFiles && strings.HasSuffix(name, ".ini") {
		if _, origin, _ := r.Config.Setting("INVENTORY_IGNORE_EXTS"); origin == "default" {
			return true, nil
		}
	}
	for _, pattern := range r.Config.InventoryIgnorePatterns {
		re, err := pyregex.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("inventory_ignore_patterns: %w", err)
		}
		if match, err := re.Search(name); match != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}
