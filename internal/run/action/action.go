// Package action is the controller's half of a task: it prepares what a module needs, chooses between
// the native module and the Python one, and cleans up what the host answered.
package action

import (
	"context"
	"errors"
	"io"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/ahead"
	"muster/internal/host/module"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/run/event"
)

// Action runs on the controller in place of a plain module call.
type Action struct {
	// Run returns the task's result, as an Ansible action plugin would, with its `_ansible_` keys.
	// An error fails the task; a *module.Failure adds its keys to the result.
	Run    func(context.Context, *Task) (*value.Dict, error)
	Traits Traits
	// Render, if set, returns what Run would make the task's Rendered, and does nothing else.
	Render func(*Task) (value.Value, error)
	// Unrendered arguments reach Run as they were written.
	Unrendered []string
	// Local actions never reach a host and never wait.
	Local bool
	// Once actions run for the first host of a batch only.
	Once bool
	// OneCall actions make one module call and have no other effect, so the items of a loop can share a round trip.
	OneCall bool
	// OnlyCalls actions do nothing but read the user's files and call modules, so a call's answer may be had ahead.
	OnlyCalls bool
	// Wraps marks an action that leaves the work to the task's own module, which also runs well without it.
	Wraps bool
	// Delegates marks an action that only chooses a module and calls it.
	Delegates bool
	// Async actions may be started with the async keyword.
	Async bool
}

// Services are what all the tasks of a run share.
type Services struct {
	Config  *config.Config
	Profile *compat.Profile
	Files   Files
	// Inputs is nil unless the run is recorded.
	Inputs  *datafile.Inputs
	Content *content.Finder
	Pool    *remote.Pool
	Bus     *event.Bus
	// Artifacts fetches files and images for all hosts at once.
	Artifacts *artifact.Fetcher
	// Pins are the lock file or the bundle that the run is held to. Without either, their Lock is nil.
	Pins lockfile.Pins
	// Depot returns the inputs by which the controller fetches for a package manager, or none. It may be nil.
	Depot func(ctx context.Context, t *Task, manager string) (map[string]module.Input, error)
	// Modules are the native modules, by full name.
	Modules map[string]*module.Module
	// Actions are the native actions, by full name.
	Actions map[string]Action
	Python  Python
	// ForcePython runs the Python version of every module.
	ForcePython bool
	// Stream sends commands' output to the bus as it is written.
	Stream    bool
	Verbosity int
	Terminal  Terminal
}

// NoteEffect discards the answers that hosts have given ahead.
func (s *Services) NoteEffect(cause ahead.Cause) {
	if s.Pool != nil {
		s.Pool.Effects().Note(cause)
	}
}

// Files reads the user's files, decrypting those that are vaulted.
type Files interface {
	Source(path string) (*diag.Source, error)
	Load(path string) (value.Value, error)
	Open(path string) (io.ReadCloser, error)
}

// Python runs what muster has no native version of.
type Python interface {
	// RunModule runs the Python, script or binary module on the task's host. The request has no Inputs.
	RunModule(ctx context.Context, t *Task, found content.Action, req *module.Request) (*value.Dict, error)
	// RunAction runs the action plugin at found.ActionPath.
	RunAction(ctx context.Context, t *Task, found content.Action) (*value.Dict, error)
}

// Terminal asks the person who started the run.
type Terminal interface {
	// Ask returns ErrNoTerminal when nobody can answer.
	Ask(ctx context.Context, prompt string, hidden bool) (string, error)
	// ReadLine takes its answer from standard input, whatever that is.
	ReadLine(ctx context.Context, prompt string) (string, error)
	// Streams returns standard input and output.
	Streams() (io.Reader, io.Writer)
}

// ErrNoTerminal says that standard input is not a terminal.
var ErrNoTerminal = errors.New("stdin is not interactive")
