package vars

import (
	"sync"
	"sync/atomic"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
)

// Host holds the variables that belong to one host.
type Host struct {
	Name string

	store  *Store
	scoped value.Value
	static atomic.Pointer[inventoryVars]

	loadCache sync.Once
	// mu guards the dicts below. The values in them are never changed, so readers may keep those.
	mu sync.RWMutex
	// facts are as modules gave them, and factVars as tasks see them.
	facts, factVars *value.Dict
	included, set   *value.Dict
}

// inventoryVars is what the inventory said about a host at one generation of the store.
type inventoryVars struct {
	generation int
	layers     []inventory.Layer
	magic      *value.Dict
	err        error
}

func newHost(store *Store, name string) *Host {
	h := &Host{Name: name, store: store, included: value.NewDict(), set: value.NewDict()}
	h.factVars = store.noFacts()
	h.scoped = value.Scoped{Scope: &Scope{store: store, host: h}}
	return h
}

// Load reads the host's group_vars and host_vars, so that a fault in them is known before any task runs.
func (h *Host) Load() error { return h.inventoryVars().err }

func (h *Host) inventoryVars() *inventoryVars {
	h.loadCache.Do(h.readCachedFacts)
	s := h.store
	s.mu.RLock()
	defer s.mu.RUnlock()
	if known := h.static.Load(); known != nil && known.generation == s.generation {
		return known
	}
	host := s.Inventory.Host(h.Name)
	if host == nil {
		host = &inventory.Host{Name: h.Name, Vars: value.NewDict()}
	}
	fresh := &inventoryVars{generation: s.generation, magic: hostMagic(s.Inventory, host)}
	fresh.layers, fresh.err = s.Inventory.Layers(host, s.playbookDir)
	s.warnOfReservedNames(fresh.layers)
	h.static.Store(fresh)
	return fresh
}

// warnOfReservedNames looks at each layer once, however many hosts share it.
func (s *Store) warnOfReservedNames(layers []inventory.Layer) {
	if s.Jinja.Profile.InventoryMayUseReservedNames {
		return
	}
	for _, layer := range layers {
		if _, seen := s.checked.LoadOrStore(layer.Vars, true); !seen {
			playbook.WarnIfReserved(s.Warn, s.Jinja.Profile, layer.Vars)
		}
	}
}

func hostMagic(inv *inventory.Inventory, host *inventory.Host) *value.Dict {
	return value.NewDictSize(3).
		Set("inventory_hostname", value.String(host.Name).Marked(value.Identity)).
		Set("inventory_hostname_short", value.String(host.ShortName()).Marked(value.Identity)).
		Set("group_names", value.Strings(inv.GroupNames(host)))
}

// Set stores a variable from set_fact or register.
func (h *Host) Set(name string, v value.Value) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set.Set(name, v)
}

// SetAll stores the variables of a set_fact, with the places where their names were written.
func (h *Host) SetAll(vars *value.Dict) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set.Update(vars)
}

// Unset drops what set_fact, register and include_vars have stored.
func (h *Host) Unset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.included, h.set = value.NewDict(), value.NewDict()
}

// Include stores the variables of an include_vars.
func (h *Host) Include(vars *value.Dict) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.store.merges() {
		h.included = playbook.Combine(h.included, vars, true).Copy()
	} else {
		h.included.Update(vars)
	}
}

func (s *Store) merges() bool { return s.Config.HashBehaviour == "merge" }
