package engine

import (
	"errors"
	"path/filepath"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
)

// include is one file or role, with the hosts that asked for it with the same arguments.
type include struct {
	requests []includeRequest
	// marks are those of the values that chose it.
	marks  value.Marks
	loaded playbook.Included
}

// includeRequest is one host's result of an include task, or of one item of its loop.
type includeRequest struct {
	host      *host
	execution *executor.Execution
	outcome   *executor.Outcome
	item      int
}

func (inc *include) hosts() []*host {
	hosts := make([]*host, len(inc.requests))
	for i, request := range inc.requests {
		hosts[i] = request.host
	}
	return hosts
}

func groupIncludes(fleet *fleet, executions []*executor.Execution) []*include {
	type key struct {
		request string
		// repeat tells apart the equal items of one host's loop.
		repeat int
	}
	var includes []*include
	byKey := map[key]*include{}
	for _, x := range executions {
		h := fleet.host(x.Host.Name)
		for i, o := range x.Outcome.Parts() {
			if o.Status != event.OK {
				continue
			}
			k := key{request: value.Repr(o.Args) + value.Repr(o.LoopVars)}
			for byKey[k] != nil && byKey[k].requests[len(byKey[k].requests)-1].host == h {
				k.repeat++
			}
			inc := byKey[k]
			if inc == nil {
				inc = &include{}
				byKey[k], includes = inc, append(includes, inc)
			}
			inc.requests, inc.marks = append(inc.requests, includeRequest{h, x, o, i}), inc.marks|x.Marks
		}
	}
	return includes
}

// include loads what the hosts asked an include task for, each distinct request once, and makes that their next steps.
func (w *walker) include(r *round, executions []*executor.Execution) error {
	t := r.step.Task
	var all []*step
	own, failed := map[*host][]*step{}, map[*host]bool{}
	for _, inc := range groupIncludes(w.roster.fleet, executions) {
		first, hosts := inc.requests[0].outcome, inc.hosts()
		var err error
		inc.loaded, err = w.loader.Include(w.batch.play.Play, t, first.Args, first.LoopVars)
		_, missing := errors.AsType[playbook.NotFoundError](err)
		switch {
		case err != nil && w.tolerates(t, hosts, err):
			continue
		case missing:
			w.show(r)
			w.committer.failInclude(r, inc, err)
			for _, h := range hosts {
				failed[h] = true
			}
			continue
		case err != nil:
			return SyntaxError{err}
		}
		w.announce(r, inc)
		f, entering := w.includeFrame(r, inc)
		f.once = f.once || len(executions) == 1 && executions[0].Once != nil
		f.way = r.turn.Inside(f.way)
		blocks := (&outliner{walker: w}).file(f, inc.loaded.Steps)
		all = append(all, blocks...)
		for _, h := range entering {
			own[h] = append(own[h], blocks...)
		}
	}
	for h := range failed {
		w.roster.lose(h)
	}
	for h, blocks := range own {
		h.steer().Insert(blocks)
	}
	if !w.batch.independent {
		w.order.AddSteps(all)
	}
	return nil
}

func (w *walker) announce(r *round, inc *include) {
	var hosts []*host
	for _, request := range inc.requests {
		if request.execution.IsLive() {
			request.host.stats.OK++
			hosts = append(hosts, request.host)
		}
	}
	if len(hosts) == 0 {
		return
	}
	first := inc.requests[0].outcome
	shown := event.Included{Task: r.step.Event, Path: inc.loaded.Name, Hosts: namesOf(hosts), Label: first.Label}
	if first.NoLog && shown.Label != nil {
		shown.Label = value.String("(censored due to no_log)")
	}
	w.env.Bus.Emit(shown)
}

// includeFrame returns the frame of what an include has loaded, and the hosts that go into it.
func (w *walker) includeFrame(r *round, inc *include) (f *frame, hosts []*host) {
	t, steps, items := r.step.Task, inc.loaded.Steps, map[string]int{}
	f = r.frame.inner()
	f.marks, f.included, f.doubtful = f.marks|inc.marks, steps, map[*host]uncertain.Branch{}
	for _, request := range inc.requests {
		h := request.host
		if cause := request.outcome.Doubt.Cause; cause != nil {
			branch := uncertain.Branch{Cause: *cause, Include: t.Pos.String() + " " + inc.loaded.Name}
			// A file that includes itself until some result is in has nothing new to show.
			if w.env.Uncertain.Of(h.vars).IsWithin(branch.Include) {
				continue
			}
			f.doubtful[h] = branch
		}
		if hosts = append(hosts, h); t.Loop != nil {
			items[h.name] = request.item
		}
	}
	// The folder is left out, so that a project can be moved.
	f.addresses = newAddresses(r.step.Event.Address.Included(filepath.Base(inc.loaded.Name), items), playbook.Tasks(steps))
	return f, hosts
}
