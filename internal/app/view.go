package app

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"muster/internal/app/spec"
)

// Data is what a unit tells the other side of an endpoint.
type Data struct {
	JSON string `json:"json"`
	// Secrets are the pieces of text in it that came from a secret.
	Secrets []string `json:"secrets,omitempty"`
}

// Member is a unit as other units see it.
type Member struct {
	Application string `json:"application"`
	Host        string `json:"host"`
	Address     string `json:"address"`
	Leader      bool   `json:"leader,omitempty"`
	Data        Data   `json:"data,omitzero"`
}

// sortMembers gives an order that no inventory or limit changes, with each application's leader first.
func sortMembers(members []Member) {
	slices.SortStableFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), firstIf(a.Leader)-firstIf(b.Leader), cmp.Compare(a.Host, b.Host))
	})
}

// View is what all steps of one application see of other units.
type View struct {
	Leader string
	// Units are the application's own that stay.
	Units []Member
	// Relations holds the other side's units by endpoint, for the endpoints that have any.
	Relations map[string][]Member
}

// Seen is what a step saw, less the fields that its role does not read, and the data that it stood for.
// A unit runs configure when that would be different now.
type Seen struct {
	Leader    bool                `json:"leader,omitempty"`
	Address   string              `json:"address,omitempty"`
	Units     []Member            `json:"units,omitempty"`
	Relations map[string][]Member `json:"relations,omitempty"`
	Data      map[string]Data     `json:"data,omitempty"`
}

func (v *View) seenBy(u *Unit, setup *Setup, data map[string]Data) Seen {
	seen := Seen{Relations: v.Relations, Data: data}
	seen.Leader = slices.Contains(setup.Reads, spec.Leader) && u.Host == v.Leader
	if slices.Contains(setup.Reads, spec.Address) {
		seen.Address = u.Address.Text
	}
	if slices.Contains(setup.Reads, spec.Peers) {
		seen.Units = v.Units
	}
	return seen
}

// differences names the parts of `app` that have changed since.
func (s Seen) differences(now Seen) (parts []string) {
	add := func(part string, was, is any) {
		if !reflect.DeepEqual(was, is) {
			parts = append(parts, part)
		}
	}
	for _, endpoint := range union(slices.Collect(maps.Keys(s.Relations)), slices.Collect(maps.Keys(now.Relations))) {
		add("relation "+endpoint, s.Relations[endpoint], now.Relations[endpoint])
	}
	add("leader", s.Leader, now.Leader)
	add("peers", s.Units, now.Units)
	add("address", s.Address, now.Address)
	if parts == nil {
		add("its own data", s.Data, now.Data)
	}
	return parts
}

// of returns those of the members that belong to an application.
func of(application string, members []Member) (own []Member) {
	for _, m := range members {
		if m.Application == application {
			own = append(own, m)
		}
	}
	return own
}

// only returns the data of some endpoints. It is nil where empty, as a record reads back.
func only(endpoints []string, data map[string]Data) (kept map[string]Data) {
	for _, endpoint := range endpoints {
		if d, has := data[endpoint]; has {
			kept = with(kept, endpoint, d)
		}
	}
	return kept
}

// with stores an entry in a map that may be nil.
func with[V any](m map[string]V, key string, v V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = v
	return m
}
