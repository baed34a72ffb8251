// Package resume leads a walk along what a journal holds. A resumed run starts its playbooks over, and each task that a host
// has completed gives its old outcome in place of running. That brings back facts, variables, added hosts, batches and
// notifications by the engine's own rules. Where a host's trail ends, it goes live.
//
// A first walk only reviews: it halts each host at the end of its trail, and notes what has changed on the way there.
package resume

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// Walk is one engine's use of a journal. Only the walker that holds the scheduler's lock may call it.
type Walk struct {
	// Journal is nil for a walk that keeps nothing, and Review for a run that resumes none.
	Journal *journal.Journal
	Review  *Review
	// Limit, unless it is nil, has the patterns of the hosts that may go live.
	Limit []string

	reviewing bool
	hosts     map[string]*progress
	play      *journal.Play
	// allowed are the hosts of the Limit, and joined those that live tasks have added to the inventory.
	allowed, joined    map[string]bool
	leftOut            bool
	remarks, uncertain changes
}

func (w *Walk) writer() *journal.Writer {
	if w.Journal == nil {
		return nil
	}
	return w.Journal.Writer
}

func (w *Walk) progress(host string) *progress {
	p := w.hosts[host]
	if p == nil {
		var trail *journal.Trail
		if w.Review != nil {
			trail = w.Review.past.Trail(host)
		}
		if p = newProgress(host, trail); w.hosts == nil {
			w.hosts = map[string]*progress{}
		}
		w.hosts[host] = p
	}
	return p
}

// Verdict is what becomes of a host at a task.
type Verdict uint8

const (
	// Executes leaves the rest to the execution's Memory.
	Executes Verdict = iota
	// Passes is for a task that was added behind the host.
	Passes
	// Halts takes the host out of the walk.
	Halts
)

// Turn is a task on a host that has come to it.
type Turn struct {
	Frame *Frame
	Step  *executor.Step
	Host  string
	// Detour says that a failure has sent the host here, and Independent that the hosts do not keep step.
	Detour, Independent bool
}

// Decide fills in the memory of an execution.
func (w *Walk) Decide(turn Turn, m *executor.Memory) (Verdict, error) {
	ref := turn.Frame.ref(turn.Step, w.play.Number, turn.Host)
	m.Entry, m.Independent = journal.Entry{Writer: w.writer(), Step: ref, Host: turn.Host, Detour: turn.Detour}, turn.Independent
	if w.Review == nil {
		return Executes, nil
	}
	p, handling := w.progress(turn.Host), turn.Step.Handling
	earlier := p.find(turn.Frame, &ref.Step)
	// A handler that ran before the task that notifies it now has not seen that change.
	if earlier != nil && handling && earlier.Order < p.since {
		earlier = nil
	}
	switch {
	case earlier == nil && p.isBehind(w.play):
		return w.added(p, turn, m)
	case earlier == nil || earlier.Unfinished():
		return w.goOn(p, earlier, m), nil
	case earlier.Passed:
		p.met[earlier] = true
		return Passes, nil
	case !p.isStale(earlier):
		w.meet(p, earlier, m)
	case earlier.Failed() || !handling && (!earlier.Acts || earlier.Status == event.Skipped):
		return w.goOn(p, nil, m), nil
	case !handling && !w.reviewing:
		w.remarks.add(earlier.Step, "it ran after the failure, and does not run again", p.host)
	}
	if p.met[earlier], m.Earlier, m.Mode = true, earlier, executor.Recalled; earlier.Redone {
		m.Mode = executor.Redone
	}
	return Executes, nil
}

// goOn is for a host at the end of its trail.
func (w *Walk) goOn(p *progress, earlier *journal.Task, m *executor.Memory) Verdict {
	if p.halted = w.reviewing || w.isHeld(p.host); p.halted {
		w.leftOut = true
		return Halts
	}
	if p.live, m.Earlier, m.Entry.Replaces = true, earlier, earlier; earlier != nil {
		p.met[earlier] = true
	}
	return Executes
}

func (w *Walk) isHeld(host string) bool { return w.Limit != nil && !w.allowed[host] }

// meet is for a task that the host has completed.
func (w *Walk) meet(p *progress, earlier *journal.Task, m *executor.Memory) {
	if w.reviewing {
		w.Review.noteAdded(p, earlier)
	}
	p.seen = earlier.Order
	same := earlier.Written == m.Entry.Step.Written
	if !earlier.Redone && !earlier.Unchecked && !earlier.Incidental && (same || earlier.Status == event.Skipped) && (w.reviewing || w.writer() != nil) {
		m.Compare = &executor.Comparison{Machines: w.Review.OtherInventory}
	}
}

