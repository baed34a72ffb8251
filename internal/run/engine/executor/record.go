package executor

import (
	"cmp"
	"slices"
	"strconv"

	"muster/internal/base/value"
	"muster/internal/host/module"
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

// begin comes before an item's action. That it was under way matters for a command, and for a change that others hear of.
func (m *Memory) begin(it *Item, task *action.Task, chosen action.Action) {
	if !m.records() {
		return
	}
	n := &it.note
	if n.task, n.renders = task, chosen.Render != nil; it.Step.IsQuick() || task.Check || chosen.Traits.EffectWith(task.Args) == module.OnlyReads {
		return
	}
	if n.oneOff = task.IsOneOff(); n.oneOff || len(it.Outcome.Notify) > 0 || it.Task.Registers() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.attempting = append(m.attempting, it)
	}
}

func (m *Memory) end(it *Item) {
	if !m.records() || it.note.task == nil {
		return
	}
	if it.Step.IsQuick() {
		m.files = append(m.files, it.note.task.Found...)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.attempting, it); i >= 0 {
		m.attempting = slices.Delete(m.attempting, i, i+1)
	}
}

// Sending implements turn.Recorder.
func (m *Memory) Sending() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = m.sent[:0]
	for _, it := range m.attempting {
		if !it.note.open {
			it.note.open, it.note.begun, m.sent = true, true, append(m.sent, it)
		}
	}
	if len(m.sent) == 0 {
		m.Entry.Writer.BeforeChange()
		return
	}
	m.writeStates(m.sent)
}

// NotRun implements turn.Recorder.
func (m *Memory) NotRun() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = slices.DeleteFunc(m.sent, func(it *Item) bool { return !it.note.open || !slices.Contains(m.attempting, it) })
	for _, it := range m.sent {
		it.note.open = false
	}
	if len(m.sent) > 0 {
		m.writeStates(m.sent)
	}
}

func (m *Memory) writeStates(items []*Item) {
	states := make([]*journal.Item, len(items))
	for i, it := range items {
		states[i] = new(it.note.state())
	}
	m.Entry.Write(journal.AtOnce, nil, states...)
}

// state describes an item that has not ended.
func (n *note) state() journal.Item {
	item := journal.Item{ID: n.id, Number: n.number, Touched: n.open || n.touched, Uncertain: n.open && n.oneOff}
	if n.earlier != nil {
		item.Touched, item.Uncertain = item.Touched || n.earlier.Touched, item.Uncertain || n.earlier.Uncertain && !n.answered
	}
	return item
}

// attempted follows each attempt, before it is judged.
func (m *Memory) attempted(it *Item, err error) {
	if m == nil || m.Mode != Live {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n, data := &it.note, it.Outcome.Data
	if n.answered = err == nil && !data.Flag("unreachable") && (it.Ctx.Err() == nil || !data.Flag("failed")); !n.answered {
		return
	}
	// An earlier run may have made the change that this one finds made, and then handlers are owed.
	if n.earlier != nil && n.earlier.Touched && !data.Flag("failed") && !data.Flag("skipped") {
		data.Set("changed", value.Bool(true))
	}
	n.open, n.touched = false, n.touched || data.Flag("changed")
}

// waits comes before the delay between two attempts, in which nothing is under way.
func (m *Memory) waits(it *Item) {
	if m.records() && it.note.begun {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.writeStates([]*Item{it})
	}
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

// quickItems keeps the outcome of a task that reaches no host only if working it out again might give another.
// Includes and files of variables are read again, even if a lookup has found their name.
func (x *Execution) quickItems(ending *journal.Ending) (items []*journal.Item) {
	m, t := x.Memory, x.Step.Task
	readsAnew := t.Kind != playbook.ActionTask || x.Step.Action.Traits.Purpose == action.LoadsVariables
	if ending.Redone = !ending.Unchecked && (readsAnew || !m.witness.Saw(jinja.Data)); ending.Redone {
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
