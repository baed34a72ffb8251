// Package route follows hosts through the blocks of a play. A Cursor says which task one host runs next, and an Order
// says whose turn it is when hosts that keep step are at different tasks. T is the caller's idea of a task.
package route

import "slices"

// Step is a task, or else a block of steps.
type Step[T any] struct {
	Task                 *T
	Body, Rescue, Always []*Step[T]
}

type section uint8

const (
	body section = iota
	rescue
	always
	over
)

// level is a block that a host is in.
type level[T any] struct {
	block   *Step[T]
	section section
	// rest are the steps of the section that are still to come.
	rest []*Step[T]
	// failed lasts until the end of the rescue section, or else is passed to the enclosing block.
	failed bool
}

func enter[T any](block *Step[T]) level[T] { return level[T]{block: block, rest: block.Body} }

func (l *level[T]) fail() {
	switch {
	case l.section == over:
		return
	case l.section == body && len(l.block.Rescue) > 0:
		l.section, l.rest = rescue, l.block.Rescue
	case l.section != always && len(l.block.Always) > 0:
		l.section, l.rest = always, l.block.Always
	default:
		l.section, l.rest = over, nil
	}
	l.failed = true
}

// Cursor rests at the last task that its host was given. A failure counts from there, even one that comes from another
// host much later, and reaches the enclosing blocks only as the host moves on.
type Cursor[T any] struct {
	// levels has the outermost block first, and later are the play's blocks after that one.
	levels []level[T]
	later  []*Step[T]
	// handlers are those of the flush in hand. A flush that a failure has cut short leaves handled set for the next.
	flushing bool
	handlers []*T
	handled  int
}

// Start returns a cursor before the first of a play's blocks.
func Start[T any](blocks []*Step[T]) Cursor[T] {
	return Cursor[T]{levels: []level[T]{enter(&Step[T]{})}, later: blocks}
}

// CopyFrom makes c the same as other, so that it can look ahead.
func (c *Cursor[T]) CopyFrom(other *Cursor[T]) {
	levels := append(c.levels[:0], other.levels...)
	*c = *other
	c.levels = levels
}

func (c *Cursor[T]) innermost() *level[T] { return &c.levels[len(c.levels)-1] }

// Advance moves to the next task that is wanted, and returns nil at the end of the play.
// With everyRescue it passes through rescue sections without a failure too.
func (c *Cursor[T]) Advance(wanted func(*T) bool, everyRescue bool) *T {
	for c.flushing {
		if c.handled >= len(c.handlers) {
			c.flushing, c.handled = false, 0
		} else if c.handled++; wanted(c.handlers[c.handled-1]) {
			return c.handlers[c.handled-1]
		}
	}
	for !c.Ended() {
		l := c.innermost()
		if len(l.rest) == 0 {
			c.leaveSection(everyRescue)
			continue
		}
		step := l.rest[0]
		if l.rest = l.rest[1:]; step.Task == nil {
			c.levels = append(c.levels, enter(step))
		} else if wanted(step.Task) {
			return step.Task
		}
	}
	return nil
}

func (c *Cursor[T]) leaveSection(everyRescue bool) {
	switch l := c.innermost(); {
	case l.section == body && everyRescue:
		l.section, l.rest = rescue, l.block.Rescue
	case l.section == body || l.section == rescue:
		l.section, l.rest, l.failed = always, l.block.Always, false
	case len(c.levels) > 1:
		if c.levels = c.levels[:len(c.levels)-1]; l.failed {
			c.innermost().fail()
		}
	case l.failed || len(c.later) == 0:
		l.section = over
	default:
		*l, c.later = enter(c.later[0]), c.later[1:]
	}
}

// Ended reports whether the play is over for the host.
func (c *Cursor[T]) Ended() bool { return c.levels[0].section == over }

// End skips the rest of the play, always sections included.
// Only a failure that has reached the outermost block is remembered.
func (c *Cursor[T]) End() {
	c.levels, c.flushing = c.levels[:1], false
	c.levels[0].section, c.levels[0].rest = over, nil
}

// Fail sends the host on to the next section of the block that it is in.
func (c *Cursor[T]) Fail() {
	c.flushing = false
	c.innermost().fail()
}

// Forgive forgets every failure, but not the steps that they have skipped.
func (c *Cursor[T]) Forgive() {
	for i := range c.levels {
		c.levels[i].failed = false
	}
}

// Failed reports whether a failure has ended the host's block, and no rescue section awaits it.
func (c *Cursor[T]) Failed() bool {
	if c.flushing {
		return c.levels[0].failed
	}
	l := c.innermost()
	return l.section == over && l.failed && !slices.ContainsFunc(c.levels, catches)
}

func catches[T any](l level[T]) bool { return l.section == body && len(l.block.Rescue) > 0 }

// Guarded reports whether a failure of the task in hand counts as rescued. For a handler, the outermost block's
// rescue section counts if handlersToo says so, whichever section the flush stands in.
func (c *Cursor[T]) Guarded(handlersToo bool) bool {
	if !c.flushing {
		return slices.ContainsFunc(c.levels, catches)
	}
	return handlersToo && len(c.levels[0].block.Rescue) > 0 || slices.ContainsFunc(c.levels[1:], catches)
}

// InRescue reports whether the task in hand stands directly in a rescue section.
func (c *Cursor[T]) InRescue() bool { return !c.flushing && c.innermost().section == rescue }

// Detours reports whether a failure has brought the host to where it is.
func (c *Cursor[T]) Detours() bool {
	return slices.ContainsFunc(c.levels, func(l level[T]) bool { return l.failed })
}

// FailedIn reports whether the host is in a block that it has failed in.
func (c *Cursor[T]) FailedIn(block *Step[T]) bool {
	return slices.ContainsFunc(c.levels, func(l level[T]) bool { return l.block == block && l.failed })
}

// Flush has the host pass by the handlers before it goes on.
func (c *Cursor[T]) Flush(handlers []*T) { c.flushing, c.handlers = true, handlers }

// Insert makes the blocks of an include come next. Among handlers, only the tasks of their bodies run.
func (c *Cursor[T]) Insert(blocks []*Step[T]) {
	if l := c.innermost(); !c.flushing && l.section != over {
		l.rest = slices.Concat(blocks, l.rest)
	}
	if !c.flushing {
		return
	}
	var tasks []*T
	for _, block := range blocks {
		for _, step := range block.Body {
			if step.Task != nil {
				tasks = append(tasks, step.Task)
			}
		}
	}
	c.handlers = slices.Concat(c.handlers[:c.handled], tasks, c.handlers[c.handled:])
}
