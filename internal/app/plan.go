package app

import (
	"context"
	"errors"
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
	// Relation is the one that a Relate or an Unrelate is about, if it has found one.
	Relation *Relation
	// Changes are in the order in which they happen.
	Changes []Change
	Config  []ConfigChange
	// PassedOver says why hosts were not made units, and Notes which related units are not told.
	PassedOver, Notes []string

	request *Request
	// parts are the request's application, and then those related to it.
	parts []*part
}

// part is one application of a plan. Its units hold the records as they are to be before the first step.
type part struct {
	*deployment
	view *View
	once *keeping
	// outdated are the units whose records differ on their hosts.
	outdated []*Unit
}

// Change is a step on a unit.
type Change struct {
	Application string
	Step        spec.Step
	Job
	unit *Unit
	once *keeping
	// seen is recorded once the step has succeeded, and reasons say how it differs from the last.
	seen    Seen
	reasons []string
}

// planner is the making of one Plan.
type planner struct {
	*Manager
	*Request
	model Model
	// found is what the records say, and planned the same once the plan is carried out.
	found, planned *stack
	// changing names the applications that the plan may write to.
	changing []string
	// existing are the units of the request's application as they were found, and goal starts as theirs.
	existing []*Unit
	goal     Goal
	// content is that of the goal's revision.
	content  *catalog.Content
	contents map[string]*catalog.Content

	relation          *Relation
	passedOver, notes []string
}

func (m *Manager) newPlanner(ctx context.Context, r *Request) (*planner, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	model, err := m.Fleet.Model(ctx)
	return &planner{Manager: m, Request: r, model: model, found: newStack(model), contents: map[string]*catalog.Content{}}, err
}

