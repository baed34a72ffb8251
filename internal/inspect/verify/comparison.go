package verify

import (
	"maps"
	"slices"

	"muster/internal/inspect/verify/trace"
)

// comparison is Ansible's run beside one of muster's.
type comparison struct {
	// pairs holds every task of every host, and hosts their names in order.
	pairs map[string][]trace.Pair
	hosts []string

	mismatches []*mismatch
	// exits is set when the runs ended with different codes.
	exits *mismatch
}

// mismatch is one with the place where it was found.
type mismatch struct {
	trace.Mismatch
	host string
	pair trace.Pair
	// varies says that another run of muster gave something else again.
	varies bool
}

func compare(ansible, muster *trace.Run) *comparison {
	all := maps.Clone(ansible.Hosts)
	if all == nil {
		all = muster.Hosts
	}
	maps.Copy(all, muster.Hosts)
	c := &comparison{pairs: map[string][]trace.Pair{}, hosts: slices.Sorted(maps.Keys(all))}
	for _, host := range c.hosts {
		c.pairs[host] = trace.Align(ansible.Hosts[host], muster.Hosts[host])
		for _, pair := range c.pairs[host] {
			for _, one := range pair.Mismatches() {
				c.mismatches = append(c.mismatches, &mismatch{Mismatch: one, host: host, pair: pair})
			}
		}
	}
	if ansible.ExitCode != muster.ExitCode {
		c.exits = &mismatch{}
	}
	return c
}

// has reports whether any mismatch varies or, given false, whether any holds.
func (c *comparison) has(varies bool) bool {
	return c.exits != nil && c.exits.varies == varies || slices.ContainsFunc(c.mismatches, func(m *mismatch) bool { return m.varies == varies })
}

// sameness tells whether two runs of muster differ from Ansible's in the same way.
type sameness struct {
	host string
	// ansible is nil for a task that only muster came to.
	ansible    *trace.Result
	place      trace.Place
	item, line int
	of, path   string
	muster     trace.Data
}

func (m *mismatch) sameness() sameness {
	return sameness{m.host, m.pair.Ansible, m.pair.Task().Place, m.Item, m.Line, m.Of, m.Path, trace.Keep(m.Muster)}
}

// confirm marks the mismatches that another run does not repeat.
func (c *comparison) confirm(again *comparison) {
	repeated := map[sameness]bool{}
	for _, m := range again.mismatches {
		repeated[m.sameness()] = true
	}
	for _, m := range c.mismatches {
		m.varies = m.varies || !repeated[m.sameness()]
	}
	if c.exits != nil {
		c.exits.varies = c.exits.varies || again.exits == nil
	}
}
