package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"muster/internal/run/event"
)

const (
	// transferLineInterval spaces the progress lines of a log. Quicker transfers leave no line.
	transferLineInterval = 5 * time.Second
	mostBars             = 8
)

// transfers follows the downloads and copies that are under way.
type transfers struct {
	active map[[2]string]*transfer
	// seen is set once any transfer has been reported.
	seen bool
}

type transfer struct {
	event.Transfer
	started, updated, reported time.Time
}

func (ts *transfers) update(s *screen, at time.Time, e event.Transfer) {
	if ts.active == nil {
		ts.active, ts.seen = map[[2]string]*transfer{}, true
	}
	key := [2]string{e.Name, e.Host}
	t := ts.active[key]
	if t == nil {
		t = &transfer{started: at, reported: at}
		ts.active[key] = t
	}
	t.Transfer, t.updated = e, at
	switch {
	case e.Finished:
		delete(ts.active, key)
		if took := at.Sub(t.started); took >= transferLineInterval || s.Verbosity > 0 {
			s.line(toneDebug, fmt.Sprintf("transferred: %s: %s in %s", t.title(), Bytes(e.Done), Duration(took)))
		}
	case s.Terminal == 0 && at.Sub(t.reported) >= transferLineInterval:
		t.reported = at
		s.line(toneDebug, "transferring: "+t.title()+": "+t.amount())
	}
}

// bars returns a line for each of the oldest transfers.
func (ts *transfers) bars() []string {
	oldest := slices.SortedFunc(maps.Values(ts.active), func(a, b *transfer) int {
		return cmp.Or(a.started.Compare(b.started), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name))
	})
	var lines []string
	for i, t := range oldest {
		if i == mostBars {
			return append(lines, fmt.Sprintf("and %d more", len(oldest)-i))
		}
		line := t.amount() + "  " + t.title()
		if t.Total > 0 {
			line = bar(t.Done, t.Total) + " " + line
		}
		lines = append(lines, line)
	}
	return lines
}

func (t *transfer) title() string {
	if t.Host == "" {
		return t.Name
	}
	return "[" + t.Host + "] " + t.Name
}

func (t *transfer) amount() string {
	text := Bytes(t.Done)
	if t.Total > 0 {
		text += " of " + Bytes(t.Total)
	}
	if seconds := t.updated.Sub(t.started).Seconds(); seconds >= 0.1 {
		text += ", " + Bytes(int64(float64(t.Done)/seconds)) + "/s"
	}
	return text
}
