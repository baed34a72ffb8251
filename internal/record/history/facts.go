package history

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"muster/internal/record/history/keep"
)

// Facts are what the runs up to some run have learned about a host. Each fact is that of the last run which had it.
type Facts struct {
	// Run is the last of the runs.
	Run  int64           `json:"run"`
	Data json.RawMessage `json:"data"`
	// Kept is keep.Shown if that run kept only the facts that describe the platform.
	Kept keep.Amount `json:"kept"`
	// Earlier names the facts that come from other runs, the newest first.
	Earlier []EarlierFacts `json:"earlier"`
}

// EarlierFacts are those of a run that no later one has learned again.
type EarlierFacts struct {
	Run   int64    `json:"run"`
	Names []string `json:"names"`
}

// Facts returns what is known of a host as of the given run, or nil when nothing is.
func (s *Store) Facts(host string, upTo int64) (*Facts, error) {
	type stored struct {
		run  int64
		kept keep.Amount
		data map[string]json.RawMessage
	}
	var facts *Facts
	all := map[string]json.RawMessage{}
	err := each(s.db, func(f *stored) []any { return []any{&f.run, &f.kept, asJSON{&f.data}} }, func(f stored) {
		maps.DeleteFunc(f.data, func(name string, _ json.RawMessage) bool { return all[name] != nil })
		maps.Copy(all, f.data)
		if facts == nil {
			facts = &Facts{Run: f.run, Kept: f.kept, Earlier: []EarlierFacts{}}
		} else if len(f.data) > 0 {
			facts.Earlier = append(facts.Earlier, EarlierFacts{f.run, slices.Sorted(maps.Keys(f.data))})
		}
	}, `SELECT f.run, (SELECT kept FROM runs WHERE id = f.run), data FROM hosts h CROSS JOIN facts f ON f.run = h.run AND f.host = h.id
		WHERE name = ? AND h.run <= ? ORDER BY h.run DESC`, host, upTo)
	if err != nil || facts == nil {
		return nil, s.explain(err)
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(all)
	facts.Data = bytes.TrimSpace(data.Bytes())
	return facts, err
}
