package engine

import (
	"slices"

	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/resume"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// This file ties the walk to a journal. An engine without one has a nil *resume.Walk.

// enterPlay returns the hosts of a play, in the order of their batches.
func (e *Engine) enterPlay(play *vars.Play, s *Settings, address *event.Address) ([]*host, error) {
	hosts, err := e.fleet.matching(s.Patterns, s.order)
	if err != nil || e.resume == nil {
		return hosts, err
	}
	var allowed []string
	if e.resume.Limit != nil {
		if allowed, err = e.fleet.names(e.resume.Limit, "inventory"); err != nil {
			return nil, err
		}
	}
	now := journal.Play{Address: address.String(), Name: writtenPlayName(play.Play), Pos: play.Pos.String(), Hosts: namesOf(hosts), Drawn: s.drawn, Answers: play.Prompted}
	hosts = nil
	for _, name := range e.resume.BeginPlay(now, allowed, e.fleet.inInventory) {
		hosts = append(hosts, e.fleet.host(name))
	}
	return hosts, nil
}

func (f *fleet) inInventory(name string) (found bool) {
	f.vars.ReadInventory(func(inv *inventory.Inventory) { found = inv.Host(name) != nil })
	return found
}

// halt takes a host out of the batch, as a failure would, but with no consequence for the others.
func (w *walker) halt(h *host) {
	h.steer().End()
	w.roster.change(h, func(s *standing) { s.strikes++ })
}

func (w *walker) haltAgain() {
	for _, h := range w.roster.members {
		if w.resume != nil && w.resume.IsHalted(h.name) {
			w.halt(h)
		}
	}
}

// leaveBatch records who has finished, which nobody has if the walk was cut short.
func (w *walker) leaveBatch(cutShort bool) {
	if w.resume == nil {
		return
	}
	w.resume.Finish(namesOf(those(w.roster.members, func(h *host) bool {
		return !cutShort && !h.failed && !h.unreachable && !h.at.cursor.Failed()
	})))
	for _, warning := range w.resume.Remarks() {
		w.env.Bus.Warn(warning)
	}
}

// isShown reports whether what a host does outside the executor is new.
func (w *walker) isShown(h *host) bool { return w.resume == nil || w.resume.IsLive(h.name) }

// executorAmong returns the host that is to run a task for all of some.
func (w *walker) executorAmong(r *round, hosts []*vars.Host) *vars.Host {
	if w.resume == nil || w.resume.Review == nil {
		return hosts[0]
	}
	return hosts[w.resume.Executor(r.frame.addresses.journal, r.step, namesOfVars(hosts))]
}

// remember gives the executions their memories, and leaves out those of hosts that pass the task or halt before it.
func (w *walker) remember(r *round, executions []*executor.Execution) ([]*executor.Execution, error) {
	if w.resume == nil {
		return executions, nil
	}
	kept, memories := executions[:0], make([]executor.Memory, len(executions))
	for i, x := range executions {
		if r.runOnce && w.resume.Review != nil {
			x.Host = w.executorAmong(r, slices.Concat([]*vars.Host{x.Host}, x.Reached))
		}
		h := w.roster.fleet.host(x.Host.Name)
		x.Memory = &memories[i]
		verdict, err := w.resume.Decide(resume.Turn{
			Frame: r.frame.addresses.journal, Step: r.step, Host: h.name, Detour: h.failed || h.at.cursor.Detours(), Independent: w.batch.independent,
		}, x.Memory)
		switch {
		case err != nil:
			return nil, err
		case verdict == resume.Halts:
			w.halt(h)
		case verdict == resume.Executes:
			x.Memory.Refetch = x.Memory.Mode == executor.Recalled && w.lacksVariants(x)
			kept = append(kept, x)
		}
	}
	return kept, nil
}

// lacksVariants is for a run_once task whose variants have written one path. Their files were kept apart only while that run lasted.
func (w *walker) lacksVariants(x *executor.Execution) bool {
	t := x.Step.Task
	return x.Once != nil && len(x.Once.Job.Shared) > 0 && staging.UseOf(t.Resolved.Name, t.Args).Kind != staging.Opaque &&
		slices.ContainsFunc(w.roster.members, func(h *host) bool { return w.resume.IsUnfinished(h.name) })
}

// executed comes before the executions are committed, and also when an interrupt keeps them from that.
func (w *walker) executed(r *round, executions []*executor.Execution) {
	if w.resume == nil {
		return
	}
	for _, x := range executions {
		if x.Outcome == nil {
			continue
		}
		if w.ctx.Err() == nil && w.resume.Executed(x) {
			w.show(r)
			x.Reveal()
		}
		if r.handler && r.step.Task.Kind == playbook.ActionTask && x.Memory.Completed() {
			w.resume.EndHandler(namesOfVars(x.StandsFor))
		}
	}
}

// onNotify is called by an execution, as soon as it has made its change.
func (w *walker) onNotify(h *vars.Host, notifications []string) {
	if w.scheduler.work.notify(h, notifications); w.resume == nil || w.resume.Journal == nil {
		return
	}
	w.scheduler.walking.Lock()
	defer w.scheduler.walking.Unlock()
	for _, notification := range notifications {
		for _, handler := range w.handlers.reachedBy(notification) {
			w.resume.Due(h.Name, w.handlers.keptTitle(handler))
		}
	}
}

func namesOfVars(hosts []*vars.Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}
