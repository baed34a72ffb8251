package executor

import (
	"context"
	"errors"
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
	"muster/internal/run/journal"
	"muster/internal/template/jinja"
)

// recall gives the execution the outcome that it had in an earlier run.
func (x *Execution) recall(ctx context.Context) {
	m, earlier := x.Memory, x.Memory.Earlier
	if m.Compare != nil {
		x.compare(ctx)
	}
	if m.Refetch {
		x.work(ctx)
	}
	last := x.newItem(ctx, nil, nil)
	restore := func(id journal.Digest) Outcome {
		o := x.Env.restore(earlier.Item(id))
		// The user may have mended the name of a handler. A template gives what it gave.
		if setting := x.Step.Task.Setting(playbook.Notify); setting == nil {
			o.Notify = nil
		} else if names := keyword.Texts(setting.Value); !slices.ContainsFunc(names, jinja.IsTemplate) {
			o.Notify = names
		}
		return o
	}
	if x.Outcome = &last.Outcome; earlier.Looped {
		done := newSummary()
		for _, id := range earlier.Parts {
			done.add(new(restore(id)))
		}
		x.Outcome = done.outcome()
		x.Outcome.settle(x.Env.Profile)
	} else {
		*x.Outcome = restore(0)
	}
	// A register expression may have failed it afterwards.
	x.Outcome.Status, x.Outcome.Ignored = earlier.Status, earlier.Ignored
	if x.Registered, x.Projected = x.Outcome.Data, earlier.Projected.Dict(); x.Step.Task.Register != "" {
		x.Registered = last.kept(x.Outcome)
	}
	x.reporter.emit(x.reporter.result(x.Outcome))
	m.completed = !earlier.Failed()
}

var errRecalled = errors.New("it failed in the run that is resumed")

func (e *Env) restore(item *journal.Item) Outcome {
	r := item.Unpack()
	o := Outcome{
		Data: r.Data, Status: item.Status, Ignored: item.Ignored, NoLog: r.NoLog, Purpose: action.Purpose(r.Purpose), Args: r.Args, Notify: r.Notify,
		Cacheable: r.Cacheable, Layers: r.Layers, DelegateFacts: r.DelegateFacts, LoopVars: r.LoopVars, delegateName: r.Delegate,
		ignoreErrors: item.Ignored, ignoreUnreachable: item.Ignored, onlyOutOfRetries: r.OutOfRetries,
	}
	if o.Data == nil {
		o.Data = value.NewDict().Set("changed", value.Bool(r.Changed))
		if key, has := map[event.Status]string{event.Failed: "failed", event.Skipped: "skipped", event.Unreachable: "unreachable"}[o.Status]; has {
			o.Data.Set(key, value.Bool(true))
		}
	}
	for key, holds := range r.Verdicts.Fields() {
		o.verdict(key, value.Truthy(holds))
	}
	if r.Delegate != "" {
		o.Delegate = e.Vars.Delegate(r.Delegate)
	}
	if r.InPython {
		o.python = "it did in the run that is resumed"
	}
	if r.OnController {
		o.Err = errRecalled
	}
	return o
}

// standsIn gives an item that is not to run its outcome, and reports whether it has.
func (m *Memory) standsIn(it *Item) bool {
	if m == nil || m.Earlier == nil || it.Step.IsQuick() || m.Mode != Live && !m.comparing {
		return false
	}
	n := &it.note
	if n.earlier = m.Earlier.Item(n.id); m.comparing {
		m.Compare.item(it)
	} else if !n.earlier.Completed() || n.id == 0 && it.Task.Loop != nil {
		return false
	}
	if n.recalled = true; n.earlier == nil || !n.earlier.Ended {
		it.Outcome.Data, it.Outcome.Status = value.NewDict(), event.Skipped
		return true
	}
	o := it.Env.restore(n.earlier)
	o.LoopVars, o.started = it.Outcome.LoopVars, it.Outcome.started
	it.Outcome = o
	return true
}

// isVouchedFor takes the user's word that an uncertain command has run. What it printed is not made up.
func (it *Item) isVouchedFor() bool {
	if it.note.earlier == nil || !it.note.earlier.Done {
		return false
	}
	it.note.answered, it.note.begun = true, true
	it.Outcome.TakeResult(value.NewDict().Set("changed", value.Bool(true)).Set("failed", value.Bool(false)).Set("rc", value.Int(0)).
		Set("msg", value.String("Taken as done, on the word of --uncertain. Its output is lost.")))
	return true
}
