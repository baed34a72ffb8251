package engine

import (
	"errors"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/inventory"
	"muster/internal/run/event"
)

// metaAction is what a meta task does for the hosts whose condition holds.
type metaAction struct {
	do func(r *round, hosts []*host) error
	// once actions take the first host's word, and unconditional ones ignore `when`.
	once, unconditional bool
}

func metaActionNamed(name string) (metaAction, bool) {
	switch name {
	case "noop":
		return metaAction{do: func(*round, []*host) error { return nil }, unconditional: true}, true
	case "flush_handlers":
		return metaAction{do: (*round).flushHandlers}, true
	case "reset_connection":
		return metaAction{do: (*round).resetConnections, unconditional: true}, true
	case "refresh_inventory":
		return metaAction{do: (*round).refreshInventory, once: true, unconditional: true}, true
	case "clear_facts":
		return metaAction{do: (*round).clearFacts, once: true}, true
	case "clear_host_errors":
		return metaAction{do: (*round).clearHostErrors, once: true}, true
	case "end_host":
		return metaAction{do: (*round).endHosts}, true
	case "end_role":
		return metaAction{do: (*round).endRole}, true
	case "end_batch":
		return metaAction{do: (*round).endBatch, once: true}, true
	case "end_play":
		return metaAction{do: (*round).endPlay, once: true}, true
	}
	return metaAction{}, false
}

func (r *round) meta(hosts []*host) error {
	name := r.task.Meta()
	meta, ok := metaActionNamed(name)
	if !ok {
		return diag.Errorf(r.task.Pos, "invalid meta action requested: %s", name).WithHelp("The actions are noop, flush_handlers, " +
			"reset_connection, refresh_inventory, clear_facts, clear_host_errors, end_host, end_role, end_batch and end_play.")
	}
	if meta.unconditional && len(r.task.When) > 0 {
		r.warnf(r.task.Pos, "%s task does not support when conditional", name)
	}
	if meta.once {
		hosts = hosts[:1]
	}
	var chosen []*host
	for _, h := range hosts {
		applies, err := r.metaApplies(meta, h)
		if err != nil {
			return err
		}
		if applies {
			chosen = append(chosen, h)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	return meta.do(r, chosen)
}

// metaApplies shows the task for one host, as Ansible does, and evaluates its condition there.
func (r *round) metaApplies(meta metaAction, h *host) (bool, error) {
	shown := *r.event
	shown.ID = r.nextID()
	r.Bus.Emit(event.TaskStarted{Task: &shown})
	name, applies := r.task.Meta(), true
	var culprit value.Value
	if !meta.unconditional {
		eval, err := r.evaluator(r.task, h)
		if err == nil {
			applies, culprit, err = holds(eval, r.task.When)
		}
		if err != nil {
			return false, diag.At(r.task.Pos, err)
		}
	}
	if applies && r.rehearsal != nil {
		return r.rehearseMeta(h, culprit, meta.once), nil
	}
	if applies {
		r.Bus.Emit(event.Message{Verbosity: 2, Text: "META: " + describeMeta(name, h.name)})
		return true, nil
	}
	reason := name + " conditional evaluated to False, continuing execution for " + h.name
	r.Bus.Emit(event.Message{Verbosity: 2, Text: "META: " + reason})
	data := value.NewDict().Set("msg", value.String(name)).Set("skipped", value.Bool(true)).Set("skip_reason", value.String(reason))
	r.Bus.Emit(event.Result{Task: &shown, Host: h.name, Status: event.Skipped, Data: data, Started: time.Now()})
	return false, nil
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

func (r *round) flushHandlers(hosts []*host) error {
	if r.frame.flushing {
		return diag.Errorf(r.task.Pos, "flush_handlers cannot be used as a handler")
	}
	return r.flush(r.frame, hosts)
}

func (r *round) resetConnections(hosts []*host) error {
	for _, h := range hosts {
		scope, err := r.Vars.Scope(r.ctx, r.play, r.task, h.vars)
		if err != nil {
			return err
		}
		target, err := r.target(h.name, scope, scope)
		// A plugin's connection lasts for one task only.
		if _, foreign := errors.AsType[*remote.PluginError](err); foreign {
			continue
		}
		if err != nil {
			return diag.At(r.task.Pos, err)
		}
		r.Pool.Reset(target)
	}
	return nil
}

func (r *round) refreshInventory([]*host) error {
	err := r.Vars.ChangeInventory(func(inv *inventory.Inventory) error { return inv.Reload(r.ctx) })
	if err != nil {
		return err
	}
	all, err := r.hostsOf(r.settings.Patterns, "inventory")
	r.lists.setAll(all)
	return err
}

func (r *round) clearFacts([]*host) error {
	for _, h := range r.members {
		h.vars.ClearFacts()
	}
	return nil
}

// clearHostErrors lets hosts into later plays again. One that has failed for good sits out the rest of this play,
// and one that waits for a rescue or always section goes on from there.
func (r *round) clearHostErrors([]*host) error {
	for _, h := range r.members {
		h.ended = h.ended || h.failing && h.barred
		h.failing = h.failing && !h.barred
		h.pardoned, h.barred, h.failed, h.unreachable = h.failing, false, false, false
		h.pardons++
		r.lists.setOut(h, h.ended)
	}
	r.lost = 0
	return nil
}

func (r *round) endHosts(hosts []*host) error {
	for _, h := range hosts {
		h.ended = true
		r.lists.setOut(h, true)
	}
	return nil
}

func (r *round) endRole(hosts []*host) error {
	for _, h := range hosts {
		h.leaving = r.task.Role
	}
	return nil
}

func (r *round) endBatch([]*host) error { return r.endHosts(r.members) }

func (r *round) endPlay([]*host) error {
	r.endsPlay = true
	return r.endHosts(r.members)
}
