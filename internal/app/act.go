package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/app/spec"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// ActionRequest runs an action on the leader, or else on the named units, or on all.
type ActionRequest struct {
	Name, Action, Catalog string
	Params                map[string]string
	Hosts                 []string
	All                   bool
}

// ActionPlan is an ActionRequest that has passed every check.
type ActionPlan struct {
	Name, Action string
	Jobs         []Job
}

// ActionResult is what an action gave on one unit. Only its secret results are in the clear.
type ActionResult struct {
	Host    string
	Results *value.Dict
}

// PlanAction checks a request and changes nothing. The lock keeps a rollout from changing the units under the action.
func (m *Manager) PlanAction(ctx context.Context, r *ActionRequest, lock bool) (*ActionPlan, error) {
	p, err := m.newPlanner(ctx, &Request{Operation: Update, Name: r.Name, Catalog: r.Catalog})
	if err != nil {
		return nil, err
	}
	if err := p.model.requireHosts(); err != nil {
		return nil, err
	}
	if err := p.readStack(ctx, lock, r.Name); err != nil {
		return nil, err
	}
	d := p.found.get(r.Name)
	if len(d.units) == 0 {
		return nil, NotDeployed(r.Name)
	}
	if err := p.readBeyond(ctx); err != nil {
		return nil, err
	}
	if err := p.locate(ctx, p.found); err != nil {
		return nil, err
	}
	p.planned = p.found
	p.announceSecrets()
	plan, view := &ActionPlan{Name: r.Name, Action: r.Action}, p.found.view(d)
	units, err := r.units(d, view.Leader)
	rollout := &Rollout{Units: units}
	for _, u := range units {
		job, err := p.job(ctx, d, u, u.Installed, view)
		if job.Rollout = rollout; err == nil {
			job.Params, err = m.params(r, job)
		}
		if err != nil {
			return nil, err
		}
		plan.Jobs = append(plan.Jobs, job)
	}
	return plan, err
}

// units returns those that the request means, with the leader first.
func (r *ActionRequest) units(d *deployment, leader string) ([]*Unit, error) {
	hosts, all := r.Hosts, HostsOf(d.units)
	if r.All {
		hosts = HostsOf(d.staying())
	} else if hosts == nil {
		hosts = []string{leader}
	}
	for _, host := range hosts {
		if !slices.Contains(all, host) {
			return nil, diag.Errorf(diag.Pos{}, "%s has no unit on %s among the model's hosts", d.name, host).
				WithHelp("Name one with --unit: %s.", strings.Join(all, ", "))
		}
	}
	units := those(d.units, func(u *Unit) bool { return slices.Contains(hosts, u.Host) })
	slices.SortStableFunc(units, func(a, b *Unit) int { return firstIf(a.Host == leader) - firstIf(b.Host == leader) })
	for _, u := range units {
		if u.Installed == nil {
			return nil, diag.Errorf(diag.Pos{}, "%s is not yet installed on %s", d.name, u.Host).WithHelp("Finish the command that began it.")
		}
	}
	return units, nil
}

func (m *Manager) params(r *ActionRequest, job Job) (*value.Dict, error) {
	action, err := job.Build.Application.Actions.Named(r.Action)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Setup.Origin, err)
	}
	for name, text := range r.Params {
		if action.Params[name].Secret || credential.Name(name) {
			m.OnSecret(text)
		}
	}
	params, err := action.ParamValues(r.Params)
	if err != nil {
		return nil, fmt.Errorf("the action %s: %w", r.Action, err)
	}
	return params, nil
}

// Act runs an action on one unit after another, and stops at the first failure. It returns the results so far.
func (m *Manager) Act(ctx context.Context, plan *ActionPlan) (results []ActionResult, err error) {
	step := spec.ActionStep(plan.Action)
	for _, job := range plan.Jobs {
		if err := m.prepare(ctx, plan.Name, step, job); err != nil {
			return nil, err
		}
	}
	for _, job := range plan.Jobs {
		if err := m.Fleet.CheckLocks(plan.Name); err != nil {
			return results, err
		}
		set, err := m.Fleet.Act(ctx, plan.Name, step, job)
		if errors.Is(err, ErrStepFailed) {
			return results, fmt.Errorf("the action %s: its %w on %s", plan.Action, err, job.Host)
		} else if err != nil {
			return results, err
		}
		typed, err := job.Build.Application.Actions[plan.Action].ResultValues(set)
		if err != nil {
			return results, fmt.Errorf("the action %s has run on %s, but %w", plan.Action, job.Host, err)
		}
		results = append(results, ActionResult{job.Host, typed})
	}
	return results, nil
}
