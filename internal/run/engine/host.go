package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// host is a host's progress through the run. Only the coordinator touches it, `out` aside.
type host struct {
	name  string
	vars  *vars.Host
	stats event.Stats
	// failed and unreachable keep the host out of later plays.
	failed, unreachable bool
	// rescuedIn is the batch that the host has finished in good order, and is barred all the same.
	rescuedIn *batch

	progress
	// out says that the host has left the play's lists of hosts. Templates read it from any goroutine.
	out atomic.Bool
	// pinnedFork is the claim that the host keeps from task to task under the host_pinned strategy.
	pinnedFork *turn.Fork
}

// progress is the part of a host's state that starts afresh with each play.
type progress struct {
	// failing skips tasks until a rescue or always section takes the host in.
	failing bool
	// section is the list of steps in a block where the host's last task stands directly, if any. Of the sections
	// that follow it in that block, the host misses one for each of its extraStrikes.
	section      *[]playbook.Step
	extraStrikes int
	// unlisted keeps a host out of the play's lists although a rescue section has taken it in, and barred out of later plays too.
	unlisted, barred bool
	// pardons counts clear_host_errors, so that a failure put aside for an always section can be dropped too.
	pardons int
	// pardoned says that the failure no longer counts, although the host has not reached the next section yet.
	pardoned bool
	ended    bool
	// leaving is the role that end_role has ended.
	leaving *playbook.Role

	notifications []string
	dueHandlers   map[*playbook.Task]bool
	roles         map[int]roleProgress
}

type roleProgress uint8

const (
	roleBegun roleProgress = iota + 1
	roleCompleted
)

func (e *Engine) host(name string) *host {
	h := e.hosts[name]
	if h == nil {
		h = &host{name: name, vars: e.Vars.Host(name), stats: event.Stats{Host: name}}
		e.hosts[name] = h
	}
	return h
}

// present reports whether the host still follows the play, failing or not.
func (h *host) present() bool { return !h.unreachable && !h.ended && h.leaving == nil }

func (h *host) active() bool { return h.present() && !h.failing }

func (h *host) mustRun(t *playbook.Task) bool {
	return h.active() && (t.Role == nil || t.InHandlers || t.Role.AllowDuplicates || h.roles[t.Role.ID] != roleCompleted)
}

func (h *host) advanceRole(role *playbook.Role, to roleProgress) {
	if h.roles == nil {
		h.roles = map[int]roleProgress{}
	}
	h.roles[role.ID] = max(h.roles[role.ID], to)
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

// hostLists serves ansible_play_hosts and its kin. A list is built when a template asks for it, and then shared.
type hostLists struct {
	mu         sync.Mutex
	all, batch []*host
	built      [vars.FailedBatch + 1]value.Value
}

func (l *hostLists) list(set vars.HostSet) value.Value {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.built[set] == nil {
		hosts := l.batch
		if set == vars.AllHosts || set == vars.LiveHosts {
			hosts = l.all
		}
		hosts = those(hosts, func(h *host) bool { return set == vars.AllHosts || h.out.Load() == (set == vars.FailedBatch) })
		l.built[set] = value.Strings(namesOf(hosts))
	}
	return l.built[set]
}

func (l *hostLists) setOut(h *host, out bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.out.Store(out)
	clear(l.built[vars.LiveHosts:])
}

func (l *hostLists) setAll(all []*host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = all
	clear(l.built[:])
}
