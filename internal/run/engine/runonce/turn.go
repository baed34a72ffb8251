package runonce

import (
	"context"
	"maps"
	"slices"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
)

// Turn is a task that runs once for several plays, as one batch meets it.
type Turn struct {
	// Executions are to run now, and Recalled stand for the other hosts.
	Executions []*executor.Execution
	Recalled   []Recalled

	pass       *Pass
	comparison *comparison
	key        string
	way        Way
	mode       string
	asked      bool
	// controller says that the task chooses to act there.
	controller bool
	candidates map[*vars.Host]*candidate
	// started and absent tell which files the task has made.
	started time.Time
	absent  map[string]bool
}

// Plan is Planner.Plan for the hosts that no earlier run stands for, and fresh plans for those.
func (p *Pass) Plan(ctx context.Context, request Request, way Way, fresh func(Request) ([]*executor.Execution, error)) (_ *Turn, err error) {
	t := &Turn{pass: p, key: p.key(request.Step.Task, way, request.Hosts), way: way, candidates: map[*vars.Host]*candidate{}}
	if t.mode, t.asked, err = p.planner.mode(ctx, request.Step, request.Hosts[0]); err != nil {
		return nil, err
	}
	runs := p.runsOf(t.key)
	if err := t.compare(ctx, request, runs); err != nil {
		return nil, err
	}
	request = t.comparison.request
	var left []*vars.Host
	standing := map[*run][]*vars.Host{}
	for _, h := range request.Hosts {
		if k := t.candidates[h]; k.earlier == nil || t.isDue(k) {
			left = append(left, h)
		} else {
			standing[k.earlier] = append(standing[k.earlier], h)
		}
	}
	// A host that has not reached the task goes with the first variant.
	absent := request.among(nil).Reachable
	for _, r := range runs {
		if hosts := standing[r]; hosts != nil {
			t.recall(r, append(hosts, absent...), len(runs) > 1)
			absent = nil
		}
	}
	if left == nil {
		return t, nil
	}
	if request = request.among(left); len(standing) > 0 {
		request.Reachable = left
	}
	if k := t.candidates[left[0]]; runs != nil && k.earlier == nil && k.wanted && t.mode == executor.RunOnceStrict {
		return nil, &RefusedError{left, diag.Errorf(request.Step.Task.Pos, "This run_once task has run for %s, and %s needs another variant.",
			runs[0].Host.Name, left[0].Name).WithHelp(perVariantRemedy)}
	}
	if t.Executions, err = fresh(request); err != nil {
		return nil, err
	}
	for _, x := range t.Executions {
		t.prepare(x, runs)
	}
	t.watchFiles()
	return t, nil
}

// compare sorts the hosts into variants, and finds the earlier run for each.
func (t *Turn) compare(ctx context.Context, request Request, runs []*run) error {
	c, err := t.pass.planner.compare(ctx, request)
	if err != nil {
		return err
	}
	// The first host is the one that ran the task, or else the first that wants to, as it would be with a play for each.
	first := slices.IndexFunc(request.Hosts, func(h *vars.Host) bool {
		if runs != nil {
			return h.Name == runs[0].Host.Name
		}
		return !c.idle[h]
	})
	if first > 0 {
		request.Hosts = slices.Concat(request.Hosts[first:first+1], request.Hosts[:first], request.Hosts[first+1:])
		if c, err = t.pass.planner.compare(ctx, request); err != nil {
			return err
		}
	}
	t.comparison, t.controller = c, c.choosesController()
	rule, named := c.rule(t.asked)
	if t.mode == executor.RunOnceWarn {
		rule = never
	}
	for _, v := range c.variants {
		k := t.describe(v, rule, named)
		if i := slices.IndexFunc(runs, func(r *run) bool { return t.isLike(k, r) }); i >= 0 {
			k.earlier = runs[i]
		}
		for _, h := range v.hosts {
			t.candidates[h] = k
		}
	}
	if rule != never {
		for _, name := range t.namesSet() {
			t.pass.varied[name] = true
		}
	}
	return nil
}

