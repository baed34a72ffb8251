package engine

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/py"
	"muster/internal/run/event"
)

// commit makes an execution count: in the recap, in variables, in the inventory and for handlers.
func (r *round) commit(x *execution) error {
	if x.abort != nil {
		return x.abort
	}
	x.release()
	o, h := x.outcome, x.host
	registered := o.registered()
	r.count(x, registered)
	if r.task.Role != nil && (o.status == event.OK || o.status == event.Failed) {
		h.advanceRole(r.task.Role, roleBegun)
	}
	if o.status == event.OK {
		for _, part := range o.parts() {
			if err := r.apply(x, part); err != nil {
				return diag.At(r.task.Pos, err)
			}
		}
	}
	r.trace(x)
	if name := r.task.Register; name != "" {
		for _, recipient := range x.standsFor {
			recipient.vars.Set(name, registered)
		}
	}
	return nil
}

func (r *round) count(x *execution, registered *value.Dict) {
	o, stats := x.outcome, &x.host.stats
	switch {
	case o.status == event.Skipped:
		stats.Skipped++
	case o.status == event.Failed && !o.ignored:
		r.countFailure(x, registered)
	case o.status == event.Unreachable && !o.ignored:
		stats.Unreachable++
		x.host.unreachable = true
		r.lists.setOut(x.host, true)
	case o.status == event.OK && r.task.Kind != playbook.ActionTask:
		// An include counts once for each file, when that has been loaded.
	default:
		stats.OK++
		if o.status != event.OK {
			stats.Ignored++
		}
		if o.changed() && o.status != event.Unreachable {
			stats.Changed++
		}
	}
}

// apply carries out what a successful result, or one item of it, asks for.
func (r *round) apply(x *execution, o *outcome) error {
	if x.outcome.changed() {
		if err := r.notify(x.host, o.notify); err != nil {
			return err
		}
	}
	r.storeFacts(x, o)
	r.storeStats(x, o.data.Dict("ansible_stats"))
	if o.data.Has("add_host") {
		return r.addHost(o.data.Dict("add_host"))
	}
	if o.data.Has("add_group") {
		return r.addGroup(x.host, o.data.Text("add_group"), texts(o.data.List("parent_groups")))
	}
	return nil
}

func (r *round) storeFacts(x *execution, o *outcome) {
	facts := o.facts()
	if facts.Len() == 0 {
		return
	}
	recipients := make([]*vars.Host, len(x.standsFor))
	for i, h := range x.standsFor {
		recipients[i] = h.vars
	}
	if o.delegate != nil && o.delegateFacts {
		recipients = []*vars.Host{o.delegate}
	} else if o.delegate != nil {
		facts = keepInterpreter(facts, o.delegate)
	}
	for _, recipient := range recipients {
		if o.action == includeVars {
			recipient.Include(facts)
			continue
		}
		if o.action == setFact {
			recipient.SetAll(facts)
		}
		if o.action != setFact || o.cacheable {
			recipient.AddFacts(facts)
			if !o.noLog {
				r.Bus.Emit(event.Facts{Host: recipient.Name, Facts: facts})
			}
		}
	}
}

// keepInterpreter gives a delegate the interpreter that was discovered on it, and returns the other facts.
func keepInterpreter(facts *value.Dict, delegate *vars.Host) *value.Dict {
	rest, own := value.NewDict(), value.NewDict()
	for key, v := range facts.All() {
		if strings.HasPrefix(value.Text(key), "discovered_interpreter_") {
			own.SetKey(key, v)
		} else {
			rest.SetKey(key, v)
		}
	}
	if own.Len() > 0 {
		delegate.AddFacts(own)
	}
	return rest
}

// trace remembers which variables follow from platform facts, even where this host skipped the task that sets them.
func (r *round) trace(x *execution) {
	marks := (x.marks | r.frame.marks) & (value.Platform | value.Identity)
	r.notePerVariant(x)
	if name := r.task.Register; name != "" {
		if namesCPU(x.outcome.data) {
			marks |= value.CPU
		}
		r.Vars.Trace(name, marks, x.host == r.members[0])
	}
	if marks == 0 {
		return
	}
	if r.task.Resolved.Name == setFact {
		for _, name := range r.task.Args.Names() {
			r.Vars.Trace(name, marks, false)
		}
	}
	for _, part := range x.outcome.parts() {
		if part.action == setFact || part.action == includeVars {
			for _, name := range part.facts().Names() {
				r.Vars.Trace(name, marks, false)
			}
		}
	}
}

func (r *round) storeStats(x *execution, stats *value.Dict) {
	if stats.Dict("data").Len() == 0 {
		return
	}
	owners := []string{"_run"}
	if !stats.Has("per_host") || stats.Flag("per_host") {
		owners = namesOf(x.standsFor)
	}
	for _, owner := range owners {
		own := r.customStats.Dict(owner).Copy()
		for name, v := range stats.Dict("data").Fields() {
			if old, ok := own.Get(name); ok && stats.Flag("aggregate") {
				v = aggregate(old, v)
			}
			own.Set(name, v)
		}
		r.customStats.Set(owner, own)
	}
}

// aggregate adds to a custom statistic. A value of another type is dropped.
func aggregate(old, more value.Value) value.Value {
	if old.TypeName() != more.TypeName() {
		return old
	}
	if dict, ok := old.(*value.Dict); ok {
		return value.Merge(dict, more.(*value.Dict))
	}
	if sum, err := py.Binary("+", old, more); err == nil {
		return sum
	}
	return old
}

func (r *round) addHost(about *value.Dict) error {
	name, added := about.Text("host_name"), false
	err := r.Vars.ChangeInventory(func(inv *inventory.Inventory) error {
		var h *inventory.Host
		h, added = inv.AddHost(name)
		for variable, v := range about.Dict("host_vars").Fields() {
			inv.SetHostVar(h, variable, v)
		}
		for _, group := range texts(about.List("groups")) {
			inv.AddToGroup(group, h)
		}
		return nil
	})
	if added {
		r.lists.setAll(append(slices.Clip(r.lists.all), r.host(name)))
	}
	return err
}

func (r *round) addGroup(h *host, group string, parents []string) error {
	return r.Vars.ChangeInventory(func(inv *inventory.Inventory) error {
		inv.AddToGroup(group, inv.Host(h.name))
		for _, parent := range parents {
			if _, err := inv.AddChild(parent, group); err != nil {
				return err
			}
		}
		return nil
	})
}
