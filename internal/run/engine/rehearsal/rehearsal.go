// Package rehearsal walks playbooks as a run would, and changes nothing. It is the engine with another source of results:
// facts are gathered, actions that only work on variables run, and the result of every other task is a value.Unknown.
package rehearsal

import (
	"context"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/lookup"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine"
	"muster/internal/run/event"
)

// Rehearsal says who hears of the tasks. No host fails in a rehearsal.
type Rehearsal struct {
	Visitor Visitor
	// Facts, named without their prefix, replace those that the hosts report.
	Facts *value.Dict
	// Lookups, when set, hears what the url lookup would fetch.
	Lookups LookupVisitor
}

// LookupVisitor follows the url lookup, which any template may use.
type LookupVisitor interface {
	// Start returns what stands between the lookup and the servers. used reports whether anything may use the lookup.
	Start(services *action.Services, used func() bool) lookup.Foresight
	// Used is what Start was given. While it holds, every task is rendered.
	Used() bool
	// Passed says which task a host's latest lookups were for. Its Task has only Event, Host and NoLog.
	Passed(*Visit)
}

// Visitor hears what a run would do. Hosts call it concurrently, each in the order of its own tasks.
type Visitor interface {
	// Wants says whether tasks of this action, by its full name, are worth rendering for Visit.
	Wants(action string) bool
	// Knows says whether the visitor can tell what tasks of this action do. Any other is a gap.
	Knows(action string) bool
	Visit(context.Context, *Visit)
	// Gap reports a place that the rehearsal could not see past.
	Gap(Gap)
	// Variants reports a run_once task that differs between hosts, and what --run-once says to do about it.
	Variants(task *event.Task, mode, description string)
}

// Gap is a task, or a play, whose effect on the rest of the run is not known.
type Gap struct {
	Task string
	Pos  diag.Pos
	// Hosts is empty for a play.
	Hosts []string
	// What is the part that is not known, such as "loop". It awaits a task's result, or else Err says why.
	What   string
	Awaits *value.Unknown
	Err    error
	NoLog  bool
	// Module is set in place of those two when the gap is a module that the visitor does not know.
	Module string
}

// Engine returns an engine that rehearses the run which the options describe. Its events go nowhere.
// The variables must be its own, and the inventory is changed as a run would change it.
func (r *Rehearsal) Engine(o engine.Options) *engine.Engine {
	services, config := *o.Services, *o.Config
	// A rehearsal notifies the handlers of tasks that may change nothing.
	config.ErrorOnMissingHandler, config.RetryFilesEnabled = false, false
	services.Bus, services.Config, services.Stream = o.Bus.Muted(), &config, false
	o.Source, o.Services, o.Step = &source{visitor: r.Visitor, facts: r.Facts, lookups: r.Lookups}, &services, false
	o.Jinja = o.Jinja.Pure()
	o.Vars.Jinja = o.Jinja
	if o.Vars.Cache != nil {
		o.Vars.Cache = readOnlyCache{o.Vars.Cache}
	}
	return engine.New(o)
}

type readOnlyCache struct{ vars.FactCache }

func (readOnlyCache) Save(string, *value.Dict) error { return nil }
func (readOnlyCache) Delete(string) error            { return nil }
