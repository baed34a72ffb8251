package history

import (
	"slices"
	"strconv"
)

// Hosts lists a run's hosts: those that failed, then those that changed, then the rest, each by name.
func (s *Store) Hosts(run int64, page Page) ([]Host, error) {
	return list(s, func(h *Host) []any { return []any{&h.ID, &h.Name, asJSON{&h.Outcomes}} },
		"SELECT id, name, outcomes FROM hosts WHERE run = ? ORDER BY severity DESC, name"+page.sql(), run)
}

// Visit is what one run did on one host.
type Visit struct {
	Host     string   `json:"host"`
	Run      int64    `json:"run"`
	Title    string   `json:"title"`
	Started  Time     `json:"started"`
	Outcomes Outcomes `json:"outcomes"`
}

func (s *Store) visits(clauses string, args ...any) ([]Visit, error) {
	return list(s, func(v *Visit) []any { return []any{&v.Host, &v.Run, &v.Title, &v.Started, asJSON{&v.Outcomes}} },
		`SELECT h.name, r.id, coalesce(nullif(r.name, ''), nullif(playbook, ''), command), started, h.outcomes
		FROM hosts h CROSS JOIN runs r ON r.id = h.run `+clauses, args...)
}

// LatestVisits lists every host whose name contains the words of search, with the last run that it was in.
func (s *Store) LatestVisits(search string, page Page) ([]Visit, error) {
	// This steps through the index from one name to the next, however many runs each has.
	names, err := list(s, func(name *string) []any { return []any{name} }, `WITH RECURSIVE known(name) AS (
		SELECT min(name) FROM hosts UNION ALL SELECT (SELECT min(name) FROM hosts WHERE name > known.name) FROM known WHERE name NOT NULL)
		SELECT name FROM known WHERE name NOT NULL`)
	if err != nil {
		return nil, err
	}
	words := searchWords(search)
	names = slices.DeleteFunc(names, func(name string) bool { return !hasAll(name, words) })
	return s.visits(`WHERE (h.name, h.run) IN (SELECT value, (SELECT max(run) FROM hosts WHERE name = value) FROM json_each(?)`+page.sql()+
		") ORDER BY h.name", asJSON{names})
}

// Visits lists the runs that a host was in, the newest first.
func (s *Store) Visits(host string, page Page) ([]Visit, error) {
	visits, err := s.visits("WHERE h.name = ? ORDER BY h.run DESC"+page.sql(), host)
	_, err = first(visits, err, "host "+strconv.Quote(host))
	return visits, err
}
