package engine

import (
	"context"
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/fate"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
)

// walker takes a set of hosts through the steps of a play, in step with each other.
type walker struct {
	ctx       context.Context
	env       *executor.Env
	loader    *playbook.Loader
	selection *selection
	once      *runonce.Planner
	ids       *eventIDs

	batch     *batch
	roster    *roster
	handlers  *handlers
	scheduler *scheduler
	committer *committer

	// skipUntil is the task that --start-at-task names, until it has been reached.
	skipUntil *playbook.Task
	// debugs and pinnedFork are set by the debug and host_pinned strategies.
	debugs     bool
	pinnedFork *pinnedFork
}

// frame is what the enclosing blocks and includes mean for a task.
type frame struct {
	addresses addresses
	onFailure fate.Next
	// section is the part of a block in which the task stands directly, if any.
	section *[]playbook.Step
	// handling says that handlers are running.
	handling bool
	// marks are those of the values that chose the includes which led here.
	marks value.Marks
	// included are the steps of the innermost include, and once says that a run_once include has led here.
	included []playbook.Step
	once     bool
}

func (w *walker) walk(play outline, hosts []*host) error {
	w.scheduler.walking.Lock()
	defer w.scheduler.walking.Unlock()
	f := frame{addresses: play.addresses}
	if err := w.task(f, w.batch.play.Gather, those(hosts, w.needsFacts)); err != nil {
		return err
	}
	if validate := w.batch.play.Validate; validate != nil {
		if err := w.task(f, validate, hosts); err != nil {
			return err
		}
	}
	w.skipUntil = play.first
	return w.steps(f, play.steps, hosts)
}

func (w *walker) needsFacts(h *host) bool {
	gathering := w.env.Config.Gathering
	wanted := keyword.BoolOr(w.batch.settings.gatherFacts, gathering != "explicit")
	return wanted && (gathering != "smart" || !h.vars.Facts().Flag(vars.GatheredFact))
}

func (w *walker) steps(f frame, steps []playbook.Step, hosts []*host) error {
	for _, step := range steps {
		if hosts = those(hosts, func(h *host) bool { return !h.fate.Ended() }); w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		switch step := step.(type) {
		case *playbook.Task:
			if err := w.task(f, step, hosts); err != nil && !w.tolerates(step, hosts, err) {
				return err
			}
		case *playbook.Block:
			if err := w.block(f, step, those(hosts, (*host).active)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) tolerates(t *playbook.Task, hosts []*host, err error) bool {
	return tolerates(w.ctx, w.env, executor.Fault{What: "task", Name: writtenName(t), Pos: t.Pos, Hosts: varsOf(hosts), NoLog: t.UnderNoLog(), Err: err})
}

// branch is steps, for hosts of which some may never come here.
func (w *walker) branch(f frame, steps []playbook.Step, hosts []*host, doubtful map[*host]uncertain.Branch) error {
	for h, branch := range doubtful {
		w.env.Uncertain.Of(h.vars).Enter(branch)
	}
	err := w.steps(f, steps, hosts)
	for h := range doubtful {
		// Outside a play there are no vars_files, and so no error.
		scope, _ := w.env.Vars.Scope(w.ctx, nil, nil, h.vars)
		w.env.Uncertain.Of(h.vars).Leave(scope)
	}
	return err
}

// flush runs the handlers that are due, in the order they were defined. The address is that of the task which asks for it.
func (w *walker) flush(f frame, at *event.Address, hosts []*host) error {
	if hosts = w.handlers.startFlush(hosts); len(hosts) == 0 {
		return nil
	}
	all := w.handlers.all()
	f.handling, f.addresses = true, newAddresses(at, slices.Values(all))
	for _, handler := range all {
		due := w.handlers.take(handler, hosts)
		w.scheduler.work.setHandler(due, handler)
		if err := w.steps(f, []playbook.Step{handler}, due); err != nil {
			return err
		}
		w.scheduler.work.setHandler(due, nil)
	}
	return nil
}
