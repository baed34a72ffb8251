package vars

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
)

// Scope is the variables of one host in one task. The host, the play and the task may each be absent.
type Scope struct {
	store *Store
	host  *Host
	play  *Play
	task  *playbook.Task
	files []playbook.Layer
	// namesFiles leaves out the layers between vars_files and the extra vars, which the name of a file cannot use.
	namesFiles bool
}

// Scope returns the variables that a task sees on a host. It fails when the play's vars_files cannot be read.
func (s *Store) Scope(ctx context.Context, play *Play, task *playbook.Task, host *Host) (*Scope, error) {
	scope := &Scope{store: s, host: host, play: play, task: task}
	if s.shadow != nil && host != nil && host.static.Load() == nil {
		return scope, errNotLoaded
	}
	if play == nil || len(play.VarsFiles) == 0 {
		return scope, nil
	}
	return scope, scope.readVarsFiles(ctx)
}

// visitor is shown one layer, and returns whether to go on.
type visitor func(label string, vars *value.Dict) bool

func (visit visitor) all(layers []playbook.Layer) bool {
	for _, layer := range slices.Backward(layers) {
		if !visit(layer.Label, layer.Vars) {
			return false
		}
	}
	return true
}

// walk is the order of precedence: it visits the layers, strongest first. Unless apart is set,
// what the play's roles export is visited as one layer.
func (s *Scope) walk(static *inventoryVars, apart bool, visit visitor) {
	var (
		task  = &noTask
		role  = &noRole
		play  = &noPlay
		roles = &noRoles
		host  = &noHost
	)
	if s.task != nil {
		if task = &s.task.Context; task.Role != nil {
			role = task.Role
		}
	}
	if s.play != nil {
		play, roles = s.play, s.play.Roles()
	}
	if s.host != nil {
		host = s.host
		host.mu.RLock()
		defer host.mu.RUnlock()
	}
	exported := func(layers []playbook.Layer, merged *value.Dict) bool {
		return apart && visit.all(layers) || !apart && visit("", merged)
	}
	fromInventory := func() bool {
		for _, layer := range slices.Backward(static.layers) {
			if !visit(layer.Label, layer.Vars) {
				return false
			}
		}
		return true
	}
	overFiles := func() bool {
		return visit.all(task.Params) &&
			visit.all(role.Params) &&
			visit(setLabel, host.set) &&
			visit(includedLabel, host.included) &&
			visit.all(task.Vars) &&
			visit.all(role.Vars) &&
			exported(roles.Vars, roles.MergedVars)
	}
	_ = visit("command line", s.store.Run) &&
		visit("extra vars", s.store.Extra) &&
		(s.namesFiles || overFiles()) &&
		visit.all(s.files) &&
		visit("vars_prompt", play.Prompted) &&
		visit("play vars", play.vars()) &&
		visit("facts", host.factVars) &&
		visit("inventory", static.magic) &&
		fromInventory() &&
		visit.all(role.Defaults) &&
		exported(roles.Defaults, roles.MergedDefaults)
}

// Empty stand-ins for the parts that a scope lacks.
var (
	noTask      playbook.Context
	noRole      playbook.Role
	noRoles     playbook.Roles
	noPlay      Play
	noHost      Host
	noInventory inventoryVars
)

const (
	setLabel      = "set_fact or register"
	includedLabel = "include_vars"
)

func (s *Scope) inventoryVars() *inventoryVars {
	if s.host == nil {
		return &noInventory
	}
	if s.store.shadow != nil {
		return cmp.Or(s.host.static.Load(), &inventoryVars{err: errNotLoaded})
	}
	return s.host.inventoryVars()
}

// Lookup implements value.Scope.
func (s *Scope) Lookup(name string) (value.Value, value.Marks, bool) {
	if v := s.magic(name); v != nil {
		return v, 0, true
	}
	static := s.inventoryVars()
	if static.err != nil {
		return &value.Undefined{Err: static.err, Broken: true}, 0, true
	}
	var found value.Value
	computed, merges := false, s.store.merges()
	s.walk(static, false, func(label string, vars *value.Dict) bool {
		v, ok := vars.Get(name)
		if !ok {
			return true
		}
		weaker, isDict := v.(*value.Dict)
		if found == nil {
			found, computed = v, label == setLabel || label == includedLabel
		} else if isDict {
			found = value.Merge(weaker, found.(*value.Dict))
		}
		return merges && isDict
	})
	if s.store.shadow != nil && name != "ansible_facts" {
		found = s.store.shadow.withSecretsMarked(found)
	}
	switch {
	case name == "ansible_host" || name == "ansible_ssh_host":
		return found, value.Identity, found != nil
	case s.store.shadow != nil && mayBeSecret(name, found):
		return found, value.Withheld, true
	case computed:
		return found, s.store.Traced(name), true
	}
	return found, 0, found != nil
}

// Names implements value.Scope. The weakest layer's names come first.
func (s *Scope) Names() []string {
	var layers [][]string
	s.walk(s.inventoryVars(), false, func(_ string, vars *value.Dict) bool {
		layers = append(layers, vars.Names())
		return true
	})
	slices.Reverse(layers)
	seen := map[string]bool{}
	return slices.DeleteFunc(append(slices.Concat(layers...), s.magicNames()...), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// Layers returns every layer of the scope, the strongest first. They may change when a task runs.
func (s *Scope) Layers() []playbook.Layer {
	var layers []playbook.Layer
	seen := map[*value.Dict]bool{}
	s.walk(s.inventoryVars(), true, func(label string, vars *value.Dict) bool {
		if vars.Len() > 0 && !seen[vars] {
			layers, seen[vars] = append(layers, playbook.Layer{Label: label, Vars: vars}), true
		}
		return true
	})
	return layers
}

// Definitions returns each layer that defines a variable, the winner first.
func (s *Scope) Definitions(name string) []playbook.Layer {
	found := slices.DeleteFunc(s.Layers(), func(layer playbook.Layer) bool { return !layer.Vars.Has(name) })
	if v := s.magic(name); v != nil {
		return slices.Insert(found, 0, playbook.Layer{Label: "magic variable", Vars: value.NewDict().Set(name, v)})
	}
	return found
}

// Overlay is a scope with a few variables laid on top, as a loop's are.
type Overlay struct {
	Vars  *value.Dict
	Under value.Scope
}

// Lookup implements value.Scope.
func (o *Overlay) Lookup(name string) (value.Value, value.Marks, bool) {
	if v, ok := o.Vars.Get(name); ok {
		return v, 0, true
	}
	if name == "vars" {
		return value.Scoped{Scope: o}, 0, true
	}
	return o.Under.Lookup(name)
}

// Names implements value.Scope.
func (o *Overlay) Names() []string {
	return append(slices.DeleteFunc(o.Under.Names(), o.Vars.Has), o.Vars.Names()...)
}
