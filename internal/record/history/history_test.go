package history

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func record(t testing.TB, dir string, keep Retention, play func(...event.Sink)) {
	t.Helper()
	recorder := NewRecorder(dir, keep)
	play(keeptest.Full(recorder))
	if err := recorder.Close(); err != nil {
		t.Error(err)
	}
}

func open(t testing.TB, dir string) *Store {
	store := must(Open(dir))
	t.Cleanup(func() { store.Close() })
	return store
}

func recorded(t *testing.T, runs ...func(...event.Sink)) *Store {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	for _, play := range runs {
		record(t, dir, Retention{}, play)
	}
	return open(t, dir)
}

func small(sinks ...event.Sink) { eventtest.Large(2, 2, sinks...) }

func ids(runs []Run) (all []int64) {
	for _, run := range runs {
		all = append(all, run.ID)
	}
	return all
}

func TestARunIsKeptWhole(t *testing.T) {
	store := recorded(t, eventtest.Mixed)
	w := must(store.Whole("last"))
	if want := (Totals{Hosts: 2, Plays: 1, Tasks: 2, Results: 4, Files: 2, Records: 1}); w.Run.Totals != want {
		t.Errorf("totals are %+v", w.Run.Totals)
	}
	if w.Run.Status != Failed || *w.Run.ExitCode != 2 || w.Run.Command != "muster playbook site.yml" || !slices.Equal(w.Run.Labels, []string{"prod"}) {
		t.Errorf("the run is %+v", w.Run)
	}
	if w.Hosts[0].Name != "web2" || w.Tasks[1].Outcomes.String() != "failed=1 skipped=1" || w.Artifacts[0].Digest != "sha256:aa" {
		t.Errorf("the parts are %+v", w)
	}
	changed := must(store.Results(1, ResultFilter{Statuses: []string{"changed"}, Host: "web1", Details: true}))
	if len(changed) != 1 || !strings.Contains(changed[0].Diff, "-port=1\n+port=2\n") || changed[0].Duration != 0.001 {
		t.Errorf("the changed results are %+v", changed)
	}
	if text := must(store.Source(1, "/srv/site.yml")); text != eventtest.Playbook {
		t.Errorf("the source is %q", text)
	}
	if facts := must(store.Facts("web1", 1)); string(facts.Data) != `{"ansible_architecture":"aarch64"}` {
		t.Errorf("the facts are %s", facts.Data)
	}
}

func TestFilesArePrivateAndHoldNoSecrets(t *testing.T) {
	dir := filepath.Dir(recorded(t, eventtest.Mixed).path)
	for _, path := range append(must(filepath.Glob(filepath.Join(filepath.Dir(dir), "*", "*"))), dir) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %s", path, mode)
		}
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("from-the-")) {
			t.Errorf("%s holds a secret", path)
		}
	}
}

func TestRunsAreFound(t *testing.T) {
	store := recorded(t, eventtest.Mixed, small, func(sinks ...event.Sink) { eventtest.Start(sinks...).End(0) })
	for _, test := range []struct {
		filter RunFilter
		want   []int64
	}{
		{RunFilter{}, []int64{3, 2, 1}},
		{RunFilter{Page: Page{Offset: 1, Limit: 1}}, []int64{2}},
		{RunFilter{Status: Completed}, []int64{3}},
		{RunFilter{Label: "prod"}, []int64{1}},
		{RunFilter{Host: "web00001"}, []int64{2}},
		{RunFilter{Search: "SITE web1"}, []int64{1}},
		{RunFilter{Search: "% ' OR 1"}, nil},
		{RunFilter{Since: time.Now().Add(time.Hour)}, nil},
	} {
		if got := ids(must(store.Runs(test.filter))); !slices.Equal(got, test.want) {
			t.Errorf("%+v found %v, want %v", test.filter, got, test.want)
		}
	}
	for name, want := range map[string]int64{"last": 3, "last~2": 1, "2": 2, "4": 0, "last~3": 0, "last~": 0, "-1": 0, "x": 0} {
		if run, err := store.Run(name); run.ID != want || (want == 0) != errors.Is(err, ErrNotFound) {
			t.Errorf("%s is run %d (%v), want %d", name, run.ID, err, want)
		}
	}
}

