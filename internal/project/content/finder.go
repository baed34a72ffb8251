// Package content finds roles, collections, modules and plugins where Ansible would, without starting Python.
package content

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/host/module/builtin"
	"muster/internal/project/config"
)

// Kind is a type of plugin, spelled as its folder in a collection is.
type Kind string

// The kinds that muster looks for.
const (
	Modules     Kind = "modules"
	ModuleUtils Kind = "module_utils"
	Actions     Kind = "action"
	Filters     Kind = "filter"
	Tests       Kind = "test"
	Lookups     Kind = "lookup"
	Vars        Kind = "vars"
	Inventories Kind = "inventory"
	Caches      Kind = "cache"
	Callbacks   Kind = "callback"
	Connections Kind = "connection"
	Becomes     Kind = "become"
	Strategies  Kind = "strategy"
)

// Kinds returns every Kind.
func Kinds() []Kind {
	return []Kind{Modules, ModuleUtils, Actions, Filters, Tests, Lookups, Vars, Inventories, Caches, Callbacks, Connections, Becomes}
}

// folder is where plugins of the kind sit beside a playbook or in a role.
func (k Kind) folder() string {
	switch k {
	case Modules:
		return "library"
	case ModuleUtils:
		return string(k)
	}
	return string(k) + "_plugins"
}

// Finder resolves names. It is safe for concurrent use, and reads each folder once.
type Finder struct {
	// Warn hears of deprecated names. Set it before the first use.
	Warn diag.Warner
	// Rejected are the names that no task may use, and RejectedBy the file that lists them.
	Rejected   []string
	RejectedBy string
	// Carried, if it is set, has roles/ and collections/ that come ahead of all others. Set it before the first use.
	Carried string

	paths *config.Paths
	// absolute is where a path that the user gave leads.
	absolute     func(path string) string
	checksGroups bool
	core         *Core
	playbookDir  string
	cacheDir     string
	// native lists the modules that muster has itself, which resolve even when they are not installed.
	native []string
	*memory
}

type memory struct {
	mu sync.Mutex
	// playbookDirs and roots only grow.
	playbookDirs []string
	roots        []string
	// uses goes by folder.
	uses map[string]Use

	listings   memo[string, []os.DirEntry]
	configured memo[Kind, []string]
	routings   memo[string, *routing]
	replaced   memo[replacement, bool]
	bypassing  memo[string, bool]
}

// New returns a Finder, which reads nothing until it is asked. core is nil when no ansible-core is installed.
func New(cfg *config.Config, core *Core, playbookDir string) *Finder {
	f := &Finder{
		paths: &cfg.Paths, absolute: cfg.Absolute, checksGroups: cfg.ValidateActionGroupMetadata, core: core, playbookDir: playbookDir, cacheDir: config.CacheDir(),
		native: slices.Sorted(maps.Keys(builtin.Table())), memory: &memory{},
	}
	if playbookDir != "" {
		f.AddPlaybookDir(playbookDir)
	}
	return f
}

func (f *Finder) configuredPath(kind Kind) []string {
	p := f.paths
	return map[Kind][]string{
		Modules: p.Library, ModuleUtils: p.ModuleUtils, Actions: p.ActionPlugins, Filters: p.FilterPlugins,
		Tests: p.TestPlugins, Lookups: p.LookupPlugins, Vars: p.VarsPlugins, Inventories: p.InventoryPlugins,
		Caches: p.CachePlugins, Callbacks: p.CallbackPlugins, Connections: p.ConnectionPlugins, Becomes: p.BecomePlugins,
		Strategies: p.StrategyPlugins,
	}[kind]
}

// quiet returns a view of the Finder that reports no deprecations.
func (f *Finder) quiet() *Finder {
	view := *f
	view.Warn = nil
	return &view
}

// Core returns the installed ansible-core, or nil.
func (f *Finder) Core() *Core { return f.core }

// IsCorePath reports whether a file belongs to the installed ansible-core.
func (f *Finder) IsCorePath(path string) bool {
	return f.core != nil && strings.HasPrefix(path, f.core.Dir+"/")
}

// AddPlaybookDir adds the plugin folders and the `collections` folder beside a playbook.
func (f *Finder) AddPlaybookDir(dir string) {
	f.add(&f.playbookDirs, dir)
	f.AddPluginRoot(dir)
}

// AddPluginRoot adds the library, filter_plugins and such folders of a playbook or role. Earlier roots win.
func (f *Finder) AddPluginRoot(dir string) { f.add(&f.roots, dir) }

func (f *Finder) add(list *[]string, dir string) {
	dir = absolute(dir)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(*list, dir) {
		*list = append(*list, dir)
	}
}

func (f *Finder) snapshot(list *[]string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(*list)
}

// PlaybookDirs returns the folders given to AddPlaybookDir.
func (f *Finder) PlaybookDirs() []string { return f.snapshot(&f.playbookDirs) }

// CollectionHolders returns the folders whose `collections` folders come ahead of the configured ones.
func (f *Finder) CollectionHolders() []string {
	if f.Carried == "" {
		return f.PlaybookDirs()
	}
	return append([]string{f.Carried}, f.PlaybookDirs()...)
}

// Roots counts the folders added so far, and so tells whether the search has changed.
func (f *Finder) Roots() int { return len(f.snapshot(&f.roots)) + len(f.PlaybookDirs()) }

// AdjacentDirs returns the existing folders of a kind beside playbooks and in roles, in search order.
func (f *Finder) AdjacentDirs(kind Kind) []string {
	var dirs []string
	folder := kind.folder()
	for _, root := range f.snapshot(&f.roots) {
		if slices.ContainsFunc(f.list(root), func(entry os.DirEntry) bool { return entry.Name() == folder }) {
			dirs = append(dirs, filepath.Join(root, folder))
		}
	}
	return dirs
}

// Dirs returns the folders that hold the user's own plugins of a kind, in search order.
func (f *Finder) Dirs(kind Kind) []string {
	configured, _ := f.configured.get(kind, func() (dirs []string, _ error) {
		for _, dir := range f.configuredPath(kind) {
			children := f.subfolders(dir)
			dirs = append(dirs, children...)
			for _, child := range children {
				dirs = append(dirs, f.subfolders(child)...)
			}
			dirs = append(dirs, dir)
		}
		return dirs, nil
	})
	return append(f.AdjacentDirs(kind), configured...)
}

// LocalFiles returns the Python files in Dirs.
func (f *Finder) LocalFiles(kind Kind) []string {
	var files []string
	for _, dir := range f.Dirs(kind) {
		for _, entry := range f.list(dir) {
			if name := entry.Name(); strings.HasSuffix(name, ".py") && name != "__init__.py" {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	return files
}

func (f *Finder) subfolders(dir string) []string {
	var dirs []string
	for _, entry := range f.list(dir) {
		if path := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && isDir(path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// list returns a folder's entries by name; a folder that cannot be read has none.
func (f *Finder) list(dir string) []os.DirEntry {
	entries, _ := f.listings.get(dir, func() ([]os.DirEntry, error) { return os.ReadDir(dir) })
	return entries
}

// memo computes each key's result once.
type memo[K comparable, V any] struct {
	results sync.Map
	// under, if set, has results that count too, and is never added to.
	under *memo[K, V]
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	if m.under != nil {
		if once, ok := m.under.results.Load(key); ok {
			return once.(func() (V, error))()
		}
	}
	once, ok := m.results.Load(key)
	if !ok {
		once, _ = m.results.LoadOrStore(key, sync.OnceValues(compute))
	}
	return once.(func() (V, error))()
}
