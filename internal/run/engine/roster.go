package engine

import (
	"sync"

	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/fate"
	"muster/internal/run/event"
)

// roster is the hosts of a batch. It is the one place where their fates change, so it also serves ansible_play_hosts and its kin.
type roster struct {
	fleet   *fleet
	members []*host

	// mu lets templates read the fates from any goroutine.
	mu sync.Mutex
	// all are the hosts of every batch of the play.
	all []*host
	// lists are built when a template asks for them, and then shared.
	lists [vars.FailedBatch + 1]value.Value
}

func (r *roster) set(h *host, next fate.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if next.Listed() != h.fate.Listed() {
		clear(r.lists[vars.LiveHosts:])
	}
	h.fate = next
}

// setEach applies one transition to several hosts.
func (r *roster) setEach(hosts []*host, transition func(fate.State) fate.State) {
	for _, h := range hosts {
		r.set(h, transition(h.fate))
	}
}

// stopRun fails every host of the batch, past any rescue, and ends the run.
func (r *roster) stopRun(bus *event.Bus) {
	r.setEach(r.members, fate.State.Stop)
	r.fleet.stopped = true
	bus.Emit(event.NoHostsRemaining{})
}

func (r *roster) list(set vars.HostSet) value.Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lists[set] == nil {
		hosts := r.members
		if set == vars.AllHosts || set == vars.LiveHosts {
			hosts = r.all
		}
		hosts = those(hosts, func(h *host) bool { return set == vars.AllHosts || h.fate.Listed() != (set == vars.FailedBatch) })
		r.lists[set] = value.Strings(namesOf(hosts))
	}
	return r.lists[set]
}

func (r *roster) setAll(all []*host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = all
	clear(r.lists[:])
}
