package drift

import (
	"context"
	"maps"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
	"muster/internal/template/templatefile"
)

// doubt says that a variable would have another value in a real run.
type doubt struct {
	cause *event.Cause
	lacks extent
}

// extent is how much of a value check mode lacks.
type extent uint8

const (
	nothing extent = iota
	// someKeys are missing from the result of a change that is not made, and a command that is not run has no output.
	someKeys
	output
	whole
)

// standIn returns a value with Unknown for all that is in doubt, so that an expression shows whether it depends on that.
func (d *doubt) standIn(v value.Value) value.Value {
	unknown := value.Unknown{Task: d.cause.Name, Pos: d.cause.Pos}
	result, isDict := v.(*value.Dict)
	switch {
	case !isDict || d.lacks == whole:
		return unknown
	case result.List("results") != nil && result.Has("skipped"):
		items, _ := result.List("results").Map(func(item value.Value) (value.Value, bool) { return d.standIn(item), true })
		return result.Copy().Set("results", items)
	case !result.Flag("changed"):
		return v
	}
	result = result.Copy().Set(value.OtherKeys, unknown).Set("skipped", value.Bool(false))
	if d.lacks == output {
		for _, key := range [...]string{"rc", "stdout", "stderr", "stdout_lines", "stderr_lines"} {
			result.Set(key, unknown)
		}
	}
	return result
}

// doubts holds each host's variables that are in doubt.
type doubts struct {
	mu sync.Mutex
	// byHost has maps that never change, so a task may keep one.
	byHost map[*vars.Host]map[string]*doubt
	// loops holds the doubt about the items of each host's latest loop.
	loops sync.Map
	// pure is the run's environment without effects and warnings, made once so that it keeps what it has parsed.
	pure     *jinja.Env
	makePure sync.Once
}

func (ds *doubts) evaluator(ctx context.Context, env *executor.Env, scope *supposing) *jinja.Evaluator {
	ds.makePure.Do(func() {
		ds.pure = env.Jinja.Pure()
		ds.pure.Warn = func(diag.Warning) {}
	})
	return ds.pure.Evaluator(ctx, scope)
}

// set takes nil for a variable that is no longer in doubt.
func (ds *doubts) set(hosts []*vars.Host, changes map[string]*doubt) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.byHost == nil {
		ds.byHost = map[*vars.Host]map[string]*doubt{}
	}
	for _, h := range hosts {
		for name, d := range changes {
			if ds.byHost[h][name] != d {
				own := map[string]*doubt{}
				maps.Copy(own, ds.byHost[h])
				if own[name] = d; d == nil {
					delete(own, name)
				}
				ds.byHost[h] = own
			}
		}
	}
}

func (ds *doubts) on(h *vars.Host) map[string]*doubt {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return ds.byHost[h]
}

// of returns the doubts that an item has: its host's, and those about its loop's variables.
func (ds *doubts) of(it *executor.Item) *reading {
	r := &reading{all: ds, it: it, doubts: ds.on(it.Host)}
	if len(r.doubts) == 0 || it.Outcome.LoopVars == nil {
		return r
	}
	type loop struct {
		step *executor.Step
		due  *doubt
	}
	known, _ := ds.loops.Load(it.Host)
	latest, _ := known.(loop)
	if latest.step != it.Step {
		scope := &supposing{Scope: it.Scope, doubts: r.doubts}
		items, rest, _ := executor.LoopItems(ds.evaluator(it.Ctx, it.Env, scope), it.Task)
		latest = loop{step: it.Step}
		if _, open := value.FindUnknown(items); open || rest != nil {
			latest.due = scope.read
		}
		ds.loops.Store(it.Host, latest)
	}
	if latest.due != nil {
		r.doubts = maps.Clone(r.doubts)
		for _, name := range it.Outcome.LoopVars.Names() {
			r.doubts[name] = latest.due
		}
	}
	return r
}

// ofLoop returns the doubt that a loop without items may be due to.
func (ds *doubts) ofLoop(ctx context.Context, x *executor.Execution) *doubt {
	scope := &supposing{Scope: x.Variables(), doubts: ds.on(x.Host)}
	if len(scope.doubts) == 0 {
		return nil
	}
	// The task is over, and with it the hush that keeps a lookup's warnings from quoting its data.
	if x.Step.Event.NoLog {
		defer x.Env.Bus.Hush()()
	}
	eval := ds.evaluator(templatefile.UnderNoLog(ctx, x.Step.Task.UnderNoLog()), x.Env, scope)
	if _, rest, _ := executor.LoopItems(eval, x.Step.Task); rest == nil {
		return nil
	}
	if may, _, err := holds(eval, x.Step.Task.When); !may && err == nil {
		return nil
	}
	return scope.read
}

// supposing is a scope as a real run may have it.
type supposing struct {
	value.Scope
	doubts map[string]*doubt
	// read is the widest doubt that has been read. forReal turns ansible_check_mode off, and askedMode says that it was read.
	read               *doubt
	forReal, askedMode bool
}

func (s *supposing) Lookup(name string) (value.Value, value.Marks, bool) {
	v, marks, found := s.Scope.Lookup(name)
	if d := s.doubts[name]; d != nil {
		s.read = wider(s.read, d)
		return d.standIn(v), 0, true
	}
	if name == "ansible_check_mode" && s.forReal {
		s.askedMode = true
		return value.Bool(false), 0, true
	}
	return v, marks, found
}

func wider(a, b *doubt) *doubt {
	if a == nil || b != nil && b.lacks > a.lacks {
		return b
	}
	return a
}
