// Package drift follows a run in check mode, and sums it up by what would change, not by host.
// It also tells which tasks check mode could not judge, and which failures only follow from what it has left undone.
package drift

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// Watch is a Source that passes on the answers of another, and takes note of them. Its engine must have Compares set.
type Watch struct {
	executor.Source
	doubts doubts
	// The engine reviews one result at a time, so these need no lock.
	undone undone
	tally  tally
	// excused counts the failures that have stopped a host, but follow from check mode.
	excused int
}

// NewWatch takes nil for the hosts themselves.
func NewWatch(source executor.Source) *Watch {
	return &Watch{Source: cmp.Or[executor.Source](source, executor.Hosts{}), undone: newUndone(), tally: newTally()}
}

// remark is what is known of an item only while it runs.
type remark struct {
	// machine is the one that has acted.
	machine string
	// skipped is why check mode has passed over the item.
	skipped string
	change  *change
	// makes is what a real run would have left behind, and looks are the paths that the item only asks about.
	makes []module.Thing
	looks []string
	// due is the missing result that the item's outcome rests on, and sets are the variables that it has taken from one.
	due  *doubt
	sets map[string]*doubt
	// gives is what the item's own result lacks.
	gives extent
	// needs is what a failure says is missing.
	needs needs
}

// Skip implements executor.Source.
func (w *Watch) Skip(it *executor.Item) {
	w.Source.Skip(it)
	switch due, forCheckMode := w.doubts.of(it).skip(); {
	case due != nil:
		it.Outcome.Remark = &remark{skipped: "its condition reads a result that check mode lacks", due: due, sets: allSet(it, due)}
	case forCheckMode:
		own := &doubt{cause: causeOf(it.Step, true)}
		it.Outcome.Remark = &remark{skipped: "its condition leaves it out of check mode", gives: whole, sets: allSet(it, own)}
	}
}

// Answer implements executor.Source.
func (w *Watch) Answer(it *executor.Item) error {
	reading := w.doubts.of(it)
	stop := reading.follow()
	err := w.Source.Answer(it)
	stop()
	o, r := &it.Outcome, &remark{machine: machineOf(it)}
	report := cmp.Or(o.Report, &executor.Report{})
	failed := err != nil || o.Data.Flag("failed")
	if failed {
		r.needs, r.due = needsOf(it, err), reading.failure(err)
	} else {
		r.due, r.sets = reading.outcome()
	}
	switch {
	case report.Check && o.Data.Flag("skipped") && !it.Step.Action.Local && !guarded.MatchString(o.Data.Text("msg")):
		r.skipped, r.gives = "it does not run in check mode", whole
	case report.Check && report.Changed && report.Traits.RunsCommand:
		r.gives = output
	case report.Check && report.Changed:
		r.gives = someKeys
	}
	if r.gives != nothing || failed {
		r.makes = made(report.Traits, o.Args, o.Data)
	} else if report.Traits.Effect == module.OnlyReads {
		use := report.Traits.Files(o.Args)
		r.looks = append(use.Reads, use.Lists...)
	}
	// The inventory is no part of a host.
	if err == nil && o.Changed() && (o.Purpose != action.ChangesInventory || len(it.Task.ChangedWhen) > 0) {
		r.change = describe(it, report)
	}
	if o.Report = nil; failed || r.gives != nothing || r.change != nil || r.due != nil || r.looks != nil || r.sets != nil {
		o.Remark = r
	}
	return err
}

// guarded matches the skip of a task that has found its `creates` or `removes` satisfied, which is a judgement.
var guarded = regexp.MustCompile(`^skipped, since |matching (creates|removes) option`)

// Review implements executor.Source.
func (w *Watch) Review(ctx context.Context, x *executor.Execution) {
	if w.Source.Review(ctx, x); x.Outcome == nil {
		return
	}
	// To gather a host's facts is not to check it.
	if x.Step.Task != x.Step.Play.Gather || x.Outcome.Status != event.OK {
		w.tally.hosts[x.Host.Name] = true
	}
	var result *doubt
	sets := map[string]*doubt{}
	explained, unexplained := false, false
	for _, o := range x.Outcome.Parts() {
		r, _ := o.Remark.(*remark)
		r = cmp.Or(r, &remark{})
		given, cause := w.review(x, o, r)
		if result == nil || given != nil && given.lacks > result.lacks {
			result = given
		}
		if o.Purpose.SetsHostVariables() || r.sets != nil {
			for _, name := range o.Facts().Names() {
				sets[name] = nil
			}
			maps.Copy(sets, r.sets)
		}
		if o.Status == event.Failed && !o.Ignored {
			explained, unexplained = explained || cause != nil, unexplained || cause == nil
		}
	}
	if x.Step.Task.Loop != nil && x.Outcome.Status == event.Skipped && x.Outcome.Items == nil && x.Outcome.Remark == nil {
		if due := w.doubts.ofLoop(ctx, x); due != nil {
			result, _ = w.review(x, x.Outcome, &remark{skipped: "its loop reads a result that check mode lacks", due: due})
		}
	}
	if explained && !unexplained && x.Outcome.Status == event.Failed && !x.Step.Rescued {
		w.excused++
	}
	for _, name := range x.Step.Task.RegisteredNames() {
		sets[name] = result
	}
	w.doubts.set(x.StandsFor, sets)
}

