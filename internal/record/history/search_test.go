package history

import (
	"slices"
	"testing"

	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func TestSearch(t *testing.T) {
	store := recorded(t, eventtest.Mixed, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Emit(event.Label{Name: "a&b"})
		run.Emit(event.Label{Name: "dropped"})
		run.Emit(event.Label{Name: "dropped", Remove: true})
		run.Emit(event.RunNamed{Name: "Équipe"})
		run.Begin("Fill 100% of STRASSE", "ping", 4)
		run.Finish("K8S-Cafe\u0301_x", event.Unreachable, `{"msg": "No route to <host>"}`)
		run.Finish("other", event.OK, `{"msg": "unsearched"}`)
		run.End(4)
	})
	for search, want := range map[string][]int64{
		"a&b": {2}, "équipe": {2}, "E\u0301QUIPE": {2}, "straße": {2}, "café": {2}, "k8s": {2}, "<HOST>": {2}, "%": {2}, "é_": {2},
		"web servers": {2, 1}, "settings": {1}, "non-zero WEB2": {1}, "#2": {2}, "#1 prod": {1},
		"dropped": nil, "unsearched": nil, "f%l": nil, "f_ll": nil, "#3": nil, "settings route": nil, "\x00": nil,
	} {
		if got := ids(must(store.Runs(RunFilter{Search: search}))); !slices.Equal(got, want) {
			t.Errorf("%q found %v, want %v", search, got, want)
		}
	}
	for search, want := range map[string]int{"": 4, "WEB": 2, "CAFÉ k8": 1, "_": 1, "%": 0} {
		if got := must(store.LatestVisits(search, Page{})); len(got) != want {
			t.Errorf("%q found the hosts %+v", search, got)
		}
	}
	if got := must(store.LatestVisits("web", Page{Offset: 1, Limit: 5})); len(got) != 1 || got[0].Host != "web2" {
		t.Errorf("the second page has %+v", got)
	}
}
