package executor

import (
	"errors"

	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/staging"
	"muster/internal/template/jinja"
)

// What to do about a run_once task that has variants.
const (
	RunOnceWarn       = "warn"
	RunOncePerVariant = "per-variant"
	RunOnceStrict     = "strict"
)

// RunOnceModes lists the modes that a user may choose.
func RunOnceModes() []string { return []string{RunOnceWarn, RunOncePerVariant, RunOnceStrict} }

// Once is the part that an execution has in a run_once task.
type Once struct {
	// Job has what the ledger needs to know of the hosts and the variants.
	Job staging.Job
	// Names stand in for the host's own in the condition, so that "on the first host only" does not keep a variant from running.
	Names *value.Dict
	// Earlier are the runs for other variants, unless the task has asked to run for each.
	Earlier []*Execution
	// Kept are the facts that a set_fact takes from the first of those, since they do not follow from the platform.
	Kept []string
}

func (o *Once) forCondition(eval *jinja.Evaluator) *jinja.Evaluator {
	if o == nil || o.Names == nil {
		return eval
	}
	return eval.With(o.Names)
}

func (x *Execution) repeatKeptFacts() {
	if x.Once == nil || x.Once.Kept == nil || x.Once.Earlier[0].Outcome == nil {
		return
	}
	x.Args = x.Task().Args.Copy()
	for _, name := range x.Once.Kept {
		if v, ok := x.Once.Earlier[0].Outcome.Facts().Get(name); ok {
			x.Args.Set(name, v)
		}
	}
}

// StagingHost describes a host to the ledger.
func StagingHost(h *vars.Host) staging.Host {
	return staging.Host{Name: h.Name, CPU: staging.CPUOf(h.Architecture())}
}

// HasOthersFiles reports whether any file was made for other hosts than this one.
func (e *Env) HasOthersFiles(h *vars.Host) bool {
	return !e.Ledger().IsEmpty() && e.Ledger().Concerns(StagingHost(h))
}

// LacksOwnFile reports whether the task was stopped because it would have used another variant's file.
func (o *Outcome) LacksOwnFile() bool {
	for _, part := range o.Parts() {
		if _, stopped := errors.AsType[*staging.Error](part.Err); stopped {
			return true
		}
	}
	return false
}