// review counts one item. It returns the doubt about its result, and the cause of its failure.
func (w *Watch) review(x *executor.Execution, o *executor.Outcome, r *remark) (result *doubt, cause *event.Cause) {
	if r.due != nil {
		result, cause = &doubt{cause: r.due.cause, lacks: whole}, r.due.cause
	} else if r.gives != nothing {
		result = &doubt{cause: causeOf(x.Step, r.skipped != ""), lacks: r.gives}
	} else if unseen := w.undone.maker(r.machine, r.looks); unseen != nil {
		result = &doubt{cause: unseen, lacks: whole}
	}
	failed := o.Status == event.Failed || o.Status == event.Unreachable
	if o.Status == event.Failed {
		switch cause = cmp.Or(w.undone.explain(r.machine, r.needs), cause); {
		case cause != nil:
		case r.skipped != "" || noCheckMode.MatchString(o.Data.Text("msg")):
			cause = causeOf(x.Step, true)
		case r.needs.index && slices.Contains(r.makes, module.Thing{Kind: module.Index}):
			// The task would have fetched the index itself.
			cause = &event.Cause{TaskRef: refOf(x.Step.Event), Guessed: true}
			w.tally.change(x, o, &change{Finding: event.Finding{Status: "changed", Text: "the index of packages: absent -> present"}}, nil)
		}
		if cause != nil {
			result = &doubt{cause: cause, lacks: whole}
		}
	}
	if !failed || cause != nil {
		w.undone.add(r.machine, x.Step, r.skipped != "", r.makes)
	}
	if r.change != nil && (!failed || o.Ignored) {
		w.tally.change(x, o, r.change, cause)
	}
	switch {
	case failed:
		if w.tally.failure(x, o, cause); cause != nil && cause.Unjudged {
			w.tally.unjudged(x, "it fails in check mode", cause)
		}
	case r.skipped != "" && x.Step.Handling:
		w.tally.change(x, o, &change{Finding: event.Finding{Status: "skipped", Text: "notified; " + r.skipped}}, nil)
	case r.skipped != "":
		w.tally.unjudged(x, r.skipped, cause)
	case cause != nil && r.change == nil && mayChange(x.Step):
		w.tally.unjudged(x, "it has nothing to change, but reads a result that check mode lacks", cause)
	}
	return result, cause
}

func mayChange(step *executor.Step) bool {
	return step.Task.Kind == playbook.ActionTask && !step.Action.Local && step.Action.Traits.Effect != module.OnlyReads
}

var noCheckMode = regexp.MustCompile(`(?i)check.mode and async cannot|check.mode is not supported|does not support check.mode`)

func causeOf(step *executor.Step, unjudged bool) *event.Cause {
	return &event.Cause{TaskRef: refOf(step.Event), Unjudged: unjudged}
}

func refOf(task *event.Task) event.TaskRef {
	return event.TaskRef{Name: cmp.Or(task.Written, task.Name), Pos: task.Pos}
}

// controller names that machine, which the hosts with a local connection share.
const controller = ""

func machineOf(it *executor.Item) string {
	if it.Outcome.Report != nil && !it.Step.Action.Local {
		if target, err := it.Target(); err != nil || !target.IsLocal() {
			return cmp.Or(it.Outcome.DelegateName(), it.Host.Name)
		}
	}
	return controller
}

// Summary returns what the run has found so far. Excused says that all the failures which stopped a host follow from check mode.
func (w *Watch) Summary(left engine.Unfinished) (summary event.Drift, excused bool) {
	summary = w.tally.summary()
	summary.Unfinished, summary.CutShort = distinct(left.Hosts), left.Plays > 0
	return summary, left.Failures == w.excused
}
