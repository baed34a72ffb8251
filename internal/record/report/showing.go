package report

import (
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// Showing is what a console prints of one result.
type Showing struct {
	// Line is set when the result has a line of its own, which for a loop's item holds the label.
	Line bool
	// Data is nil when none is printed. It is the caller's to change.
	Data *value.Dict
	Diff string
	// Streams is set when a command's output is printed as it comes.
	Streams bool
}

// Showing says what the console prints of a result, or of one item of a loop, so that no more need be recorded.
// Where a program or a callback plugin takes the console's place, the answer is that of the default layout.
func (c *Console) Showing(r event.Result, item bool) Showing {
	s := Showing{Streams: c.Style != Problems}
	r.Loop = r.Loop && !item
	plain := c.Style == Minimal || c.Style == Oneline
	switch {
	case plain && item:
	case plain && r.Status == event.Skipped:
		s.Line = true
	case plain && isCommand(r) && r.Status == event.OK:
		s.Line, s.Data = true, only(r.Data, "rc", "stdout", "stderr", "msg")
	case plain:
		s.Line, s.Data = true, c.abridged(r.Data)
	case r.Status == event.Unreachable, r.Status == event.Failed && !r.Loop:
		s.Line, s.Data = true, c.shown(r)
	case r.Status == event.Skipped:
		if s.Line = !c.HideSkipped; s.Line && c.Verbosity > 0 {
			s.Data = c.shown(r)
		}
	case r.Loop:
	case isInclude(r.Task):
		s.Line = c.Style != Compact
	default:
		if s.Line = r.Changed || !c.HideOK; s.Line && (r.ShowData || c.Verbosity > 0) && !GathersFacts(r) {
			s.Data = c.shown(r)
		}
	}
	if s.Line && r.Status == event.OK && r.ShowDiff && (r.Changed || plain) && c.Style != Oneline {
		s.Diff = ResultDiff(r.Data, or(c.DiffContext, DiffContext))
	}
	return s
}

// Showing is that of the console whose text the events carry.
func (r *Runner) Showing(result event.Result, item bool) Showing {
	return r.console.Showing(result, item)
}

func only(data *value.Dict, keys ...string) *value.Dict {
	out := value.NewDict()
	for _, key := range keys {
		if v, ok := data.Get(key); ok {
			out.Set(key, v)
		}
	}
	return out
}
