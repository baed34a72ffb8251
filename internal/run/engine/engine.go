// Package engine runs plays. A walker takes the hosts of a batch through a play's steps, and owns their order: blocks,
// includes, handlers and meta tasks. For each task the hosts work concurrently, in package executor, and then their
// results are committed in the hosts' order.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/diskcache"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/config"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/forecast"
	"muster/internal/run/engine/resume"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Options are what a run is made of. Settings that the command line overrides are already in Config.
type Options struct {
	*action.Services
	Loader *playbook.Loader
	Vars   *vars.Store
	// New wraps the Plugins of Jinja, so that lookups keep to the forks and read their host's own files.
	Jinja       *jinja.Env
	Connections *remote.Defaults
	// Source gives the results of tasks. If it is nil, they run on the hosts.
	Source executor.Source

	Check, Diff bool
	// Compares is as in executor.Env.
	Compares bool
	Tags     playbook.TagFilter
	// StartAt skips the tasks before the first whose name matches. Step asks before each task.
	StartAt string
	Step    bool
	// Impatient is closed when an interrupted run is to stop waiting for what its hosts have begun.
	Impatient <-chan struct{}
	// OnPlay, if set, is given a play's variables just before its start is announced.
	OnPlay func(*vars.Play)
	// Quiet, if set, turns looking ahead on. It is called at the first need.
	Quiet func() *forecast.Tools
	// Resume, if set, keeps the run's journal, and leads it along that of an earlier run.
	Resume *resume.Walk
}

// Engine is one run, of one or more playbooks.
type Engine struct {
	env       *executor.Env
	loader    *playbook.Loader
	selection *selection
	fleet     *fleet
	stats     customStats
	once      *runonce.Planner
	ledger    *staging.Ledger
	// memory is that of the play in hand, if its caller has given one.
	memory *runonce.Memory
	// limits is nil when the user has chosen the number of forks, which then bounds whole tasks.
	limits    *turn.Limits
	impatient <-chan struct{}
	ids       *eventIDs
	onPlay    func(*vars.Play)
	quiet     func() *forecast.Tools
	resume    *resume.Walk
	// plays counts the plays of each name, for their addresses.
	plays map[string]int
	// left is what failures have kept the run from starting.
	left Unfinished
}

// The exit codes of a run that reached its recap.
const (
	ExitOK          = 0
	ExitFailed      = 2
	ExitUnreachable = 4
)

// eventIDs numbers the plays and tasks of a run as they start, so that sinks can pair their events.
type eventIDs struct{ last atomic.Int64 }

func (ids *eventIDs) next() int { return int(ids.last.Add(1)) }

// New returns an engine that has run nothing yet.
func New(o Options) *Engine {
	env := &executor.Env{
		Services: o.Services, Vars: o.Vars, Jinja: o.Jinja, Connections: o.Connections, Check: o.Check, Diff: o.Diff, Compares: o.Compares,
		Source: cmp.Or[executor.Source](o.Source, executor.Hosts{}),
	}
	e := &Engine{
		env: env, loader: o.Loader, selection: &selection{env: env, tags: o.Tags, startAt: o.StartAt, step: o.Step},
		fleet: &fleet{vars: o.Vars, hosts: map[string]*host{}}, stats: customStats{value.NewDict()},
		once: runonce.NewPlanner(env), ledger: &staging.Ledger{}, impatient: o.Impatient, ids: &eventIDs{}, plays: map[string]int{},
		onPlay: o.OnPlay, resume: o.Resume,
	}
	// What earlier runs have left is read at the first need, when the playbook's folder is known.
	env.Ledger = sync.OnceValue(func() *staging.Ledger {
		if o.Config.RunOnce != executor.RunOnceWarn {
			e.ledger.Recall(diskcache.At(config.CacheDir(), "variants-v1", o.Vars.PlaybookDir()))
		}
		return e.ledger
	})
	o.Jinja.Plugins = runonce.Lookups(o.Jinja.Plugins, env)
	if o.Quiet != nil {
		e.quiet, o.Jinja.Plugins = sync.OnceValue(o.Quiet), effectsOfLookups{o.Jinja.Plugins, o.Pool.Effects()}
	}
	if !o.Config.ForksSet && !o.Config.AllForks {
		e.limits = turn.NewLimits(o.Config.Forks)
		o.Jinja.Plugins = limitedLookups{o.Jinja.Plugins, e.limits}
	}
	return e
}

// Close removes the files that were kept for the variants of run_once tasks.
func (e *Engine) Close() {
	if err := e.ledger.Close(); err != nil {
		e.env.Warnf(diag.Pos{}, "The files of run_once variants could not be cleared away: %v", err)
	}
}

// Run runs a playbook and returns its exit code. An error is a fault that stopped the run short of its recap.
func (e *Engine) Run(ctx context.Context, book *playbook.Playbook) (int, error) {
	bus := e.env.Bus
	bus.Emit(event.PlaybookStarted{Path: book.Path})
	bus.Emit(event.Message{Verbosity: 2, Text: fmt.Sprintf("%d plays in %s", len(book.Plays), book.Path)})
	for i, play := range book.Plays {
		goOn, err := e.runPlay(ctx, play)
		if err != nil && !tolerates(ctx, e.env, executor.Fault{What: "play", Name: play.Name.S, Pos: play.Pos, Err: err}) {
			return 0, err
		}
		if err == nil && !goOn {
			e.left.Plays = len(book.Plays) - i - 1
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	e.writeRetryFile(book.Path)
	bus.Emit(e.recap())
	return e.fleet.exitCode(), nil
}

// tolerates reports whether the walk goes on past a fault. It never does past an interrupt.
func tolerates(ctx context.Context, env *executor.Env, fault executor.Fault) bool {
	return ctx.Err() == nil && env.Source.Tolerates(fault)
}

// Finish reports what can only be known once every playbook has run.
func (e *Engine) Finish() {
	if name := e.selection.startAt; name != "" {
		e.env.Bus.Emit(event.Error{Err: diag.Errorf(diag.Pos{}, `No matching task "%s" found. Note: --start-at-task can only follow static includes.`, name)})
	}
}
