package executor

import (
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/run/journal"
	"muster/internal/template/jinja"
)

// quickItems keeps the outcome of a task that reaches no host only if working it out again might give another.
func (x *Execution) quickItems(ending *journal.Ending) (items []*journal.Item) {
	m, t := x.Memory, x.Step.Task
	if ending.Redone = !ending.Unchecked && (x.Step.readsAnew() || !m.witness.Saw(jinja.Data)); ending.Redone {
		return nil
	}
	m.urgency = max(m.urgency, journal.BeforeNextChange)
	for i, o := range x.quickParts() {
		result := o.forJournal(t)
		items = append(items, &journal.Item{ID: journal.Digest(i), Ended: true, Status: o.Status, Ignored: o.Ignored, Result: result.Pack()})
		ending.Parts = append(ending.Parts, journal.Digest(i))
	}
	if len(items) > 0 {
		items[0].Rendered, items[0].Files = x.whatItSets(), m.files
		m.Entry.Writer.UseFiles(m.files)
	}
	return items
}

// readsAnew is for includes and files of variables, which a resumed run reads again even if a lookup has found their name.
func (s *Step) readsAnew() bool {
	return s.Task.Kind != playbook.ActionTask || s.Action.Traits.Purpose == action.LoadsVariables
}

// quickParts joins the items of a set_fact, each of which may hold a copy of all that those before it have added.
func (x *Execution) quickParts() (parts []*Outcome) {
	joins := func(o *Outcome) bool {
		return o.Status == event.OK && o.Purpose == action.SetsVariables && o.Delegate == nil && len(o.Notify) == 0 && !x.Step.Task.Registers()
	}
	for _, o := range x.Outcome.Parts() {
		if n := len(parts); n > 0 && joins(o) && joins(parts[n-1]) && o.Cacheable == parts[n-1].Cacheable {
			o.Data, parts = o.Data.Copy().Set("ansible_facts", parts[n-1].Facts().Copy().Update(o.Facts())), parts[:n-1]
		}
		parts = append(parts, o)
	}
	return parts
}

// whatItSets returns zero for a task that sets no variable and changes no inventory.
func (x *Execution) whatItSets() journal.Digest {
	if !x.Step.Action.Traits.Purpose.OnlySets() {
		return 0
	}
	sum := journal.NewSummer()
	for _, o := range x.quickParts() {
		group, _ := o.Data.Get("add_group")
		sum.Values(o.Facts(), o.Data.Dict("add_host"), group)
	}
	return sum.Sum()
}
