// Package uncertain follows a host through steps that it may or may not run, because they depend on a result
// that is not known. In a real run every result is known, and nothing here has anything to do.
package uncertain

import (
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
)

// Hosts holds a Host for each host of a run. The zero value is ready, and safe for concurrent use.
type Hosts struct{ known sync.Map }

// Of returns what is uncertain about a host.
func (all *Hosts) Of(h *vars.Host) *Host {
	known, found := all.known.Load(h)
	if !found {
		known, _ = all.known.LoadOrStore(h, &Host{vars: h})
	}
	return known.(*Host)
}

// Host is what is uncertain about one host. The walk and the host's own task use it, never at the same time.
type Host struct {
	vars *vars.Host
	// branches are those that the host is in, outermost first.
	branches []*branch
	guesses  guesses
	// groups are those that the host may have joined.
	groups []membership
	// ended is why the batch endedIn may be over for the host.
	ended   *value.Unknown
	endedIn int
}

type membership struct {
	group string
	cause value.Unknown
}

// Place is where in a run a task stands.
type Place struct {
	Pos diag.Pos
	// Batch is the ID of the play's pass over its hosts, and Patterns are the play's `hosts`.
	Batch    int
	Patterns []string
	// MayBeNotified is for a handler that runs on the word of an assumed result.
	MayBeNotified bool
}

// Doubt says whether a host runs a task. The zero Doubt says that it does.
type Doubt struct {
	// Cause is the unknown result that decides it.
	Cause *value.Unknown
	// Own is the same, but only if the task is in doubt even when the steps around it run.
	Own *value.Unknown
}

// Doubt returns the doubt about a task whose condition is not false. The condition may be nil.
func (h *Host) Doubt(at Place, condition value.Value) Doubt {
	if unknown, ok := condition.(value.Unknown); ok {
		return Doubt{&unknown, &unknown}
	}
	switch {
	case len(h.branches) > 0:
		return Doubt{Cause: &h.branches[len(h.branches)-1].Cause}
	case at.MayBeNotified:
		notified := &value.Unknown{Task: "a change that notifies the handler", Pos: at.Pos}
		return Doubt{notified, notified}
	case h.ended != nil && h.endedIn == at.Batch:
		return Doubt{Cause: h.ended}
	}
	for _, m := range h.groups {
		if slices.ContainsFunc(at.Patterns, func(pattern string) bool { return strings.Contains(pattern, m.group) }) {
			return Doubt{Cause: &m.cause}
		}
	}
	return Doubt{}
}

// MayEnd puts the rest of a batch in doubt.
func (h *Host) MayEnd(batch int, cause *value.Unknown) { h.ended, h.endedIn = cause, batch }

// MayJoin puts the plays for a group in doubt.
func (h *Host) MayJoin(group string, cause value.Unknown) {
	h.groups = append(slices.DeleteFunc(h.groups, func(m membership) bool { return m.group == group }), membership{group, cause})
}
