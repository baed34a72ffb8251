package resume

import (
	"math"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/journal"
)

// Notified hears that an execution's result notifies some handlers.
func (w *Walk) Notified(x *executor.Execution, handlers []*playbook.Task) {
	if w.Review == nil {
		return
	}
	p, order := w.progress(x.Host.Name), math.MaxInt
	if m := x.Memory; m.Mode != executor.Live && m.Earlier != nil {
		order = m.Earlier.Order
	} else if m.Mode != executor.Live {
		order = p.seen
	}
	if p.notified == nil {
		p.notified = map[*playbook.Task]int{}
	}
	for _, handler := range handlers {
		p.notified[handler] = max(p.notified[handler], order)
	}
}

// Due notes a notification at once, for the warning of a later run.
func (w *Walk) Due(host, handler string) {
	if w.Journal != nil {
		w.Journal.Notify(journal.Handler{Play: w.play.Number, Host: host, Name: handler})
	}
}

// BeginHandler hears that some hosts are at a handler, which with forAll one of them runs.
func (w *Walk) BeginHandler(hosts []string, handler *playbook.Task, name string, forAll bool) {
	latest := 0
	for _, host := range hosts {
		p := w.progress(host)
		p.handler, p.since = name, p.notified[handler]
		latest = max(latest, p.since)
		delete(p.notified, handler)
	}
	for _, host := range hosts {
		if forAll {
			w.progress(host).since = latest
		}
	}
}

// EndHandler hears that the handler of some hosts has done its work.
func (w *Walk) EndHandler(hosts []string) {
	if w.Journal == nil {
		return
	}
	done := make([]journal.Handler, len(hosts))
	for i, host := range hosts {
		done[i] = journal.Handler{Play: w.play.Number, Host: host, Name: w.progress(host).handler}
	}
	w.Journal.Settle(done...)
}
