package session

import (
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// Result is what happened in a session. It is made from the events, so its secrets are masked.
type Result struct {
	// Hosts is the last recap.
	Hosts []event.Stats
	// Changes are the tasks that changed a host, or would have in check mode.
	Changes []HostTask
	// Failures leaves out those that were ignored or rescued. It has each failed item of a loop, and then the loop.
	Failures []Failure
	// Files are the paths of the user's files that were read.
	Files    []string
	Warnings []diag.Warning
	// Errors are the failures that belong to no host's task.
	Errors []error
}

// HostTask names a task on a host.
type HostTask struct{ Host, Task string }

// Failure is a task that failed on a host, or did not reach it.
type Failure struct {
	HostTask
	Unreachable bool
	// Msg and Stderr are the result's, and may be empty.
	Msg, Stderr string
}

// collector is the sink that fills in a Result.
type collector struct{ *Result }

func (c collector) Handle(_ time.Time, e event.Event) {
	switch e := e.(type) {
	case event.Result:
		if e.Outcome() == "changed" {
			c.Changes = append(c.Changes, HostTask{e.Host, e.Task.Name})
		}
		c.noteFailure(e)
	case event.ItemResult:
		c.noteFailure(e.Result)
	case event.Recap:
		c.Hosts = e.Hosts
	case event.SourceRead:
		c.Files = append(c.Files, e.Source.Path)
	case event.Warning:
		c.Warnings = append(c.Warnings, e.Warning)
	case event.Error:
		c.Errors = append(c.Errors, e.Err)
	}
}

func (c collector) noteFailure(r event.Result) {
	if outcome := r.Outcome(); outcome != "failed" && outcome != "unreachable" {
		return
	}
	text := func(key string) string {
		if v, found := r.Data.Get(key); found && !value.IsNone(v) {
			return value.Text(v)
		}
		return ""
	}
	c.Failures = append(c.Failures, Failure{HostTask{r.Host, r.Task.Name}, r.Status == event.Unreachable, text("msg"), text("stderr")})
}
