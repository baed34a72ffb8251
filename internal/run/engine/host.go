package engine

import (
	"cmp"
	"slices"

	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/route"
	"muster/internal/run/event"
)

// fleet is every host that a run has come to.
type fleet struct {
	vars  *vars.Store
	hosts map[string]*host
	// stopped is set when failures end the whole run, not just the hosts that had them.
	stopped bool
	// lastBatch gives the exit code.
	lastBatch *batch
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
	failures := 0
	if b := f.lastBatch; b != nil {
		if b.overLimit {
			return ExitFailed
		}
		// As in Ansible, a host that a rescue section saw through the last batch is no failure, although it is out of the run.
		failures -= len(those(b.roster.members, func(h *host) bool { return h.failed && !h.at.cursor.Failed() }))
	}
	for _, h := range f.hosts {
		if h.unreachable {
			return ExitUnreachable
		}
		if h.failed {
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
	// standing changes only through the roster while a batch runs.
	standing
	// wasUnreachable says that a batch has ended with the host unreachable. clear_host_errors then helps for one play only.
	wasUnreachable bool
	at             position
}

// standing is what a host's failures mean beyond its own way through the play.
type standing struct {
	// failed counts towards max_fail_percentage, and keeps the host out of later plays. In a batch it is only for a
	// failure of that batch, and a rescue section may yet let the host finish it.
	failed      bool
	unreachable bool
	// strikes keep the host out of ansible_play_hosts. Each failure is one, and a rescue section takes back only the host's own.
	strikes int
}

// between is the standing outside a batch.
func (s standing) between() standing {
	if s.strikes = 0; s.failed || s.unreachable {
		s.strikes = 1
	}
	return s
}

// position is how far a host has come in a play.
type position struct {
	cursor route.Cursor[stop]
	// last is the task at the cursor, and flush the frame of the latest flush.
	last  *stop
	flush *frame
	// diverted says that the host has failed since that task.
	diverted bool

	// If lookedAhead, ahead is the cursor at the task next. That depends on whether any handler is due.
	ahead               route.Cursor[stop]
	next                *stop
	lookedAhead, anyDue bool

	roles map[int]roleProgress
	// branches are the frames that the host is in and might not be.
	branches []*frame
}

// moveOn takes the host to the task that it has looked ahead to.
func (h *host) moveOn() {
	at := &h.at
	at.cursor, at.ahead, at.last, at.diverted, at.lookedAhead = at.ahead, at.cursor, at.next, false, false
}

// steer returns the host's cursor, for a change.
func (h *host) steer() *route.Cursor[stop] {
	h.at.lookedAhead = false
	return &h.at.cursor
}

func (h *host) frameOf(s *stop) *frame {
	if s == nil {
		return nil
	}
	return cmp.Or(s.frame, h.at.flush)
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

func (h *host) active() bool { return !h.unreachable && !h.at.diverted && !h.at.cursor.Ended() }

// hasRun reports whether a task is of a role that the host is not to run again.
func (h *host) hasRun(t *playbook.Task) bool {
	return t.Role != nil && !t.InHandlers && !t.Role.AllowDuplicates && h.at.roles[t.Role.ID] == roleCompleted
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
