package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/record/history/keep"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// rowBytes is about what a result takes besides its text.
const rowBytes = 80

type hostRow struct {
	id       int
	name     string
	outcomes Outcomes
}

func (w *writer) host(name string) *hostRow {
	row := w.hosts[name]
	if row == nil {
		row = &hostRow{id: len(w.hosts) + 1, name: report.InertLine(name), outcomes: Outcomes{}}
		w.hosts[name] = row
		w.words.add(row.name)
	}
	w.staleHosts[row] = true
	return row
}

func (w *writer) saveHost(h *hostRow) {
	severity := 0
	if h.outcomes["failed"]+h.outcomes["unreachable"] > 0 {
		severity = 2
	} else if h.outcomes["changed"] > 0 {
		severity = 1
	}
	w.exec("INSERT INTO hosts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET severity = excluded.severity, outcomes = excluded.outcomes",
		w.run.ID, h.id, h.name, severity, asJSON{h.outcomes})
}

// facts takes all that the run has learned of a host so far.
func (w *writer) facts(e event.Facts) {
	data := report.StrictJSON(report.Stored(e.Facts))
	w.bytes += len(data)
	w.exec("REPLACE INTO facts VALUES (?, ?, ?)", w.run.ID, w.host(e.Host).id, data)
}

func (w *writer) result(at time.Time, kept keep.Result) {
	r := kept.Result
	task, host, status := w.task(at, r.Task), w.host(r.Host), r.Outcome()
	task.ended, task.python = at, cmp.Or(task.python, r.Python)
	task.outcomes[status]++
	host.outcomes[status]++
	w.run.Outcomes[status]++

	if r.Started.IsZero() {
		r.Started = at
	}
	task.spans = task.spans.with(r.Started.Add(min(r.Waited, r.Duration)).UnixMicro(), r.Started.Add(r.Duration).UnixMicro())
	name := w.hostEnded(r.Task, r.Host)
	if r.Task.Written == "" {
		name = ""
	}
	if slices.Contains(failureStatuses(), status) {
		w.words.add(kept.Message)
	}
	stored := report.Stored(r.Data)
	stored.Delete("diff")
	if report.GathersFacts(r) && kept.Kept == keep.Full {
		stored.Delete("ansible_facts") // the host has them
	}
	data, diff := report.StrictJSON(stored), diffText(r)
	w.bytes += rowBytes + len(data) + len(diff) + len(name)
	w.exec("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", w.run.ID, task.id, host.id, status,
		r.Started.UnixMicro(), r.Duration.Microseconds(), report.InertLine(r.DelegatedTo), kept.Message, diff, data,
		string(kept.Kept), report.InertLine(name))
}

func diffText(r event.Result) string {
	var text strings.Builder
	if r.Changed {
		text.WriteString(report.ResultDiff(r.Data, report.DiffContext))
	}
	for item := range r.Data.List("results").All() {
		if data, ok := item.(*value.Dict); ok && r.Loop && data.Flag("changed") {
			text.WriteString(report.ResultDiff(data, report.DiffContext))
		}
	}
	return report.Inert(report.StoredText(text.String()))
}