func (t *Turn) namesSet() []string {
	step := t.comparison.step
	if step.Action.Traits.Purpose == action.SetsVariables {
		return append(step.Task.RegisteredNames(), step.Task.Args.Names()...)
	}
	return step.Task.RegisteredNames()
}

// isDue reports whether the task has to run again, although it has run for the variant.
func (t *Turn) isDue(k *candidate) bool {
	r, h := k.earlier, k.hosts[0]
	switch c := t.comparison; {
	case c.step.Task.Kind != playbook.ActionTask:
		return r.earlier && !r.met && r.Host.Name == h.Name || t.hasWorkInside(h)
	case c.kind() == staging.Remove:
		return t.controller && t.removesOnly(k.variant, t.pass.own)
	}
	t.pass.admit(r, t.comparison.step, k.hosts)
	return t.pass.isGone(r, h)
}

// inside returns, for each task that a run_once include has led to, the run that suits a host best.
func (t *Turn) inside(h *vars.Host) (runs []*run) {
	for _, r := range t.pass.runs {
		if !slices.Contains(r.Within, t.key) {
			continue
		}
		switch i := slices.IndexFunc(runs, func(other *run) bool { return other.Key == r.Key }); {
		case i < 0:
			runs = append(runs, r)
		case runs[i].Host.CPU != executor.StagingHost(h).CPU:
			runs[i] = r
		}
	}
	return runs
}

// hasWorkInside reports whether a host must enter a run_once include, to have what its tasks left for all.
func (t *Turn) hasWorkInside(h *vars.Host) bool {
	return slices.ContainsFunc(t.inside(h), func(r *run) bool {
		foreign := r.Marks.Has(value.CPU) && r.Host.CPU != executor.StagingHost(h).CPU
		shared := slices.ContainsFunc(r.Files, (*file).isNeeded)
		// The ledger learns of an earlier command's files only at their task.
		return (r.ForAll || shared) && (foreign && r.Harmless || t.pass.isGone(r, h)) || shared && r.earlier && !r.adopted
	})
}

// prepare ties an execution to the runs of the other plays.
func (t *Turn) prepare(x *executor.Execution, runs []*run) {
	k, step := t.candidates[x.Host], *x.Step
	// The condition has held for the first host. One that picks that host by name keeps no variant from running.
	byName := k.conditionMarks()&(value.Identity|value.Platform) == value.Identity
	if runs != nil && !k.wanted && !runs[0].Partial && (k.earlier != nil || byName) {
		task := *step.Task
		task.When, step.Task = nil, &task
	}
	// What was fetched is still on the host that had it.
	if r := k.earlier; r != nil && step.Action.Traits.WritesOnController && r.Host.Name != x.Host.Name && !t.comparison.isDelegated() {
		step.Task = step.Task.DelegatedTo(r.Host.Name)
	}
	if step.Task != x.Step.Task {
		x.Step = &step
	}
	if runs != nil && k.earlier == nil {
		x.Args = t.keptArguments(k, runs[0])
	}
	if x.Once != nil && t.mode != executor.RunOnceWarn {
		t.widen(&x.Once.Job, k, runs)
	}
}

// widen tells the ledger of the other plays' hosts and variants.
func (t *Turn) widen(job *staging.Job, k *candidate, runs []*run) {
	kind, own := t.comparison.kind(), job.Hosts[0]
	if kind == staging.Look || kind == staging.Read {
		return
	}
	present := map[string]bool{}
	for _, h := range slices.Concat(job.Hosts, job.Riders, job.Others, job.Foreign) {
		present[h.Name] = true
	}
	for _, h := range t.pass.Hosts {
		switch {
		case present[h.Name]:
		case k.follows.Has(value.CPU) && h.CPU != own.CPU:
			job.Foreign = append(job.Foreign, h)
		default:
			job.Riders = append(job.Riders, h)
		}
	}
	if k.rule == never {
		return
	}
	if job.Repeats = job.Repeats || kind != staging.Checkout; runs != nil && k.earlier == nil {
		job.Divided, job.Extra = true, true
	}
	if !t.controller && !t.comparison.isDelegated() || kind != staging.Download && kind != staging.Unpack && kind != staging.Write {
		return
	}
	// What is at the destination may be another variant's, even one of another rollout, and must not pass for this one.
	taken := slices.ContainsFunc(runs, func(r *run) bool { return r.Like.Places == k.Places })
	job.Shared = maps.Clone(job.Shared)
	for _, item := range k.items {
		if taken || k.follows.Has(value.Platform) && staging.CPUsIn(item.Dest) == nil {
			job.Shared = withSharing(job.Shared, item.Dest)
		}
	}
}

