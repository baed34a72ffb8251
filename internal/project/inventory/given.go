package inventory

import "muster/internal/base/value"

// givenSource is the inventory_file of a Given host.
const givenSource = "<given hosts>"

// Given is a host that a program hands over, with no file. Its name is taken as it is, without ranges or a port.
type Given struct {
	Name   string
	Groups []string
	Vars   *value.Dict
}

// readGiven acts as the last source, so it adds to a host that another has listed.
func (r *reader) readGiven() {
	if r.Given == nil {
		return
	}
	r.source, r.parsed = givenSource, append(r.parsed, givenSource)
	for _, given := range r.Given {
		host := r.ensureHost(given.Name, 0)
		for _, name := range given.Groups {
			r.ensureGroup(name).addHost(host)
		}
		r.setVars(host.Vars, given.Vars)
	}
}
