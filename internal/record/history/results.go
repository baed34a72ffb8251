package history

import (
	"fmt"
	"strings"
)

func (s *Store) tasks(clauses string, args ...any) ([]Task, error) {
	return list(s, func(t *Task) []any {
		return []any{&t.ID, &t.Play, &t.PlayName, &t.Name, &t.Action, &t.Role, &t.Path, &t.Line, asJSON{&t.Tags}, &t.Handler,
			&t.Python, &t.Started, &t.Duration, asJSON{&t.Outcomes}, &t.address}
	}, `SELECT t.id, play, p.name, t.name, action, role, path, line, tags, handler, python, t.started, ended - t.started AS took,
		outcomes, address
		FROM tasks t CROSS JOIN plays p ON p.run = t.run AND p.id = play WHERE t.run = ?`+clauses, args...)
}

// Tasks lists a run's tasks in the order they started.
func (s *Store) Tasks(run int64, page Page) ([]Task, error) {
	return s.tasks(" ORDER BY t.id"+page.sql(), run)
}

// SlowestTasks lists the tasks of a run that took longest.
func (s *Store) SlowestTasks(run int64, count int) ([]Task, error) {
	return s.tasks(" ORDER BY took DESC LIMIT ?", run, count)
}

// Task returns one task of a run.
func (s *Store) Task(run int64, id int) (Task, error) {
	tasks, err := s.tasks(" AND t.id = ?", run, id)
	return first(tasks, err, fmt.Sprint("task ", id))
}

// ResultFilter selects among a run's results. Empty fields match all.
type ResultFilter struct {
	Task     int
	Host     string
	Statuses []string
	// Details adds each result's diff and data.
	Details bool
	Page
}

// Results lists a run's results by task.
func (s *Store) Results(run int64, f ResultFilter) ([]Result, error) {
	// Naming the tasks lets the index skip all those that cannot match.
	var tasks, where conditions
	tasks.add(true, "run = ?", run)
	tasks.add(f.Task != 0, "id = ?", f.Task)
	tasks.add(len(f.Statuses) > 0, "EXISTS (SELECT 1 FROM json_each(outcomes) WHERE key IN (SELECT value FROM json_each(?)))", asJSON{f.Statuses})
	where.add(true, "run = ?", run)
	where.add(true, "task IN (SELECT id FROM tasks"+tasks.sql()+")", tasks.args...)
	where.add(f.Host != "", "host = (SELECT id FROM hosts WHERE run = ? AND name = ?)", run, f.Host)
	where.add(len(f.Statuses) > 0, "status IN (SELECT value FROM json_each(?))", asJSON{f.Statuses})
	return s.results(f.Details, "SELECT id FROM results"+where.sql()+" ORDER BY task, host"+f.sql(), where.args...)
}

// Result returns one result with its details.
func (s *Store) Result(run, id int64) (Result, error) {
	results, err := s.results(true, "SELECT id FROM results WHERE id = ? AND run = ?", id, run)
	return first(results, err, fmt.Sprint("result ", id))
}

func (s *Store) results(details bool, ids string, args ...any) ([]Result, error) {
	wide := "'', ''"
	if details {
		wide = "diff, data"
	}
	return list(s, func(r *Result) []any {
		return []any{&r.ID, &r.Run, &r.Task, &r.TaskName, &r.Host, &r.DelegatedTo, &r.Status, &r.Started, &r.Duration, &r.Message,
			&r.Kept, &r.Diff, asJSON{&r.Data}}
	}, `SELECT r.id, r.run, task, t.name, h.name, delegated_to, status, r.started, duration, message, kept, `+wide+`
		FROM results r CROSS JOIN tasks t ON t.run = r.run AND t.id = task CROSS JOIN hosts h ON h.run = r.run AND h.id = host
		WHERE r.id IN (`+ids+`) ORDER BY task, h.name, r.id`, args...)
}

// Cells lists the results of the given tasks on the given hosts.
func (s *Store) Cells(run int64, tasks []Task, hosts []Host) ([]Cell, error) {
	return list(s, func(c *Cell) []any { return []any{&c.Result, &c.Task, &c.Host, &c.Status} },
		"SELECT id, task, host, status FROM results WHERE run = ? AND task IN ("+idList(tasks, func(t Task) int { return t.ID })+
			") AND host IN ("+idList(hosts, func(h Host) int { return h.ID })+")", run)
}

func idList[T any](items []T, id func(T) int) string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = fmt.Sprint(id(item))
	}
	return strings.Join(ids, ",")
}
