package runonce

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

// assign gives each group to its first host. A host that has not reached the task goes with the first group.
func (c *comparison) assign(groups [][]*variant, asked bool) []*executor.Execution {
	var executions []*executor.Execution
	elsewhere, shared := map[*vars.Host]bool{}, c.shared()
	for i, group := range groups {
		leader := group[0]
		run := &executor.Once{Job: staging.Job{
			Once: true, Asked: asked, Extra: i > 0, Shared: shared, Divided: len(groups) > 1,
			Repeats: len(groups) > 1 || c.onlyRiders(group) && c.kind() != staging.Opaque,
		}}
		x := &executor.Execution{Env: c.env, Step: c.step, Host: leader.hosts[0], Once: run}
		for _, v := range group {
			x.StandsFor = append(x.StandsFor, v.hosts...)
		}
		x.Reached = x.StandsFor
		c.sortHosts(&run.Job, group)
		if i == 0 {
			c.sortAbsentHosts(&run.Job)
		}
		c.env.Ledger().Regroup(c.step.Task.Pos.String(), run.Job.Hosts)
		if c.step.Action.Traits.RendersSource {
			run.Job.Variant = leader.work()
		}
		if leader.byName {
			run.Names = c.first().side.names()
		}
		if i > 0 && !asked {
			run.Earlier, run.Kept = executions, c.keptFacts(leader)
		}
		for _, h := range x.StandsFor {
			elsewhere[h] = i > 0
		}
		executions = append(executions, x)
	}
	executions[0].StandsFor = slices.DeleteFunc(slices.Clone(c.request.Reachable), func(h *vars.Host) bool { return elsewhere[h] })
	return executions
}

// sortHosts says for which hosts a group's run is, and which must not get its files.
func (c *comparison) sortHosts(job *staging.Job, group []*variant) {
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
			*list = append(*list, executor.StagingHost(h))
		}
	}
}

// sortAbsentHosts adds the hosts that an include has sent another way, as if the task's condition were false for them.
func (c *comparison) sortAbsentHosts(job *staging.Job) {
	// A host that is picked by name acts for all.
	if c.step.Task.InHandlers || c.request.Marks.Has(value.Identity) {
		return
	}
	for _, h := range c.request.Active {
		if _, present := c.idle[h]; present {
			continue
		}
		if absent := executor.StagingHost(h); c.request.Marks.Has(value.CPU) && absent.CPU != job.Hosts[0].CPU {
			job.Foreign = append(job.Foreign, absent)
		} else {
			job.Riders = append(job.Riders, absent)
		}
	}
}
