package report

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/run/event"
)

// compact is the default layout cut down to changes and failures, with a line of progress on a terminal.
type compact struct {
	full
	play *event.Play
	// unannounced is set until the play's banner has been needed.
	unannounced            bool
	task                   *event.Task
	tasks, begun, finished int
	changed, failed        int
}

func newCompact(c *Console) *compact {
	c.HideOK, c.HideSkipped = true, true
	return &compact{full: full{Console: c}}
}

func (c *compact) handle(e event.Event) {
	switch e := e.(type) {
	case event.PlayStarted:
		c.play, c.unannounced = e.Play, true
	case event.TaskStarted:
		c.task, c.begun, c.finished = e.Task, 0, 0
		c.tasks++
	case event.HostStarted:
		c.begun++
	case event.Result:
		c.count(e)
		c.show(e, e)
	case event.ItemResult:
		c.show(e, e.Result)
	case event.NoHostsMatched:
		c.announce()
		c.full.handle(e)
	case event.RunStarted, event.NoHostsRemaining:
		c.full.handle(e)
	case event.Recap:
		c.task = nil
		c.shortRecap(e)
	}
}

func (c *compact) count(r event.Result) {
	c.finished++
	switch r.Outcome() {
	case "changed":
		c.changed++
	case "failed", "unreachable":
		c.failed++
	}
}

func (c *compact) show(e event.Event, r event.Result) {
	if outcome := r.Outcome(); outcome != "ok" && outcome != "skipped" {
		c.announce()
		c.full.handle(e)
	}
}

func (c *compact) announce() {
	if c.unannounced {
		c.unannounced = false
		c.full.play(c.play)
	}
}

func (c *compact) introduce(task *event.Task) {
	c.announce()
	c.full.introduce(task)
}

// shortRecap lists the hosts where something happened, and counts the rest.
func (c *compact) shortRecap(recap event.Recap) {
	all := len(recap.Hosts)
	recap.Hosts = slices.DeleteFunc(slices.Clone(recap.Hosts), func(s event.Stats) bool {
		return s.Changed+s.Failed+s.Unreachable+s.Rescued+s.Ignored == 0
	})
	c.full.handle(recap)
	if quiet := all - len(recap.Hosts); quiet > 0 {
		c.line(toneOK, Count(quiet, "host")+" with nothing to change")
	}
}

func (c *compact) progress() []string {
	if c.task == nil {
		return nil
	}
	total := max(c.begun, c.finished, 1)
	return []string{fmt.Sprintf("%s %d/%d  changed=%d failed=%d  task %d: %s",
		bar(int64(c.finished), int64(total)), c.finished, total, c.changed, c.failed, c.tasks, c.task.Name)}
}

func bar(done, total int64) string {
	const width = 20
	filled := int(min(max(done, 0), total) * width / total)
	return "[" + strings.Repeat("=", filled) + strings.Repeat(" ", width-filled) + "]"
}
