package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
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
	// records and running have a key for each unit; see keyOf.
	records map[string]string
	// running is the revision that a step last put there, and shown what that step saw of other units.
	running map[string]int
	shown   map[string]string
	// addresses are those that differ from their hosts' names.
	addresses map[string]string

	// options are those of the next revision, more is the rest of its app.yaml, and role some text in its role.
	options, more, role string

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
		shown: map[string]string{}, addresses: map[string]string{},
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
		"config: " + w.options + "\n" + w.more
	must(0, os.WriteFile(filepath.Join(dir, spec.RoleDir, "notes"), []byte(w.role), 0o666))
	must(0, os.WriteFile(filepath.Join(dir, spec.ManifestFile), []byte(manifest), 0o666))
	_, _, err := w.catalog.Publish(w.Context(), must(spec.OpenFolder(dir)), []spec.Channel{must(spec.ParseChannel(channel))})
	must(0, err)
}

func (w *world) manager() *Manager {
	return &Manager{Fleet: w, Catalog: func(string) (*catalog.Catalog, error) { return w.catalog, nil }, OnSecret: func(string) {}}
}

func (w *world) try(r Request) error {
	w.log, w.contacts, w.unlocked, r.Name = nil, 0, false, cmp.Or(r.Name, "web")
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
		if text := w.records[keyOf(name, host)]; text != "" {
			found[name] = append(found[name], &Unit{Host: host, Record: *must(ParseRecord(text))})
		}
	}
	return found, nil
}

// keyOf names a unit: by its host for web, which most tests are about, and else as APPLICATION/HOST.
func keyOf(name, host string) string { return strings.TrimPrefix(name+"/"+host, "web/") }

func (w *world) Addresses(_ context.Context, hosts []string) (addresses []Address, _ error) {
	for _, host := range hosts {
		addresses = append(addresses, Address{Text: cmp.Or(w.addresses[host], host)})
	}
	return addresses, nil
}

// Render makes each endpoint's data the unit's port.
func (w *world) Render(_ context.Context, _ string, jobs []Job, endpoints []string) (all []map[string]Data, _ error) {
	for _, job := range jobs {
		data := map[string]Data{}
		for _, endpoint := range endpoints {
			data[endpoint] = Data{JSON: job.Config.Text("port")}
		}
		all = append(all, data)
	}
	return all, nil
}

func (w *world) Act(context.Context, string, spec.Step, Job) (*value.Dict, error) {
	return nil, errors.ErrUnsupported // test/commands runs actions
}

// show words a view as "peers | ENDPOINT: ADDRESS:DATA ...", with a star for each leader.
func show(view *View) string {
	list := func(members []Member) (text string) {
		for _, m := range members {
			text += strings.TrimSuffix(" "+map[bool]string{true: "*"}[m.Leader]+m.Address+":"+m.Data.JSON, ":")
		}
		return text
	}
	text := list(view.Units)
	for _, endpoint := range slices.Sorted(maps.Keys(view.Relations)) {
		text += " | " + endpoint + ":" + list(view.Relations[endpoint])
	}
	return strings.TrimSpace(text)
}

func (w *world) dies() bool {
	if w.life > 0 {
		w.life--
		return false
	}
	return w.life == 0
}

func (w *world) write(name string, units []*Unit, text func(*Unit) string) error {
	for _, u := range units {
		if w.dies() {
			return errKilled
		}
		w.records[keyOf(name, u.Host)], w.log = text(u), append(w.log, strings.TrimSpace("write "+u.Host+" "+u.Goal.Constraints))
	}
	return nil
}

func (w *world) Save(_ context.Context, name string, units []*Unit) error {
	return w.write(name, units, func(u *Unit) string { return string(must(json.Marshal(u.Record))) })
}

func (w *world) Forget(_ context.Context, name string, units []*Unit) error {
	return w.write(name, units, func(*Unit) string { return "" })
}

func (w *world) Run(_ context.Context, name string, step spec.Step, jobs []Job) (failed []string, err error) {
	for _, job := range jobs {
		if w.dies() {
			return nil, errKilled
		}
		key := keyOf(name, job.Host)
		w.log = append(w.log, fmt.Sprintf("%s %s r%d %s %s", step, key, job.Setup.Origin.Revision, job.Build.Base, job.Build.Arch))
		if w.running[key], w.shown[key] = job.Setup.Origin.Revision, show(job.View); step == spec.Remove {
			delete(w.running, key)
			delete(w.shown, key)
		}
		w.unlocked = w.unlocked || job.Host == w.unlockOn
		if key == w.failOn {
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
