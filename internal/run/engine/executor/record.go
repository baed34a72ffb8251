package executor

import (
	"cmp"
	"strconv"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/run/journal"
	"muster/internal/template/jinja"
)

// note is what the journal needs to know of an item.
type note struct {
	id     journal.Digest
	number int
	// earlier is the item as an earlier run left it, and recalled says that it had completed there.
	earlier  *journal.Item
	recalled bool

	task            *action.Task
	renders, oneOff bool
	// open says that a call has been sent and has no answer, and begun that the journal has been told so at some time.
	open, begun bool
	// answered says that the action has run to its end, and touched that an attempt has changed the host.
	answered, touched bool
}

// unmet stands for the arguments of an item whose condition was false.
const unmet journal.Digest = 1

// identify knows a loop's item by its value, so that the user may add and remove others.
func (m *Memory) identify(it *Item, item value.Value, index int) {
	if m == nil || it.Step.IsQuick() {
		return
	}
	if m.repeats == nil {
		m.repeats = map[journal.Digest]int{}
	}
	sum := journal.NewSummer().Values(item).Sum()
	it.note.id, it.note.number = sum+journal.Digest(m.repeats[sum]), index+1
	m.repeats[sum]++
}

// loopItems returns the items that an earlier run has drawn, or else those that list gives.
func (m *Memory) loopItems(step *Step, list func() (*value.List, error)) (*value.List, error) {
	if m == nil || step.IsQuick() {
		return list()
	}
	if earlier := m.Earlier; earlier != nil && earlier.Loop != nil && earlier.Step.Loop == m.Entry.Step.Loop {
		m.witness.Note(jinja.Moment)
		return earlier.Loop.Value().(*value.List), nil
	}
	items, err := list()
	if err == nil && m.records() && m.witness.Saw(jinja.Moment) {
		m.Entry.Loop(items)
	}
	return items, err
}

// isCutShort reports whether an interrupt may have had a part in the item's outcome.
func (it *Item) isCutShort() bool {
	return it.Ctx.Err() != nil && !it.note.recalled && (!it.note.answered || it.Outcome.Status != event.OK)
}

// itemEnded records one of a loop's.
func (m *Memory) itemEnded(it *Item) {
	if !m.records() || it.Step.IsQuick() || it.isCutShort() {
		return
	}
	if m.parts = append(m.parts, it.note.id); !it.note.recalled {
		item, when := m.ended(it, &it.Outcome)
		m.Entry.Write(when, nil, &item)
	}
}

func (m *Memory) ended(it *Item, o *Outcome) (journal.Item, journal.Urgency) {
	n := &it.note
	item, result := n.state(), o.forJournal(it.Task)
	item.Ended, item.Status, item.Ignored, item.Result = true, o.Status, o.Ignored, result.Pack()
	item.Uncertain = item.Uncertain && o.Status != event.OK && o.Status != event.Skipped
	m.uncertain = m.uncertain || item.Uncertain && !o.Ignored && (o.Status != event.Failed || !it.Step.Rescued)
	switch {
	case n.task == nil && o.Status == event.Skipped:
		item.Rendered = unmet
	case n.task != nil && (!n.renders || n.task.Rendered != ""):
		item.Rendered, item.Files, item.Machine = rendered(n.task, o), n.task.Found, it.machine()
		m.Entry.Writer.UseFiles(item.Files)
	}
	when := journal.Soon
	switch {
	case n.begun && n.oneOff || result.Changed && (n.begun || m.Entry.Step.Acts):
		when = journal.AtOnce
	case n.begun || result.Changed || result.Data != nil:
		when = journal.BeforeNextChange
	}
	m.urgency = max(m.urgency, when)
	return item, when
}

// rendered sums up what an item was given. How its host is reached has no part in that, as the user may have to mend it.
func rendered(task *action.Task, o *Outcome) journal.Digest {
	return journal.NewSummer().Values(o.Args).Texts(task.Action.Name, task.DelegateTo, task.Rendered).Texts(task.Env...).Sum()
}

// machine returns "" unless the item has reached its own host.
func (it *Item) machine() string {
	target := it.knownTarget
	if target == nil || it.Outcome.Delegate != nil || it.Outcome.Status != event.OK {
		return ""
	}
	if host := cmp.Or(target.Host, "localhost"); target.Port == 0 || target.Port == 22 {
		return host
	}
	return target.Host + ":" + strconv.Itoa(target.Port)
}

// record ends the journal's entry. last is the task's own item, or the last of its loop.
func (x *Execution) record(last *Item) {
	m, o := x.Memory, x.Outcome
	if m == nil || m.Mode != Live || last.Ctx.Err() != nil && (o.Items != nil || last.isCutShort()) {
		return
	}
	ending := journal.Ending{
		Status: o.Status, Ignored: o.Ignored, Rescued: o.Status == event.Failed && x.Step.Rescued, Changed: o.Changed(), Looped: o.Items != nil,
		Unchecked: m.witness.Saw(jinja.Moment),
	}
	if m.completed = !ending.Failed(); !m.records() {
		return
	}
	if ending.Failed() {
		m.urgency = journal.AtOnce
	}
	var items []*journal.Item
	switch {
	case x.Step.IsQuick():
		items = x.quickItems(&ending)
	case ending.Looped:
		ending.Parts = m.parts
	default:
		// A loop that has ended in a fault has the outcome of one item, which is not that item's own.
		own := *last
		own.note.id = 0
		item, _ := m.ended(&own, o)
		items, ending.Parts = []*journal.Item{&item}, []journal.Digest{0}
	}
	if x.Projected != nil && !ending.Redone {
		ending.Projected = journal.Pack(x.Projected)
	}
	m.Entry.Write(m.urgency, &ending, items...)
}

// forJournal leaves out the data if nothing will read it.
func (o *Outcome) forJournal(t *playbook.Task) journal.Result {
	r := journal.Result{
		Layers: o.Layers, Notify: o.Notify, Delegate: o.delegateName, Purpose: uint8(o.Purpose), Changed: o.Changed(), NoLog: o.NoLog,
		Cacheable: o.Cacheable, DelegateFacts: o.DelegateFacts, InPython: o.python != "", OutOfRetries: o.onlyOutOfRetries, OnController: o.Err != nil,
	}
	if t.Kind != playbook.ActionTask {
		r.Args, r.LoopVars = o.Args, o.LoopVars
	}
	if t.Registers() || o.Status == event.Failed && !o.Ignored || o.Facts().Len() > 0 || o.Data.Has("add_host") || o.Data.Has("add_group") || o.Data.Has("ansible_stats") {
		r.Data = o.Data
		for _, v := range o.verdicts {
			r.Verdicts = r.Verdicts.Copy().Set(v.key, value.Bool(v.holds))
		}
	}
	return r
}
