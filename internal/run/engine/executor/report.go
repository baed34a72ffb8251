package executor

import (
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
)

// Report is what an action has said of its change, before the task's conditions have had their say.
type Report struct {
	Traits         action.Traits
	Check, Changed bool
	// Diff is nil if there is none. Unless Shown is set the user has not asked for it, and it is no part of the result.
	Diff  value.Value
	Shown bool
	// Refused says that the task has turned diffs off.
	Refused bool
}

// Cause is what a module's failure comes from, which its message may leave out.
func (o *Outcome) Cause() string {
	text, _ := value.AsString(o.cause)
	return text
}

// askForDiff turns diff mode on for a task that has not turned it off. To diff a checkout is to fetch into it, so that is left.
func (it *Item) askForDiff(task *action.Task, chosen action.Action) {
	allowed := it.Keywords().Flag(playbook.Diff, true)
	it.Outcome.Report = &Report{Traits: chosen.Traits, Check: task.Check, Shown: task.Diff, Refused: !allowed}
	if allowed && !task.NoLog && !chosen.Local && chosen.Traits.Files(task.Args).Kind != fileuse.Checkout {
		task.Diff = true
	}
}

// takeReport follows an attempt. It keeps a diff that was not asked for from the playbook and the events.
func (o *Outcome) takeReport(task *action.Task, chosen action.Action) {
	o.Report.Changed = o.Changed()
	if o.Report.Diff, _ = o.Data.Get("diff"); o.Report.Diff != nil && task.Diff && !o.Report.Shown {
		o.Data.Set("diff", emptied(o.Report.Diff, chosen.Traits.Effect == module.OnlyWritesFiles))
	}
}

// emptied returns what modules give outside diff mode, where a playbook may still read it: no content, but a file's attributes.
func emptied(diff value.Value, ofFiles bool) value.Value {
	if list, ok := diff.(*value.List); ok {
		list, _ = list.Map(func(one value.Value) (value.Value, bool) { return emptied(one, ofFiles), true })
		return list
	}
	sides, _ := diff.(*value.Dict)
	out := value.NewDict()
	for _, key := range [...]string{"before", "after"} {
		if state := sides.Dict(key); state != nil && ofFiles {
			state = state.Copy()
			state.Delete("path_content")
			out.Set(key, state)
		} else if sides.Has(key) {
			out.Set(key, value.String(""))
		}
	}
	return out
}
