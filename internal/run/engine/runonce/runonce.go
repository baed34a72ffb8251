// Package runonce decides which hosts run a run_once task. It renders the task for every host, without effects, and sorts
// the hosts into variants. Where those differ in a way that matters, and it is harmless, the task runs once for each.
package runonce

import (
	"context"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

const (
	modeVariable     = "muster_run_once"
	perVariantRemedy = "To run it once for each variant, set muster_run_once: per-variant in the task's own vars."
)

// Planner remembers the run_once tasks of a run. It is for one goroutine at a time.
type Planner struct {
	env *executor.Env
	// perVariant holds the variables that a task has set for each variant.
	perVariant map[string]bool
	// warned holds the places of the tasks that have been reported.
	warned map[string]bool
}

// NewPlanner returns the planner for a run.
func NewPlanner(env *executor.Env) *Planner {
	return &Planner{env: env, perVariant: map[string]bool{}, warned: map[string]bool{}}
}

// Request is a run_once task that some hosts have reached.
type Request struct {
	Step *executor.Step
	// Hosts have reached the task. Reachable are the hosts of the batch that get a result, and Active those that have not failed.
	Hosts, Reachable, Active []*vars.Host
	// Included are the steps of the innermost include, and Marks those of the values that chose the includes on the way.
	Included []playbook.Step
	Marks    value.Marks
}

// among returns the request for some of its hosts.
func (r Request) among(hosts []*vars.Host) Request {
	left := func(h *vars.Host) bool { return slices.Contains(r.Hosts, h) && !slices.Contains(hosts, h) }
	r.Reachable, r.Active = slices.DeleteFunc(slices.Clone(r.Reachable), left), slices.DeleteFunc(slices.Clone(r.Active), left)
	r.Hosts = hosts
	return r
}

// RefusedError says that the task has variants, and that the mode is strict.
type RefusedError struct {
	Hosts []*vars.Host
	Err   error
}

func (e *RefusedError) Error() string { return e.Err.Error() }

// Plan picks the host that runs the task for all, or one for each variant.
func (p *Planner) Plan(ctx context.Context, request Request) ([]*executor.Execution, error) {
	t, first := request.Step.Task, request.Hosts[0]
	once := []*executor.Execution{{Env: p.env, Step: request.Step, Host: first, StandsFor: request.Reachable, Reached: request.Hosts}}
	mode, asked, err := p.mode(ctx, request.Step, first)
	if err != nil || request.Step.Action.Traits.Purpose == action.Prints && !asked {
		return once, err
	}
	if mode == executor.RunOnceWarn {
		p.env.Ledger().Forget(t.Pos.String())
		if p.warned[t.Pos.String()] || len(request.Hosts) == 1 {
			return once, nil
		}
	}
	// A download notifies only the host that ran it, and the handler that unpacks is for all.
	if t.InHandlers && staging.UseOf(t.Resolved.Name, t.Args).Kind.Fetches() {
		others := slices.DeleteFunc(slices.Clone(request.Active), func(h *vars.Host) bool { return h == first })
		request.Hosts = slices.Insert(others, 0, first)
	}
	c, err := p.compare(ctx, request)
	if err != nil {
		return nil, err
	}
	groups, differ := c.repeats(asked), len(c.variants) > 1 && slices.ContainsFunc(c.variants, (*variant).runs)
	if differ && mode == executor.RunOnceStrict && len(groups) == 1 && !c.first().fetches && len(c.byPlatform(nil)) == 1 {
		mode = executor.RunOncePerVariant
	}
	firstForAll := "Every host gets the result of " + first.Name + ". " + perVariantRemedy
	switch {
	case differ && p.env.Source.RefusesVariants(request.Step.Event, mode, c.describe):
		return nil, &RefusedError{request.Hosts, diag.Errorf(t.Pos, "This run_once task has %s", c.describe()).WithHelp(perVariantRemedy)}
	case differ && mode == executor.RunOnceStrict:
		return once, nil
	case mode == executor.RunOnceWarn:
		if differ {
			p.warn(c, firstForAll)
		}
		return once, nil
	case differ && len(groups) == 1 && !c.onlyRiders(groups[0]):
		p.warn(c, firstForAll)
	case differ && slices.ContainsFunc(groups, func(group []*variant) bool { return !c.onlyRiders(group) }):
		p.warn(c, "It runs once for each platform, and hosts of one platform get the result of the first. "+perVariantRemedy)
	case len(groups) > 1 && !asked && c.kind() == staging.Write && !c.followsVariants():
		p.warn(c, "It runs once for each variant, so that no host gets another's file.")
	}
	return c.assign(groups, asked), nil
}

func (p *Planner) warn(c *comparison, help string) {
	if pos := c.step.Task.Pos; !p.warned[pos.String()] {
		p.warned[pos.String()] = true
		p.env.Bus.Warn(diag.Warning{Pos: pos, Msg: "This run_once task has " + c.describe(), Help: help})
	}
}

// mode also reports whether the task itself asks to run for each variant.
func (p *Planner) mode(ctx context.Context, step *executor.Step, first *vars.Host) (mode string, asked bool, err error) {
	eval, err := p.env.Evaluator(ctx, step.Play, step.Task, first)
	if err != nil {
		return "", false, err
	}
	chosen, found, err := eval.Variable(modeVariable)
	if err != nil || !found {
		return p.env.Config.RunOnce, false, err
	}
	mode = value.Text(chosen)
	if !slices.Contains(executor.RunOnceModes(), mode) {
		return "", false, diag.Errorf(value.PosOf(chosen).Or(step.Task.Pos), "muster_run_once cannot be %s", value.Repr(chosen)).
			WithHelp("Use warn, per-variant or strict.")
	}
	if raw, ok := step.Task.OwnVars().Get(modeVariable); ok && mode == executor.RunOncePerVariant {
		own, err := eval.Resolve(raw)
		return mode, err == nil && value.Text(own) == mode, nil
	}
	return mode, false, nil
}

// Included is for a task that only one host of a batch runs, because a run_once task has included it.
func Included(h *vars.Host, batch []*vars.Host) *executor.Once {
	job := staging.Job{Once: true, Hosts: []staging.Host{executor.StagingHost(h)}}
	for _, other := range batch {
		if other != h {
			job.Riders = append(job.Riders, executor.StagingHost(other))
		}
	}
	return &executor.Once{Job: job}
}
