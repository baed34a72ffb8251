package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var errKilled = errors.New("killed")

// world is a real catalog, and a Fleet of hosts that only remember what is done to them.
type world struct {
	*testing.T
	catalog  *catalog.Catalog
	model    Model
	machines map[string]spec.Machine
	records  map[string]string
	// running is the revision that a step last put on each host.
	running map[string]int

	// options are those of the next revision.
	options string

	// log holds what the last request did to the hosts, and contacts counts what it asked of them.
	log      []string
	contacts int
	failOn   string
	// unlockOn is a host during whose step a lock is lost.
	unlockOn string
	unlocked bool
	// life counts the writes and steps until the controller is killed; below zero it never is.
	life int
}

// newWorld takes hosts as "BASE ARCH CORES", and names them h1, h2 and so on.
func newWorld(t *testing.T, hosts ...string) *world {
	cache := must(store.Open(t.TempDir()))
	t.Cleanup(cache.Close)
	w := &world{
		T: t, catalog: must(catalog.New(t.TempDir(), cache, nil)), life: -1,
		options:  "{port: {type: int, default: 80}, key: {type: string, default: '', secret: true}}",
		machines: map[string]spec.Machine{}, records: map[string]string{}, running: map[string]int{},
	}
	for i, text := range hosts {
		name, m := fmt.Sprintf("h%d", i+1), spec.Machine{}
		must(fmt.Sscan(text, &m.Base, &m.Arch, &m.Cores))
		w.machines[name], w.model.Hosts = m, append(w.model.Hosts, name)
	}
	return w
}

// publish makes a new revision and releases it.
func (w *world) publish(name, bases, architectures, channel string) {
	dir := w.TempDir()
	must(0, spec.Init(dir, name))
	manifest := fmt.Sprintf("name: %s\nsummary: %q\nbases: [%s]\narchitectures: [%s]\n", name, dir, bases, architectures) +
		"config: " + w.options
	must(0, os.WriteFile(filepath.Join(dir, spec.ManifestFile), []byte(manifest), 0o666))
	_, _, err := w.catalog.Publish(w.Context(), must(spec.OpenFolder(dir)), []spec.Channel{must(spec.ParseChannel(channel))})
	must(0, err)
}

func (w *world) manager() *Manager {
	return &Manager{Fleet: w, Catalog: func(string) (*catalog.Catalog, error) { return w.catalog, nil }, OnSecret: func(string) {}}
}

func (w *world) try(r Request) error {
	w.log, w.contacts, w.unlocked, r.Name = nil, 0, false, "web"
	plan, err := w.manager().Plan(w.Context(), &r, true)
	if err != nil {
		return err
	}
	return w.manager().Roll(w.Context(), plan)
}

// does checks the steps that a request runs.
func (w *world) does(r Request, want ...string) {
	w.Helper()
	if err := w.try(r); err != nil {
		w.Fatalf("%+v: %v", r, err)
	}
	if got := w.steps(); !slices.Equal(got, want) {
		w.Fatalf("%+v: got steps %q, want %q", r, got, want)
	}
}

func (w *world) steps() []string {
	return slices.DeleteFunc(slices.Clone(w.log), func(line string) bool { return strings.HasPrefix(line, "write") })
}

// refuses checks that a request fails and changes nothing.
func (w *world) refuses(r Request, part string) {
	w.Helper()
	if err := w.try(r); err == nil || !strings.Contains(diag.Render(err), part) || w.log != nil {
		w.Errorf("%+v: got error %v after %q, want %q and no change", r, err, w.log, part)
	}
}

func (w *world) status() Status { return must(w.manager().Status(w.Context(), "web")).Applications[0] }

func (w *world) shows(want ...string) {
	w.Helper()
	var got []string
	for _, u := range w.status().Units {
		got = append(got, u.Describe())
	}
	if !slices.Equal(got, want) {
		w.Errorf("got status %q, want %q", got, want)
	}
}

func (w *world) Model(context.Context) (Model, error)            { return w.model, nil }
func (w *world) Prepare(string, spec.Step, *catalog.Build) error { return nil }

func (w *world) Lock(context.Context, string) error {
	w.contacts++
	return nil
}

func (w *world) CheckLocks(string) error {
	if w.unlocked {
		return ErrLockLost
	}
	return nil
}

func (w *world) Machines(context.Context, []string) (map[string]spec.Machine, error) {
	w.contacts++
	return w.machines, nil
}

func (w *world) Units(_ context.Context, name string) (map[string][]*Unit, error) {
	w.contacts++
	found := map[string][]*Unit{}
	for _, host := range w.model.Hosts {
		if text := w.records[host]; text != "" {
			found[name] = append(found[name], &Unit{Host: host, Record: *must(ParseRecord(text))})
		}
	}
	return found, nil
}

func (w *world) dies() bool {
	if w.life > 0 {
		w.life--
		return false
	}
	return w.life == 0
}

func (w *world) write(units []*Unit, text func(*Unit) string) error {
	for _, u := range units {
		if w.dies() {
			return errKilled
		}
		w.records[u.Host], w.log = text(u), append(w.log, strings.TrimSpace("write "+u.Host+" "+u.Goal.Constraints))
	}
	return nil
}

func (w *world) Save(_ context.Context, _ string, units []*Unit) error {
	return w.write(units, func(u *Unit) string { return string(must(json.Marshal(u.Record))) })
}

func (w *world) Forget(_ context.Context, _ string, units []*Unit) error {
	return w.write(units, func(*Unit) string { return "" })
}

func (w *world) Run(_ context.Context, _ string, step spec.Step, jobs []Job) (failed []string, err error) {
	for _, job := range jobs {
		if w.dies() {
			return nil, errKilled
		}
		w.log = append(w.log, fmt.Sprintf("%s %s r%d %s %s", step, job.Host, job.Setup.Origin.Revision, job.Build.Base, job.Build.Arch))
		if w.running[job.Host] = job.Setup.Origin.Revision; step == spec.Remove {
			delete(w.running, job.Host)
		}
		w.unlocked = w.unlocked || job.Host == w.unlockOn
		if job.Host == w.failOn {
			failed = append(failed, job.Host)
		}
	}
	return failed, nil
}

func (w *world) must(r Request) {
	w.Helper()
	if err := w.try(r); err != nil {
		w.Fatalf("%+v: %v", r, err)
	}
}
