package history

import (
	"fmt"
	"strconv"
)

// Task is a task or a handler, over all its hosts and every pass through it.
type Task struct {
	ID       int    `json:"id"`
	Play     int    `json:"play"`
	PlayName string `json:"play_name"`
	// Name is as it was written if it came out differently for some hosts or items.
	Name    string   `json:"name"`
	Action  string   `json:"action"`
	Role    string   `json:"role"`
	Path    string   `json:"path"`
	Line    int      `json:"line"`
	Tags    []string `json:"tags"`
	Handler bool     `json:"handler"`
	// Python says why the task ran in Python.
	Python  string `json:"python"`
	Started Time   `json:"started"`
	// Duration is how long at least one host was in the task, and Spans says when.
	Duration Duration `json:"duration"`
	Spans    []Span   `json:"spans"`
	Outcomes Outcomes `json:"outcomes"`
	// Unfinished is Running for a task that is under way, and Interrupted for one that was when its run ended.
	Unfinished string `json:"unfinished,omitempty"`

	address string
	spans   spans
	since   int64
}

// Span is a stretch of time, from Offset after its task started.
type Span struct {
	Offset   Duration `json:"offset"`
	Duration Duration `json:"duration"`
}

// MidTask is a host that has begun a task, and has no result of it.
type MidTask struct {
	Task     int    `json:"task"`
	TaskName string `json:"task_name"`
	Host     string `json:"host"`
	// Status is Running or Interrupted.
	Status   string   `json:"status"`
	Started  Time     `json:"started"`
	Duration Duration `json:"duration"`
}

// end is when the run ended, or else the present, in microseconds.
func (r Run) end() int64 { return r.Started.UnixMicro() + int64(r.Duration*1e6+0.5) }

// unfinished is the status of what the run has begun and not ended.
func (r Run) unfinished() string {
	if r.Status == Running {
		return Running
	}
	return Interrupted
}

func (s *Store) numbered(run int64) (Run, error) { return s.Run(strconv.FormatInt(run, 10)) }

func (s *Store) tasks(id int64, clauses string, args ...any) ([]Task, error) {
	run, err := s.numbered(id)
	if err != nil {
		return nil, err
	}
	tasks, err := list(s, func(t *Task) []any {
		return []any{&t.ID, &t.Play, &t.PlayName, &t.Name, &t.Action, &t.Role, &t.Path, &t.Line, asJSON{&t.Tags}, &t.Handler,
			&t.Python, &t.Started, &t.Duration, asJSON{&t.Outcomes}, &t.address, asJSON{&t.spans}, &t.since}
	}, `SELECT t.id, play, p.name, t.name, action, role, path, line, tags, handler, python, t.started,
		busy + iif(since, max(0, ? - since), 0) AS took, outcomes, address, spans, since
		FROM tasks t CROSS JOIN plays p ON p.run = t.run AND p.id = play WHERE t.run = ?`+clauses, append([]any{run.end(), id}, args...)...)
	for i := range tasks {
		tasks[i].complete(run)
	}
	return tasks, err
}

func (t *Task) complete(run Run) {
	if origin := t.Started.UnixMicro(); t.since != 0 {
		t.spans, t.Unfinished = t.spans.with(t.since-origin, max(t.since, run.end())-origin), run.unfinished()
	}
	t.Spans = make([]Span, len(t.spans))
	for i, span := range t.spans {
		t.Spans[i] = Span{micros(span[0]), micros(span[1] - span[0])}
	}
}

// Tasks lists a run's tasks in the order they started.
func (s *Store) Tasks(run int64, page Page) ([]Task, error) {
	return s.tasks(run, " ORDER BY t.id"+page.sql())
}

// SlowestTasks lists the tasks of a run that took longest.
func (s *Store) SlowestTasks(run int64, count int) ([]Task, error) {
	return s.tasks(run, " ORDER BY took DESC LIMIT ?", count)
}

// Task returns one task of a run.
func (s *Store) Task(run int64, id int) (Task, error) {
	tasks, err := s.tasks(run, " AND t.id = ?", id)
	return first(tasks, err, fmt.Sprint("task ", id))
}

// midTask lists the hosts that are in mid-task, or were when the run ended.
func (s *Store) midTask(id int64) ([]MidTask, error) {
	run, err := s.numbered(id)
	if err != nil {
		return nil, err
	}
	return list(s, func(m *MidTask) []any {
		return []any{&m.Task, &m.TaskName, &m.Host, &m.Status, &m.Started, &m.Duration}
	},
		`SELECT task, m.name, h.name, ?, started, max(0, ? - started) FROM mid_task m CROSS JOIN hosts h ON h.run = m.run AND h.id = host
		WHERE m.run = ? ORDER BY task, h.name`, run.unfinished(), run.end(), id)
}
