package jinja

import (
	"context"
	"reflect"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/py"
)

const (
	// maxDepth bounds variables that refer to variables, macro calls and includes, taken together.
	maxDepth = 200
	// maxSteps bounds the loop iterations, calls and templates of one evaluation.
	maxSteps = 100_000_000
	// The context is consulted once in this many steps.
	stepsPerCheck = 256
)

// Evaluator renders templates in one scope. It belongs to one goroutine, as do those made from it.
type Evaluator struct {
	// PureOnly makes random values, the time, and lookups that are not Pure give value.Unknown without running.
	PureOnly bool
	// NoLookups makes every lookup do so.
	NoLookups bool

	scope value.Scope
	*run
	// memo holds the results of variables' templates, and is good while memoEpoch is the run's epoch.
	memo      map[value.Str]memoized
	memoEpoch int
}

// run is what an Evaluator shares with those made from it.
type run struct {
	env *Env
	ctx context.Context
	// touched are the marks of everything read; read are those since the innermost watch.
	touched, read value.Marks
	// keptTemplate is set once `hostvars` has given a template as its text.
	keptTemplate bool
	// impure counts the results that must not be remembered.
	impure              int
	depth, steps, epoch int
	rendering           *rendering
	beforeImpureLookup  func()
	// fatal ends the evaluation, even where errors are deferred or ignored.
	fatal error
}

// rendering is the stack of templates under way.
type rendering struct {
	src   value.Str
	scope value.Scope
	outer *rendering
}

type memoized struct {
	result value.Value
	read   value.Marks
}

// Evaluator returns an evaluator for the variables of scope.
func (e *Env) Evaluator(ctx context.Context, scope value.Scope) *Evaluator {
	both := &struct {
		ev  Evaluator
		run run
	}{Evaluator{scope: scope, PureOnly: e.pureOnly}, run{env: e, ctx: ctx}}
	both.ev.run = &both.run
	return &both.ev
}

// BeforeImpureLookup has prepare called each time that a lookup which is not Pure is about to run.
func (ev *Evaluator) BeforeImpureLookup(prepare func()) { ev.beforeImpureLookup = prepare }

func (ev *Evaluator) in(scope value.Scope) *Evaluator {
	return &Evaluator{PureOnly: ev.PureOnly, NoLookups: ev.NoLookups, scope: scope, run: ev.run}
}

// With returns an evaluator that has vars, which are raw, on top of this one's variables.
func (ev *Evaluator) With(vars *value.Dict) *Evaluator { return ev.in(&overlay{vars, ev.scope}) }

// Profile returns the behaviour profile.
func (ev *Evaluator) Profile() *compat.Profile { return ev.env.Profile }

// Secrets returns the texts that the run masks, or nil outside a run.
func (ev *Evaluator) Secrets() Secrets { return ev.env.Secrets }

// Scope returns the raw variables.
func (ev *Evaluator) Scope() value.Scope { return ev.scope }

// Touched returns the marks of all that has been read, by this evaluator and by those made from it.
func (ev *Evaluator) Touched() value.Marks { return ev.touched }

// Resolve renders every template in raw and returns a finished value. Omitted entries are dropped;
// a top-level Omit and any Unknown are returned as they are.
func (ev *Evaluator) Resolve(raw value.Value) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) { return (&finisher{ev: ev}).resolve(raw) })
}

// ResolveLoop is Resolve for the value of `loop`, or of with_LOOKUP. Where omit is a placeholder, items keep it
// for the task's arguments; with_first_found passes over names that are undefined. A Lazy lookup's terms stay lazy.
func (ev *Evaluator) ResolveLoop(lookup string, raw value.Value) (value.Value, error) {
	if lookup != "" && !ev.env.Profile.EagerErrors {
		if found, _ := ev.findLookup(lookup, diag.Pos{}); found.Lazy {
			return ev.evaluation(func() (value.Value, error) {
				terms := ev.view(raw, 0)
				return terms, py.Need(terms)
			})
		}
	}
	f := &finisher{ev: ev, keepPlaceholders: true, dropUndefined: fqcn.Last(lookup) == "first_found"}
	return ev.evaluation(func() (value.Value, error) { return f.resolve(raw) })
}

// Finish evaluates what is still lazy in a value that a plugin was given. It renders no string.
func (ev *Evaluator) Finish(v value.Value) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) { return (&finisher{ev: ev, keepPlaceholders: true}).finish(v) })
}

