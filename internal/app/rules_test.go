package app

import (
	"slices"
	"testing"

	"muster/internal/app/spec"
)

const (
	small = "debian@12 amd64 2"
	large = "debian@12 amd64 8"
	arm   = "debian@12 arm64 2"
	noble = "ubuntu@24.04 amd64 2"
)

func TestRule1ArchitectureIsTheApplicationsThenTheModelsThenTheHosts(t *testing.T) {
	w := newWorld(t, small, arm, "debian@12 s390x 2")
	w.publish("web", "debian@12", "amd64, arm64", "stable")
	deploys := func(constraints string, want ...string) {
		t.Helper()
		clear(w.records)
		w.does(Request{Operation: Deploy, Constraints: &constraints}, want...)
	}
	deploys("", "install h1 r1 debian@12 amd64", "install h2 r1 debian@12 arm64")
	w.model.Constraints.Arch = "arm64"
	deploys("cores=1", "install h2 r1 debian@12 arm64")
	deploys("arch=amd64", "install h1 r1 debian@12 amd64")
	w.model.Constraints.Arch = "s390x"
	w.refuses(Request{Operation: Preview}, "does not support the architecture s390x; it supports debian@12 on amd64, arm64")
}

func TestRule2BaseIsTheRequestsThenTheModelsThenTheApplications(t *testing.T) {
	w := newWorld(t, small, small, noble, "debian@9 amd64 2")
	w.publish("web", "debian@9, debian@13, ubuntu@24.04, debian@12", "amd64", "stable")
	deploys := func(r Request, want ...string) {
		t.Helper()
		r.Operation = Deploy
		w.does(r, want...)
		clear(w.records)
	}
	deploys(Request{}, "install h3 r1 ubuntu@24.04 amd64")
	deploys(Request{Units: 2}, "install h1 r1 debian@12 amd64", "install h2 r1 debian@12 amd64")
	w.model.Base = "debian@12"
	deploys(Request{Units: 1}, "install h1 r1 debian@12 amd64")
	deploys(Request{Base: "ubuntu@24.04"}, "install h3 r1 ubuntu@24.04 amd64")

	w.refuses(Request{Operation: Deploy, Base: "ubuntu@20.04"}, "it supports debian@9, debian@13, ubuntu@24.04, debian@12 on amd64")
	w.refuses(Request{Operation: Deploy, Base: "debian@9"}, "muster does not support the base debian@9")
	w.refuses(Request{Operation: Deploy, Base: "debian@13"}, "h1 runs debian@12, not debian@13")
	w.model.Base = "rocky@9"
	w.refuses(Request{Operation: Deploy}, "does not support the base rocky@9")
}

func TestRule3RefreshIsCheckedBeforeAnyUnitChanges(t *testing.T) {
	w := newWorld(t, small, arm)
	w.publish("web", "debian@12", "amd64, arm64", "stable")
	w.must(Request{Operation: Deploy})
	w.publish("web", "debian@12", "amd64", "beta")
	w.publish("web", "debian@13", "amd64, arm64", "edge")
	for _, operation := range []Operation{Refresh, Update} {
		w.refuses(Request{Operation: operation, Channel: "2/stable"}, "nothing in the channel 2/stable")
		w.refuses(Request{Operation: operation, Channel: "2/stable", Revision: 1}, "nothing in the channel 2/stable")
		w.refuses(Request{Operation: operation, Revision: 9}, "no revision 9")
		w.refuses(Request{Operation: operation, Channel: "beta"}, "h2 cannot have revision 2 of web: there is no build for debian@12 on arm64")
		w.refuses(Request{Operation: operation, Revision: 3}, "does not support the base debian@12")
	}
}

