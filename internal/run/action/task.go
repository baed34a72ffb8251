package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Task is one execution of a task: on one host, for one item of its loop.
type Task struct {
	*Services
	Link

	// Action is what the task's name resolved to, and CalledAs that name as written.
	Action      content.Action
	CalledAs    string
	Collections []string
	Event       *event.Task

	// Host is the inventory name, and DelegateTo the host that acts for it, if any.
	Host, DelegateTo string
	// Args are finished values. The action owns the dict, but not what is in it.
	Args *value.Dict
	// Eval renders templates with the task's variables.
	Eval *jinja.Evaluator

	Check, Diff, NoLog bool
	// Ahead says that the task is only tried out, and may never run. See ErrNotAhead.
	Ahead bool
	// Env holds the task's `environment` as NAME=value.
	Env   []string
	Async *module.Async
	// Supplied holds the downloads that the controller makes for the task's module.
	Supplied map[string]module.Input

	// SearchPath lists the folders under which files/, templates/ and vars/ are looked for.
	SearchPath []string
	// RolePath is empty outside a role.
	RolePath string

	// Found are the files that FindFile has given, and Rendered is the text that a template has come to.
	Found    []string
	Rendered string

	// UsedPython says why the task, or part of it, ran in Python.
	UsedPython string
	// ModuleFailed says that the last module which the action has called has failed.
	ModuleFailed bool
}

// ErrNotAhead ends a task that is only tried out, where going on would cost too much.
var ErrNotAhead = errors.New("the task is not tried out")

// Link is the engine's side of a task.
type Link interface {
	// Target returns the connection settings of the host that acts: the delegate, if there is one.
	Target() (remote.Target, error)
	// TargetOf returns the connection settings that the task would use for the named host.
	TargetOf(host string) (remote.Target, error)
	// ActingVariable returns a finished variable of the host that acts, such as its interpreter or its facts.
	ActingVariable(name string) (value.Value, bool, error)
	// ModuleDefaults returns the rendered module_defaults of a module that the action chose to run.
	ModuleDefaults(fullName string) (*value.Dict, error)
	// ModulesWithDefaults returns the full names of the modules that have any.
	ModulesWithDefaults() []string
	// Send makes a call on the acting host. It may share a round trip with the other items of a loop.
	Send(context.Context, *module.Request) (*module.Response, error)
	// LeaveBatch waits for the earlier items of a loop, and keeps this one's calls apart from theirs.
	LeaveBatch()
	// HostInventory returns a host's own inventory variables and its groups.
	HostInventory(host string) (vars *value.Dict, groups []string, found bool)
}

// Session returns the connection to the host that acts, opening it if need be.
func (t *Task) Session(ctx context.Context) (*remote.Session, error) {
	target, err := t.Target()
	if err != nil {
		return nil, err
	}
	return t.Pool.Session(ctx, target)
}

// Traits returns those of the task's action.
func (t *Task) Traits() Traits { return t.TraitsOf(t.Action) }

// Bind fills a struct of arguments from the task's, as module.Bind describes. Its failure is final.
func (t *Task) Bind(typed any) error {
	return Refuse(t.locate(module.Bind(t.CalledAs, t.Args, typed)))
}

// FindFile looks for name on the controller, in subdir (files, templates or vars) and beside it.
func (t *Task) FindFile(subdir, name string) (string, error) {
	path, err := content.FindFile(t.SearchPath, subdir, name)
	if err == nil && !slices.Contains(t.Found, path) {
		t.Found = append(t.Found, path)
	}
	return path, err
}

// Warnf reports a warning at the task's position.
func (t *Task) Warnf(format string, args ...any) {
	t.Bus.Warn(diag.Warning{Pos: t.Event.Pos, Msg: fmt.Sprintf(format, args...)})
}
