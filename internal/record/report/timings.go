package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"muster/internal/run/event"
)

const slowestShown = 20

// timings collects what --profile prints, by task ID.
type timings map[int]*timing

type timing struct {
	task       *event.Task
	start, end time.Time
	slowest    event.Result
	hosts      int
	python     string
}

func (t *timing) took() time.Duration { return t.end.Sub(t.start) }

func (ts *timings) handle(e event.Event) {
	r, ok := e.(event.Result)
	if !ok || r.Started.IsZero() {
		return
	}
	if *ts == nil {
		*ts = timings{}
	}
	t := (*ts)[r.Task.ID]
	if t == nil {
		t = &timing{task: r.Task, start: r.Started}
		(*ts)[r.Task.ID] = t
	}
	if r.Started.Before(t.start) {
		t.start = r.Started
	}
	if end := r.Started.Add(r.Duration); end.After(t.end) {
		t.end = end
	}
	if r.Duration >= t.slowest.Duration {
		t.slowest = event.Result{Host: r.Host, Duration: r.Duration}
	}
	t.hosts++
	t.python = cmp.Or(t.python, r.Python)
}

func (ts timings) print(s *screen) {
	if len(ts) == 0 {
		return
	}
	all := slices.SortedFunc(maps.Values(ts), func(a, b *timing) int {
		return cmp.Or(cmp.Compare(b.took(), a.took()), a.task.ID-b.task.ID)
	})
	s.banner("SLOWEST TASKS")
	for _, t := range all[:min(len(all), slowestShown)] {
		line := t.heading()
		if t.hosts > 1 {
			line += fmt.Sprintf("  slowest of %d hosts: %s, %s", t.hosts, t.slowest.Host, Duration(t.slowest.Duration))
		}
		s.line(plain, line)
	}
	if inPython := slices.DeleteFunc(all, func(t *timing) bool { return t.python == "" }); len(inPython) > 0 {
		s.banner("TASKS THAT RAN IN PYTHON")
		for _, t := range inPython {
			s.line(plain, fmt.Sprintf("%s\n%10s%s", t.heading(), "", t.python))
		}
	}
	s.painted("")
}

func (t *timing) heading() string {
	return fmt.Sprintf("%8s  %s", Duration(t.took()), titleAndPlace(t.task))
}

func titleAndPlace(task *event.Task) string {
	line := InertLine(task.Name)
	if task.Pos.IsValid() {
		line += " (" + task.Pos.FileLine() + ")"
	}
	return line
}
