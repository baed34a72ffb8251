// Package enginetest builds engines for tests, from playbooks given as text. They reach no host and need no Python.
package enginetest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/artifact"
	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module/builtin"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/action/catalog"
	"muster/internal/run/engine"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Project is a folder with site.yml in it, and the options for one engine that runs it on h1, h2 and h3.
type Project struct {
	Options engine.Options
	Events  *Events

	t   *testing.T
	dir string
}

// New writes the files, of which site.yml is the playbook. Tabs in them count as no indentation.
// `ping` does what its `data` says, without a connection: "unreachable" and "panic" do that, and all else succeeds.
func New(t *testing.T, files map[string]string) *Project {
	t.Helper()
	p := &Project{Events: &Events{}, t: t, dir: t.TempDir()}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for name, text := range files {
		path := filepath.Join(p.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(strings.ReplaceAll(text, "\t", "")), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	settings, profile, bus := config.Default(), compat.Current(), event.NewBus(p.Events)
	settings.Gathering = "explicit"
	loader, finder := &datafile.Loader{Warn: bus.Warn}, content.New(settings, nil, p.dir)
	templates := &jinja.Env{Profile: profile, Warn: bus.Warn, Plugins: plugins.New(plugins.Options{Loader: loader, Config: settings, Content: finder})}
	hosts, err := inventory.Load(t.Context(), []string{"h1,h2,h3"}, inventory.Options{Config: settings, Profile: profile, Loader: loader, Warn: bus.Warn, Templates: templates})
	if err != nil {
		t.Fatal(err)
	}
	store := vars.NewStore(vars.Options{Inventory: hosts, Config: settings, Jinja: templates, Files: loader, Warn: bus.Warn}, p.dir)
	actions := catalog.Actions()
	actions["ansible.builtin.ping"] = action.Action{Run: ping}
	p.Options = engine.Options{
		Vars: store, Jinja: templates, Connections: &remote.Defaults{Connections: settings.Connections},
		Services: &action.Services{
			Config: settings, Profile: profile, Files: loader, Content: finder, Bus: bus,
			Artifacts: artifact.New(artifact.Options{}), Modules: builtin.Table(), Actions: actions,
		},
		Loader: &playbook.Loader{
			Files: loader, Content: finder, Config: settings, Profile: profile, Warn: bus.Warn,
			Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
				return store.RenderStatic(t.Context(), play, task, raw)
			},
		},
	}
	return p
}

func ping(_ context.Context, t *action.Task) (*value.Dict, error) {
	switch data := t.Args.Text("data"); {
	case data == "unreachable":
		return value.NewDict().Set("unreachable", value.Bool(true)), nil
	case strings.HasPrefix(data, "panic"):
		panic(data)
	}
	return value.NewDict(), nil
}

// Run runs site.yml in an engine that was built from the Options.
func (p *Project) Run(e *engine.Engine) (exitCode int, err error) {
	p.t.Helper()
	defer e.Close()
	book, err := p.Options.Loader.Load(filepath.Join(p.dir, "site.yml"))
	if err != nil {
		p.t.Fatal(err)
	}
	return e.Run(p.t.Context(), book)
}

// Events is a sink that keeps the results of a run.
type Events struct {
	Results []event.Result
	Recap   event.Recap
}

func (e *Events) Handle(_ time.Time, happened event.Event) {
	switch happened := happened.(type) {
	case event.Result:
		e.Results = append(e.Results, happened)
	case event.Recap:
		e.Recap = happened
	}
}

// On lists the tasks that a host has run, each with its outcome unless that is ok. Skipped tasks are left out.
func (e *Events) On(host string) string {
	var tasks []string
	for _, r := range e.Results {
		switch outcome := r.Outcome(); {
		case r.Host != host || outcome == "skipped":
		case outcome == "ok":
			tasks = append(tasks, r.Task.Name)
		default:
			tasks = append(tasks, r.Task.Name+":"+outcome)
		}
	}
	return strings.Join(tasks, " ")
}