// Plan checks a request and changes nothing. To be rolled out, a plan has to be made with lock set.
func (m *Manager) Plan(ctx context.Context, r *Request, lock bool) (*Plan, error) {
	p, err := m.newPlanner(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.relates() {
		return p.planRelation(ctx, lock)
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
	own, err := p.settleOwn(ctx)
	if err != nil {
		return nil, err
	}
	all := []*deployment{own}
	for _, name := range p.found.get(p.Name).neighbours() {
		all = append(all, following(p.found.get(name)))
	}
	return p.finish(ctx, all...)
}

func (p *planner) findUnits(ctx context.Context, lock bool) error {
	if err := p.model.requireHosts(); err != nil || p.Operation == Preview {
		return err
	}
	if err := p.readStack(ctx, lock, p.Name); err != nil {
		return err
	}
	own := p.found.get(p.Name)
	if p.existing = own.units; len(p.existing) == 0 && p.Operation != Deploy && p.Operation != Remove {
		return NotDeployed(p.Name)
	}
	if err := p.readStack(ctx, lock, own.neighbours()...); err != nil {
		return err
	}
	return p.readBeyond(ctx)
}

// ErrNotDeployed is what NotDeployed wraps.
var ErrNotDeployed = errors.New("is not deployed")

// NotDeployed is the error for an application that has no unit.
func NotDeployed(name string) error {
	return diag.Errorf(diag.Pos{}, "%s %w on any host of the model", name, ErrNotDeployed).WithHelp("'muster app status' lists what is.")
}

// settleOwn returns the request's application with the goal and the units that it is to have.
func (p *planner) settleOwn(ctx context.Context) (d *deployment, err error) {
	recorded := p.found.get(p.Name).goal
	d = &deployment{name: p.Name, goal: recorded, units: copies(p.existing), reaches: func(*Unit) bool { return true }}
	if p.Operation == Remove {
		for _, u := range d.units {
			u.Leaving = true
		}
		return d, p.checkRelations()
	}
	if err := p.settleGoal(ctx); err != nil {
		return nil, err
	}
	if err := p.checkRelations(); err != nil {
		return nil, err
	}
	d.units, err = p.place(ctx, d.units)
	d.goal = p.goal
	// A leader that is gone is succeeded among the units that were found. A new unit on its host has none of its data.
	d.goal.Leader, d.goal.Relations = p.found.leader(p.found.get(p.Name)), recorded.Relations
	return d, err
}

// isOwn tells the application that the request changes from those that only follow.
func (p *planner) isOwn(d *deployment) bool { return d.name == p.Name && !p.relates() }

// finish gives each application's units their goal and data, and works out their steps.
func (p *planner) finish(ctx context.Context, all ...*deployment) (*Plan, error) {
	p.planned = &stack{applications: maps.Clone(p.found.applications), limited: p.found.limited}
	for _, d := range all {
		p.planned.applications[d.name] = d
	}
	if err := p.locate(ctx, p.found, p.planned); err != nil {
		return nil, err
	}
	for _, d := range all {
		p.completeRecords(d)
	}
	p.announceSecrets()
	for _, d := range all {
		if err := p.renderData(ctx, d); err != nil {
			return nil, err
		}
	}
	p.announceSecrets()
	plan := &Plan{Name: p.Name, Goal: all[0].goal, Relation: p.relation, PassedOver: p.passedOver, request: p.Request}
	for _, d := range all {
		if err := p.addPart(ctx, plan, d); err != nil {
			return nil, err
		}
	}
	p.order(plan.Changes)
	plan.Config, plan.Notes = p.configChanges(ctx, plan.Changes), p.notes
	if p.Operation == Deploy && p.isRedeploy(plan) {
		return nil, diag.Errorf(diag.Pos{}, "%s is already deployed, at revision %d", p.Name, goalOf(p.existing).Origin.Revision).
			WithHelp("Change it with 'muster app refresh', 'config' or 'scale', or import it into Terraform.")
	}
	return plan, nil
}

// completeRecords settles who leads and which relations stand, and gives the units the goal.
func (p *planner) completeRecords(d *deployment) {
	if p.isOwn(d) && p.Operation == Remove {
		return
	}
	d.goal.Leader, d.goal.Relations = p.planned.leader(d), p.planned.relations(d)
	was := p.found.get(d.name).goal
	if !sameGoal(d.goal, was) || d.goal.Leader != was.Leader || !slices.Equal(d.goal.Relations, was.Relations) {
		d.goal.Serial++
	}
	for _, u := range d.units {
		u.adopt(d.goal)
	}
}

func (p *planner) addPart(ctx context.Context, plan *Plan, d *deployment) error {
	added, changeFor := &part{deployment: d, view: p.planned.view(d)}, p.follow
	if p.isOwn(d) {
		changeFor = p.changeFor
	}
	added.once = p.newKeeping(d, added.view)
	found := map[string]*Unit{}
	for _, u := range p.found.get(d.name).units {
		found[u.Host] = u
	}
	for _, u := range d.units {
		if was := found[u.Host]; was == nil || !reflect.DeepEqual(was.Record, u.Record) {
			added.outdated = append(added.outdated, u)
		}
		change, err := changeFor(ctx, d, u, added.view)
		if err != nil {
			return err
		}
		if change.Step != "" {
			change.once, change.Rollout = added.once, added.once.rolloutOf(change.Step)
			plan.Changes = append(plan.Changes, change)
		}
	}
	if plan.parts = append(plan.parts, added); p.isOwn(d) {
		return p.checkReach(d)
	}
	return nil
}

// sameGoal compares what a request can ask of one application.
func sameGoal(a, b Goal) bool {
	return a.Origin == b.Origin && maps.Equal(a.Config, b.Config) && slices.Equal(a.Secrets, b.Secrets) && a.Constraints == b.Constraints &&
		a.RolledBack == b.RolledBack && reflect.DeepEqual(a.Previous, b.Previous)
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
	return len(p.existing) > 0 && !p.resumesDeploy() && (!sameGoal(plan.Goal, goalOf(p.existing)) || len(plan.Changes) > 0)
}

func (p *planner) resumesDeploy() bool {
	return p.deploys() && slices.ContainsFunc(p.existing, func(u *Unit) bool { return u.Founding && u.Installed == nil })
}
