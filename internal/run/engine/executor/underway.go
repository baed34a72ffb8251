package executor

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/journal"
)

// This file keeps the journal told of the items that a host may be at work on.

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
