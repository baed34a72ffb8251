package history

import (
	"cmp"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/record/history/keep"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

const (
	longestMessage = 200
	// rowBytes is about what a result takes besides its text.
	rowBytes = 80
)

type taskRow struct {
	*event.Task
	id, play int
	python   string
	// firstHost by name gives the row its address, where a looped include has brought hosts here for different items.
	firstHost      string
	started, ended time.Time
	outcomes       Outcomes
}

type hostRow struct {
	id       int
	name     string
	outcomes Outcomes
}

// task returns a task's row, which is saved at the end of the batch.
func (w *writer) task(at time.Time, task *event.Task) *taskRow {
	row := w.tasks[task.ID]
	if row == nil {
		row = &taskRow{Task: task, id: len(w.tasks) + 1, play: w.play(at, task.Play), started: at, ended: at, outcomes: Outcomes{}}
		w.tasks[task.ID] = row
	}
	w.staleTasks[row] = true
	return row
}

func (w *writer) saveTask(t *taskRow) {
	tags := make([]string, len(t.Tags))
	for i, tag := range t.Tags {
		tags[i] = report.InertLine(tag)
	}
	w.exec("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", w.run.ID, t.id, t.play,
		report.InertLine(t.Name), report.InertLine(t.Action), report.InertLine(t.Role), report.InertLine(t.Pos.Path()), t.Pos.Line,
		asJSON{tags}, t.Handler, report.InertLine(t.python), t.started.UnixMicro(), t.ended.UnixMicro(), asJSON{t.outcomes},
		fingerprint(w.key, "task", t.Address.On(t.firstHost)))
}

func (w *writer) host(name string) *hostRow {
	row := w.hosts[name]
	if row == nil {
		row = &hostRow{id: len(w.hosts) + 1, name: report.InertLine(name), outcomes: Outcomes{}}
		w.hosts[name] = row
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

func (w *writer) facts(e event.Facts) {
	data := report.StrictJSON(report.Stored(e.Facts))
	w.bytes += len(data)
	w.exec("INSERT INTO facts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = json_patch(data, excluded.data)",
		w.run.ID, w.host(e.Host).id, data)
}

func (w *writer) result(at time.Time, kept keep.Result) {
	r := kept.Result
	task, host, status := w.task(at, r.Task), w.host(r.Host), r.Outcome()
	task.ended, task.python = at, cmp.Or(task.python, r.Python)
	task.firstHost = min(cmp.Or(task.firstHost, r.Host), r.Host)
	task.outcomes[status]++
	host.outcomes[status]++
	w.run.Outcomes[status]++

	if r.Started.IsZero() {
		r.Started = at
	}
	stored := report.Stored(r.Data)
	stored.Delete("diff")
	if report.GathersFacts(r) && kept.Kept == keep.Full {
		stored.Delete("ansible_facts") // the host has them
	}
	data, diff := report.StrictJSON(stored), diffText(r)
	w.bytes += rowBytes + len(data) + len(diff)
	w.exec("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", w.run.ID, task.id, host.id, status,
		r.Started.UnixMicro(), r.Duration.Microseconds(), report.InertLine(r.DelegatedTo), message(r), diff, data, string(kept.Kept))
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

// message is the line that stands for a result in a list.
func message(r event.Result) string {
	data := r.Data
	if r.Loop && r.Status == event.Failed {
		for item := range data.List("results").All() {
			if failed, _ := item.(*value.Dict); failed.Flag("failed") {
				data = failed
				break
			}
		}
	}
	text := cmp.Or(data.Text("msg"), data.Text("skip_reason"), data.Text("censored"))
	if stderr := strings.TrimSpace(data.Text("stderr")); stderr != "" && r.Status == event.Failed {
		text += ": " + stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	if len(text) > longestMessage {
		text = strings.ToValidUTF8(text[:longestMessage], "") + "…"
	}
	return report.InertLine(text)
}
