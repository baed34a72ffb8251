// Package engine runs plays. One coordinator walks a play's steps with the set of hosts that have reached each,
// and owns ordering, run_once, includes and handlers; between its barriers the hosts work concurrently.
package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Options are what a run is made of. Settings that the command line overrides are already in Config.
type Options struct {
	*action.Services
	Loader      *playbook.Loader
	Vars        *vars.Store
	Jinja       *jinja.Env
	Connections *remote.Defaults

	Check, Diff bool
	Tags        playbook.TagFilter
	// StartAt skips the tasks before the first whose name matches. Step asks before each task.
	StartAt string
	Step    bool
	// Impatient is closed when an interrupted run is to stop waiting for what its hosts have begun.
	Impatient <-chan struct{}
	// Rehearsal, if set, makes the engine rehearse instead of run.
	Rehearsal *Rehearsal
}

// Engine is one run, of one or more playbooks.
type Engine struct {
	Options

	hosts       map[string]*host
	customStats *value.Dict
	lastID      atomic.Int64
	// limits is nil when the user has chosen the number of forks, which then bounds whole tasks.
	limits *turn.Limits
	onceState
	// stopped is set when failures end the whole run, not just the hosts that had them.
	stopped bool
	// lastBatch is the one whose outcome gives the exit code.
	lastBatch *batch
	// rehearsal is nil in a real run.
	rehearsal *Rehearsal
}

// The exit codes of a run that reached its recap.
const (
	ExitOK          = 0
	ExitFailed      = 2
	ExitUnreachable = 4
)

// New returns an engine that has run nothing yet.
func New(o Options) *Engine {
	e := &Engine{Options: o, hosts: map[string]*host{}, customStats: value.NewDict()}
	e.perVariant, e.Jinja.Plugins = map[string]bool{}, stagedLookups{e.Jinja.Plugins, e}
	if !o.Config.ForksSet && !o.Config.AllForks {
		e.limits = turn.NewLimits(o.Config.Forks)
		e.Jinja.Plugins = limitedLookups{e.Jinja.Plugins, e.limits}
	}
	if o.Rehearsal != nil {
		e.Rehearse(o.Rehearsal)
	}
	return e
}

// Close removes the files that were kept for the variants of run_once tasks.
func (e *Engine) Close() {
	if err := e.staged.Close(); err != nil {
		e.warnf(diag.Pos{}, "The files of run_once variants could not be cleared away: %v", err)
	}
}

// Run runs a playbook and returns its exit code. An error is a fault that stopped the run short of its recap.
func (e *Engine) Run(ctx context.Context, book *playbook.Playbook) (int, error) {
	e.Bus.Emit(event.PlaybookStarted{Path: book.Path})
	e.Bus.Emit(event.Message{Verbosity: 2, Text: fmt.Sprintf("%d plays in %s", len(book.Plays), book.Path)})
	for _, play := range book.Plays {
		goOn, err := e.runPlay(ctx, play)
		if err := e.rehearsal.forgivePlay(ctx, play, err); err != nil {
			return 0, err
		}
		if !goOn && err == nil {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	e.writeRetryFile(book.Path)
	e.Bus.Emit(e.recap())
	return e.exitCode(), nil
}

// Finish reports what can only be known once every playbook has run.
func (e *Engine) Finish() {
	if e.StartAt != "" {
		e.Bus.Emit(event.Error{Err: diag.Errorf(diag.Pos{}, `No matching task "%s" found. Note: --start-at-task can only follow static includes.`, e.StartAt)})
	}
}

func (e *Engine) nextID() int { return int(e.lastID.Add(1)) }

func (e *Engine) warnf(pos diag.Pos, format string, args ...any) {
	diag.Warner(e.Bus.Warn).Warnf(pos, format, args...)
}

func (e *Engine) exitCode() int {
	code := ExitOK
	for _, h := range e.hosts {
		if h.unreachable && !e.stopped {
			return ExitUnreachable
		}
		if h.failed && h.rescuedIn != e.lastBatch || h.unreachable {
			code = ExitFailed
		}
	}
	return code
}

func (e *Engine) recap() event.Recap {
	recap := event.Recap{Custom: value.Mark(e.customStats, 0).(*value.Dict)}
	recap.BytesFetched, recap.BytesSent = e.Artifacts.Bytes()
	for _, h := range e.hosts {
		if h.stats != (event.Stats{Host: h.name}) {
			recap.Hosts = append(recap.Hosts, h.stats)
		}
	}
	return recap
}

func (e *Engine) writeRetryFile(playbookPath string) {
	var names []string
	for _, h := range e.hosts {
		if e.Config.RetryFilesEnabled && (h.failed || h.unreachable) {
			names = append(names, h.name+"\n")
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	dir, name := filepath.Split(playbookPath)
	if e.Config.RetryFilesSavePath != "" {
		dir = e.Config.RetryFilesSavePath
	}
	path, err := filepath.Abs(filepath.Join(dir, strings.TrimSuffix(name, filepath.Ext(name))+".retry"))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Join(names, "")), 0o666)
	}
	if err != nil {
		e.warnf(diag.Pos{}, "Could not create retry file '%s': %v", path, err)
		return
	}
	e.Bus.Emit(event.Message{Text: "\tto retry, use: --limit @" + path + "\n"})
}
