package history

import (
	"encoding/json"
	"strconv"

	"muster/internal/record/history/keep"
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

// LatestVisits lists every host whose name contains search, with the last run that it was in.
func (s *Store) LatestVisits(search string, page Page) ([]Visit, error) {
	return s.visits(`WHERE (h.name, h.run) IN (SELECT name, max(run) FROM hosts WHERE instr(lower(name), lower(?))
		GROUP BY name ORDER BY name`+page.sql()+") ORDER BY h.name", search)
}

// Visits lists the runs that a host was in, the newest first.
func (s *Store) Visits(host string, page Page) ([]Visit, error) {
	visits, err := s.visits("WHERE h.name = ? ORDER BY h.run DESC"+page.sql(), host)
	_, err = first(visits, err, "host "+strconv.Quote(host))
	return visits, err
}

// Facts are what a run gathered about a host.
type Facts struct {
	Run  int64           `json:"run"`
	Data json.RawMessage `json:"data"`
	// Kept is keep.Shown if Data describes only the platform.
	Kept keep.Amount `json:"kept"`
}

// Facts returns the last facts gathered about a host up to the given run, or nil when there are none.
func (s *Store) Facts(host string, upTo int64) (*Facts, error) {
	found, err := list(s, func(f *Facts) []any { return []any{&f.Run, asJSON{&f.Data}, &f.Kept} },
		`SELECT f.run, data, (SELECT kept FROM runs WHERE id = f.run) FROM hosts h CROSS JOIN facts f ON f.run = h.run AND f.host = h.id
		WHERE name = ? AND h.run <= ? ORDER BY h.run DESC LIMIT 1`, host, upTo)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}
