package bridge

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
)

// CommandLine is what plugins can learn of the command line.
type CommandLine struct {
	ExtraVars *value.Dict
	// FlushCache has inventory plugins ignore what they have cached.
	FlushCache                           bool
	Timeout                              int
	SSHCommonArgs, SSHExtraArgs          string
	AskPass, AskBecomePass, AskVaultPass bool
}

// SetCommandLine must come before the inventory is read.
func (b *Bridge) SetCommandLine(line CommandLine) { b.commandLine = line }

// SetVariables tells plugins of the run that is about to start.
func (b *Bridge) SetVariables(store *vars.Store) {
	b.runVars = store.Run
	if b.callbacks != nil {
		b.callbacks.store, b.callbacks.known = store, nil
	}
}

// SetPlay tells callback plugins of the play that is about to start.
func (b *Bridge) SetPlay(play *vars.Play) {
	if b.callbacks != nil {
		b.callbacks.play = play
	}
}

// snapshot is the inventory and its variables as they were when a play started. While tasks run, callback plugins get
// these and not the store's own, because the engine waits for them, perhaps in the middle of changing the store.
type snapshot struct {
	variables value.Scope
	inventory inventoryData
	dir       string
	version   int
}

// takeSnapshot returns the earlier one if that still holds.
func takeSnapshot(store *vars.Store, earlier *snapshot) (taken *snapshot) {
	hostvars, shared := value.NewDict(), value.NewDict().Set("playbook_dir", value.String(store.PlaybookDir()))
	dir, top := store.PlaybookDir(), layered{shared, store.Run, store.Extra}
	store.ReadInventory(func(inv *inventory.Inventory) {
		if taken = earlier; taken != nil && taken.dir == dir && taken.version == inv.Version() {
			return
		}
		taken = &snapshot{variables: top, inventory: describeInventory(inv), dir: dir, version: inv.Version()}
		shared.Set("groups", inv.GroupsValue()).Set("hostvars", hostvars)
		for _, host := range inv.Hosts() {
			identity := value.NewDict().Set("inventory_hostname", value.String(host.Name)).Set("group_names", value.Strings(inv.GroupNames(host)))
			scope := append(slices.Clip(top), identity)
			// A file that does not load fails the host's first task.
			layers, _ := inv.Layers(host, dir)
			for _, layer := range slices.Backward(layers) {
				scope = append(scope, layer.Vars)
			}
			hostvars.Set(host.Name, value.Scoped{Scope: append(scope, host.Vars)})
		}
	})
	return taken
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
