package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// Rehearsal walks playbooks as a run would, and changes nothing. It gathers facts and runs the actions that only
// set variables. Every other task goes to the Visitor, and its result is a value.Unknown. No host fails in it.
type Rehearsal struct {
	Visitor Visitor
	// Facts, named without their prefix, replace those that the hosts report.
	Facts *value.Dict

	mu       sync.Mutex
	prospect map[*host]*prospect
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

// Rehearse makes the engine rehearse instead of run, from now on. Its events go nowhere.
// The inventory is changed as a run would change it.
func (e *Engine) Rehearse(r *Rehearsal) {
	r.prospect = map[*host]*prospect{}
	services, config := *e.Services, *e.Config
	// A rehearsal notifies the handlers of tasks that may change nothing.
	config.ErrorOnMissingHandler, config.RetryFilesEnabled = false, false
	services.Bus, services.Config, services.Stream = e.Bus.Muted(), &config, false
	e.rehearsal, e.Services, e.Step = r, &services, false
	e.Jinja = e.Jinja.Pure()
	e.Vars.Jinja = e.Jinja
	if e.Vars.Cache != nil {
		e.Vars.Cache = readOnlyCache{e.Vars.Cache}
	}
}

type readOnlyCache struct{ vars.FactCache }

func (readOnlyCache) Save(string, *value.Dict) error { return nil }
func (readOnlyCache) Delete(string) error            { return nil }

// forgivePlay turns a fault in a play into a gap.
func (r *Rehearsal) forgivePlay(ctx context.Context, play *playbook.Play, err error) error {
	if r == nil || err == nil || ctx.Err() != nil {
		return err
	}
	r.Visitor.Gap(Gap{Task: play.Name.S, Pos: play.Pos, What: "play", Err: err})
	return nil
}

// forgiveTask turns a fault that would end the run into a gap, since the run may never get there.
func (w *walker) forgiveTask(t *playbook.Task, hosts []*host, err error) error {
	if w.rehearsal == nil || err == nil || w.ctx.Err() != nil {
		return err
	}
	w.rehearsal.Visitor.Gap(Gap{Task: t.Title(t.Name.S), Pos: t.Pos, Hosts: namesOf(hosts), What: "task", Err: err})
	for _, h := range hosts {
		w.rehearsal.of(h).blind = true
	}
	return nil
}

func (x *execution) gap(what string, awaits *value.Unknown, err error) {
	x.rehearsal.Visitor.Gap(Gap{
		Task: x.event.Name, Pos: x.task.Pos, Hosts: []string{x.host.name}, What: what, Awaits: awaits, Err: err, NoLog: x.event.NoLog,
	})
}

// conclude stands in for all that follows the executions of a task in a run.
func (r *round) conclude(executions []*execution) error {
	for _, x := range executions {
		if x.abort != nil {
			x.gap("task", nil, x.abort)
			r.rehearsal.of(x.host).blind = true
			x.outcome = &outcome{data: partlyKnown(r.awaited()), status: event.Failed}
		}
		for _, part := range x.outcome.parts() {
			if part.status != event.OK {
				continue
			}
			if err := r.apply(x, part); err != nil {
				x.gap("result", nil, err)
			}
		}
		if r.task.Role != nil && x.outcome.status == event.OK {
			x.host.advanceRole(r.task.Role, roleBegun)
		}
		r.trace(x)
		r.registerRehearsed(x)
	}
	if r.task.Kind == playbook.ActionTask {
		return nil
	}
	for _, inc := range groupIncludes(executions) {
		if err := r.rehearseInclude(inc); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) registerRehearsed(x *execution) {
	if r.task.Register == "" {
		return
	}
	result := x.outcome.registered()
	if awaits, open := value.FindUnknown(result); open && x.outcome.items != nil {
		results, _ := result.Get("results")
		if x.loopAwaits != nil {
			results = *x.loopAwaits
		}
		result = partlyKnown(awaits).Set("results", results)
	}
	for _, h := range x.standsFor {
		r.rehearsal.of(h).willSet(r.task.Register, false, r.variableOn(h))
		h.vars.Set(r.task.Register, result)
	}
}

// awaited is the result of this task.
func (r *round) awaited() value.Unknown { return value.Unknown{Task: r.event.Name, Pos: r.task.Pos} }

// partlyKnown is a result that exists, but of which every key is unknown.
func partlyKnown(awaits value.Unknown) *value.Dict {
	return value.NewDictSize(4).Set("changed", awaits).Set(value.OtherKeys, awaits)
}

func (r *round) rehearseInclude(inc *include) error {
	loaded, err := r.Loader.Include(r.play.Play, r.task, inc.request.args, inc.request.loopVars)
	if err != nil {
		return r.forgiveTask(r.task, inc.hosts, err)
	}
	doubts := map[*host]*value.Unknown{}
	var hosts []*host
	for i, h := range inc.hosts {
		doubt := inc.requests[i].doubt
		// A file that includes itself until some result is in has nothing new to show.
		if doubt == nil || !r.rehearsal.of(h).isWithin(r.task.Pos, loaded.Name) {
			hosts, doubts[h] = append(hosts, h), doubt
		}
	}
	inner := r.frame
	inner.section, inner.marks = nil, inner.marks|inc.marks
	return r.possibly(doubts, r.task.Pos, loaded.Name, func() error { return r.steps(inner, loaded.Steps, hosts) })
}

// rehearseRescue walks a rescue section, which any of the hosts may come to.
func (w *walker) rehearseRescue(f frame, block *playbook.Block, hosts []*host) error {
	cause := value.Unknown{Task: "a failure in the block"}
	for first := range playbook.Tasks(block.Body) {
		cause.Pos = first.Pos
		break
	}
	hosts, doubts := those(hosts, (*host).active), map[*host]*value.Unknown{}
	for _, h := range hosts {
		doubts[h] = &cause
		h.vars.Set("ansible_failed_task", cause)
		h.vars.Set("ansible_failed_result", cause)
	}
	return w.possibly(doubts, diag.Pos{}, "", func() error { return w.steps(f, block.Rescue, hosts) })
}

// rehearseMeta reports whether a meta task is to be carried out for the host. One that only may end the play,
// or the role, casts doubt on the rest of the play instead.
func (r *round) rehearseMeta(h *host, culprit value.Value, once bool) bool {
	name := r.task.Meta()
	doubt := r.doubtOn(h, culprit)
	if doubt == nil || name == "flush_handlers" {
		return name != "reset_connection"
	}
	affected := []*host{h}
	if once {
		affected = r.members
	}
	for _, h := range affected {
		if strings.HasPrefix(name, "end_") {
			p := r.rehearsal.of(h)
			p.mayHaveEnded, p.endedIn = doubt, r.batch
		}
	}
	return false
}

// doubtOn returns what decides whether the host runs this task, given what its condition came to. Nil says that it will.
func (r *round) doubtOn(h *host, condition value.Value) *value.Unknown {
	p := r.rehearsal.of(h)
	if own := r.ownDoubt(h, condition); own != nil {
		return own
	}
	if len(p.branches) > 0 {
		return &p.branches[len(p.branches)-1].cause
	}
	if p.endedIn == r.batch {
		return p.mayHaveEnded
	}
	for group, cause := range p.mayJoin {
		if slices.ContainsFunc(r.settings.Patterns, func(pattern string) bool { return strings.Contains(pattern, group) }) {
			return &cause
		}
	}
	return nil
}

// ownDoubt leaves out the doubt about the branch that the host is in.
func (r *round) ownDoubt(h *host, condition value.Value) *value.Unknown {
	if unknown, ok := condition.(value.Unknown); ok {
		return &unknown
	}
	if r.frame.flushing && len(r.rehearsal.of(h).branches) == 0 {
		return &value.Unknown{Task: "a change that notifies the handler", Pos: r.task.Pos}
	}
	return nil
}

// errUnknownTarget keeps a rehearsal from connecting to an address that it does not have.
var errUnknownTarget = errors.New("the connection settings depend on the result of an earlier task")
