package engine

import (
	"context"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/resume"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// committer makes results count: in the recap, in variables, in the inventory, for handlers and for the hosts' standing.
type committer struct {
	ctx      context.Context
	env      *executor.Env
	roster   *roster
	handlers *handlers
	once     *runonce.Planner
	stats    customStats
	// next returns the task that a host would run next.
	next   func(*host) *stop
	resume *resume.Walk
}

func (c *committer) commit(r *round, x *executor.Execution) error {
	if x.Abort != nil {
		return x.Abort
	}
	x.Show()
	t, o, h := r.step.Task, x.Outcome, c.roster.fleet.host(x.Host.Name)
	before := h.stats
	// What an earlier run has done was in that run's recap.
	if c.count(r, h, x); !x.IsLive() {
		h.stats = before
	}
	// What the host runs next may depend on the result.
	h.at.lookedAhead = false
	if t.Role != nil && (o.Status == event.OK || o.Status == event.Failed) {
		h.at.advanceRole(t.Role, roleBegun)
	}
	if o.Status == event.OK {
		for _, part := range o.Parts() {
			err := c.apply(x, part)
			if err != nil && !tolerates(c.ctx, c.env, executor.Fault{
				What: "result", Name: r.step.Event.Name, Pos: t.Pos, Hosts: []*vars.Host{x.Host}, NoLog: r.step.Event.NoLog, Err: err,
			}) {
				return diag.At(t.Pos, err)
			}
		}
	}
	c.once.Trace(x, r.frame.marks, h == c.roster.members[0])
	register(x)
	return nil
}

func register(x *executor.Execution) {
	for _, recipient := range x.StandsFor {
		if name := x.Step.Task.Register; name != "" {
			recipient.Set(name, x.Registered)
		} else if x.Projected != nil {
			recipient.SetAll(x.Projected)
		}
	}
}

func (c *committer) count(r *round, h *host, x *executor.Execution) {
	switch o := x.Outcome; {
	case o.Status == event.Skipped:
		h.stats.Skipped++
	case o.Status == event.Failed && !o.Ignored:
		c.countFailure(h, x)
	case o.Status == event.Unreachable && !o.Ignored:
		h.stats.Unreachable++
		c.roster.change(h, func(s *standing) { s.unreachable, s.strikes = true, s.strikes+1 })
	case o.Status == event.OK && r.step.Task.Kind != playbook.ActionTask:
		// An include counts once for each file, when that has been loaded.
	default:
		h.stats.OK++
		if o.Status != event.OK {
			h.stats.Ignored++
		}
		if o.Changed() && o.Status != event.Unreachable {
			h.stats.Changed++
		}
	}
}

// apply carries out what a successful result, or one item of it, asks for.
func (c *committer) apply(x *executor.Execution, o *executor.Outcome) error {
	if len(o.Notify) > 0 && x.Outcome.Changed() {
		if err := c.notify(x, runonce.Notifications(x, o, c.handlers.reachedBy)); err != nil {
			return err
		}
	}
	storeFacts(x, o)
	c.stats.add(o.Data.Dict("ansible_stats"), x.StandsFor)
	if o.Data.Has("add_host") {
		if c.resume != nil && x.IsLive() {
			c.resume.Joined(o.Data.Dict("add_host").Text("host_name"))
		}
		return c.addHost(o.Data.Dict("add_host"))
	}
	if o.Data.Has("add_group") {
		return c.addGroup(x.Host, o.Data.Text("add_group"), keyword.Texts(o.Data.List("parent_groups")))
	}
	return nil
}

func (c *committer) notify(x *executor.Execution, notifications []string) error {
	if c.resume == nil || c.resume.Review == nil {
		return c.handlers.notify(x.Step, x.Host, notifications)
	}
	// A handler that has run may have another name by now.
	if !x.IsLive() && !c.resume.IsUnfinished(x.Host.Name) {
		notifications = slices.DeleteFunc(slices.Clone(notifications), func(name string) bool { return len(c.handlers.reachedBy(name)) == 0 })
	}
	for _, notification := range notifications {
		c.resume.Notified(x, c.handlers.reachedBy(notification))
	}
	return c.handlers.notify(x.Step, x.Host, notifications)
}

func storeFacts(x *executor.Execution, o *executor.Outcome) {
	facts := o.Facts()
	if facts.Len() == 0 && o.Layers == nil {
		return
	}
	recipients := x.StandsFor
	if o.Delegate != nil && o.DelegateFacts {
		recipients = []*vars.Host{o.Delegate}
	} else if o.Delegate != nil {
		facts = keepInterpreter(facts, o.Delegate)
	}
	if o.Layers != nil {
		for _, recipient := range recipients {
			recipient.Include(o.Layers.Dict("included"))
			recipient.SetAll(o.Layers.Dict("set"))
		}
		for _, recipient := range x.StandsFor {
			recipient.SetAll(o.Layers.Dict("registered"))
		}
		if facts.Len() == 0 {
			return
		}
	}
	for _, recipient := range recipients {
		if o.Purpose == action.LoadsVariables {
			recipient.Include(facts)
			continue
		}
		if o.Purpose == action.SetsVariables {
			recipient.SetAll(facts)
		}
		if o.Purpose != action.SetsVariables || o.Cacheable {
			recipient.AddFacts(facts)
			if !o.NoLog {
				x.Env.Bus.Emit(event.Facts{Host: recipient.Name, Facts: facts})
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

func (c *committer) addHost(about *value.Dict) error {
	name, added := about.Text("host_name"), false
	err := c.env.Vars.ChangeInventory(func(inv *inventory.Inventory) error {
		var h *inventory.Host
		h, added = inv.AddHost(name)
		for variable, v := range about.Dict("host_vars").Fields() {
			inv.SetHostVar(h, variable, v)
		}
		for _, group := range keyword.Texts(about.List("groups")) {
			inv.AddToGroup(group, h)
		}
		return nil
	})
	if added {
		c.roster.setAll(append(slices.Clip(c.roster.all), c.roster.fleet.host(name)))
	}
	return err
}

func (c *committer) addGroup(h *vars.Host, group string, parents []string) error {
	return c.env.Vars.ChangeInventory(func(inv *inventory.Inventory) error {
		inv.AddToGroup(group, inv.Host(h.Name))
		for _, parent := range parents {
			if _, err := inv.AddChild(parent, group); err != nil {
				return err
			}
		}
		return nil
	})
}
