package bridge

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
)

// CommandLine is what inventory plugins can learn of the command line.
type CommandLine struct {
	ExtraVars *value.Dict
	// FlushCache has them ignore what they have cached.
	FlushCache bool
}

// SetCommandLine must come before the inventory is read.
func (b *Bridge) SetCommandLine(line CommandLine) { b.commandLine = line }

// SetVariables tells plugins of the run that is about to start.
func (b *Bridge) SetVariables(store *vars.Store) {
	b.runVars = store.Run
	if b.callbacks != nil {
		b.callbacks.variables = snapshot(store, len(b.callbacks.wanted()) > 0)
	}
}

// snapshot returns the variables as they are before the first task. Callback plugins get these and not the store's own,
// because they run while the engine waits for the bus, perhaps in the middle of changing the store.
func snapshot(store *vars.Store, withFiles bool) value.Scope {
	hostvars, shared := value.NewDict(), value.NewDict().Set("playbook_dir", value.String(store.PlaybookDir()))
	dir, top := store.PlaybookDir(), layered{shared, store.Run, store.Extra}
	store.ReadInventory(func(inv *inventory.Inventory) {
		shared.Set("groups", inv.GroupsValue()).Set("hostvars", hostvars)
		for _, host := range inv.Hosts() {
			identity := value.NewDict().Set("inventory_hostname", value.String(host.Name)).Set("group_names", value.Strings(inv.GroupNames(host)))
			scope := append(slices.Clip(top), identity)
			if withFiles {
				// A file that does not load fails the host's first task.
				layers, _ := inv.Layers(host, dir)
				for _, layer := range slices.Backward(layers) {
					scope = append(scope, layer.Vars)
				}
			}
			hostvars.Set(host.Name, value.Scoped{Scope: append(scope, host.Vars)})
		}
	})
	return top
}

// layered is a value.Scope of sets of variables, the strongest first.
type layered []*value.Dict

func (l layered) Lookup(name string) (value.Value, value.Marks, bool) {
	for _, layer := range l {
		if v, ok := layer.Get(name); ok {
			return v, 0, true
		}
	}
	return nil, 0, false
}

func (l layered) Names() []string {
	all := value.NewDict()
	for _, layer := range slices.Backward(l) {
		all.Update(layer)
	}
	return all.Names()
}
