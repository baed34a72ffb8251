package find

import (
	"cmp"
	"slices"

	"muster/internal/artifact"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/inspect/preflight"
	"muster/internal/project/lookup"
	"muster/internal/py"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// lookups lists what the url lookup reads. It is a rehearsal.LookupVisitor.
type lookups struct {
	*Finder
	served artifacts.Lookups
	used   func() bool
	// pending holds, by host, the wants whose task is not known yet. The Finder's lock guards it.
	pending map[string][]*preflight.Want
}

func (l *lookups) Start(services *action.Services, used func() bool) lookup.Foresight {
	l.served, l.used = artifacts.Lookups{Services: services}, used
	return l
}

func (l *lookups) Used() bool { return l.used != nil && l.used() }

// Get reads the answer only for a lock file, which has to fetch it anyway. References that are made of it are then known too.
func (l *lookups) Get(c *jinja.Call, r download.Request) (*download.Reply, error) {
	unknown := py.Need(value.Unknown{Task: "the url lookup", Pos: c.Pos})
	if artifacts.IsLocalLookup(r) {
		return nil, unknown
	}
	file := &artifacts.File{FileRequest: artifact.FileRequest{Request: r}}
	w := &preflight.Want{Ref: file.Ref(), File: file, Use: l.served.Use(), Obstacle: artifacts.LookupObstacle(r)}
	w.Served = w.Obstacle == "" && artifacts.Holds(l.served.Pins, w.Ref)
	w.Unlockable = w.Obstacle != "" || l.served.Pins.Lock != nil && !w.Served
	if !web.IsWeb(r.URL) || r.Supported() != nil {
		w.File, w.Outcome = nil, preflight.Outcome{Verdict: preflight.Unverified, Reason: "not supported", Detail: "only Ansible's own lookup can ask"}
	}
	l.add(c, w)
	if reply, err := l.served.Get(c, r); err == nil && reply != nil && reply.OK() {
		return reply, nil
	}
	return nil, unknown
}

func (l *lookups) Awaits(c *jinja.Call, awaits value.Unknown) {
	w := &preflight.Want{Served: l.served.Pins.Newer(), Outcome: preflight.Outcome{Verdict: preflight.Unknown, Awaits: &awaits}}
	w.Ref = store.Ref{Kind: store.File, Reference: shown(module.Hole)}
	l.add(c, w)
}

func (l *lookups) add(c *jinja.Call, w *preflight.Want) {
	host, _, _ := c.Evaluator.Variable("inventory_hostname") // a play's own keywords have none
	w.Host, _ = value.AsString(host)
	w.Host, w.Task = cmp.Or(w.Host, "localhost"), &event.Task{Name: "the url lookup", Pos: c.Pos}
	w.Tolerated, w.NoLog = c.Tolerant, l.served.Use().Hidden
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.pending[w.Host], func(other *preflight.Want) bool { return other.Ref == w.Ref }) {
		l.pending[w.Host], l.wants[w.Host] = append(l.pending[w.Host], w), append(l.wants[w.Host], w)
	}
}

func (l *lookups) Passed(v *rehearsal.Visit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.pending[v.Host] {
		// A loop over the answer does not put the request in doubt.
		if v.Awaits != nil && v.Awaits.Pos != w.Task.Pos {
			w.Condition = v.Awaits
		}
		w.Task, w.Tolerated, w.NoLog = v.Event, w.Tolerated || v.Tolerated, w.NoLog || v.NoLog
	}
	delete(l.pending, v.Host)
}
