package runonce

import (
	"bytes"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// Recalled is the result of an earlier play, for some hosts of this one.
type Recalled struct {
	// Execution has not run. It has the hosts, and in Projected the variables that they are to have.
	Execution *executor.Execution
	// Parts have the facts, the statistics and the notifications.
	Parts []*executor.Outcome
	RanOn string
	// Inner says that the result is of a task that this one has included.
	Inner bool
}

// result is as much of an execution as outlasts it.
type result struct {
	registered *value.Dict
	parts      []*executor.Outcome
}

// pack also returns the secrets that the result has, since another command may not come by them otherwise.
func pack(x *executor.Execution) (packed journal.Packed, secrets []event.Lesson) {
	registered, parts := x.Projected.Copy(), value.NewList()
	if name := x.Step.Task.Register; name != "" {
		registered.Set(name, x.Registered)
	}
	for _, o := range x.Outcome.Parts() {
		notifies := len(o.Notify) > 0 && x.Outcome.Changed()
		if x.Outcome.Status != event.OK || o.Facts().Len() == 0 && o.Layers == nil && !o.Data.Has("ansible_stats") && !notifies {
			continue
		}
		part := value.NewDict().Set("purpose", value.Int(o.Purpose)).Set("cacheable", value.Bool(o.Cacheable)).Set("no_log", value.Bool(o.NoLog)).
			Set("ansible_facts", o.Facts().Copy()).Set("delegate_facts", value.Bool(o.DelegateFacts))
		if o.Layers != nil {
			part.Set("layers", o.Layers)
		}
		if stats := o.Data.Dict("ansible_stats"); stats != nil {
			part.Set("ansible_stats", stats)
		}
		if o.Delegate != nil {
			part.Set("delegate", value.String(o.Delegate.Name))
		}
		if notifies {
			part.Set("notify", value.Strings(o.Notify))
		}
		parts.Append(part)
	}
	bus := x.Env.Bus
	packed = journal.Pack(value.NewDict().Set("registered", registered).Set("parts", parts))
	for _, lesson := range bus.Lessons(0) {
		if bytes.Contains(packed, []byte(lesson.Text)) {
			secrets = append(secrets, lesson)
		}
	}
	// A secret in another form, or one line of it, is known only by the text around it.
	value.MapStrings(packed.Value(), func(s value.Str) value.Str {
		if bus.ReplaceSecrets(s.S, "") == s.S {
			return s
		}
		for word := range strings.FieldsSeq(s.S) {
			if bus.ReplaceSecrets(word, "") != word && !slices.ContainsFunc(secrets, func(l event.Lesson) bool { return strings.Contains(word, l.Text) }) {
				secrets = append(secrets, event.Lesson{Text: word})
			}
		}
		return s
	})
	return packed, secrets
}

func (p *Pass) unpack(r *run) result {
	all := r.Result.Dict()
	if r.Dir != p.dir && all != nil {
		all = value.MapStrings(all, func(s value.Str) value.Str {
			if strings.Contains(s.S, r.Dir) {
				return s.Part(strings.ReplaceAll(s.S, r.Dir, p.dir))
			}
			return s
		}).(*value.Dict)
	}
	out := result{registered: all.Dict("registered")}
	for v := range all.List("parts").All() {
		part, _ := v.(*value.Dict)
		stored, _ := part.Get("purpose")
		purpose, _ := stored.(value.Int)
		o := &executor.Outcome{
			Data: part, Purpose: action.Purpose(purpose), Cacheable: part.Flag("cacheable"), NoLog: part.Flag("no_log"),
			Layers: part.Dict("layers"), DelegateFacts: part.Flag("delegate_facts"),
		}
		if part.Has("delegate") {
			o.Delegate = p.planner.env.Vars.Delegate(part.Text("delegate"))
		}
		for name := range part.List("notify").All() {
			o.Notify = append(o.Notify, value.Text(name))
		}
		out.parts = append(out.parts, o)
	}
	return out
}

// recall has a run stand for some hosts. divided says that the task has run for other variants too.
func (t *Turn) recall(r *run, hosts []*vars.Host, divided bool) {
	for _, key := range t.way.includes {
		if !slices.Contains(r.Within, key) {
			r.Within = append(slices.Clip(r.Within), key)
		}
	}
	t.restore(r, hosts, false)
	planner := t.pass.planner
	for _, name := range t.namesSet() {
		if planner.env.Vars.Trace(name, r.Marks, false); divided {
			planner.perVariant[name] = true
		}
	}
	if t.comparison.step.Task.Kind == playbook.ActionTask {
		return
	}
	for _, inner := range t.inside(hosts[0]) {
		if inner.ForAll {
			t.restore(inner, hosts, true)
		} else {
			t.pass.give(inner, hosts)
		}
	}
}

func (t *Turn) restore(r *run, hosts []*vars.Host, inner bool) {
	env, step, result := t.pass.planner.env, t.comparison.step, t.pass.unpack(r)
	env.Bus.Relearn(r.Secrets)
	if r.Trimmed {
		env.Warnf(step.Task.Pos, "The result of this task was too large to keep on %s, so its larger values are missing.", r.Host.Name)
	}
	x := &executor.Execution{Env: env, Step: step, Host: hosts[0], StandsFor: hosts, Projected: result.registered}
	// As in Ansible, only the host that ran the task is notified. Its handlers were lost if its play failed.
	own := slices.IndexFunc(hosts, func(h *vars.Host) bool { return h.Name == r.Host.Name })
	if own >= 0 && r.earlier && !r.met && !inner {
		x.Host, r.met = hosts[own], true
	} else {
		for _, part := range result.parts {
			part.Notify = nil
		}
	}
	t.pass.give(r, hosts)
	t.Recalled = append(t.Recalled, Recalled{x, result.parts, r.Host.Name, inner})
}
