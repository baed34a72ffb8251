package history

import (
	"time"

	"muster/internal/record/history/keep"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

type playRow struct{ id, batches int }

// play returns the row of all the batches of a play.
func (w *writer) play(at time.Time, play *event.Play) *playRow {
	if row := w.playsByID[play.ID]; row != nil {
		return row
	}
	address := play.Address.String()
	row := w.plays[address]
	if row == nil {
		row = &playRow{id: len(w.plays) + 1}
		w.plays[address] = row
	}
	row.batches++
	w.playsByID[play.ID] = row
	name := report.InertLine(play.Name)
	w.words.add(name)
	w.exec("INSERT INTO plays VALUES (?, ?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET batches = batches + 1",
		w.run.ID, row.id, name, report.InertLine(play.Pattern), report.InertLine(play.Strategy), at.UnixMicro())
	return row
}

// taskRow stands for every pass through a task: by each batch, each host of a free play and each item of a looped include.
type taskRow struct {
	*event.Task
	id, play       int
	name, python   string
	started, ended time.Time
	spans          spans
	// since is when the first of the hosts that are still in the task began it, or zero.
	since    int64
	outcomes Outcomes
}

// task returns a task's row, which is saved at the end of the batch.
func (w *writer) task(at time.Time, task *event.Task) *taskRow {
	row := w.tasksByID[task.ID]
	if row == nil {
		key := keep.KeyOf(task)
		if row = w.tasks[key]; row == nil {
			row = &taskRow{Task: task, id: len(w.tasks) + 1, play: w.play(at, task.Play).id, name: task.Name, started: at, ended: at, outcomes: Outcomes{}}
			w.tasks[key] = row
		}
		w.tasksByID[task.ID] = row
		w.named(row, task, task.Name)
	}
	w.staleTasks[row] = true
	return row
}

// named notes one of the names that a task goes by. A task with several is listed as it was written.
func (w *writer) named(row *taskRow, task *event.Task, name string) {
	if name != row.name && task.Written != "" {
		row.name = task.Written
	}
	w.words.add(report.InertLine(name))
}

func (w *writer) saveTask(t *taskRow) {
	tags := make([]string, len(t.Tags))
	for i, tag := range t.Tags {
		tags[i] = report.InertLine(tag)
	}
	name, over := report.InertLine(t.name), t.spans
	if w.words.add(name); t.since != 0 {
		over = over.before(t.since)
	}
	w.exec("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", w.run.ID, t.id, t.play,
		name, report.InertLine(t.Action), report.InertLine(t.Role), report.InertLine(t.Pos.Path()), t.Pos.Line,
		asJSON{tags}, t.Handler, report.InertLine(t.python), t.started.UnixMicro(), t.ended.UnixMicro(), asJSON{t.outcomes},
		fingerprint(w.key, "task", t.Address.String()), over.total(), asJSON{over.drawn(t.started.UnixMicro())}, t.since)
}
