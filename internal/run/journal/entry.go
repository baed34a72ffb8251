package journal

import (
	"maps"
	"slices"

	"muster/internal/base/value"
)

// Ref is a step as the records of its tasks refer to it. It is written with the first of them.
type Ref struct {
	Step
	number int
}

// Entry writes one task on one host.
type Entry struct {
	Writer *Writer
	Step   *Ref
	Host   string
	Detour bool
	// Order is zero for a task that runs now.
	Order int
	// Replaces is what an earlier run has done of the task, if anything. Its items carry over.
	Replaces *Task

	number int
}

// record starts a record of the task's.
func (e *Entry) record(kind int) *encoder {
	w := e.Writer
	if e.number == 0 {
		e.open()
	}
	w.append(kind).number(e.number)
	return &w.out
}

func (e *Entry) open() {
	w, earlier := e.Writer, e.Replaces
	if e.Step.number == 0 {
		w.steps++
		e.Step.number = w.steps
		w.append(stepRecord).step(&e.Step.Step)
	}
	if earlier != nil && earlier.Place != e.Step.Place {
		w.drop(earlier)
	}
	w.tasks++
	if e.number = w.tasks; e.Order == 0 {
		e.Order = e.number
	}
	w.append(taskRecord).number(e.Step.number)
	w.out.text(e.Host)
	w.out.number(e.Order)
	w.out.flags(e.Detour)
	if earlier == nil {
		return
	}
	if earlier.Loop != nil && earlier.Step.Loop == e.Step.Loop {
		e.record(loopRecord).packed(earlier.Loop)
	}
	for _, id := range slices.Sorted(maps.Keys(earlier.items)) {
		e.record(itemRecord).item(earlier.items[id])
	}
}

// Loop records the items of the task's loop.
func (e *Entry) Loop(items *value.List) {
	packed := Pack(items)
	e.Writer.write(func() {
		e.record(loopRecord).packed(packed)
		e.Writer.pressing = true
	})
}

// Urgency says when a record has to be in the file.
type Urgency uint8

// A record is written soon, before the next change to any host, or at once.
const (
	Soon Urgency = iota
	BeforeNextChange
	AtOnce
)

// Write records some items, and the task's ending if that is not nil.
func (e *Entry) Write(when Urgency, ending *Ending, items ...*Item) {
	w := e.Writer
	w.write(func() {
		for _, item := range items {
			e.record(itemRecord).item(item)
		}
		if ending != nil {
			e.record(endRecord).ending(ending)
		}
		if w.pressing = w.pressing || when == BeforeNextChange; when == AtOnce {
			w.flush()
		}
	})
}
