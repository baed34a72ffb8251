package engine

import (
	"errors"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

// include is one file or role, with the hosts that asked for it with the same arguments.
type include struct {
	request    *outcome
	requests   []*outcome
	executions []*execution
	hosts      []*host
	marks      value.Marks
	steps      []playbook.Step
}

// loadIncludes loads what the hosts asked an include task for, each distinct request once.
func (r *round) loadIncludes(executions []*execution) ([]*include, error) {
	if r.task.Kind == playbook.ActionTask {
		return nil, nil
	}
	includes := groupIncludes(executions)
	for _, inc := range includes {
		loaded, err := r.Loader.Include(r.play.Play, r.task, inc.request.args, inc.request.loopVars)
		if _, missing := errors.AsType[playbook.NotFoundError](err); missing {
			r.failInclude(inc, err)
			continue
		}
		if err != nil {
			return nil, SyntaxError{err}
		}
		inc.steps = loaded.Steps
		for _, h := range inc.hosts {
			h.stats.OK++
		}
		shown := event.Included{Task: r.event, Path: loaded.Name, Hosts: namesOf(inc.hosts), Label: inc.request.label}
		if inc.request.noLog && shown.Label != nil {
			shown.Label = value.String("(censored due to no_log)")
		}
		r.Bus.Emit(shown)
	}
	return includes, nil
}

func groupIncludes(executions []*execution) []*include {
	type key struct {
		request string
		// repeat tells apart the equal items of one host's loop.
		repeat int
	}
	var includes []*include
	byKey := map[key]*include{}
	for _, x := range executions {
		for _, request := range x.outcome.parts() {
			if request.status != event.OK {
				continue
			}
			k := key{request: value.Repr(request.args) + value.Repr(request.loopVars)}
			for byKey[k] != nil && byKey[k].hosts[len(byKey[k].hosts)-1] == x.host {
				k.repeat++
			}
			inc := byKey[k]
			if inc == nil {
				inc = &include{request: request}
				byKey[k], includes = inc, append(includes, inc)
			}
			inc.requests = append(inc.requests, request)
			inc.executions, inc.hosts, inc.marks = append(inc.executions, x), append(inc.hosts, x.host), inc.marks|x.marks
		}
	}
	return includes
}

// failInclude fails the hosts whose file or role does not exist. ignore_errors does not cover that,
// and a rescue section only lets the host finish the play.
func (r *round) failInclude(inc *include, err error) {
	data := inc.request.data.Copy().Set("failed", value.Bool(true)).Set("reason", value.String(err.Error()))
	data.Delete("include_args")
	for _, x := range inc.executions {
		x.host.stats.Failed++
		x.outcome.status, x.host.failing = event.Failed, true
		r.bar(x.host)
		r.Bus.Emit(event.Result{Task: r.event, Host: x.host.name, Status: event.Failed, NoLog: inc.request.noLog, Data: data, Err: err, Started: time.Now()})
	}
}
