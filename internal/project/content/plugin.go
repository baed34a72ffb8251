package content

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
)

// Plugin is a name resolved to a file.
type Plugin struct {
	// Name is the full name after redirects. A plugin from the user's folders is in ansible.legacy.
	Name string
	// Path is empty for a module that muster has but that is not installed. Filters and tests, whose names
	// are only known to Python, have the folder that would hold them.
	Path string
	// Local is set for a plugin from the user's folders.
	Local bool
	// action is the action plugin that the collection routes this module to.
	action string
}

// ResolvePlugin finds a plugin by its short or full name. It reports deprecations, and fails for a removed plugin.
// Use LocalFiles for the user's own filters and tests.
func (f *Finder) ResolvePlugin(kind Kind, name string) (Plugin, bool, error) {
	return f.resolve(kind, name, nil)
}

// Replaces reports whether one of the user's own files answers to a plugin's name.
func (f *Finder) Replaces(kind, name string) bool {
	name = strings.TrimPrefix(name, fqcn.Legacy+".")
	found, _ := f.replaced.get(replacement{kind, name, f.Roots()}, func() (bool, error) {
		return f.findLocal(Kind(kind), name) != "", nil
	})
	return found
}

// replacement is a question to Replaces, which every task asks.
type replacement struct {
	kind, name string
	roots      int
}

func (f *Finder) resolve(kind Kind, name string, collections []string) (Plugin, bool, error) {
	if name == "" || strings.Contains(name, "/") {
		return Plugin{}, false, nil
	}
	if _, _, full := fqcn.Split(name); full {
		return f.follow(kind, name, nil)
	}
	if !slices.Contains(collections, fqcn.Builtin) && !slices.Contains(collections, fqcn.Legacy) {
		collections = append(slices.Clip(collections), fqcn.Legacy)
	}
	for _, collection := range collections {
		if plugin, found, err := f.follow(kind, collection+"."+name, nil); found || err != nil {
			return plugin, found, err
		}
	}
	return Plugin{}, false, nil
}

// follow resolves a full name, having come through the names in trail. When nothing is found,
// the Plugin still has the name that the redirects ended at.
func (f *Finder) follow(kind Kind, name string, trail []string) (Plugin, bool, error) {
	if slices.Contains(trail, name) {
		return Plugin{}, false, fmt.Errorf("plugin redirect loop resolving %s (path: %s)", trail[0], strings.Join(trail, ", "))
	}
	collection, resource, _ := fqcn.Split(name)
	if collection == fqcn.Legacy {
		if path := f.findLocal(kind, resource); path != "" {
			return Plugin{Name: name, Path: path, Local: true}, true, nil
		}
		collection, name = fqcn.Builtin, fqcn.Builtin+"."+resource
	}
	plugin := Plugin{Name: name, Path: f.findInstalled(kind, collection, resource)}
	if plugin.Path != "" {
		f.noteCollection(collection, slices.Contains(f.native, name))
	}
	if kind == Modules || kind == Actions {
		// What follows keeps a run of native modules from reading any routing file.
		if slices.Contains(f.native, name) || collection == fqcn.Builtin && (plugin.Path != "" || isCoreModule(resource)) {
			return plugin, kind == Modules || plugin.Path != "", nil
		}
		if name == fqcn.Builtin+".yum" { // the releases that lack it send it on
			return f.follow(kind, fqcn.Builtin+".dnf", append(trail, name))
		}
		if moved, ok := f.nativeName(resource); ok && collection == fqcn.Builtin {
			return f.follow(kind, moved, append(trail, name))
		}
	}
	route, err := f.route(kind, collection, resource)
	if err != nil {
		return Plugin{}, false, err
	}
	if route.Redirect != "" {
		f.noteCollection(collection, false)
		return f.follow(kind, route.Redirect, append(trail, name))
	}
	plugin.action = route.Action
	return plugin, plugin.Path != "", nil
}

func (f *Finder) findLocal(kind Kind, name string) string {
	if kind == Filters || kind == Tests {
		return ""
	}
	dirs := f.Dirs(kind)
	// A leading underscore is how plugins were once marked as deprecated.
	for _, name := range []string{name, "_" + name} {
		for _, dir := range dirs {
			if path := f.findIn(dir, kind, name); path != "" {
				return path
			}
		}
	}
	return ""
}

func (f *Finder) findInstalled(kind Kind, collection, resource string) string {
	var dir string
	switch core := f.core; {
	case collection != fqcn.Builtin:
		root, installed := f.CollectionDir(collection)
		if !installed {
			return ""
		}
		dir = filepath.Join(root, "plugins", string(kind))
	case core == nil:
		return ""
	case kind == Modules:
		dir = filepath.Join(core.Dir, "modules")
	default:
		dir = filepath.Join(core.Dir, "plugins", string(kind))
	}
	subdirs, name := filepath.Split(dotsToSlashes(resource))
	dir = filepath.Join(dir, subdirs)
	if kind == Filters || kind == Tests {
		if len(f.list(dir)) == 0 {
			return ""
		}
		return dir
	}
	return f.findIn(dir, kind, name)
}

// findIn returns the file in dir that provides name. A module may have any extension; Python's comes first.
func (f *Finder) findIn(dir string, kind Kind, name string) string {
	entries := f.list(dir)
	first, _ := slices.BinarySearchFunc(entries, name, func(entry os.DirEntry, name string) int { return strings.Compare(entry.Name(), name) })
	found := ""
	for _, entry := range entries[first:] {
		file := entry.Name()
		if !strings.HasPrefix(file, name) {
			break
		}
		path := filepath.Join(dir, file)
		if file != name && stem(file) != name || name == "__init__" || !entry.Type().IsRegular() && !isFile(path) {
			continue
		}
		if filepath.Ext(file) == ".py" {
			return path
		}
		if kind == Modules && found == "" && !isNotModule(file) {
			found = path
		}
	}
	return found
}

func isNotModule(file string) bool {
	switch filepath.Ext(file) {
	case ".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".yaml", ".yml", ".ini":
		return true
	}
	return strings.HasSuffix(file, "~")
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }
