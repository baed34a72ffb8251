package engine

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
)

// kind is what the task does on the hosts that would run it.
func (c *comparison) kind() staging.Kind {
	kinds := map[staging.Kind]bool{}
	kind := staging.Opaque
	for _, v := range c.variants {
		if len(v.items) > 0 {
			kind, kinds[v.kind()] = v.kind(), true
		}
	}
	if len(kinds) != 1 || c.task.Kind != playbook.ActionTask {
		return staging.Opaque
	}
	return kind
}

// repeats groups the variants by the runs that the task is to have: one, unless it is harmless to repeat.
func (c *comparison) repeats(asked bool) [][]*variant {
	once, each := [][]*variant{c.variants}, c.each()
	kind := c.kind()
	switch {
	case len(c.variants) == 1:
		return once
	case !slices.ContainsFunc(c.variants, (*variant).runs) && (kind != staging.Download && kind != staging.Unpack || len(c.shared()) == 0):
		return once
	case asked:
		return each
	case c.draws():
		return once
	}
	switch kind {
	case staging.Download, staging.Unpack:
		return c.withRiders()
	case staging.Checkout:
		if len(c.shared()) == 0 || !c.isDelegated() && !c.actsOnController() {
			return c.withRiders()
		}
	case staging.Folder, staging.Look, staging.Read:
		if c.isDelegated() && c.actsOnController() {
			if kind == staging.Folder {
				return c.groupBy((*variant).destinations)
			}
			return each
		}
		fallthrough
	case staging.Request, staging.Assertion:
		around := c.downloadVariables()
		if around != nil || c.followsVariants() || kind != staging.Folder && kind != staging.Assertion {
			return c.byPlatform(around)
		}
	case staging.Remove:
		if !slices.ContainsFunc(c.variants[1:], c.removesOtherFiles) {
			return each
		}
	case staging.Write:
		if c.isDelegated() && c.actsOnController() || c.task.Resolved.Name == "ansible.builtin.fetch" && c.followsVariants() {
			return c.byPlatform(nil)
		}
	case staging.Variables:
		// Each variant would overwrite the variables of the one delegate.
		if !c.task.Says(playbook.DelegateFacts, false) || !c.isDelegated() {
			return c.byPlatform(nil)
		}
	}
	return once
}

// destinations is the same for variants that would undo each other's work.
func (v *variant) destinations() (text string) {
	for _, item := range v.items {
		text += item.Dest + "\x00"
	}
	return text + v.condition()
}

func (c *comparison) each() (groups [][]*variant) {
	for _, v := range c.variants {
		groups = append(groups, []*variant{v})
	}
	return groups
}

// rides reports whether a variant gets the result of the first one's download, as in Ansible: because it would fetch
// the same file to the same place, or merely does not want it.
func (c *comparison) rides(v *variant) bool {
	first := c.first()
	if !first.kind().Fetches() || !first.runs() {
		return false
	}
	same := slices.EqualFunc(first.items, v.items, func(a, b renderedItem) bool {
		return a.Same(b.Use) && a.Dest == b.Dest && a.delegate != "" && a.delegate == b.delegate
	})
	return same && v.condition() == first.condition() || !v.runs() && v.anonymous == "" && !c.isForeign(v, first)
}

func (c *comparison) onlyRiders(group []*variant) bool {
	return !slices.ContainsFunc(group[1:], func(v *variant) bool { return !c.rides(v) })
}

func (c *comparison) withRiders() [][]*variant {
	groups := [][]*variant{{c.first()}}
	for _, v := range c.variants[1:] {
		if c.rides(v) {
			groups[0] = append(groups[0], v)
		} else {
			groups = append(groups, []*variant{v})
		}
	}
	return groups
}

// isForeign reports whether two variants differ by architecture.
func (c *comparison) isForeign(a, b *variant) bool {
	for _, v := range []*variant{a, b} {
		if v.cpu == "" {
			v.cpu = c.traced(v, value.CPU, nil)
		}
	}
	return a.cpu != b.cpu
}

// draws reports whether repeating the task would draw a random value, or run a lookup's command, again.
func (c *comparison) draws() bool {
	return slices.ContainsFunc(c.variants, func(v *variant) bool {
		kept := c.keptFacts(v)
		return slices.ContainsFunc(v.parts, func(p part) bool { return p.drawn && !slices.Contains(kept, p.name) })
	})
}

// keptFacts returns the names that a set_fact takes from its first run, since they do not follow from the variant's platform.
func (c *comparison) keptFacts(v *variant) (names []string) {
	first := c.first()
	if c.task.Resolved.Name != setFact || c.task.Loop != nil || !first.wanted || len(v.parts) != len(first.parts) {
		return nil
	}
	traced := c.asFirst(v, value.Platform, c.perVariant)
	for i, p := range first.parts {
		same := i < len(traced.parts) && traced.parts[i].text == p.text
		if same && c.task.Args.Has(p.name) && slices.Equal(staging.CPUsIn(v.parts[i].text), staging.CPUsIn(p.text)) {
			names = append(names, p.name)
		}
	}
	return names
}

// followsVariants reports whether the task reads what an earlier one has made for each variant.
func (c *comparison) followsVariants() bool {
	return slices.ContainsFunc(c.first().read, func(r reading) bool { return c.perVariant[r.name] || r.name == readerVariable })
}

// removesOtherFiles reports whether a variant would remove anything but what this run has downloaded or unpacked.
func (c *comparison) removesOtherFiles(v *variant) bool {
	return v.runs() && slices.ContainsFunc(v.items, func(item renderedItem) bool {
		everyones := slices.ContainsFunc(c.first().items, func(other renderedItem) bool { return other.Dest == item.Dest })
		return !(everyones && c.first().runs()) && !c.staged.Made(c.play.Dir, item.Dest)
	})
}

func (c *comparison) isDelegated() bool {
	return slices.ContainsFunc(c.first().items, func(item renderedItem) bool { return item.delegate != "" })
}

func (c *comparison) actsOnController() bool {
	return !slices.ContainsFunc(c.variants, func(v *variant) bool {
		return slices.ContainsFunc(v.items, func(item renderedItem) bool {
			it := (&execution{round: c.round, host: v.side.host, scope: v.side.scope}).newItem(nil, nil)
			if item.delegate != "" {
				it.outcome.delegate = c.Vars.Delegate(item.delegate)
			}
			target, err := it.Target()
			return err != nil || !target.IsLocal()
		})
	})
}

// onceRun is the part that an execution has in a run_once task.
type onceRun struct {
	// job has what the ledger needs to know of the hosts and the variants.
	job staging.Job
	// namesake is the host by whose name the condition goes, if not the execution's own.
	namesake *side
	// earlier are the runs for other variants, unless the task has asked for them. A set_fact takes the kept facts from the first.
	earlier []*execution
	kept    []string
}

// assign gives each group to its first host. A host that has not reached the task goes with the first group.
func (c *comparison) assign(groups [][]*variant, asked bool, reachable []*host) []*execution {
	var executions []*execution
	elsewhere, shared := map[*host]bool{}, c.shared()
	for i, group := range groups {
		leader := group[0]
		run := &onceRun{job: staging.Job{
			Once: true, Asked: asked, Extra: i > 0, Shared: shared, Divided: len(groups) > 1,
			Repeats: len(groups) > 1 || c.onlyRiders(group) && c.kind() != staging.Opaque,
		}}
		x := &execution{round: c.round, host: leader.hosts[0], once: run}
		for _, v := range group {
			x.standsFor = append(x.standsFor, v.hosts...)
		}
		c.cast(&run.job, group)
		if i == 0 {
			c.castAbsent(&run.job, reachable)
		}
		c.staged.Regroup(c.task.Pos.String(), run.job.Hosts)
		if c.task.Resolved.Name == "ansible.builtin.template" {
			run.job.Variant = leader.work()
		}
		if leader.byName {
			run.namesake = c.first().side
		}
		if i > 0 && !asked {
			run.earlier, run.kept = executions, c.keptFacts(leader)
		}
		for _, h := range x.standsFor {
			elsewhere[h] = i > 0
		}
		executions = append(executions, x)
	}
	executions[0].standsFor = those(reachable, func(h *host) bool { return !elsewhere[h] })
	return executions
}

