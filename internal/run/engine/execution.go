package engine

import (
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// execution is one task on one host. It runs beside the others, and changes nothing shared.
type execution struct {
	*round
	host *host
	// standsFor are the hosts that get the result: the host alone, unless the task is run_once.
	standsFor []*host
	// once is set for a run_once task, unless it is to run as in Ansible.
	once  *onceRun
	scope *vars.Scope
	// When the debugger runs the task again, overrides are the variables that it set, and unrevised the task as written.
	overrides *value.Dict
	unrevised *playbook.Task

	outcome *outcome
	// marks are those of all that the execution has read.
	marks    value.Marks
	heldBack []event.Event
	// added holds, by host, what earlier items of the loop have asked to add to the inventory.
	added map[string][]*value.Dict
	// abort is a fault that ends the whole run.
	abort error
	// loopAwaits is set in a rehearsal when the items of the loop are not known.
	loopAwaits *value.Unknown
}

func (x *execution) execute() {
	started := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			x.abort = diag.Errorf(x.task.Pos, "muster failed on this task, which is a bug in muster: %v", cause)
		}
	}()
	if x.scope, x.abort = x.Vars.Scope(x.ctx, x.play, x.task, x.host.vars); x.abort != nil {
		return
	}
	x.keepFacts()
	if x.event.NoLog {
		defer x.Bus.Hush()()
	}
	x.emit(event.HostStarted{Task: x.event, Host: x.host.name})
	if x.task.Loop != nil {
		x.outcome = x.loop()
	} else {
		x.outcome = x.newItem(nil, nil).run()
	}
	x.outcome.started = started
	if x.ctx.Err() == nil {
		x.emit(x.report(x.outcome))
	}
}

func (x *execution) emit(e event.Event) {
	if x.isQuick() {
		x.heldBack = append(x.heldBack, e)
	} else {
		x.Bus.Emit(e)
	}
}

// release shows the events that were held back.
func (x *execution) release() {
	for _, e := range x.heldBack {
		x.Bus.Emit(e)
	}
	x.heldBack = nil
}

func (x *execution) variables() value.Scope {
	if x.overrides.Len() == 0 {
		return x.scope
	}
	return &vars.Overlay{Vars: x.overrides, Under: x.scope}
}

func (x *execution) report(o *outcome) event.Result {
	return event.Result{
		Task: x.event, Host: x.host.name, DelegatedTo: o.delegateName, DelegatedAddress: o.delegateVia,
		Status: o.status, Changed: o.changed(), Ignored: o.ignored, Rescued: o.status == event.Failed && !o.ignored && x.frame.rescued,
		NoLog: o.noLog, Data: o.data, ShowData: o.showData, ShowDiff: o.showDiff, Loop: o.items != nil, Err: o.err, Python: o.python,
		Registered: x.task.Register != "", Started: o.started, Duration: time.Since(o.started),
	}
}