func withSharing(shared map[string]staging.Sharing, dest string) map[string]staging.Sharing {
	if shared == nil {
		shared = map[string]staging.Sharing{}
	}
	shared[dest] = staging.OnOneDelegate
	return shared
}

// Inside returns the way to what the task, an include, has brought in. t may be nil.
func (t *Turn) Inside(way Way) Way {
	if t != nil {
		way.includes, way.forOne = append(slices.Clip(way.includes), t.key), !t.asked
	}
	return way
}

// End remembers the executions that have succeeded, before their results count. t may be nil.
func (t *Turn) End(ctx context.Context) {
	if t == nil {
		return
	}
	p, ran := t.pass, ""
	for _, x := range t.Executions {
		if x.Outcome == nil || x.Abort != nil {
			continue
		}
		k := t.candidates[x.Host]
		done := x.Outcome.Status == event.OK && x.ItemsBegun() == 0
		switch {
		case k.earlier != nil && x.Step.Task.Kind != playbook.ActionTask:
			k.earlier.met = k.earlier.met || k.earlier.Host.Name == x.Host.Name
			continue
		case !done && (t.way.includes == nil || !x.Step.Task.Registers() || p.runsOf(t.key) != nil):
			continue
		}
		r := t.newRun(x, k)
		if r.Undone, ran = !done, x.Host.Name; done {
			p.own = append(p.own, r)
			p.give(r, x.StandsFor)
		}
		p.enter(r, k.earlier)
		if r.Passing || slices.ContainsFunc(r.Files, func(f *file) bool { return f.Made }) || r.Harmless && r.Marks.Has(value.Platform) {
			p.noteNeeds(k.variant, x.Step.Task, r)
		}
	}
	p.save(ctx, ran)
}

func (t *Turn) newRun(x *executor.Execution, k *candidate) *run {
	c, purpose := t.comparison, x.Step.Action.Traits.Purpose
	// A download that is made again finds nothing to change, but the hosts to come have yet to act on it.
	if k.earlier != nil && k.earlier.Changed && x.Step.Task.Register != "" && x.Outcome.Status == event.OK {
		x.Registered = x.Registered.Copy().Set("changed", value.Bool(true))
	}
	r := &run{
		Key: t.key, Host: executor.StagingHost(x.Host), Like: k.likeness, Within: t.way.includes, ForAll: x.Step.ForAll, Dir: t.pass.dir,
		Changed: x.Outcome.Changed() || k.earlier != nil && k.earlier.Changed, Harmless: k.rule != never,
		Marks: k.follows | x.Marks&value.Platform, Files: t.filesOf(x, k),
	}
	if k.earlier != nil && x.Step.Action.Traits.WritesOnController {
		r.Host = k.earlier.Host
	}
	for _, part := range x.Outcome.Parts() {
		r.Partial = r.Partial || part.Status == event.Skipped
	}
	// Another command has neither the ledger's copies of variants, nor the inventory and the files of variables as they were.
	elsewhere := t.controller || c.isDelegated()
	r.Passing = purpose == action.LoadsVariables || purpose == action.ChangesInventory ||
		elsewhere && r.Harmless && (c.kind().Fetches() || c.kind() == staging.Write && r.Marks.Has(value.Platform))
	r.Result, r.Secrets = pack(x)
	return r
}

func (p *Pass) give(r *run, hosts []*vars.Host) {
	for _, h := range hosts {
		p.got[h] = append(p.got[h], r)
	}
}