// added is for a task that the host has no record of, although it had gone further. One that only sets variables can still do so.
func (w *Walk) added(p *progress, turn Turn, m *executor.Memory) (Verdict, error) {
	step := &m.Entry.Step.Step
	switch key := (hostPlace{p.host, step.Place}); {
	case turn.Step.IsQuick():
		m.Mode = executor.Redone
		return Executes, nil
	case w.reviewing:
		w.Review.passed[key] = true
		if !step.Incidental {
			p.added = append(p.added, step)
		}
	case w.Review.passed[key]:
	case w.play.Finished(p.host) || p.astray:
		w.remarks.add(step, "the host had not come to it, and is past it", p.host)
	default:
		return 0, diag.Errorf(turn.Step.Task.Pos, "With the other hosts back, %s takes another way than it did, and comes to a task that it has not run.", p.host).
			WithHelp("Run the playbook from its start.")
	}
	m.Entry.Order = max(p.seen, 1)
	m.Entry.Write(journal.Soon, &journal.Ending{Status: event.Skipped, Passed: true})
	return Passes, nil
}

// Executor picks, of the hosts for which one runs a task, the one that has done so before, or else the first that may now.
func (w *Walk) Executor(f *Frame, step *executor.Step, hosts []string) int {
	if w.Review == nil {
		return 0
	}
	if i := slices.IndexFunc(hosts, func(host string) bool {
		return w.progress(host).find(f, &f.ref(step, w.play.Number, host).Step) != nil
	}); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(hosts, func(host string) bool { return !w.progress(host).isBehind(w.play) && !w.isHeld(host) }))
}

// Executed hears of an execution before it is committed. It reports whether a task that was redone has failed, as it had not.
func (w *Walk) Executed(x *executor.Execution) (failedAnew bool) {
	m := x.Memory
	if m.Uncertain() {
		w.uncertain.add(&m.Entry.Step.Step, "", x.Host.Name)
	}
	if m.Mode == executor.Live || x.Abort != nil {
		return false
	}
	p, earlier, step := w.progress(x.Host.Name), m.Earlier, &m.Entry.Step.Step
	if m.Mode == executor.Redone && x.Outcome.Status == event.Failed && !x.Outcome.Ignored && (earlier == nil || !earlier.Failed()) {
		if p.astray = true; w.reviewing {
			w.Review.note(p, step, "it fails now: "+x.Failure())
		}
		return true
	}
	if earlier == nil {
		return false
	}
	how := w.difference(earlier, m)
	switch {
	case w.reviewing:
		if w.Review.noteMove(p.host, m.Compare); how != "" {
			w.Review.noteChange(p, earlier, step, how)
		}
	case how != "" || earlier.Place != step.Place:
		if how != "" && !w.Review.known[earlier] {
			w.remarks.add(step, "it ran while other hosts were out of the run, and does not run again, although "+how, p.host)
		}
		// The user has been told, and the next review is not to stop at it.
		ending := earlier.Ending
		ending.Unchecked, m.Entry.Order, m.Entry.Detour, m.Entry.Replaces = true, earlier.Order, earlier.Detour, earlier
		m.Entry.Write(journal.Soon, &ending)
		for _, item := range earlier.Items() {
			w.writer().UseFiles(item.Files)
		}
	}
	return false
}

func (w *Walk) difference(earlier *journal.Task, m *executor.Memory) string {
	if earlier.Incidental || !earlier.Required() {
		return ""
	}
	if earlier.Written != m.Entry.Step.Written && earlier.Status != event.Skipped {
		return "it has been edited"
	}
	for _, item := range earlier.Items() {
		if i := slices.IndexFunc(item.Files, w.Review.past.FileChanged); i >= 0 {
			return item.Files[i] + " has changed"
		}
	}
	if m.Compare != nil {
		return m.Compare.Difference
	}
	return ""
}

// IsLive reports whether what a host does now is shown.
func (w *Walk) IsLive(host string) bool { return w.Review == nil || !w.progress(host).isBehind(w.play) }

// IsHalted reports whether a host has been taken out of the walk.
func (w *Walk) IsHalted(host string) bool { return w.Review != nil && w.progress(host).halted }

// LeftOut reports whether the Limit has kept any host from going on.
func (w *Walk) LeftOut() bool { return w.leftOut }