// includedOnce is for a task that only one host runs, because a run_once task has included it.
func (r *round) includedOnce(h *host) *onceRun {
	job := staging.Job{Once: true, Hosts: []staging.Host{stagingHost(h.vars)}}
	for _, other := range r.members {
		if other != h {
			job.Riders = append(job.Riders, stagingHost(other.vars))
		}
	}
	return &onceRun{job: job}
}

// cast says for which hosts a group's run is, and which must not get its files.
func (c *comparison) cast(job *staging.Job, group []*variant) {
	leader := group[0]
	unkept := c.kind() == staging.Checkout && len(job.Shared) > 0
	members := map[*variant]bool{}
	for _, v := range group {
		members[v] = true
	}
	for _, v := range append([]*variant{leader}, slices.DeleteFunc(slices.Clone(c.variants), func(v *variant) bool { return v == leader })...) {
		member := members[v]
		for _, h := range v.hosts {
			list := &job.Hosts
			switch {
			case v != leader && (c.isForeign(v, leader) || unkept && member && v.anonymous != ""):
				list = &job.Foreign
			case !member:
				list = &job.Others
			case leader == c.first() && leader.wanted && c.idle[h]:
				list = &job.Riders
			}
			*list = append(*list, stagingHost(h.vars))
		}
	}
}

// castAbsent adds the hosts that an include has sent another way, as if the task's condition were false for them.
func (c *comparison) castAbsent(job *staging.Job, reachable []*host) {
	// A host that is picked by name acts for all.
	if c.task.InHandlers || c.frame.marks.Has(value.Identity) {
		return
	}
	for _, h := range reachable {
		if _, present := c.idle[h]; present || !h.active() {
			continue
		}
		if absent := stagingHost(h.vars); c.frame.marks.Has(value.CPU) && absent.CPU != job.Hosts[0].CPU {
			job.Foreign = append(job.Foreign, absent)
		} else {
			job.Riders = append(job.Riders, absent)
		}
	}
}

// notifyOnce keeps a later variant of a delegated task from running a handler's command a second time.
func (it *item) notifyOnce() {
	notified := func(x *execution) bool {
		return x.outcome != nil && x.outcome.status == event.OK && x.outcome.changed()
	}
	if it.once == nil || it.outcome.delegate == nil || !slices.ContainsFunc(it.once.earlier, notified) {
		return
	}
	it.outcome.notify = slices.DeleteFunc(it.outcome.notify, func(notification string) bool {
		return slices.ContainsFunc(it.handlersFor(notification), func(handler *playbook.Task) bool {
			return !handler.Says(playbook.RunOnce, false) && staging.UseOf(handler.Resolved.Name, handler.Args).Kind == staging.Opaque
		})
	})
}

// keepFacts has a later run of a set_fact repeat the first one's values, where those do not follow from the platform.
func (x *execution) keepFacts() {
	if x.once == nil || x.once.kept == nil || x.once.earlier[0].outcome == nil {
		return
	}
	task, again := *x.task, *x.round
	task.Args, again.task, x.round = task.Args.Copy(), &task, &again
	for _, name := range x.once.kept {
		if v, ok := x.once.earlier[0].outcome.facts().Get(name); ok {
			task.Args.Set(name, v)
		}
	}
}
