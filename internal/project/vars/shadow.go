package vars

import (
	"errors"
	"sync"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/template/jinja"
)

// errNotLoaded keeps a shadow from reading a host's files, its plugins and its cached facts, which only a task may cause.
var errNotLoaded = errors.New("the host's variables have not been read yet")

type shadow struct {
	of     *Store
	own    *Host
	traces map[string]value.Marks
	// marked has the results of withSecretsMarked.
	marked sync.Map
}

// Shadow returns a store for trying out the tasks that one host has not reached, with a copy of that host, which may be nil.
// Nothing that is set in it reaches s, and only one goroutine may set anything.
// What is read under a name like a password's counts as a secret.
func (s *Store) Shadow(templates *jinja.Env, files Files, h *Host) (*Store, *Host) {
	copied := &Store{Options: s.Options, contents: s.contents, shadow: &shadow{of: s, traces: map[string]value.Marks{}}}
	copied.Jinja, copied.Files, copied.Warn, copied.Cache = templates, files, nil, nil
	copied.hostvars = value.DictOver(hostvars{copied})
	if h == nil {
		return copied, nil
	}
	own := &Host{Name: h.Name, store: copied}
	own.scoped = value.Scoped{Scope: &Scope{store: copied, host: own}}
	own.static.Store(h.static.Load())
	h.mu.RLock()
	defer h.mu.RUnlock()
	own.facts, own.factVars, own.included, own.set = h.facts, h.factVars.Copy(), h.included.Copy(), h.set.Copy()
	copied.shadow.own = own
	return copied, own
}

func mayBeSecret(name string, v value.Value) bool {
	if v == nil || !credential.Name(name) {
		return false
	}
	_, isSwitch := value.ParseBool(v)
	return !isSwitch && value.Truthy(v)
}

// withSecretsMarked is mayBeSecret for what a list or a mapping holds.
func (s *shadow) withSecretsMarked(v value.Value) value.Value {
	switch v.(type) {
	case *value.Dict, *value.List:
		marked, known := s.marked.Load(v)
		if !known {
			marked = credential.MarkNamed("", v, value.Withheld)
			s.marked.Store(v, marked)
		}
		return marked.(value.Value)
	}
	return v
}

func (s *shadow) host(name string) *Host {
	if s.own != nil && s.own.Name == name {
		return s.own
	}
	return s.of.Host(name)
}

// shadowScope returns a host's entry in a shadow's `hostvars`.
func (s *Store) shadowScope(name string) value.Value {
	h := s.Host(name)
	if h.static.Load() == nil {
		return value.Unknown{Task: "the variables of " + name}
	}
	return value.Scoped{Scope: &Scope{store: s, host: h}}
}

// Shadow returns the play for a shadow store, with the roles that definition has. An include adds to it without changing either.
func (p *Play) Shadow(definition *playbook.Play) *Play {
	copied := &Play{Play: definition.Fork(), Title: p.Title, Prompted: p.Prompted, Hosts: p.Hosts}
	copied.fixedFiles.Store(p.fixedFiles.Load())
	return copied
}
