package session

import (
	"context"
	"errors"
	"path/filepath"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/action/catalog"
	"muster/internal/run/engine/forecast"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// quietTools returns the stand-ins for the parts of a run, with which tasks are tried out before they are reached.
func (p *Project) quietTools(ctx context.Context, run *action.Services, store *vars.Store, runLoader *playbook.Loader) *forecast.Tools {
	files, found := p.Files.Quiet(), p.Content.Apart()
	templates := (&jinja.Env{
		Profile: p.Profile, Plugins: plugins.New(plugins.Options{Loader: files, Config: p.Config, Content: found}),
		Decrypt: p.Keyring.OpenedValue, Secrets: event.NewBus(), Native: p.Config.Jinja2Native, AllowBrokenConditionals: p.Config.AllowBrokenConditionals,
		Load: func(name string) (*diag.Source, error) { return files.Text(filepath.Join(p.PlaybookDir, name)) },
	}).Pure()
	static, _ := store.Shadow(templates, files, nil)
	loader := &playbook.Loader{
		Files: files, Content: found, Config: p.Config, Profile: p.Profile,
		Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
			return static.RenderStatic(ctx, play, task, raw)
		},
	}
	loader.Follow(runLoader)
	return &forecast.Tools{Jinja: templates, Loader: loader, Services: &action.Services{
		Config: p.Config, Profile: p.Profile, Files: files, Content: found, Modules: run.Modules, Actions: catalog.Actions(), Python: noPython{},
		Stream: run.Stream, Verbosity: run.Verbosity,
	}}
}

type noPython struct{}

var errNoPython = errors.New("no Python runs for a task that has not been reached")

func (noPython) RunModule(context.Context, *action.Task, content.Action, *module.Request) (*value.Dict, error) {
	return nil, errNoPython
}

func (noPython) RunAction(context.Context, *action.Task, content.Action) (*value.Dict, error) {
	return nil, errNoPython
}
