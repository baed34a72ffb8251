package uncertain

import (
	"slices"

	"muster/internal/base/value"
)

// Branch is an include or a rescue section that a host may never enter. Within it variables take their new values,
// and when it ends those that have changed become unknown.
type Branch struct {
	Cause value.Unknown
	// Include tells one include from another. It is empty for a rescue section.
	Include string
}

type branch struct {
	Branch
	before map[string]Earlier
}

// Earlier is a variable before a task has set it.
type Earlier struct {
	// Raw is nil when it was undefined. Rendered is nil if it cannot be rendered.
	Raw, Rendered value.Value
	// included says that include_vars sets it, which ranks below set_fact.
	included bool
}

func (e Earlier) equals(v value.Value) bool {
	if isUnknown(v) {
		return false
	}
	return e.Raw != nil && (value.Equal(e.Raw, v) || e.Rendered != nil && value.Equal(e.Rendered, v))
}

// Enter opens a branch.
func (h *Host) Enter(b Branch) { h.branches = append(h.branches, &branch{b, map[string]Earlier{}}) }

// IsWithin reports whether the host is in a branch for this include already.
func (h *Host) IsWithin(include string) bool {
	return slices.ContainsFunc(h.branches, func(b *branch) bool { return b.Include == include })
}

// WillSet is called before a variable changes, so that the open branches can tell what it was.
func (h *Host) WillSet(name string, included bool, read func(name string) Earlier) {
	var was *Earlier
	for _, b := range h.branches {
		if _, noted := b.before[name]; noted {
			continue
		}
		if was == nil {
			was = new(read(name))
			was.included = included
		}
		b.before[name] = *was
	}
}

// Leave closes the innermost branch. The scope has the host's variables as they are at its end.
func (h *Host) Leave(scope value.Scope) {
	left := h.branches[len(h.branches)-1]
	h.branches = h.branches[:len(h.branches)-1]
	for name, was := range left.before {
		now, _, found := scope.Lookup(name)
		if !found {
			continue
		}
		if now = h.MaySet(name, was, now, left.Cause); was.included {
			h.vars.Include(value.NewDict().Set(name, now))
		} else {
			h.vars.Set(name, now)
		}
	}
}
