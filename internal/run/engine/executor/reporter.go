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
}

func (r *reporter) emit(e event.Event) {
	if r.holds {
		r.held = append(r.held, e)
	} else {
		r.bus.Emit(e)
	}
}

func (r *reporter) release() {
	for _, e := range r.held {
		r.bus.Emit(e)
	}
	r.held = nil
}

func (r *reporter) result(o *Outcome) event.Result {
	return event.Result{
		Task: r.step.Event, Host: r.host, DelegatedTo: o.delegateName, DelegatedAddress: o.delegateVia,
		Status: o.Status, Changed: o.Changed(), Ignored: o.Ignored, Rescued: o.Status == event.Failed && !o.Ignored && r.step.Rescued,
		NoLog: o.NoLog, Data: o.Data, ShowData: o.showData, ShowDiff: o.showDiff, Loop: o.Items != nil, Err: o.Err, Python: o.python,
		Registered: r.step.Task.Registers(), Started: o.started, Duration: time.Since(o.started),
	}
}
