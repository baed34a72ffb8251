package app

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type config = map[string]string

const (
	oldOptions = "{port: {type: int, default: 80}, key: {type: string, secret: true}, pin: {type: string, default: ''}, gone: {type: int, default: 0}}"
	newOptions = "{port: {type: string, default: '90'}, key: {type: string, secret: true}, pin: {type: string, default: '', secret: true}, " +
		"more: {type: int, default: 1}}"
)

// refreshed has one unit that was refreshed to a revision with other options.
func refreshed(t *testing.T, with config) *world {
	w := newWorld(t, small)
	w.options = oldOptions
	w.publish("web", "debian@12", "amd64", "stable")
	w.must(Request{Operation: Deploy, Config: config{"key": "first", "gone": "7"}})
	w.options = newOptions
	w.publish("web", "debian@12", "amd64", "stable")
	w.must(Request{Operation: Refresh, Reset: []string{"gone"}, Config: with})
	return w
}

func TestAnOptionNamedLikeACredentialIsMasked(t *testing.T) {
	w := newWorld(t, small)
	w.options = "{db_password: {type: string}, greeting: {type: string}}"
	w.publish("web", "debian@12", "amd64", "stable")
	manager, masked := w.manager(), map[string]bool{}
	manager.OnSecret = func(text string) { masked[text] = true }
	must(manager.Plan(t.Context(), &Request{Operation: Deploy, Name: "web", Config: config{"db_password": "hush", "greeting": "hi"}}, false))
	if !masked["hush"] || masked["hi"] {
		t.Errorf("masked are %v", masked)
	}
}

func (w *world) hasConfig(want config) {
	w.Helper()
	if got := must(ParseRecord(w.records["h1"])).Installed.Config; !maps.Equal(got, want) {
		w.Errorf("the unit has %v, want %v", got, want)
	}
}

func (w *world) plans(r Request, want ...string) {
	w.Helper()
	r.Name = "web"
	plan := must(w.manager().Plan(w.Context(), &r, false))
	var got []string
	for _, c := range plan.Config {
		got = append(got, c.Option+": "+c.Describe())
	}
	if text := string(must(json.Marshal(plan.Report()))); !slices.Equal(got, want) || strings.Contains(text, "first") || strings.Contains(text, "rotated") {
		w.Errorf("got %q, want %q, in %s", got, want, text)
	}
}

func TestARequestMakesAnyOptionSecret(t *testing.T) {
	w := refreshed(t, config{"port": "91"})
	withholds := func(want ...string) {
		t.Helper()
		if s := w.status(); !slices.Equal(s.Withheld, want) || len(s.Config)+len(want) != 2 {
			t.Errorf("status withholds %v and shows %v, want it to withhold %v", s.Withheld, s.Config, want)
		}
	}
	whole := Request{Operation: Update, WholeConfig: true, Config: config{"key": "first", "port": "91"}, Secrets: []string{"port"}}
	w.does(whole)
	withholds("key", "port")
	w.plans(Request{Operation: Update, Config: config{"port": "rotated"}, Secrets: whole.Secrets}, "port: a secret changes")
	whole.Secrets = nil
	w.does(whole)
	withholds("key")
}

func TestRollbackKeepsConfigSetSinceTheRefresh(t *testing.T) {
	w := refreshed(t, config{"port": "91"})
	w.plans(Request{Operation: Update, Config: config{"key": "rotated"}}, "key: a secret changes")
	w.must(Request{Operation: Update, Config: config{"key": "rotated", "more": "2", "pin": "rotated too"}})
	if strings.Contains(w.records["h1"], "first") {
		t.Errorf("the record keeps the old secret: %s", w.records["h1"])
	}
	w.plans(Request{Operation: Rollback}, `gone: no value to "7"`, `more: "2" to no value`, `port: "91" to "80"`)
	w.must(Request{Operation: Rollback})
	w.hasConfig(config{"key": "rotated", "gone": "7", "pin": "rotated too"})
	if shown := w.status().Config; !maps.Equal(shown, config{"gone": "7"}) {
		t.Errorf("status shows %v", shown)
	}
}

func TestWhatCountsAsSetSince(t *testing.T) {
	for i, c := range []struct {
		since Request
		want  config
	}{
		{Request{Operation: Update, Config: config{"port": "91"}}, config{"key": "first", "gone": "7", "port": "91"}},
		{Request{Operation: Refresh, Config: config{"port": "91"}}, config{"key": "first", "gone": "7"}},
		{Request{Operation: Refresh, Config: config{"key": "rotated"}}, config{"key": "rotated", "gone": "7"}},
		{Request{Operation: Update, WholeConfig: true, Config: config{"port": "91", "key": "rotated"}}, config{"key": "rotated", "gone": "7"}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			w := refreshed(t, config{"port": "91"})
			w.must(c.since)
			w.must(Request{Operation: Rollback})
			w.hasConfig(c.want)
		})
	}
}

func TestRollbackRefusesAValueThatTheOldRevisionCannotTake(t *testing.T) {
	w := refreshed(t, nil)
	w.must(Request{Operation: Update, Config: config{"port": "http"}})
	w.refuses(Request{Operation: Rollback}, "Add --config or --reset")
	w.must(Request{Operation: Rollback, Reset: []string{"port"}})
}

func TestRollbackOverUnfinishedRefreshesKeepsARotatedSecret(t *testing.T) {
	w := deployed(t)
	w.must(Request{Operation: Update, Config: config{"key": "first"}})
	w.failsOn("h2", Request{Operation: Refresh})
	w.failsOn("h2", Request{Operation: Update, Config: config{"key": "rotated"}})
	w.publish("web", "debian@12", "amd64", "stable")
	w.failsOn("h2", Request{Operation: Refresh})
	w.must(Request{Operation: Rollback})
	w.hasConfig(config{"key": "rotated"})
}

// The first release left the config in "previous" as it was at the refresh.
func TestRollbackOfARecordOfTheFirstRelease(t *testing.T) {
	w := refreshed(t, nil)
	record := must(ParseRecord(w.records["h1"]))
	record.Goal.PreviousFollows, record.Goal.Config["key"], record.Installed.Config["key"] = false, "rotated", "rotated"
	w.records["h1"] = string(must(json.Marshal(record)))
	w.must(Request{Operation: Rollback})
	w.hasConfig(config{"key": "rotated", "gone": "7"})
}
