package app

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	providesSQL = "provides: {sql: {interface: postgresql}}\n"
	requiresSQL = "requires: {database: {interface: postgresql}}\n"
)

var (
	relate   = Request{Operation: Relate, Other: End{Application: "db"}}
	unrelate = Request{Operation: Unrelate, Other: End{Application: "db"}}
)

func (w *world) offer(name, more string) {
	w.more = more
	w.publish(name, "debian@12", "amd64", "stable")
}

// twoTiers has db on h1 and web on h1 and h2, not yet related.
func twoTiers(t *testing.T) *world {
	w := newWorld(t, small, small, small, small)
	w.offer("db", providesSQL)
	w.offer("web", requiresSQL)
	w.must(Request{Operation: Deploy, Name: "db", Units: 1})
	w.must(Request{Operation: Deploy, Units: 2})
	return w
}

func related(t *testing.T) *world {
	w := twoTiers(t)
	w.must(relate)
	return w
}

func port(name, number string) Request {
	return Request{Operation: Update, Name: name, Config: map[string]string{"port": number}}
}

func scale(name string, units int) Request {
	return Request{Operation: Update, Name: name, Units: units}
}

// runs is does for steps that are given as "STEP UNIT".
func (w *world) runs(r Request, want ...string) {
	w.Helper()
	w.must(r)
	var got []string
	for _, step := range w.steps() {
		got = append(got, strings.Join(strings.Fields(step)[:2], " "))
	}
	if !slices.Equal(got, want) {
		w.Fatalf("%+v: got steps %q, want %q", r, got, want)
	}
}

func (w *world) sees(unit, want string) {
	w.Helper()
	if w.shown[unit] != want {
		w.Errorf("%s saw %q, want %q", unit, w.shown[unit], want)
	}
}

func (w *world) limit(hosts ...string) {
	all := union(w.model.Hosts, w.model.LeftOut)
	if hosts == nil {
		hosts = all
	}
	w.model.Hosts, w.model.LeftOut = hosts, slices.DeleteFunc(slices.Clone(all), func(host string) bool { return slices.Contains(hosts, host) })
}

func TestTheOtherSideFollowsInOrder(t *testing.T) {
	w := twoTiers(t)
	w.runs(relate, "configure db/h1", "configure h1", "configure h2")
	w.sees("db/h1", "*h1 | sql: *h1:80 h2:80")
	w.sees("h2", "*h1 h2 | database: *h1:80")
	w.runs(relate)
	w.runs(port("db", "5432"), "configure db/h1", "configure h1", "configure h2")
	w.sees("h2", "*h1 h2 | database: *h1:5432")
	w.runs(Request{Operation: Update, Name: "db", Config: map[string]string{"key": "not in the data"}}, "configure db/h1")
	w.runs(port("web", "81"), "configure db/h1", "configure h1", "configure h2")
	w.runs(scale("web", 3), "configure db/h1", "install h3")
	w.runs(scale("web", 2), "remove h3", "configure db/h1")
	w.runs(scale("db", 2), "install db/h2", "configure h1", "configure h2")
	w.sees("h1", "*h1 h2 | database: *h1:5432 h2:5432")
	w.runs(scale("db", 1), "configure h1", "configure h2", "remove db/h2")
	w.runs(unrelate, "configure h1", "configure h2", "configure db/h1")
	w.sees("h2", "*h1 h2")
	w.runs(unrelate)
	w.runs(Request{Operation: Remove, Name: "db"}, "remove db/h1")
}

func TestARelationKeepsWhatItUses(t *testing.T) {
	w := related(t)
	w.refuses(Request{Operation: Remove, Name: "db"}, "muster app unrelate db:sql web:database")
	w.refuses(Request{Operation: Remove, Name: "db", Force: true}, "db is related to web")
	w.refuses(Request{Operation: Remove}, "web is related to db")
	for _, more := range []string{"", "provides: {sql: {interface: mysql}}", "requires: {sql: {interface: postgresql}}"} {
		w.offer("db", more)
		w.refuses(Request{Operation: Refresh, Name: "db"}, "has no endpoint sql that provides postgresql")
	}
	w.must(unrelate)
	w.must(Request{Operation: Refresh, Name: "db"})
	w.offer("db", providesSQL)
	w.must(Request{Operation: Refresh, Name: "db"})
	w.must(relate)
	if err := w.try(Request{Operation: Rollback, Name: "db"}); !errors.Is(err, ErrRelated) {
		t.Errorf("a rollback to a revision without the endpoint gave %v", err)
	}
}

