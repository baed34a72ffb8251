package history

import (
	"fmt"
	"slices"
)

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
	return s.results(f.Details, "SELECT id FROM results"+where.sql()+" ORDER BY task, host, id"+f.sql(), where.args...)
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
	}, `SELECT r.id, r.run, task, coalesce(nullif(r.name, ''), t.name), h.name, delegated_to, status, r.started, duration, message, kept, `+wide+`
		FROM results r CROSS JOIN tasks t ON t.run = r.run AND t.id = task CROSS JOIN hosts h ON h.run = r.run AND h.id = host
		WHERE r.id IN (`+ids+`) ORDER BY task, h.name, r.id`, args...)
}

// Cells lists what the given tasks did on the given hosts.
func (s *Store) Cells(id int64, tasks []Task, hosts []Host) ([]Cell, error) {
	run, err := s.numbered(id)
	if err != nil {
		return nil, err
	}
	chosen := " WHERE run = ?1 AND task IN (" + idList(tasks, func(t Task) int { return t.ID }) +
		") AND host IN (" + idList(hosts, func(h Host) int { return h.ID }) + ")"
	cells, places, gravity := []Cell{}, map[[2]int]int{}, ResultStatuses()
	err = each(s.db, func(c *Cell) []any { return []any{&c.Result, &c.Task, &c.Host, &c.Status, &c.Results} }, func(c Cell) {
		place, seen := places[[2]int{c.Task, c.Host}]
		if !seen {
			places[[2]int{c.Task, c.Host}], cells = len(cells), append(cells, c)
			return
		}
		// The status of a host in mid-task is not in the list, and so comes before all.
		if c.Results += cells[place].Results; slices.Index(gravity, c.Status) < slices.Index(gravity, cells[place].Status) {
			cells[place] = c
		}
		cells[place].Results = c.Results
	}, "SELECT id, task, host, status, 1 FROM results"+chosen+" UNION ALL SELECT 0, task, host, ?2, 0 FROM mid_task"+chosen, id, run.unfinished())
	return cells, s.explain(err)
}
