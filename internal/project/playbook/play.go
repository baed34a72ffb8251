package playbook

import (
	"slices"
	"sync"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Playbook is a file of plays, with its imports followed.
type Playbook struct {
	Path  string
	Plays []*Play
}

// Play is one play, with raw values throughout. A nil Value is a keyword that was not given.
type Play struct {
	Definition

	growing sync.Mutex
	roles   atomic.Pointer[Roles]
}

// Definition is the part of a play that running it does not change.
type Definition struct {
	Context
	Pos diag.Pos
	// Dir is the folder of the file that holds the play.
	Dir  string
	Name value.Str

	Hosts, GatherFacts, ForceHandlers, MaxFailPercentage, Serial, Strategy, Order value.Value

	PlayVars  *value.Dict
	VarsFiles []value.Value
	Prompts   []*value.Dict

	// Gather is the task that gathers facts, and Validate the one that checks the play's arguments, if any.
	Gather, Validate *Task
	// Sections are pre_tasks, the roles with tasks, and post_tasks. Handlers run after each.
	Sections [3][]Step

	// collection is the one that the playbook is part of.
	collection string
}

// Roles is what the roles that a play has used so far add to it. It never changes; the play gets a new one.
type Roles struct {
	// Used lists the roles that the play names, imports or has included, without their dependencies.
	Used []*Role
	// Defaults and Vars are what public roles export, weakest first. The Merged dicts hold the same, for quick look-up.
	Defaults, Vars             []Layer
	MergedDefaults, MergedVars *value.Dict
	// Handlers are in groups. A later group wins a name; within a group the first handler does.
	Handlers [][]*Task
}

// Roles returns the play's roles and handlers as they are now.
func (p *Play) Roles() *Roles {
	if roles := p.roles.Load(); roles != nil {
		return roles
	}
	return &Roles{}
}

// Fork returns a copy of the play that dynamic includes may add to without changing this one.
func (p *Play) Fork() *Play {
	fork := &Play{Definition: p.Definition}
	fork.roles.Store(p.roles.Load())
	return fork
}

func (p *Play) grow(change func(*Roles)) {
	p.growing.Lock()
	defer p.growing.Unlock()
	next := *p.Roles()
	change(&next)
	p.roles.Store(&next)
}

func (p *Play) addRole(role *Role, public, merge bool) {
	p.grow(func(r *Roles) {
		if r.Used = extended(r.Used, role); !public {
			return
		}
		defaults, vars := role.exports()
		r.Defaults, r.MergedDefaults = export(r.Defaults, r.MergedDefaults, compact(defaults), merge)
		r.Vars, r.MergedVars = export(r.Vars, r.MergedVars, compact(vars), merge)
	})
}

func export(layers []Layer, merged *value.Dict, more []Layer, merge bool) ([]Layer, *value.Dict) {
	var added *value.Dict
	for _, layer := range more {
		added = Combine(added, layer.Vars, merge)
	}
	return compact(slices.Concat(layers, more)), Combine(merged, added, merge)
}

func (p *Play) addHandlers(groups [][]*Task) {
	if len(groups) > 0 {
		p.grow(func(r *Roles) { r.Handlers = extended(r.Handlers, groups...) })
	}
}

// Steps returns the play's sections as one list.
func (p *Play) Steps() []Step { return slices.Concat(p.Sections[:]...) }

// DependencyNames returns the names of the roles that the used ones depend on.
func (r *Roles) DependencyNames() []string {
	var names []string
	for _, role := range r.Used {
		for _, dependency := range role.allDependencies() {
			names = append(names, dependency.FullName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