// Variable returns the finished value of a variable, and whether it exists.
func (ev *Evaluator) Variable(name string) (value.Value, bool, error) {
	raw, marks, ok := ev.scope.Lookup(name)
	if !ok {
		return nil, false, nil
	}
	v, err := ev.evaluation(func() (value.Value, error) {
		f := &finisher{ev: ev, marks: marks}
		if marks == 0 {
			return f.resolve(raw)
		}
		return f.finish(ev.view(raw, marks))
	})
	return v, true, err
}

// Lazy returns a variable as an expression sees it: a container is evaluated as it is read, and a failure is
// a *value.Undefined. It is for plugins, which may return it.
func (ev *Evaluator) Lazy(name string) (value.Value, bool) {
	raw, marks, ok := ev.scope.Lookup(name)
	if !ok {
		return nil, false
	}
	return ev.named(name, ev.view(raw, marks)), true
}

// evaluation runs an exported method. When a plugin calls one, it is part of the evaluation under way.
func (r *run) evaluation(evaluate func() (value.Value, error)) (value.Value, error) {
	if r.depth == 0 {
		r.steps, r.fatal = 0, nil
		r.epoch++
	}
	r.depth++
	v, err := evaluate()
	if r.depth--; r.fatal != nil {
		return nil, r.fatal
	}
	if err == nil {
		return v, nil
	}
	if unknown, ok := AsUnknown(err); ok {
		return unknown, nil
	}
	return nil, err
}

func (r *run) step(pos diag.Pos) error {
	if r.steps++; r.steps%stepsPerCheck == 0 && r.fatal == nil {
		if r.fatal = context.Cause(r.ctx); r.steps > maxSteps {
			r.fatal = diag.Errorf(pos, "the template takes more than %d steps", maxSteps)
		}
	}
	return r.fatal
}

// descend goes one level into a variable, macro or file. Unless it fails, the caller must ascend.
func (r *run) descend(pos diag.Pos) error {
	if r.depth > maxDepth && r.fatal == nil {
		r.fatal = recursionError(pos)
	}
	err := r.step(pos)
	if err == nil {
		r.depth++
	}
	return err
}

func (r *run) ascend() { r.depth-- }

func recursionError(pos diag.Pos) error {
	return diag.Errorf(pos, "Recursive loop detected in template.").
		WithHelp("A variable cannot be defined in terms of itself; variables, macros, includes and data nest at most %d deep.", maxDepth)
}

func (r *run) note(marks value.Marks) {
	marks &= value.Spreading
	r.touched |= marks
	r.read |= marks
}

// watch starts to collect the marks of what is read. Its result goes to watched, which returns them.
func (r *run) watch() (earlier value.Marks) {
	earlier, r.read = r.read, 0
	return earlier
}

func (r *run) watched(earlier value.Marks) value.Marks {
	read := r.read
	r.read |= earlier
	return read
}

// variableTemplate renders a template that is met on the way to another's result.
func (ev *Evaluator) variableTemplate(src value.Str) value.Value {
	if ev.memoEpoch != ev.epoch {
		clear(ev.memo)
		ev.memoEpoch = ev.epoch
	}
	known, ok := ev.memo[src]
	if !ok {
		impure, earlier := ev.impure, ev.watch()
		result, err := ev.render(src)
		if err != nil {
			result = deferred(err)
		}
		if known = (memoized{result, ev.watched(earlier)}); impure != ev.impure {
			return result
		}
		if ev.memo == nil {
			ev.memo = map[value.Str]memoized{}
		}
		ev.memo[src] = known
	}
	ev.note(known.read)
	// Each reader gets a view of its own to change.
	return ev.shield(known.result, 0)
}

// render evaluates a trusted playbook string. A container in the result is still lazy.
func (ev *Evaluator) render(s value.Str) (value.Value, error) {
	for outer := ev.rendering; outer != nil; outer = outer.outer {
		if outer.src == s && reflect.ValueOf(outer.scope).Comparable() && outer.scope == ev.scope {
			ev.impure++
			return nil, recursionError(s.Pos())
		}
	}
	src, err := stringSource(s)
	if err != nil {
		return nil, err
	}
	r := ev.newRenderer(src.origin)
	r.entry = rendering{s, ev.scope, ev.rendering}
	ev.rendering, r.readsBack = &r.entry, true
	v, err := r.renderSource(&src, s.Marks&value.Spreading)
	ev.rendering = r.entry.outer
	return v, err
}