func TestConcurrentRunsShareANewHistory(t *testing.T) {
	dir := t.TempDir()
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() { record(t, dir, Retention{}, small) })
	}
	running.Wait()
	store := open(t, dir)
	for id := range int64(8) {
		if results := must(store.Results(id+1, ResultFilter{})); len(results) != 4 {
			t.Errorf("run %d has %d results", id+1, len(results))
		}
	}
}

func TestARunWhoseProcessIsGoneIsInterrupted(t *testing.T) {
	dir := t.TempDir()
	recorder := NewRecorder(dir, Retention{})
	run := eventtest.Start(keeptest.Full(recorder))
	run.Begin("Step", "ping", 4)
	run.Finish("web", event.OK, `{}`)
	recorder.ID(t.Context())
	store := open(t, dir)
	if status := must(store.Run("1")).Status; status != Running {
		t.Errorf("a live run is %s", status)
	}
	if expired := must(store.Expired(Retention{Age: time.Nanosecond})); len(expired) > 0 {
		t.Error("a live run expired")
	}
	recorder.lock.Close() // as the system does for a killed process
	if got := must(store.Run("1")); got.Status != Interrupted || got.Totals.Results != 1 {
		t.Errorf("a dead run is %+v", got)
	}
	_ = recorder.Close()
}

func TestRetention(t *testing.T) {
	for name, test := range map[string]struct {
		keep Retention
		want []int64
	}{
		"none":  {Retention{}, []int64{4, 3, 2, 1}},
		"count": {Retention{Runs: 2}, []int64{4, 3}},
		"age":   {Retention{Age: time.Nanosecond}, []int64{4}},
		"size":  {Retention{Bytes: 1}, []int64{4, 3}},
	} {
		dir := t.TempDir()
		for _, play := range []func(...event.Sink){eventtest.Mixed, small, small, small} {
			record(t, dir, test.keep, play)
		}
		store := open(t, dir)
		if got := ids(must(store.Runs(RunFilter{}))); !slices.Equal(got, test.want) {
			t.Errorf("%s kept %v", name, got)
		}
		if text := must(store.Source(4, "/srv/site.yml")); text == "" {
			t.Errorf("%s dropped a source that is still in use", name)
		}
	}
}

func TestDeleteLeavesNoRows(t *testing.T) {
	store := recorded(t, eventtest.Mixed)
	if err := store.Prune([]int64{1}); err != nil {
		t.Fatal(err)
	}
	for _, table := range must(list(store, func(name *string) []any { return []any{name} },
		"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")) {
		if rows := must(list(store, func(n *int) []any { return []any{n} }, "SELECT count(*) FROM "+table)); rows[0] > 0 {
			t.Errorf("%s keeps %d rows", table, rows[0])
		}
	}
}

func TestAnUnusableDatabaseIsReportedAndLeftAlone(t *testing.T) {
	changed := func(statement string) []byte {
		store := recorded(t, small)
		must(store.db.Exec(statement + "; PRAGMA wal_checkpoint(truncate)"))
		return must(os.ReadFile(store.path))
	}
	for _, test := range []struct {
		content []byte
		want    string
	}{
		{bytes.Repeat([]byte("not a database\n"), 100), "is damaged"},
		{changed("SELECT 1")[:6000], "is damaged"},
		{changed("PRAGMA user_version = 99"), "a newer muster"},
		{changed("PRAGMA application_id = 0"), "another program's"},
	} {
		path := filepath.Join(t.TempDir(), "history.db")
		if err := os.WriteFile(path, test.content, 0o600); err != nil {
			t.Fatal(err)
		}
		recorder := NewRecorder(filepath.Dir(path), Retention{})
		small(keeptest.Full(recorder))
		if err := recorder.Close(); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if !bytes.Equal(must(os.ReadFile(path)), test.content) {
			t.Errorf("the database that %s was changed", test.want)
		}
	}
}

