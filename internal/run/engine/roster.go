package engine

import (
	"sync"

	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/route"
)

// roster is the hosts of a batch. It is the one place where their standing changes, so it also serves ansible_play_hosts and its kin.
type roster struct {
	fleet   *fleet
	members []*host

	// mu lets templates read the standings from any goroutine.
	mu sync.Mutex
	// all are the hosts of every batch of the play.
	all []*host
	// lists are built when a template asks for them, and then shared.
	lists [vars.FailedBatch + 1]value.Value
}

// change alters a host's standing.
func (r *roster) change(h *host, alter func(*standing)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := h.standing
	if alter(&h.standing); h.standing != before {
		clear(r.lists[vars.LiveHosts:])
	}
}

// begin puts the hosts at the start of the play, or at its end if they have failed before.
func (r *roster) begin(blocks []*step) {
	for _, h := range r.members {
		if h.at = (position{cursor: route.Start(blocks)}); h.failed {
			h.steer().Fail()
			r.change(h, func(s *standing) { s.failed = false })
		}
	}
}

func (r *roster) end() {
	for _, h := range r.members {
		r.change(h, func(s *standing) {
			s.failed = s.failed || h.at.cursor.Failed()
			*s = s.between()
		})
	}
}

// fail sends a host towards the next rescue or always section.
func (r *roster) fail(h *host) {
	h.steer().Fail()
	h.at.diverted = true
	r.change(h, func(s *standing) { s.strikes++ })
}

// lose is fail, for a host that is to take no part in later plays whatever becomes of it in this one.
func (r *roster) lose(h *host) {
	r.fail(h)
	r.change(h, func(s *standing) { s.failed = true })
}

func (r *roster) countLost() (lost int) {
	for _, h := range r.members {
		if h.failed {
			lost++
		}
	}
	return lost
}

func (r *roster) list(set vars.HostSet) value.Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lists[set] == nil {
		hosts := r.members
		if set == vars.AllHosts || set == vars.LiveHosts {
			hosts = r.all
		}
		hosts = those(hosts, func(h *host) bool { return h.isIn(set) })
		r.lists[set] = value.Strings(namesOf(hosts))
	}
	return r.lists[set]
}

func (s standing) isIn(set vars.HostSet) bool {
	switch set {
	case vars.AllHosts:
		return true
	case vars.CurrentBatch:
		return !s.failed && !s.unreachable
	case vars.FailedBatch:
		return s.failed
	}
	return s.strikes == 0
}

func (r *roster) setAll(all []*host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = all
	clear(r.lists[:])
}
