// Package module defines what a native module is, and runs one on the machine it is called on.
package module

import (
	"context"
	"io"
	"time"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/host/module/hostlog"
)

// Request is one module call, as it travels from the controller to the agent.
type Request struct {
	// Module is the full name, such as ansible.builtin.file.
	Module string
	// CalledAs is the name that messages give the module, when the task wrote another.
	CalledAs string
	// Args are finished values.
	Args *value.Dict
	// Env holds the task's `environment` as NAME=value, added to the agent's own.
	Env []string
	// Python is the host's ansible_python_interpreter, for the modules that report or use it. Empty means any.
	Python string
	// Dir is the working folder; empty means the agent's.
	Dir string

	Check, Diff, NoLog bool
	Verbosity          int
	// Compat holds the profile's switches for modules.
	Compat compat.Modules
	// SpecialFS is the setting selinux_special_fs, joined by commas. Empty means Ansible's default.
	SpecialFS string
	// NoFork lets a module go only as far as finding that nothing needs doing.
	NoFork bool
	// Trial asks only whether the module would leave the case to Python. It plans as in check mode and without a fork, and has no result.
	Trial bool
	// Ahead asks for the answer of a task that has not been reached. A call that would do more than read declines.
	Ahead bool
	// HasOriginal says that the controller has Ansible's own module, to which a call may HandOver.
	HasOriginal bool
	// Log is nil for a call that leaves no line in the host's log.
	Log *Log

	// Inputs are files from the controller, by a name that the module and its action agree on.
	Inputs map[string]Input
	// Outputs receive what the module streams back, such as a fetched file or a command's live output.
	Outputs map[string]io.Writer

	// Async, when set, starts the module as a detached job and returns the job's ID.
	Async *Async
	// Planned, when set, is called once the module can no longer decline. It does not travel.
	Planned func()
	// Links is shared by the requests that are asked ahead together. It does not travel.
	Links *Links
}

// Input is content that a module may read. Small content travels with the request, and the rest
// is streamed only if the module opens it.
type Input struct {
	Data []byte
	// Summary marks Data that describes the other inputs well enough to tell that nothing needs doing. No other is sent ahead.
	Summary bool
	// Open is used when Data is nil.
	Open func(context.Context) (io.ReadCloser, error)
	// Ask, in place of both, answers any number of questions while the call lasts. A background job cannot ask.
	// The question comes from the host, and is not to be trusted.
	Ask func(ctx context.Context, question string) (io.ReadCloser, error)
}

// Async describes a background job.
type Async struct {
	Limit time.Duration
	// Dir holds the job's result file, as Ansible's async_dir does.
	Dir string
}

// Response is a module's answer. A module that fails still has a Result, with `failed` set.
type Response struct {
	// Result is what `register` would hold.
	Result *value.Dict
	// Declined says why the native module leaves this case to the Python one. Nothing was changed, and Result is nil.
	Declined string
	// OnlyLooked says that the call did nothing but read. Of one that is declined ahead, it says that no more is known to be needed.
	OnlyLooked bool
	// Line is what a call made ahead leaves in the host's log if its answer is used.
	Line *hostlog.Entry
}
