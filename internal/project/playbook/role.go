package playbook

import (
	"slices"

	"muster/internal/base/value"
)

// Role is one use of a role: the same folder used twice gives two.
type Role struct {
	Name, Collection, Path string
	// Parent is the role that depends on this one or includes it.
	Parent       *Role
	Dependencies []*Role

	// ID is shared by the uses that count as the same, of which a host runs only one unless AllowDuplicates is set.
	ID              int
	AllowDuplicates bool

	// Defaults, Vars and Params are what the role's tasks see, weakest first.
	Defaults, Vars, Params []Layer

	files *roleFiles
	use   roleUse
	// given are the variables under the use's `vars`.
	given *value.Dict
}

// FullName has the collection's name in front, when there is one.
func (r *Role) FullName() string {
	if r.Collection == "" {
		return r.Name
	}
	return r.Collection + "." + r.Name
}

// Ancestors returns the roles that led to this one, nearest first.
func (r *Role) Ancestors() []*Role {
	var chain []*Role
	for parent := r.Parent; parent != nil; parent = parent.Parent {
		chain = append(chain, parent)
	}
	return chain
}

// IncludedBy returns the roles whose include_role or import_role tasks led to this one, nearest first.
func (r *Role) IncludedBy() []*Role {
	var chain []*Role
	for ; r != nil; r = r.Parent {
		if r.use.included && r.Parent != nil {
			chain = append(chain, r.Parent)
		}
	}
	return chain
}

// allDependencies lists the dependencies in the order they run.
func (r *Role) allDependencies() []*Role {
	var all []*Role
	for _, dependency := range r.Dependencies {
		all = append(append(all, dependency.allDependencies()...), dependency)
	}
	return all
}

func (r *Role) defaultsLayer() Layer {
	return Layer{"defaults of role " + r.FullName(), r.files.defaults}
}
func (r *Role) varsLayer() Layer  { return Layer{"vars of role " + r.FullName(), r.files.vars} }
func (r *Role) givenLayer() Layer { return Layer{"vars given to role " + r.FullName(), r.given} }

// exports returns what the role and its dependencies offer to the rest of the play.
func (r *Role) exports() (defaults, vars []Layer) {
	for _, role := range append(r.allDependencies(), r) {
		defaults, vars = append(defaults, role.defaultsLayer()), append(vars, role.varsLayer())
	}
	return defaults, vars
}

// stackLayers works out the variables of the role's tasks.
func (r *Role) stackLayers() {
	exportedDefaults, exportedVars := r.exports()
	r.Defaults = exportedDefaults[:len(exportedDefaults)-1]
	for _, outer := range slices.Backward(r.Ancestors()) {
		r.Defaults = append(r.Defaults, outer.defaultsLayer())
		r.Vars = append(r.Vars, outer.givenLayer(), outer.varsLayer())
		r.Params = append(r.Params, Layer{"parameters of role " + outer.FullName(), outer.use.params})
	}
	r.Defaults = compact(append(r.Defaults, r.defaultsLayer()))
	r.Vars = compact(append(append(r.Vars, exportedVars...), r.givenLayer()))
	r.Params = compact(append(r.Params, Layer{"parameters of role " + r.FullName(), r.use.params}))
}

// compact drops the layers that are empty or come again later.
func compact(layers []Layer) []Layer {
	var kept []Layer
	seen := map[*value.Dict]bool{}
	for _, layer := range slices.Backward(layers) {
		if layer.Vars.Len() > 0 && !seen[layer.Vars] {
			kept, seen[layer.Vars] = append(kept, layer), true
		}
	}
	slices.Reverse(kept)
	return kept
}
