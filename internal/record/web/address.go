package web

import (
	"maps"
	"net/url"

	"muster/internal/record/report"
)

// address is where a page is. Links made from it change one parameter and keep the others.
type address struct {
	path  string
	query url.Values
}

func (a address) String() string {
	query := maps.Clone(a.query)
	query.Del("token")
	if len(query) == 0 {
		return a.path
	}
	return a.path + "?" + query.Encode()
}

// set gives a parameter a value, or drops it for an empty one.
func (a address) set(name, value string) address {
	a.query = maps.Clone(a.query)
	if a.query.Del(name); value != "" {
		a.query.Set(name, value)
	}
	return a
}

// With changes a filter. That makes another list, so the link leads to its start.
func (a address) With(name, value string) string {
	return a.set("offset", "").set(name, value).String()
}

// Unfiltered drops every filter, and keeps the runs that are ticked.
func (a address) Unfiltered() string {
	kept := url.Values{}
	if ticked, ok := a.query["run"]; ok {
		kept["run"] = ticked
	}
	return address{a.path, kept}.String()
}

// chip shows a filter that has no box of its own, and links to the list without it.
type chip struct{ Name, Value, Without string }

// Chips returns those of the named filters that are set.
func (a address) Chips(names ...string) []chip {
	var chips []chip
	for _, name := range names {
		if value := a.query.Get(name); value != "" {
			chips = append(chips, chip{name, report.Inert(value), a.With(name, "")})
		}
	}
	return chips
}
