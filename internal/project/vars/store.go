// Package vars decides what a variable's name means for a host in a task. Variables live in layers that
// are shared between hosts; a Scope walks them on each look-up, and nothing is merged or copied for a task.
package vars

import (
	"slices"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/inventory"
	"muster/internal/template/jinja"
)

// Store holds the variables of a run. It is safe for concurrent use.
type Store struct {
	Options
	*contents
	hostvars *value.Dict
	// shadow is set in a store that Shadow has made.
	shadow *shadow
}

// contents are what a store shares with its shadows.
type contents struct {
	// mu guards the inventory and the fields below it.
	mu          sync.RWMutex
	hosts       map[string]*Host
	byAddress   map[string]string
	playbookDir string
	generation  int
	traces      map[string]value.Marks

	// checked holds the inventory's layers that have been searched for reserved names.
	checked sync.Map
}

// Options are what a Store is made of.
type Options struct {
	Inventory *inventory.Inventory
	Config    *config.Config
	Jinja     *jinja.Env
	Files     Files
	Warn      diag.Warner
	// Extra are the variables of -e, and Run the magic ones that describe the command line.
	Extra, Run *value.Dict
	// Cache is nil when facts last only as long as the run.
	Cache FactCache
}

// Files reads the files that vars_files names.
type Files interface {
	Load(path string) (value.Value, error)
}

// NewStore returns a store in which no host has facts yet.
func NewStore(o Options, playbookDir string) *Store {
	s := &Store{Options: o, contents: &contents{hosts: map[string]*Host{}, traces: map[string]value.Marks{}, playbookDir: playbookDir}}
	s.hostvars = value.DictOver(hostvars{s})
	return s
}

// SetPlaybookDir changes the folder whose group_vars and host_vars apply.
func (s *Store) SetPlaybookDir(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if dir != s.playbookDir {
		s.playbookDir = dir
		s.generation++
	}
}

// PlaybookDir returns the folder of the current play.
func (s *Store) PlaybookDir() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.playbookDir
}

// ReadInventory calls read while nothing changes the inventory.
func (s *Store) ReadInventory(read func(*inventory.Inventory)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	read(s.Inventory)
}

// ChangeInventory calls change while nothing else uses the inventory.
func (s *Store) ChangeInventory(change func(*inventory.Inventory) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.generation++
	s.byAddress = nil
	return change(s.Inventory)
}

// Host returns the variables of the named host, which need not be in the inventory.
func (s *Store) Host(name string) *Host {
	if s.shadow != nil {
		return s.shadow.host(name)
	}
	s.mu.RLock()
	host := s.hosts[name]
	s.mu.RUnlock()
	if host != nil {
		return host
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[name] == nil {
		s.hosts[name] = newHost(s, name)
	}
	return s.hosts[name]
}

// Delegate returns the host that delegate_to means: the one of that name, else the one at that address.
func (s *Store) Delegate(name string) *Host {
	if !s.inInventory(name) {
		if owner, ok := s.addresses()[name]; ok {
			name = owner
		}
	}
	return s.Host(name)
}

func (s *Store) inInventory(name string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.Inventory.Host(name) != nil
}

func (s *Store) addresses() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byAddress == nil {
		s.byAddress = map[string]string{}
		for _, host := range slices.Backward(s.Inventory.Hosts()) {
			s.byAddress[host.Vars.Text("ansible_host")] = host.Name
		}
	}
	return s.byAddress
}

// Trace records that a variable was computed from platform facts or a host's identity, on some host.
// With replace, what was recorded before is dropped.
func (s *Store) Trace(name string, marks value.Marks, replace bool) {
	marks &= value.Platform | value.Identity
	known := s.Traced(name)
	if !replace {
		marks |= known
	}
	if s.shadow != nil {
		s.shadow.traces[name] = marks
	} else if marks != known {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.traces[name] = marks
	}
}

// Traced returns what Trace has recorded for a variable.
func (s *Store) Traced(name string) value.Marks {
	if s.shadow != nil {
		if marks, own := s.shadow.traces[name]; own {
			return marks
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.traces[name]
}

// hostvars is the variable of that name: a view of every host, in which nothing is read until it is asked for.
type hostvars struct{ store *Store }

func (h hostvars) Keys() []string {
	h.store.mu.RLock()
	defer h.store.mu.RUnlock()
	return inventory.Names(h.store.Inventory.Hosts())
}

func (h hostvars) Lookup(name string) (value.Value, bool) {
	if !h.store.inInventory(name) {
		return nil, false
	}
	if h.store.shadow != nil {
		return h.store.shadowScope(name), true
	}
	return h.store.Host(name).scoped, true
}
