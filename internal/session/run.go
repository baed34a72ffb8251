package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module/builtin"
	"muster/internal/project/lookup"
	"muster/internal/project/playbook"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/record/drift"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/catalog"
	"muster/internal/run/action/packages"
	"muster/internal/run/bridge"
	"muster/internal/run/engine"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/forecast"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/engine/resume"
	"muster/internal/session/console"
	"muster/internal/template/jinja"
)

// Run is an engine that has run nothing yet, with the parts that it was built from.
type Run struct {
	Engine      *engine.Engine
	Services    *action.Services
	Loader      *playbook.Loader
	Vars        *vars.Store
	Templates   *jinja.Env
	Plugins     *plugins.Registry
	Connections *remote.Defaults
	Tags        playbook.TagFilter

	python *bridge.Bridge
	// drift is nil without FailOnChange.
	drift   *drift.Watch
	console *console.Console
}

// NewRun builds the engine that really runs tasks. It comes after any rehearsal, which may have read the inventory again.
func (r *Runner) NewRun(ctx context.Context) *Run { return r.newRun(ctx, engineKind{}) }

// mayLookUp returns a func that reports whether anything read so far may use the url lookup. Few projects do, and
// the others are spared a rehearsal that renders every task.
func (r *Runner) mayLookUp() func() bool {
	given, read := lookup.MayFetch(value.Repr(r.ExtraVars.Copy())), r.Files.Any(lookup.MayFetch)
	return func() bool { return given || read() }
}

// engineKind is what sets an engine apart from one that just runs.
type engineKind struct {
	rehearsing *rehearsal.Rehearsal
	source     executor.Source
	walk       *resume.Walk
	// reviewing is for the walk that only compares a journal with the playbooks. Nothing of it is shown or kept.
	reviewing bool
}

func (r *Runner) newRun(ctx context.Context, kind engineKind) *Run {
	o, templates, rehearsing, source, facts := r.options, r.newTemplates(), kind.rehearsing, kind.source, r.facts
	if facts != nil && kind.walk != nil {
		facts = journaledCache{FactCache: facts, past: r.journaling.past, walk: kind.walk, reviewing: kind.reviewing}
	}
	store := vars.NewStore(vars.Options{
		Inventory: r.Inventory, Config: r.Config, Jinja: templates, Files: r.Files, Warn: r.Bus.Warn,
		Extra: r.ExtraVars, Run: r.runVariables(), Cache: facts,
	}, r.PlaybookDir)
	r.python.SetVariables(store)
	services := &action.Services{
		Config: r.Config, Profile: r.Profile, Files: r.Files, Inputs: r.Files.Inputs, Content: r.Content, Bus: r.Bus, Pool: r.Pool, Artifacts: r.Artifacts,
		Modules: builtin.Table(), Actions: catalog.Actions(), Python: action.ForkedPython{Python: r.python}, ForcePython: r.Config.Modules == "python",
		Stream: o.Output.Stream, Verbosity: r.Verbosity, Terminal: r.terminal, Pins: r.lockPins, Depot: packages.Offer,
	}
	if kind.reviewing {
		config := *r.Config
		config.RetryFilesEnabled, config.ErrorOnMissingHandler, o.Check = false, false, false
		services.Bus, services.Config = r.Bus.Muted(), &config
	}
	if r.Pins.Lock != nil && rehearsing == nil {
		artifacts.ServeMore(services)
		templates.Plugins = r.Plugins.With(artifacts.Lookups{Services: services})
	} else if rehearsing != nil && rehearsing.Lookups != nil {
		templates.Plugins = r.Plugins.With(rehearsing.Lookups.Start(services, r.mayLookUp()))
	}
	loader := &playbook.Loader{
		Files: r.Files, Content: r.Content, Config: r.Config, Profile: r.Profile, Warn: r.Bus.Warn,
		Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
			return store.RenderStatic(ctx, play, task, raw)
		},
	}
	tags := playbook.TagFilter{Only: r.Config.RunTags, Skip: r.Config.SkipTags}
	newEngine := engine.New
	var quiet func() *forecast.Tools
	if r.Config.LookAhead && rehearsing == nil && source == nil && !kind.reviewing && !services.ForcePython {
		quiet = func() *forecast.Tools { return r.quietTools(ctx, services, store, loader) }
	}
	var watch *drift.Watch
	if rehearsing != nil {
		newEngine = rehearsing.Engine
	} else if o.FailOnChange {
		watch = drift.NewWatch(source)
		source = watch
	}
	return &Run{
		python: r.python, drift: watch, console: r.Console,
		Services: services, Loader: loader, Vars: store, Templates: templates, Plugins: r.Plugins, Connections: r.connections, Tags: tags,
		Engine: newEngine(engine.Options{
			Services: services, Loader: loader, Vars: store, Jinja: templates, Connections: r.connections, Tags: tags, Source: source,
			Check: o.Check, Diff: o.Diff || r.Config.DiffAlways, StartAt: o.StartAt, Step: o.Step, Impatient: o.Impatient, OnPlay: r.python.SetPlay,
			Quiet: quiet, Compares: watch != nil, Resume: kind.walk,
		}),
	}
}

// Rehearse walks the playbooks in an engine of its own, changing nothing.
// All that it leaves to a later run are the open connections and the answers to prompts.
func (r *Runner) Rehearse(ctx context.Context, playbooks []string, rehearsing *rehearsal.Rehearsal) error {
	r.terminal.remembers = true
	defer r.terminal.rewound()
	run, untouched, started := r.newRun(ctx, engineKind{rehearsing: rehearsing}), r.Inventory.Version(), time.Now()
	if err := run.playbooks(ctx, playbooks); err != nil {
		return err
	}
	if r.Verbosity > 0 {
		r.Console.Note(fmt.Sprintf("Gathered facts and walked the playbooks in %.1f s.", time.Since(started).Seconds()))
	}
	if r.Inventory.Version() != untouched {
		return r.loadInventory(ctx)
	}
	return nil
}

func (r *Run) playbooks(ctx context.Context, names []string) error {
	return r.each(ctx, len(names), func(i int) (*playbook.Playbook, error) { return r.Loader.Load(names[i]) })
}

// each loads and runs playbooks in turn, until one fails.
func (r *Run) each(ctx context.Context, count int, load func(i int) (*playbook.Playbook, error)) (err error) {
	defer r.Engine.Close()
	recaps := 0
	if r.drift != nil {
		defer func(ctx context.Context) { err = r.sumUpDrift(ctx, err, recaps < count) }(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.python.StopWith(stop)
	for i := range count {
		book, err := load(i)
		if err != nil {
			return PlaybookError(err)
		}
		code, err := r.Engine.Run(ctx, book)
		if err == nil {
			recaps++
		}
		if refused, ok := errors.AsType[bridge.Refusal](context.Cause(ctx)); ok {
			return refused
		}
		switch _, syntax := errors.AsType[engine.SyntaxError](err); {
		case syntax:
			return PlaybookError(err)
		case err != nil:
			return err
		case code == engine.ExitUnreachable:
			return ShownError{ErrHostsUnreachable}
		case code != engine.ExitOK:
			return ShownError{ErrHostsFailed}
		}
	}
	r.Engine.Finish()
	return nil
}
