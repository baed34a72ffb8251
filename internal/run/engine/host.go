package engine

import (
	"slices"

	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/fate"
	"muster/internal/run/event"
)

// fleet is every host that a run has come to.
type fleet struct {
	vars  *vars.Store
	hosts map[string]*host
	// stopped is set when failures end the whole run, not just the hosts that had them.
	stopped bool
	// lastBatch are the hosts whose latest fate gives the exit code.
	lastBatch []*host
}

func (f *fleet) host(name string) *host {
	h := f.hosts[name]
	if h == nil {
		h = &host{name: name, vars: f.vars.Host(name), stats: event.Stats{Host: name}}
		f.hosts[name] = h
	}
	return h
}

// names returns the hosts that a play's patterns match, in its order.
func (f *fleet) names(patterns []string, order string) (names []string, err error) {
	f.vars.ReadInventory(func(inv *inventory.Inventory) {
		var selected []*inventory.Host
		selected, err = inv.Select(patterns, order)
		for _, h := range selected {
			names = append(names, h.Name)
		}
	})
	return names, err
}

func (f *fleet) matching(patterns []string, order string) ([]*host, error) {
	names, err := f.names(patterns, order)
	hosts := make([]*host, len(names))
	for i, name := range names {
		hosts[i] = f.host(name)
	}
	return hosts, err
}

func (f *fleet) exitCode() int {
	// As in Ansible, a host that a rescue section saw through the last batch is no failure, although it is out of the run.
	failures := -len(those(f.lastBatch, func(h *host) bool { return h.fate.Rescued() && !h.fate.Unreachable() }))
	for _, h := range f.hosts {
		if h.fate.Unreachable() && !f.stopped {
			return ExitUnreachable
		}
		if h.fate.Failed() || h.fate.Unreachable() {
			failures++
		}
	}
	if failures > 0 {
		return ExitFailed
	}
	return ExitOK
}

// host is a host's progress through the run. Only the walker that holds the scheduler's lock touches it.
type host struct {
	name  string
	vars  *vars.Host
	stats event.Stats
	// fate changes only through the roster while a batch runs.
	fate fate.State
	at   position
}

// position is how far a host has come in a play.
type position struct {
	// section is the part of a block in which the host's last task stands directly, if any.
	section *[]playbook.Step
	roles   map[int]roleProgress
	// endedRole is the role that end_role has ended.
	endedRole *playbook.Role
}

func (p *position) isIn(block *playbook.Block) bool {
	return p.section == &block.Body || p.section == &block.Rescue
}

type roleProgress uint8

const (
	roleBegun roleProgress = iota + 1
	roleCompleted
)

func (p *position) advanceRole(role *playbook.Role, to roleProgress) {
	if p.roles == nil {
		p.roles = map[int]roleProgress{}
	}
	p.roles[role.ID] = max(p.roles[role.ID], to)
}

func (h *host) active() bool { return h.fate.Active() }

func (h *host) mustRun(t *playbook.Task) bool {
	return h.active() && (t.Role == nil || t.InHandlers || t.Role.AllowDuplicates || h.at.roles[t.Role.ID] != roleCompleted)
}

// those returns the hosts that pass the test. The result may share memory with hosts.
func those(hosts []*host, test func(*host) bool) []*host {
	fails := func(h *host) bool { return !test(h) }
	if !slices.ContainsFunc(hosts, fails) {
		return hosts
	}
	return slices.DeleteFunc(slices.Clone(hosts), fails)
}

func namesOf(hosts []*host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.name
	}
	return names
}

func varsOf(hosts []*host) []*vars.Host {
	all := make([]*vars.Host, len(hosts))
	for i, h := range hosts {
		all[i] = h.vars
	}
	return all
}
