package engine

import (
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
)

// metaAction is what a meta task does for the hosts whose condition holds.
type metaAction struct {
	do func(w *walker, r *round, hosts []*host) error
	// once actions take the first host's word for the whole batch, and unconditional ones ignore `when`.
	once, unconditional bool
	// ends says that hosts skip the steps that follow.
	ends bool
}

func metaActionNamed(name string) (metaAction, bool) {
	switch name {
	case "noop":
		return metaAction{do: func(*walker, *round, []*host) error { return nil }, unconditional: true}, true
	case "flush_handlers":
		return metaAction{do: (*walker).flushHandlers}, true
	case "reset_connection":
		return metaAction{do: (*walker).resetConnections, unconditional: true}, true
	case "refresh_inventory":
		return metaAction{do: (*walker).refreshInventory, once: true, unconditional: true}, true
	case "clear_facts":
		return metaAction{do: (*walker).clearFacts, once: true}, true
	case "clear_host_errors":
		return metaAction{do: (*walker).clearHostErrors, once: true}, true
	case "end_host":
		return metaAction{do: (*walker).endHosts, ends: true}, true
	case "end_role":
		return metaAction{do: (*walker).endRole, ends: true}, true
	case "end_batch":
		return metaAction{do: (*walker).endHosts, once: true, ends: true}, true
	case "end_play":
		return metaAction{do: (*walker).endPlay, once: true, ends: true}, true
	}
	return metaAction{}, false
}

func (w *walker) meta(r *round, hosts []*host) error {
	t, name := r.step.Task, r.step.Task.Meta()
	meta, ok := metaActionNamed(name)
	if !ok {
		return diag.Errorf(t.Pos, "invalid meta action requested: %s", name).WithHelp("The actions are noop, flush_handlers, " +
			"reset_connection, refresh_inventory, clear_facts, clear_host_errors, end_host, end_role, end_batch and end_play.")
	}
	if meta.unconditional && len(t.When) > 0 {
		w.env.Warnf(t.Pos, "%s task does not support when conditional", name)
	}
	if meta.once {
		hosts = hosts[:1]
	}
	for i, h := range hosts {
		applies, condition, err := w.metaApplies(r, meta, h)
		if err != nil {
			return err
		}
		if !applies {
			continue
		}
		affected := hosts[i : i+1]
		if meta.once {
			affected = w.roster.members
		}
		// A meta task that may not run is not carried out. Handlers are in doubt anyway.
		if cause := w.env.Uncertain.Of(h.vars).Doubt(r.step.Place, condition).Cause; cause == nil || name == "flush_handlers" {
			if err := meta.do(w, r, affected); err != nil {
				return err
			}
		} else if meta.ends {
			for _, h := range affected {
				w.env.Uncertain.Of(h.vars).MayEnd(r.step.Place.Batch, cause)
			}
		}
	}
	return nil
}

// metaApplies shows the task for one host, as Ansible does, and evaluates its condition there.
// The condition that it returns is a value.Unknown if it only may hold.
func (w *walker) metaApplies(r *round, meta metaAction, h *host) (applies bool, condition value.Value, err error) {
	t, bus, shown := r.step.Task, w.env.Bus, *r.step.Event
	if shown.ID = w.ids.next(); !w.isShown(h) {
		bus = bus.Muted()
	}
	bus.Emit(event.TaskStarted{Task: &shown})
	name := t.Meta()
	if applies = true; !meta.unconditional {
		eval, err := w.env.Evaluator(w.ctx, r.step.Play, t, h.vars)
		if err == nil {
			applies, condition, err = keyword.Holds(eval, t.When)
		}
		if err != nil {
			return false, nil, diag.At(t.Pos, err)
		}
	}
	if applies {
		bus.Emit(event.Message{Verbosity: 2, Text: "META: " + describeMeta(name, h.name)})
		return true, condition, nil
	}
	reason := name + " conditional evaluated to False, continuing execution for " + h.name
	bus.Emit(event.Message{Verbosity: 2, Text: "META: " + reason})
	data := value.NewDict().Set("msg", value.String(name)).Set("skipped", value.Bool(true)).Set("skip_reason", value.String(reason))
	bus.Emit(event.Result{Task: &shown, Host: h.name, Status: event.Skipped, Data: data, Started: time.Now()})
	return false, nil, nil
}

func describeMeta(name, host string) string {
	switch name {
	case "flush_handlers":
		return "triggered running handlers for " + host
	case "end_host":
		return "ending play for " + host
	case "end_play":
		return "ending play"
	case "end_batch":
		return "ending batch"
	}
	return name
}

func (w *walker) flushHandlers(r *round, hosts []*host) error {
	if r.frame.handling {
		return diag.Errorf(r.step.Task.Pos, "flush_handlers cannot be used as a handler")
	}
	for _, h := range hosts {
		w.flush(h, h.at.last)
	}
	return nil
}

func (w *walker) resetConnections(r *round, hosts []*host) error {
	for _, h := range hosts {
		if err := w.env.Source.ResetConnection(w.ctx, &executor.Execution{Env: w.env, Step: r.step, Host: h.vars}); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) refreshInventory(*round, []*host) error {
	err := w.env.Vars.ChangeInventory(func(inv *inventory.Inventory) error { return inv.Reload(w.ctx) })
	if err != nil {
		return err
	}
	all, err := w.roster.fleet.matching(w.batch.settings.Patterns, "inventory")
	w.roster.setAll(all)
	return err
}

func (w *walker) clearFacts(_ *round, hosts []*host) error {
	for _, h := range hosts {
		h.vars.ClearFacts()
	}
	return nil
}

// clearHostErrors lets the hosts go on from where their failures have left them. ansible_play_hosts does not take them back.
func (w *walker) clearHostErrors(_ *round, hosts []*host) error {
	for _, h := range hosts {
		h.steer().Forgive()
		w.roster.change(h, func(s *standing) { s.failed, s.unreachable = false, false })
	}
	return nil
}

func (w *walker) endHosts(_ *round, hosts []*host) error {
	for _, h := range those(hosts, func(h *host) bool { return !h.unreachable }) {
		cursor := h.steer()
		if cursor.InRescue() && !w.env.Profile.EndingInRescueFails {
			cursor.Forgive()
		}
		cursor.End()
		w.roster.change(h, func(s *standing) { s.strikes++ })
	}
	return nil
}

// endRole skips to the next end of a role, which may be that of one that this role imports.
func (w *walker) endRole(_ *round, hosts []*host) error {
	for _, h := range hosts {
		for next := w.next(h); next != nil && next.kind != roleEnd; next = w.next(h) {
			h.moveOn()
		}
	}
	return nil
}

func (w *walker) endPlay(r *round, hosts []*host) error {
	w.batch.endsPlay = true
	return w.endHosts(r, hosts)
}
