package verify

import (
	"context"
	"errors"
	"sync"
	"time"

	"muster/internal/base/value"
	"muster/internal/inspect/verify/trace"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/session"
	"muster/internal/session/console"
)

// musterRun is the executor.Source of a traced run, and then its outcome.
type musterRun struct {
	executor.Hosts
	consent *consent
	// bus knows the run's secrets.
	bus *event.Bus

	mu sync.Mutex
	trace.Run
	places trace.Places
	// Of the tasks with `check_mode: false`, ran and refused have the names of those that need consent.
	ran, refused map[trace.Place]string
	harmless     map[trace.Place]bool
}

// muster runs the playbooks in a session of their own. Only the first run is shown, and only if the flags ask for that.
func (v *verification) muster(ctx context.Context, first bool) (*musterRun, error) {
	options, err := v.nextOptions()
	if err != nil {
		return nil, err
	}
	streams := console.Streams{UseTerminal: v.Console.UseTerminal}
	if output := options.Output; first && (options.Verbosity > 0 || output.Stream || output.Slowest) {
		streams.Stdout, streams.Stderr = v.Console.Stderr, v.Console.Stderr
	}
	options.Console, options.Output.Format = console.New(streams), ""
	run := &musterRun{
		consent: v.consent, bus: options.Console.Bus, places: trace.Places{},
		ran: map[trace.Place]string{}, refused: map[trace.Place]string{}, harmless: map[trace.Place]bool{},
	}
	playbooks, started := v.Playbooks, time.Now()
	playbooks.Source = run
	result, err := session.With(ctx, options, func(s *session.Session) error { return s.RunPlaybooks(ctx, playbooks) })
	run.Duration, run.ExitCode = time.Since(started), session.ExitStatus(err)
	if len(result.Errors) > 0 {
		run.Error = result.Errors[len(result.Errors)-1].Error()
	}
	return run, ctx.Err()
}

// Answer fails a task that would really run without consent.
func (r *musterRun) Answer(it *executor.Item) error {
	if it.Task.Kind == playbook.ActionTask && it.Task.Setting(playbook.CheckMode) != nil {
		k := it.Keywords()
		if checks := k.Flag(playbook.CheckMode, true); !checks && k.Err == nil && it.Faults == (executor.Faults{}) && !r.allows(it) {
			return errors.New("muster verify has no consent to really run this task")
		}
	}
	it.KeepArgs = true
	return r.Hosts.Answer(it)
}

func (r *musterRun) allows(it *executor.Item) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	place, name := r.placeOf(it.Task), r.bus.MaskWritten(it.Task.Title(it.Task.Name.S))
	switch chosen := it.Step.Action; {
	case chosen.Traits.Purpose == action.GathersFacts, chosen.Local && (chosen.Traits.Purpose.OnlySets() || chosen.Traits.Purpose.OnlyChecksOrPrints()):
		r.harmless[place] = true
	case r.consent.covers(place):
		r.ran[place] = name
	default:
		r.refused[place] = name
		return false
	}
	return true
}

func (r *musterRun) placeOf(task *playbook.Task) trace.Place {
	return r.places.At(task.Pos.Path(), int(task.Pos.Line))
}

// Review traces a task that has ended on one host.
func (r *musterRun) Review(_ context.Context, x *executor.Execution) {
	whole, task := x.Outcome, x.Step.Task
	if whole == nil {
		return
	}
	result := &trace.Result{
		Loop: whole.Items != nil, NoLog: whole.NoLog || x.Step.Event.NoLog, Secret: x.Marks.Has(value.Secret | value.Echoed),
		Stops:       whole.Status == event.Failed && !whole.Ignored && !x.Step.Rescued,
		OnInventory: x.Step.Action.Traits.Purpose == action.ChangesInventory, Unrendered: x.Step.Action.Unrendered,
	}
	for _, part := range whole.Parts() {
		args := part.Args
		if task.Kind != playbook.ActionTask {
			args = nil // the tasks that follow show what was included
		}
		result.Items = append(result.Items, trace.NewItem(status(part), part.Data, args, part.DelegateName()))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	result.Task = trace.Task{Place: r.placeOf(task), Name: task.Title(task.Name.S)}
	r.Add(x.Host.Name, result)
}

func status(o *executor.Outcome) string {
	return event.Result{Status: o.Status, Changed: o.Changed()}.Outcome()
}
