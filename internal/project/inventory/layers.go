package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
)

// Layer is one set of variables. Vars is shared, and must not be changed.
type Layer struct {
	Label string
	Vars  *value.Dict
}

// VarsPlugins runs the vars plugins other than host_group_vars.
type VarsPlugins interface {
	// Vars returns what the plugins give one host in its groups, or else the groups, for a folder; nil when there is nothing.
	// It is called often, and from any goroutine.
	Vars(dir string, host *Host, groups []*Group) (*value.Dict, error)
}

// Layers returns a host's variables from the inventory and from group_vars and host_vars, lowest precedence first.
// playbookDir may be "".
func (inv *Inventory) Layers(host *Host, playbookDir string) ([]Layer, error) {
	groups, s := inv.GroupsOf(host), inv.newStack(inv.sources, playbookDir)
	for _, step := range inv.options.Config.Precedence {
		scope, origin, _ := strings.Cut(step, "_")
		chosen := groups[1:]
		if scope == "all" {
			chosen = groups[:1]
		}
		switch origin {
		case "inventory":
			s.addInline(chosen)
		case "plugins_inventory":
			s.addFiles(s.inventoryDirs, nil, chosen)
		case "plugins_play":
			s.addFiles(s.playbookDirs, nil, chosen)
		default:
			inv.options.Warn.Warnf(diag.Pos{}, "Ignoring unknown variable precedence entry: %s", step)
		}
	}
	s.addHost(host)
	return s.layers, s.err
}

// HostLayers is the part of Layers that belongs to the host itself.
func (inv *Inventory) HostLayers(host *Host, playbookDir string) ([]Layer, error) {
	s := inv.newStack(inv.sources, playbookDir)
	s.addHost(host)
	return s.layers, s.err
}

// GroupLayers returns the variables of one group.
func (inv *Inventory) GroupLayers(group *Group, playbookDir string) ([]Layer, error) {
	s := inv.newStack(inv.sources, playbookDir)
	s.addInline([]*Group{group})
	s.addFiles(slices.Concat(s.inventoryDirs, s.playbookDirs), nil, []*Group{group})
	return s.layers, s.err
}

// Flatten combines layers as hash_behaviour says.
func (inv *Inventory) Flatten(layers []Layer) *value.Dict {
	vars := value.NewDict()
	for _, layer := range layers {
		for key, v := range layer.Vars.All() {
			inv.setVar(vars, key, v)
		}
	}
	return vars
}

// stack collects layers, and keeps the first error.
type stack struct {
	inv                         *Inventory
	inventoryDirs, playbookDirs []string
	layers                      []Layer
	err                         error
}

func (inv *Inventory) newStack(sources []string, playbookDir string) *stack {
	s := &stack{inv: inv}
	for _, source := range sources {
		if dir, ok := inv.sourceDirs[source]; ok {
			s.inventoryDirs = append(s.inventoryDirs, dir)
		}
	}
	if playbookDir != "" {
		s.playbookDirs = []string{playbookDir}
	}
	return s
}

func (s *stack) add(label string, vars *value.Dict) {
	if vars.Len() > 0 {
		s.layers = append(s.layers, Layer{label, vars})
	}
}

func (s *stack) addInline(groups []*Group) {
	for _, group := range groups {
		s.add("inventory group "+group.Name, group.Vars)
	}
}

func (s *stack) addHost(host *Host) {
	s.add("inventory host "+host.Name, host.Vars)
	s.addFiles(slices.Concat(s.inventoryDirs, s.playbookDirs), host, nil)
}

// addFiles adds what each folder has for the host, or else for the groups.
func (s *stack) addFiles(dirs []string, host *Host, groups []*Group) {
	enabled := slices.ContainsFunc(s.inv.options.Config.VarsPluginsEnabled, func(name string) bool {
		return fqcn.Short(name) == "host_group_vars"
	})
	for _, dir := range dirs {
		if enabled && host != nil {
			s.addFrom(dir, "host_vars", host.Name)
		}
		for i := 0; enabled && i < len(groups); i++ {
			s.addFrom(dir, "group_vars", groups[i].Name)
		}
		if plugins := s.inv.options.VarsPlugins; plugins != nil && s.err == nil {
			var vars *value.Dict
			if host != nil {
				vars, s.err = plugins.Vars(dir, host, s.inv.GroupsOf(host))
			} else {
				vars, s.err = plugins.Vars(dir, nil, groups)
			}
			s.add("vars plugins", vars)
		}
	}
}

func (s *stack) addFrom(dir, kind, name string) {
	if s.err == nil {
		var layers []Layer
		layers, s.err = s.inv.varsFolder(dir, kind).layers(name)
		s.layers = append(s.layers, layers...)
	}
}

// varsFolder is a group_vars or host_vars folder. It is listed once, and each entry is loaded once.
type varsFolder map[string]func() ([]Layer, error)

type folderKey struct{ dir, kind string }

func (f varsFolder) layers(name string) ([]Layer, error) {
	if load := f[name]; load != nil {
		return load()
	}
	return nil, nil
}

func (inv *Inventory) varsFolder(dir, kind string) varsFolder {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if folder := inv.varsFolders[folderKey{dir, kind}]; folder != nil {
		return folder
	}
	folder, path := varsFolder{}, filepath.Join(dir, kind)
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		inv.options.Warn.Warnf(diag.Pos{}, "Skipping %s: %v", kind, err)
	}
	for _, entry := range entries {
		for _, name := range []string{entry.Name(), strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))} {
			folder[name] = sync.OnceValues(func() ([]Layer, error) { return inv.loadLayers(path, name) })
		}
	}
	inv.varsFolders[folderKey{dir, kind}] = folder
	return folder
}

// expectVars looks afresh for the files of a host or group added during a run, which may have written them.
func (inv *Inventory) expectVars(kind, name string) {
	for key, folder := range inv.varsFolders {
		if key.kind == kind && filepath.IsLocal(name) {
			folder[name] = sync.OnceValues(func() ([]Layer, error) { return inv.loadLayers(filepath.Join(key.dir, kind), name) })
		}
	}
}

func (inv *Inventory) loadLayers(dir, name string) (layers []Layer, err error) {
	for _, path := range inv.options.Loader.FindVarsFiles(dir, name) {
		vars, err := inv.options.Loader.LoadVars(path)
		if err != nil {
			return nil, err
		}
		layers = append(layers, Layer{filepath.Base(dir) + "/" + name, vars})
	}
	return layers, nil
}
