package history

import (
	"cmp"
	"time"

	"muster/internal/base/fqcn"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// pass is one host's way through a task, by the event's ID.
type pass struct {
	task int
	host string
}

// begun is a pass that has no result yet. Only those that outlast a batch are ever written.
type begun struct {
	row     *taskRow
	name    string
	started time.Time
	waiting func() bool
	saved   bool
}

// atWork also keeps the time that a host waits for a fork from counting.
func (b *begun) atWork() bool {
	if b.waiting != nil && b.waiting() {
		b.started = time.Now()
		return false
	}
	return true
}

// midTask follows what is under way.
type midTask struct {
	passes map[pass]*begun
	// announced is the task that was started last, until one of its hosts is heard of.
	// The hosts of a task that runs on the controller report only when all are done.
	announced *begun
	// rows are those whose since is set.
	rows map[*taskRow]bool
}

func (w *writer) taskStarted(at time.Time, task *event.Task) {
	row := w.task(at, task)
	if w.announced = nil; fqcn.Short(task.Action) != "meta" {
		w.announced = &begun{row: row, started: at}
	}
}

func (w *writer) hostStarted(at time.Time, e event.HostStarted) {
	b := &begun{row: w.task(at, e.Task), name: cmp.Or(e.Name, e.Task.NameOn(e.Host)), started: at, waiting: e.Waiting}
	if e.Task.Written != "" {
		w.named(b.row, e.Task, b.name)
	}
	w.passes[pass{e.Task.ID, e.Host}], w.announced = b, nil
}

// hostEnded returns the name that the task has on the host.
func (w *writer) hostEnded(task *event.Task, host string) string {
	key := pass{task.ID, host}
	b := w.passes[key]
	if w.announced = nil; b == nil {
		return task.NameOn(host)
	}
	if delete(w.passes, key); b.saved {
		w.savePass(host, b, false)
	}
	return b.name
}

func (w *writer) savePass(host string, b *begun, atWork bool) {
	if b.saved = atWork; atWork {
		w.exec("REPLACE INTO mid_task VALUES (?, ?, ?, ?, ?)", w.run.ID, w.host(host).id, b.row.id, report.InertLine(b.name), b.started.UnixMicro())
	} else {
		w.exec("DELETE FROM mid_task WHERE run = ? AND host = ? AND task = ?", w.run.ID, w.host(host).id, b.row.id)
	}
}

// isStale reports whether a host has got a fork, or begun to wait for one, which no event tells.
func (m *midTask) isStale() bool {
	for _, b := range m.passes {
		if b.saved != b.atWork() {
			return true
		}
	}
	return false
}

func (w *writer) saveMidTask() {
	for row := range w.rows {
		row.since, w.staleTasks[row] = 0, true
	}
	clear(w.rows)
	open := func(b *begun) {
		started := b.started.UnixMicro()
		b.row.since = min(cmp.Or(b.row.since, started), started)
		w.rows[b.row], w.staleTasks[b.row] = true, true
	}
	for key, b := range w.passes {
		if atWork := b.atWork(); atWork != b.saved {
			w.savePass(key.host, b, atWork)
		}
		if b.saved {
			open(b)
		}
	}
	if w.announced != nil {
		open(w.announced)
	}
}
