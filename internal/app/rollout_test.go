package app

import (
	"errors"
	"maps"
	"strings"
	"testing"
)

func deployed(t *testing.T) *world {
	w := newWorld(t, small, small, small, small)
	w.publish("web", "debian@12", "amd64", "stable")
	w.must(Request{Operation: Deploy, Units: 3})
	w.publish("web", "debian@12", "amd64", "stable")
	return w
}

func (w *world) failsOn(host string, r Request) {
	w.Helper()
	w.failOn = host
	if err := w.try(r); !errors.Is(err, ErrStepFailed) {
		w.Fatalf("got %v, want a failed step", err)
	}
	w.failOn = ""
}

func TestRefreshStopsAtAFailureAndResumes(t *testing.T) {
	w := deployed(t)
	w.failsOn("h2", Request{Operation: Refresh})
	w.shows("ready", "failed: refresh to revision 2", "waiting: refresh to revision 2")
	w.does(Request{Operation: Refresh}, "refresh h2 r2 debian@12 amd64", "refresh h3 r2 debian@12 amd64")
	w.does(Request{Operation: Refresh})
	if w.log != nil {
		t.Errorf("a refresh with nothing to do did %q", w.log)
	}
}

func TestALostLockStopsTheRolloutAfterTheStepInHand(t *testing.T) {
	w := deployed(t)
	w.unlockOn = "h2"
	if err := w.try(Request{Operation: Refresh}); !errors.Is(err, ErrLockLost) {
		t.Errorf("got %v", err)
	}
	w.shows("ready", "ready", "waiting: refresh to revision 2")
	w.does(Request{Operation: Refresh}, "refresh h3 r2 debian@12 amd64")
}

func TestRollbackReturnsToTheLastRevisionThatWasEverywhere(t *testing.T) {
	w := deployed(t)
	w.refuses(Request{Operation: Rollback}, "nothing to roll back")
	w.failsOn("h2", Request{Operation: Refresh, Config: map[string]string{"port": "1"}})
	w.publish("web", "debian@12", "amd64", "edge")
	w.failsOn("h2", Request{Operation: Refresh, Channel: "edge"})
	w.does(Request{Operation: Rollback}, "refresh h2 r1 debian@12 amd64", "refresh h1 r1 debian@12 amd64")
	w.does(Request{Operation: Rollback})
	if s := w.status(); !s.Ready || s.Origin.Channel != "latest/stable" || len(s.Config) > 0 {
		t.Errorf("got %+v", s)
	}
}

func TestSerialChangesSeveralAtOnce(t *testing.T) {
	w := deployed(t)
	w.failsOn("h1", Request{Operation: Refresh, Serial: 2})
	w.shows("failed: refresh to revision 2", "ready", "waiting: refresh to revision 2")
}

func TestUpdateDoesNotMoveTheRevision(t *testing.T) {
	w := deployed(t)
	w.does(Request{Operation: Update, Source: "web", Channel: "stable", Units: 4}, "install h4 r1 debian@12 amd64")
	w.does(Request{Operation: Update, Units: 1}, "remove h2 r1 debian@12 amd64", "remove h3 r1 debian@12 amd64", "remove h4 r1 debian@12 amd64")
	w.does(Request{Operation: Update, Config: map[string]string{"port": "81", "key": "hush"}}, "configure h1 r1 debian@12 amd64")
	if config := w.status().Config; !maps.Equal(config, map[string]string{"port": "81"}) {
		t.Errorf("status shows %v", config)
	}
	w.does(Request{Operation: Update, Channel: "edge"}, "refresh h1 r2 debian@12 amd64")
	w.does(Request{Operation: Update, Channel: "beta"})
	w.does(Request{Operation: Update, Reset: []string{"port"}}, "configure h1 r2 debian@12 amd64")
}

func TestBadRequestsChangeNothing(t *testing.T) {
	w := deployed(t)
	w.refuses(Request{Operation: Deploy}, "already deployed")
	w.refuses(Request{Operation: Update, Units: 5}, "5 wanted, and 4 of the model's 4 fit")
	w.refuses(Request{Operation: Update, Config: map[string]string{"port": "http"}}, "of type int")
	w.refuses(Request{Operation: Update, Reset: []string{"prot"}}, "no config option")
	w.does(Request{Operation: Deploy, Revision: 1, Units: 3})
	w.failsOn("h4", Request{Operation: Update, Units: 4})
	w.refuses(Request{Operation: Deploy}, "already deployed")
	w.failsOn("h1", Request{Operation: Remove})
	w.refuses(Request{Operation: Refresh}, "half removed")
	w.does(Request{Operation: Remove}, "remove h1 r1 debian@12 amd64")
	w.refuses(Request{Operation: Refresh}, "not deployed")
}

// The controller is killed before each write and each step in turn.
func TestAfterAnyKillStatusIsTrueAndTheSameRequestFinishes(t *testing.T) {
	w := deployed(t)
	for _, c := range []struct {
		request Request
		want    map[string]int
	}{
		{Request{Operation: Refresh}, map[string]int{"h1": 2, "h2": 2, "h3": 2}},
		{Request{Operation: Rollback}, map[string]int{"h1": 1, "h2": 1, "h3": 1}},
		{Request{Operation: Update, Units: 1}, map[string]int{"h1": 1}},
		{Request{Operation: Update, Units: 3, Revision: 2}, map[string]int{"h1": 2, "h2": 2, "h3": 2}},
		{Request{Operation: Remove}, nil},
		{Request{Operation: Deploy}, map[string]int{"h1": 2, "h2": 2, "h3": 2, "h4": 2}},
	} {
		records, running := maps.Clone(w.records), maps.Clone(w.running)
		for life, killed := 0, true; killed; life++ {
			w.records, w.running, w.life = maps.Clone(records), maps.Clone(running), life
			killed = errors.Is(w.try(c.request), errKilled)
			w.checkStatusIsTrue()
			w.life = -1
			w.must(c.request)
			if !maps.Equal(w.running, c.want) || c.want != nil && !w.status().Ready {
				t.Fatalf("%+v, killed at %d: the hosts run %v, want %v", c.request, life, w.running, c.want)
			}
		}
	}
}

// checkStatusIsTrue holds each unit to the revision that status shows, unless it says that a step was cut short.
func (w *world) checkStatusIsTrue() {
	w.Helper()
	shown := map[string]int{}
	for _, s := range must(w.manager().Status(w.Context(), "web")).Applications {
		for _, u := range s.Units {
			if u.State == Interrupted {
				shown[u.Host] = w.running[u.Host]
			} else if u.Origin != nil {
				shown[u.Host] = u.Origin.Revision
			}
		}
	}
	for _, host := range w.model.Hosts {
		if shown[host] != w.running[host] {
			w.Fatalf("after %q, status shows %v and the hosts run %v", w.log, shown, w.running)
		}
	}
}

func TestRecordsOfOtherFormats(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "goal": {"relations": [{"with": {"application": "../x"}}]}}`: "damaged",
		`{"version": 3, "goal": []}`: "the unit record has format version 3", `{}`: "no format version", `{"version": 1, "go`: "damaged",
	} {
		if _, err := ParseRecord(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
