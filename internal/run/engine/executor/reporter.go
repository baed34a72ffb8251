package executor

import (
	"time"

	"muster/internal/run/event"
)

// reporter makes the events of one execution.
type reporter struct {
	bus  *event.Bus
	step *Step
	host string
	// holds keeps events back until release, so that they can be shown in the hosts' order.
	holds bool
	held  []event.Event
	// muted is for what an earlier run has shown.
	muted bool
	// items are those of a loop, whose events come after the first itemsAt of held.
	items   *Items
	itemsAt int
}

func (r *reporter) emit(e event.Event) {
	if r.holds {
		r.held = append(r.held, e)
	} else {
		r.send(e)
	}
}

func (r *reporter) send(e event.Event) {
	if r.muted {
		r.bus.Overhear(e)
	} else {
		r.bus.Emit(e)
	}
}

// holdItems stands for the events of a loop's items, if events are held.
func (r *reporter) holdItems(items *Items) {
	if r.holds {
		r.items, r.itemsAt = items, len(r.held)
	}
}

func (r *reporter) release() {
	for _, e := range r.held[:r.itemsAt] {
		r.send(e)
	}
	if r.items != nil {
		for _, o := range r.items.read(argsColumn) {
			r.send(r.item(o))
		}
	}
	for _, e := range r.held[r.itemsAt:] {
		r.send(e)
	}
	r.held, r.items, r.itemsAt = nil, nil, 0
}

func (r *reporter) item(o *Outcome) event.ItemResult {
	e := event.ItemResult{Result: r.result(o), Label: o.Label}
	e.Duration = o.took
	return e
}

func (r *reporter) result(o *Outcome) event.Result {
	return event.Result{
		Task: r.step.Event, Host: r.host, DelegatedTo: o.delegateName, DelegatedAddress: o.delegateVia,
		Status: o.Status, Changed: o.Changed(), Ignored: o.Ignored, Rescued: o.Status == event.Failed && !o.Ignored && r.step.Rescued,
		NoLog: o.NoLog, Data: o.Data, ShowData: o.showData, ShowDiff: o.showDiff, Loop: o.Items != nil, Err: o.Err, Python: o.python,
		Registered: r.step.Task.Registers(), Verdict: o.verdictOf(r.step.Task), Started: o.started, Duration: time.Since(o.started),
	}
}