func TestEndpointsMustFit(t *testing.T) {
	w := twoTiers(t)
	between := func(operation Operation, a, b string) Request {
		return Request{Operation: operation, Name: must(ParseEnd(a)).Application, Endpoint: must(ParseEnd(a)).Endpoint, Other: must(ParseEnd(b))}
	}
	w.offer("db", "provides: {sql: {interface: postgresql}, admin: {interface: postgresql}, metrics: {interface: http}}\n"+requiresSQL)
	w.must(Request{Operation: Refresh, Name: "db"})
	w.refuses(relate, "'web:database db:admin' or 'web:database db:sql'")
	w.refuses(between(Relate, "web", "db:metrics"), "web:database requires postgresql, and db:metrics provides http")
	w.refuses(between(Relate, "web", "db:database"), "cannot be related")
	w.refuses(between(Relate, "web:databse", "db"), `web has no endpoint "databse"`)
	w.refuses(between(Relate, "db:sql", "db:database"), "related to itself")
	w.refuses(between(Relate, "web", "cache"), "cache is not deployed")
	w.must(between(Relate, "db:sql", "web"))
	w.must(between(Relate, "web", "db:admin"))
	w.sees("h1", "*h1 h2 | database: *h1:80 *h1:80")
	w.refuses(unrelate, "fit in 2 ways")
	w.refuses(between(Unrelate, "web", "db:sequel"), "has no endpoint")
	w.must(between(Unrelate, "db:admin", "web"))
	w.must(unrelate)
	w.sees("h1", "*h1 h2")
}

func TestClientsSeeOnlyWhatAStepHasMadeSo(t *testing.T) {
	w := related(t)
	w.failsOn("db/h1", port("db", "5432"))
	w.shows("ready", "ready")
	w.runs(scale("web", 3), "install h3")
	w.sees("h3", "*h1 h2 h3 | database: *h1:80")
	w.failsOn("h2", port("db", "5432"))
	w.shows("ready", "failed: configure", "waiting: configure")
	if w.status().Relations[0].Ready {
		t.Error("the relation counts as ready")
	}
	w.runs(port("db", "5432"), "configure h2", "configure h3")
}

func TestAChangeDoesNotCarryOnAnotherApplicationsRollout(t *testing.T) {
	w := related(t)
	w.offer("web", requiresSQL)
	w.failsOn("h1", Request{Operation: Refresh})
	w.does(port("db", "5432"), "configure db/h1 r1 debian@12 amd64", "configure h2 r1 debian@12 amd64")
	w.shows("failed: refresh to revision 2", "waiting: refresh to revision 2")
	w.must(unrelate)
	w.refuses(relate, "web has an unfinished change on h1")
}

func TestANewAddressIsPassedOn(t *testing.T) {
	w := related(t)
	w.addresses["h1"] = "10.0.0.9"
	w.shows("waiting: configure", "waiting: configure")
	w.runs(Request{Operation: Update}, "configure db/h1", "configure h1", "configure h2")
	w.sees("h2", "*10.0.0.9 h2 | database: *10.0.0.9:80")
}

func TestUnitsThatALimitLeavesOutAreNotForgotten(t *testing.T) {
	w := related(t)
	w.limit("h1")
	w.runs(port("db", "5432"), "configure db/h1", "configure h1")
	w.sees("db/h1", "*h1 | sql: *h1:80 h2:80")

	w.limit("h2")
	w.runs(Request{Operation: Update, Config: map[string]string{"key": "x"}}, "configure h2")
	w.sees("h2", "h2 | database: *h1:80")
	w.refuses(port("web", "81"), "db would miss this change of web")
	w.refuses(Request{Operation: Remove}, "web is related to db")

	w.limit()
	w.runs(Request{Operation: Update}, "configure h1", "configure h2")
	w.sees("h2", "*h1 h2 | database: *h1:5432")

	// A host that has left the inventory is gone.
	w.model.Hosts = []string{"h1"}
	w.runs(Request{Operation: Update}, "configure db/h1")
	w.sees("db/h1", "*h1 | sql: *h1:80")
}

func TestARelationToWhatIsGoneCanBeEnded(t *testing.T) {
	w := related(t)
	w.model.Hosts = []string{"h2"}
	w.runs(unrelate, "configure h2")
	w.runs(Request{Operation: Remove}, "remove h2")
}

