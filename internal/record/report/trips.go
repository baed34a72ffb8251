package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"muster/internal/run/event"
)

// trips collects the round trips that --profile prints.
type trips struct {
	byHost map[string]hostTrips
	byTask map[int]*taskTrips
}

type hostTrips struct{ made, tasks int }

// taskTrips has the most that one host has made.
type taskTrips struct {
	task  *event.Task
	most  event.Trips
	hosts int
}

func (ts *trips) handle(e event.Event) {
	r, ok := e.(event.Result)
	if !ok || r.Trips.Made+r.Trips.Saved == 0 {
		return
	}
	if ts.byHost == nil {
		ts.byHost, ts.byTask = map[string]hostTrips{}, map[int]*taskTrips{}
	}
	h := ts.byHost[r.Host]
	if ts.byHost[r.Host] = (hostTrips{h.made + r.Trips.Made, h.tasks + 1}); r.Trips.Made == 0 {
		return
	}
	t := ts.byTask[r.Task.ID]
	if t == nil {
		t = &taskTrips{task: r.Task}
		ts.byTask[r.Task.ID] = t
	}
	if t.hosts++; r.Trips.Made > t.most.Made {
		t.most = r.Trips
	}
}

func (ts *trips) print(s *screen) {
	if len(ts.byHost) == 0 {
		return
	}
	s.banner("ROUND TRIPS")
	for _, id := range slices.Sorted(maps.Keys(ts.byTask)) {
		t := ts.byTask[id]
		line := fmt.Sprintf("%8d  %s", t.most.Made, titleAndPlace(t.task))
		if t.hosts < len(ts.byHost) {
			line += fmt.Sprintf("  on %d of %d hosts", t.hosts, len(ts.byHost))
		}
		if t.most.Why != "" {
			line += fmt.Sprintf("\n%10s%s", "", t.most.Why)
		}
		s.line(plain, line)
	}
	busiest := slices.MaxFunc(slices.Sorted(maps.Keys(ts.byHost)), func(a, b string) int { return cmp.Compare(ts.byHost[a].made, ts.byHost[b].made) })
	h := ts.byHost[busiest]
	total := fmt.Sprintf("%8d  in all, after the login, for the %d tasks that reached %s", h.made, h.tasks, InertLine(busiest))
	if len(ts.byHost) > 1 {
		total += "; no host had more"
	}
	s.line(plain, total)
}