func TestRule4RefreshFollowsTheID(t *testing.T) {
	w := newWorld(t, small)
	w.publish("web", "debian@12", "amd64", "stable")
	w.must(Request{Operation: Deploy})
	must(w.catalog.Rename(t.Context(), "web", "site"))
	w.does(Request{Operation: Update, Source: "web"})
	w.refuses(Request{Operation: Update, Source: "webb"}, `no application "webb"`)

	w.publish("site", "debian@12", "amd64", "stable")
	w.publish("web", "debian@12", "amd64", "stable")
	w.refuses(Request{Operation: Update, Source: "web"}, "is now called site")
	w.refuses(Request{Operation: Deploy}, "is another application than the one that is deployed")
	w.does(Request{Operation: Refresh}, "refresh h1 r2 debian@12 amd64")
	if name := w.status().Origin.Name; name != "site" {
		t.Errorf("the origin is called %s", name)
	}

	other := newWorld(t)
	other.publish("site", "debian@12", "amd64", "stable")
	w.catalog = other.catalog
	w.refuses(Request{Operation: Refresh}, "is another application than the one that is deployed")
}

func TestRule5BaseNeverChanges(t *testing.T) {
	w := newWorld(t, noble, small, small)
	w.publish("web", "debian@12, ubuntu@24.04", "amd64", "stable")
	w.must(Request{Operation: Deploy, Units: 1})
	w.refuses(Request{Operation: Update, Base: "ubuntu@24.04"}, "its base cannot change")
	w.refuses(Request{Operation: Deploy, Base: "ubuntu@24.04"}, "its base cannot change")

	w.model.Base = "ubuntu@24.04"
	w.publish("web", "ubuntu@24.04, debian@12", "amd64", "stable")
	w.does(Request{Operation: Refresh, Units: 2}, "refresh h2 r2 debian@12 amd64", "install h3 r2 debian@12 amd64")
}

func TestRule6ConstraintsChangeBeforeUnitsAreAdded(t *testing.T) {
	w := newWorld(t, small, small, large)
	w.publish("web", "debian@12", "amd64", "stable")
	w.must(Request{Operation: Deploy, Units: 1})
	w.does(Request{Operation: Update, Units: 2, Constraints: new("cores=4")}, "install h3 r1 debian@12 amd64")
	if want := []string{"write h1 cores=4", "write h3 cores=4"}; !slices.Equal(w.log[:2], want) {
		t.Errorf("got %q, want %q first", w.log, want)
	}
	w.refuses(Request{Operation: Update, Units: 3}, "h2 has 2 of 4 cores")
	w.does(Request{Operation: Update, Units: 1}, "remove h1 r1 debian@12 amd64")
}

// That connections are shared, and closed once, is tested with real ones in test/app.
func TestRule7NothingIsOpenedWithoutNeed(t *testing.T) {
	w := newWorld(t, small)
	w.publish("web", "debian@12", "amd64", "stable")
	for part, r := range map[string]Request{
		"not a channel": {Channel: "a/b"}, "not a constraint": {Constraints: new("cores")}, "not a base": {Base: "focal"},
		"no config option": {Config: map[string]string{"prot": "1"}}, "does not support the base": {Base: "debian@13"},
	} {
		r.Operation = Deploy
		if w.refuses(r, part); w.contacts > 0 {
			t.Errorf("%s: the hosts were contacted", part)
		}
	}
	w.must(Request{Operation: Deploy})
	w.catalog = nil
	w.shows("ready")
	w.does(Request{Operation: Remove, Force: true})
}

func TestModelConstraintsFillInTheApplications(t *testing.T) {
	w := newWorld(t, small, "debian@12 arm64 8", large)
	w.publish("web", "debian@12", "amd64, arm64", "stable")
	w.model.Constraints = spec.Constraints{Arch: "arm64", Cores: 4}
	w.does(Request{Operation: Deploy, Constraints: new("arch=amd64")}, "install h3 r1 debian@12 amd64")
}

func TestAGroupChoosesTheHosts(t *testing.T) {
	w := newWorld(t, small, small, small)
	for host, group := range map[string]string{"h1": "db", "h2": "front", "h3": "front"} {
		m := w.machines[host]
		m.Groups = []string{group}
		w.machines[host] = m
	}
	w.publish("web", "debian@12", "amd64", "stable")
	w.does(Request{Operation: Deploy, Units: 1, Constraints: new("group=front")}, "install h2 r1 debian@12 amd64")
	w.refuses(Request{Operation: Update, Units: 3}, "h1 is not in the group front")
}
