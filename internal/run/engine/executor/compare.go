package executor

import (
	"cmp"
	"context"

	"muster/internal/base/value"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
	"muster/internal/run/journal"
	"muster/internal/template/jinja"
)

// Comparison is how a task that has run differs from what it would be now.
type Comparison struct {
	// Machines has the host's address compared too.
	Machines bool

	// Difference is the first that was found, or "". Moved is the address at which the host was, if it has another now.
	Difference, Moved string

	items int
}

const otherItems = "its loop has other items"

func (c *Comparison) differs(how string) { c.Difference = cmp.Or(c.Difference, how) }

// fails passes over what only the controller lacks by now, such as a file that a later task has removed.
func (c *Comparison) fails(err error) {
	if jinja.IsUndefined(err) {
		c.differs("it needs a variable that is no longer defined")
	}
}

// compare renders the task, and reaches no host.
func (x *Execution) compare(ctx context.Context) {
	m, c, earlier := x.Memory, x.Memory.Compare, x.Memory.Earlier
	if x.Step.IsQuick() && (earlier.Item(0) == nil || earlier.Item(0).Rendered == 0) {
		return
	}
	m.comparing = true
	x.work(ctx)
	switch m.comparing = false; {
	case !x.Step.IsQuick():
		if earlier.Looped && c.items >= 0 && c.items != len(earlier.Parts) {
			c.differs(otherItems)
		}
	case x.Outcome.Status == event.Failed:
		c.fails(x.Outcome.Err)
	case x.whatItSets() != earlier.Item(0).Rendered:
		c.differs("it would set other values")
	}
}

func (c *Comparison) item(it *Item) {
	earlier := it.note.earlier
	if c.items++; earlier == nil && it.Faults.Loop != nil {
		c.fails(it.Faults.Loop)
		c.items = -1
		return
	}
	if earlier != nil && earlier.Rendered == 0 {
		return
	}
	switch now, err := it.renderAgain(); {
	case err != nil:
		c.fails(err)
	case earlier == nil:
		c.differs(otherItems)
	case now == earlier.Rendered:
	case now == unmet:
		c.differs("its condition no longer holds")
	case earlier.Rendered == unmet:
		c.differs("it was skipped, and its condition now holds")
	default:
		c.differs("its arguments or its template come out otherwise")
	}
	if c.Machines && earlier != nil && earlier.Machine != "" {
		if _, err := it.Target(); err == nil && it.machine() != earlier.Machine {
			c.Moved = earlier.Machine
		}
	}
}

func (it *Item) renderAgain() (journal.Digest, error) {
	if runs, _, err := keyword.Holds(it.once.forCondition(it.Eval), it.Task.When); err != nil || !runs {
		return unmet, err
	}
	task, chosen, err := it.Prepare()
	if err == nil && chosen.Render != nil {
		var text value.Value
		text, err = chosen.Render(task)
		task.Rendered, _ = value.AsString(text)
	}
	return rendered(task, &it.Outcome), err
}