func TestADatabaseThatAPruneLeftHalfWrittenIsRefused(t *testing.T) {
	dir := recorded(t, small).dir()
	if err := os.Symlink("/tmp/copy/history.db", filepath.Join(dir, rescueName)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); !errors.Is(err, errCutShort) || !strings.Contains(err.Error(), "whole in /tmp/copy/history.db") {
		t.Errorf("got %v", err)
	}
}

func TestLongOutputIsCutWithAMark(t *testing.T) {
	store := recorded(t, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("Talk", "command", 4)
		result := run.Result("web", event.OK, `{}`)
		result.Data.Set("stdout", value.String(strings.Repeat("x", 10<<20)+"the end")).
			Set("stdout_lines", value.Strings(make([]string, 100_000))).Set("rc", value.Int(7))
		run.Emit(result)
		run.End(0)
	})
	data := string(must(store.Result(1, 1)).Data)
	for _, want := range []string{"bytes here]", "items here]", "the end", `"rc":7`} {
		if !strings.Contains(data, want) || len(data) > 600<<10 {
			t.Errorf("%d bytes were stored; want fewer, with %q", len(data), want)
		}
	}
}

func TestCompare(t *testing.T) {
	store := recorded(t, eventtest.Mixed, func(sinks ...event.Sink) {
		run := eventtest.StartFrom(strings.Replace(eventtest.Playbook, "app.conf", "new.conf", 1), sinks...)
		run.Begin("Write the settings", "copy", 4)
		run.Finish("web1", event.OK, `{}`)
		run.Finish("web2", event.OK, `{"changed": true}`)
		run.Emit(event.ArtifactUsed{Reference: "app:1", Platform: "linux/arm64", Digest: "sha256:bb"})
		run.End(0)
	})
	if same := must(store.Compare("2", "2")); !same.Same() {
		t.Errorf("a run differs from itself: %+v", same)
	}
	c := must(store.Compare("1", "2"))
	swapped := []Difference{{Name: "web1", Kind: "changed", A: "changed", B: "ok"}, {Name: "web2", Kind: "changed", A: "ok", B: "changed"}}
	if len(c.Tasks) != 2 || !reflect.DeepEqual(c.Tasks[0].Hosts, swapped) || c.Tasks[1].Kind != "removed" {
		t.Errorf("tasks: %+v", c.Tasks)
	}
	if len(c.Hosts) != 2 || c.Artifacts[0].B != "sha256:bb" || !strings.Contains(c.Sources[0].Diff, "+        dest: /etc/new.conf") {
		t.Errorf("hosts, artifacts or sources: %+v", c)
	}
}

func TestJUnit(t *testing.T) {
	store := recorded(t, eventtest.Mixed, func(sinks ...event.Sink) { eventtest.Start(sinks...).End(4) })
	for name, want := range map[string]junitCounts{"1": {Tests: 4, Failures: 1, Skipped: 1}, "2": {Tests: 1, Errors: 1}} {
		var out bytes.Buffer
		var got junitReport
		if err := errors.Join(store.WriteJUnit(&out, name), xml.Unmarshal(out.Bytes(), &got)); err != nil || got.junitCounts != want {
			t.Errorf("run %s: %+v, %v", name, got.junitCounts, err)
		}
	}
}

func BenchmarkRecordOneResult(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		record(b, dir, Retention{Runs: 1000}, func(sinks ...event.Sink) { eventtest.Large(1, 1, sinks...) })
	}
}

func BenchmarkRecord900Results(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		record(b, dir, Retention{Runs: 1000}, func(sinks ...event.Sink) { eventtest.Large(10, 90, sinks...) })
	}
}
