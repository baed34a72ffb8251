package complete

import (
	"context"
	"fmt"
	"strconv"

	"muster/internal/project/config"
	"muster/internal/record/history"
	"muster/internal/session"
)

// recentRuns is how many runs are offered before a digit has been typed.
const recentRuns = 30

// Runs offers `last` and the numbers of recorded runs, the newest first.
func Runs(_ context.Context, c *config.Config, line Line) (found []Candidate) {
	withHistory(c, func(store *history.Store) {
		var filter history.RunFilter
		if line.Word == "" {
			filter.Limit = recentRuns
		}
		runs, _ := store.Runs(filter)
		for _, run := range runs {
			found = append(found, Candidate{strconv.FormatInt(run.ID, 10), fmt.Sprintf("%s, %s", run.Title(), run.Status)})
		}
		if len(runs) > 0 {
			found = append(found, Candidate{"last", "the newest run"})
		}
	})
	return found
}

// RecordedHosts offers the hosts that recorded runs have had.
func RecordedHosts(_ context.Context, c *config.Config, _ Line) []Candidate {
	var names []string
	withHistory(c, func(store *history.Store) {
		visits, _ := store.LatestVisits("", history.Page{})
		for _, visit := range visits {
			names = append(names, visit.Host)
		}
	})
	return after("", names)
}

// withHistory makes no history where there is none.
func withHistory(c *config.Config, use func(*history.Store)) {
	dir := session.HistoryDir(c)
	if !history.Exists(dir) {
		return
	}
	if store, err := history.Open(dir); err == nil {
		defer store.Close()
		use(store)
	}
}
