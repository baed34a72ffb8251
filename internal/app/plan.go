package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// Plan is a request that has passed every check.
type Plan struct {
	Name string
	Goal Goal
	// Changes are in the order in which they happen.
	Changes []Change
	Config  []ConfigChange
	// PassedOver says why hosts were not made units.
	PassedOver []string

	request *Request
	// units hold the records as they are to be before the first step, and outdated those that differ on their hosts.
	units, outdated []*Unit
}

// Change is a step on a unit.
type Change struct {
	Step spec.Step
	Job
	unit *Unit
}

// planner is the making of one Plan.
type planner struct {
	*Manager
	*Request
	model Model
	// existing are the units as they were found, and goal starts as theirs.
	existing []*Unit
	goal     Goal
	// content is that of the goal's revision.
	content  *catalog.Content
	contents map[string]*catalog.Content

	passedOver []string
}

// Plan checks a request and changes nothing. To be rolled out, a plan has to be made with lock set.
func (m *Manager) Plan(ctx context.Context, r *Request, lock bool) (*Plan, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	p := &planner{Manager: m, Request: r, contents: map[string]*catalog.Content{}}
	var err error
	if p.model, err = m.Fleet.Model(ctx); err != nil {
		return nil, err
	}
	// A deploy that the catalog alone can refuse never connects to a host.
	if r.deploys() {
		if err := p.startGoal(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.findUnits(ctx, lock); err != nil {
		return nil, err
	}
	var units []*Unit
	if r.Operation == Remove {
		units = p.dismissAll()
	} else if err = p.settleGoal(ctx); err == nil {
		units, err = p.place(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.finish(ctx, units)
}

func (p *planner) findUnits(ctx context.Context, lock bool) error {
	if err := p.model.requireHosts(); err != nil || p.Operation == Preview {
		return err
	}
	if lock {
		if err := p.Fleet.Lock(ctx, p.Name); err != nil {
			return err
		}
	}
	found, err := p.Fleet.Units(ctx, p.Name)
	if p.existing = found[p.Name]; err == nil && len(p.existing) == 0 && p.Operation != Deploy && p.Operation != Remove {
		return NotDeployed(p.Name)
	}
	return err
}

// NotDeployed is the error for an application that has no unit.
func NotDeployed(name string) error {
	return diag.Errorf(diag.Pos{}, "%s is not deployed on any host of the model", name).WithHelp("'muster app status' lists what is.")
}

func (p *planner) dismissAll() (units []*Unit) {
	if len(p.existing) > 0 {
		p.goal = goalOf(p.existing)
	}
	for _, u := range p.existing {
		leaving := *u
		leaving.Leaving = true
		units = append(units, &leaving)
	}
	return units
}

// finish gives the units the goal, and works out their steps.
func (p *planner) finish(ctx context.Context, units []*Unit) (*Plan, error) {
	if len(p.existing) == 0 || !sameGoal(p.goal, goalOf(p.existing)) {
		p.goal.Serial++
	}
	plan := &Plan{Name: p.Name, Goal: p.goal, PassedOver: p.passedOver, request: p.Request, units: units}
	p.announceSecrets(units)
	found := map[string]*Unit{}
	for _, u := range p.existing {
		found[u.Host] = u
	}
	for _, u := range units {
		if p.Operation != Remove {
			u.adopt(p.goal)
		}
		if was := found[u.Host]; was == nil || !reflect.DeepEqual(was.Record, u.Record) {
			plan.outdated = append(plan.outdated, u)
		}
		change, err := p.changeFor(ctx, u)
		if err != nil {
			return nil, err
		}
		if change.Step != "" {
			plan.Changes = append(plan.Changes, change)
		}
	}
	slices.SortStableFunc(plan.Changes, func(a, b Change) int { return slices.Compare(a.rank(), b.rank()) })
	plan.Config = p.configChanges(ctx, plan.Changes)
	if p.Operation == Deploy && p.isRedeploy(plan) {
		return nil, diag.Errorf(diag.Pos{}, "%s is already deployed, at revision %d", p.Name, goalOf(p.existing).Origin.Revision).
			WithHelp("Change it with 'muster app refresh', 'config' or 'scale', or import it into Terraform.")
	}
	return plan, nil
}

func sameGoal(a, b Goal) bool {
	return a.Origin == b.Origin && maps.Equal(a.Config, b.Config) && a.Constraints == b.Constraints && a.RolledBack == b.RolledBack &&
		reflect.DeepEqual(a.Previous, b.Previous)
}

// adopt sets the goal. A new channel or name for the revision that a unit has needs no step.
func (u *Unit) adopt(goal Goal) {
	u.Goal = goal
	if u.Installed != nil && u.Installed.Origin.Digest == goal.Origin.Digest {
		installed := *u.Installed
		installed.Origin = goal.Origin
		u.Installed = &installed
	}
}

// isRedeploy tells a deploy that would change a running application from one that repeats or resumes itself.
func (p *planner) isRedeploy(plan *Plan) bool {
	return len(p.existing) > 0 && !p.resumesDeploy() && len(plan.outdated)+len(plan.Changes) > 0
}

func (p *planner) resumesDeploy() bool {
	return p.deploys() && slices.ContainsFunc(p.existing, func(u *Unit) bool { return u.Founding && u.Installed == nil })
}

// rank puts running units before new ones, and those before removals. A unit that failed goes first among its kind,
// so that a second try risks no healthy one.
func (c Change) rank() []int {
	kind := slices.Index([]spec.Step{spec.Install, spec.Remove}, c.Step)
	if c.unit.Attempt != nil {
		return []int{kind, 0}
	}
	return []int{kind, 1}
}

func (p *planner) changeFor(ctx context.Context, u *Unit) (Change, error) {
	c := Change{Step: u.stepToward(&p.goal.Setup), Job: Job{Host: u.Host, Setup: &p.goal.Setup}, unit: u}
	if u.Installed != nil {
		c.Previous = u.Installed.Origin.Revision
	}
	if u.Leaving {
		setups := u.Setups()
		if c.Step = spec.Remove; len(setups) == 0 || p.Force {
			c.Setup = nil
			return c, nil
		}
		c.Setup = setups[len(setups)-1]
	}
	if c.Step == "" {
		return c, nil
	}
	content, err := p.contentOf(ctx, c.Setup.Origin)
	if err != nil {
		return c, err
	}
	if c.Build, err = content.Build(ctx, c.Setup.Origin.Base, u.Arch); err != nil {
		return c, fmt.Errorf("%s cannot have %s: %w", u.Host, c.Setup.Origin, err)
	}
	if !p.ConfigUnknown {
		c.Config, err = content.Options.Values(c.Setup.Config, c.Setup.Secrets)
	}
	return c, err
}

func (p *planner) contentOf(ctx context.Context, o Origin) (_ *catalog.Content, err error) {
	if p.contents[o.Digest] == nil {
		p.contents[o.Digest], err = p.readContent(ctx, p.Request.Catalog, o)
	}
	return p.contents[o.Digest], err
}

// readContent needs no index, so units can be configured and removed while the store has their revision.
func (m *Manager) readContent(ctx context.Context, location string, o Origin) (*catalog.Content, error) {
	c, err := m.Catalog(cmp.Or(location, o.Catalog))
	if err != nil {
		return nil, err
	}
	return c.Content(ctx, o.Digest)
}

// Describe says what the step does to the unit.
func (c Change) Describe() string {
	switch {
	case c.Setup == nil:
		return "its record and files only"
	case c.Step == spec.Refresh:
		return fmt.Sprintf("revision %d to %d, %s", c.Previous, c.Setup.Origin.Revision, c.unit.Arch)
	}
	return fmt.Sprintf("revision %d, %s", c.Setup.Origin.Revision, c.unit.Arch)
}

func (o Origin) String() string { return fmt.Sprintf("revision %d of %s", o.Revision, o.Name) }