func TestOneUnitLeadsAndGoesFirst(t *testing.T) {
	w := newWorld(t, small, small, large, large)
	w.role = "when: app.leader"
	w.offer("web", "")
	w.model.Hosts = []string{"h2", "h3"}
	w.failsOn("h2", Request{Operation: Deploy})
	w.shows("failed: install", "waiting: install")
	w.must(Request{Operation: Deploy})

	w.model.Hosts = []string{"h1", "h3", "h4", "h2"}
	w.runs(scale("web", 4), "install h1", "install h4")
	w.offer("web", "")
	w.failsOn("h3", Request{Operation: Refresh})
	w.runs(Request{Operation: Rollback}, "refresh h2", "refresh h3", "refresh h1")
	w.runs(scale("web", 3), "remove h4")

	w.limit("h1")
	if w.runs(port("web", "81"), "configure h1"); w.status().Leader != "h2" {
		t.Errorf("under a limit %s leads", w.status().Leader)
	}
	w.limit()
	w.must(Request{Operation: Update})
	w.runs(Request{Operation: Update, Units: 1, Constraints: new("cores=4")}, "configure h3", "remove h1", "remove h2")
	w.sees("h3", "*h3")
}

func TestTheLeaderStaysUnderAnotherHostName(t *testing.T) {
	w := newWorld(t, small, small)
	w.role = "when: app.leader"
	w.offer("web", "")
	w.must(Request{Operation: Deploy})
	w.model.Hosts, w.records["renamed"] = []string{"h2", "renamed"}, w.records["h1"]
	if w.runs(Request{Operation: Update}); w.status().Leader != "renamed" {
		t.Errorf("%s leads", w.status().Leader)
	}
}

func TestANewUnitOnTheLeadersWipedHostDoesNotLead(t *testing.T) {
	w := newWorld(t, small, small)
	w.role = "when: app.leader"
	w.offer("web", "")
	w.must(Request{Operation: Deploy})
	delete(w.records, "h1")
	w.runs(scale("web", 2), "configure h2", "install h1")
	w.sees("h1", "*h2 h1")
}

func TestUnitsAreMadeUpAsFarAsHostsFit(t *testing.T) {
	w := newWorld(t, small, small, small)
	w.offer("web", "")
	w.must(Request{Operation: Deploy, Units: 1})
	w.runs(Request{Operation: Update, MakeUp: 2}, "install h2")
	w.runs(Request{Operation: Update, MakeUp: 1})
	w.runs(Request{Operation: Update, MakeUp: 9}, "install h3")
}

func TestOnlyARoleThatReadsItsPeersFollowsThem(t *testing.T) {
	w := newWorld(t, small, small, small)
	w.role = "{% for peer in app.peers %}"
	w.offer("web", "")
	w.must(Request{Operation: Deploy, Units: 2})
	w.runs(scale("web", 3), "configure h1", "configure h2", "install h3")
	w.sees("h2", "*h1 h2 h3")
	w.runs(scale("web", 1), "configure h1", "remove h2", "remove h3")
	w.sees("h1", "*h1")
}

// Three applications go through a seeded walk of requests. Each is killed before every write and step in turn, and asked again.
func TestAfterAnyKillTheSameRequestFinishesForAStack(t *testing.T) {
	w := newWorld(t, small, small, small)
	w.role = "{{ app | to_json }}"
	w.offer("db", providesSQL)
	w.offer("web", requiresSQL+"provides: {site: {interface: http}}")
	w.offer("proxy", "requires: {backend: {interface: http}}")
	names := []string{"db", "web", "proxy"}
	for _, name := range names {
		w.must(Request{Operation: Deploy, Name: name, Units: 2})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		name, other := names[random.IntN(3)], End{Application: names[2*random.IntN(2)]}
		request := []Request{
			{Operation: Relate, Other: other}, {Operation: Relate, Other: other}, {Operation: Unrelate, Other: other},
			scale(name, 1+random.IntN(3)), port(name, fmt.Sprint(random.IntN(100))),
		}[random.IntN(5)]
		records, shown := maps.Clone(w.records), maps.Clone(w.shown)
		w.must(request)
		want := w.shown
		for life, killed := 0, true; killed; life++ {
			w.records, w.shown, w.life = maps.Clone(records), maps.Clone(shown), life
			killed = errors.Is(w.try(request), errKilled)
			w.life = -1
			w.must(request)
			if w.must(request); !maps.Equal(w.shown, want) || w.log != nil {
				t.Fatalf("%+v, killed at %d: the units saw %q, want %q; a third try did %q", request, life, w.shown, want, w.log)
			}
			for _, name := range names {
				if s := must(w.manager().Status(t.Context(), name)).Applications[0]; !s.Ready {
					t.Fatalf("%+v, killed at %d: %+v", request, life, s)
				}
			}
		}
	}
}
