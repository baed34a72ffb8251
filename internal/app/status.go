package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"muster/internal/app/spec"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
)

// ReportVersion rises when a key of a Report changes its meaning or goes away.
const ReportVersion = 1

// Report is what programs are told.
type Report struct {
	Version      int      `json:"version"`
	Applications []Status `json:"applications"`
	// ConfigChanges are those of a plan.
	ConfigChanges []ConfigChange `json:"config_changes,omitempty"`
}

// Status is an application as its units' records describe it. Its Setup is the goal, less the secret values.
type Status struct {
	Name string `json:"name"`
	Setup
	Constraints string `json:"constraints"`
	// Ready says that every unit has reached the goal, and has seen the other units as they are now.
	Ready     bool             `json:"ready"`
	Leader    string           `json:"leader"`
	Units     []UnitStatus     `json:"units"`
	Relations []RelationStatus `json:"relations"`
	// Withheld names the secret options that are set. Neighbours are the applications that a change locks too.
	Withheld, Neighbours []string `json:"-"`
}

// RelationStatus is a relation that stands. Its data is never shown.
type RelationStatus struct {
	Relation
	// Ready says that each of this application's running units has seen the other side as it is now.
	Ready bool `json:"ready"`
}

// State is how far a unit is from the goal.
type State string

// The states of a unit.
const (
	Ready   State = "ready"
	Waiting State = "waiting"
	Running State = "running"
	Failed  State = "failed"
	// Interrupted is a step that began under a controller that has since gone.
	Interrupted State = "interrupted"
)

// UnitStatus is one unit.
type UnitStatus struct {
	Host    string `json:"host"`
	Address string `json:"address"`
	Leader  bool   `json:"leader"`
	Arch    string `json:"architecture"`
	// Origin is what was last installed with success, if anything.
	Origin *Origin `json:"origin"`
	State  State   `json:"state"`
	// Step is what State is about, and Target the revision that it is for.
	Step   spec.Step `json:"step,omitempty"`
	Target int       `json:"target,omitempty"`
	// Leaving marks a unit that is to be removed.
	Leaving bool `json:"leaving,omitempty"`
}

// Status reads the named application, or all of them for "". With an error that is ErrUnknownHosts,
// it still describes the hosts that answered.
func (m *Manager) Status(ctx context.Context, name string) (Report, error) {
	report := Report{Version: ReportVersion, Applications: []Status{}}
	model, err := m.Fleet.Model(ctx)
	if err == nil {
		err = model.requireHosts()
	}
	if err == nil && name != "" {
		err = spec.CheckName(name)
	}
	if err != nil {
		return report, err
	}
	found := newStack(model)
	err = found.read(ctx, m.Fleet, name)
	names := slices.Sorted(maps.Keys(found.applications))
	if err == nil {
		err = found.read(ctx, m.Fleet, found.get(name).neighbours()...)
	}
	err = cmp.Or(err, m.locate(ctx, found))
	for _, name := range names {
		if d := found.get(name); len(d.units) > 0 {
			report.Applications = append(report.Applications, statusOf(d, d.units, found.view(d), found.relations(d)))
		}
	}
	return report, err
}

func (m Model) requireHosts() error {
	if len(m.Hosts) == 0 {
		return diag.Errorf(diag.Pos{}, "%w: its inventory has none", ErrUnknownHosts).WithHelp("Name an inventory with -i.")
	}
	return nil
}

// Report describes the units that stay, of the request's application and then of related ones.
// Before the rollout they are waiting, and after it they are ready.
func (p *Plan) Report() Report {
	report := Report{Version: ReportVersion, Applications: []Status{}, ConfigChanges: p.Config}
	for _, part := range p.parts {
		if staying := part.staying(); len(staying) > 0 {
			report.Applications = append(report.Applications, statusOf(part.deployment, staying, part.view, part.goal.Relations))
		}
	}
	return report
}

// ChangesRecords reports whether the plan has anything to tell the hosts, steps aside.
func (p *Plan) ChangesRecords() bool {
	return slices.ContainsFunc(p.parts, func(part *part) bool { return len(part.outdated) > 0 })
}

func statusOf(d *deployment, units []*Unit, view *View, relations []Relation) Status {
	s := Status{Name: d.name, Setup: d.goal.Setup, Constraints: d.goal.Constraints, Ready: true, Leader: view.Leader, Relations: []RelationStatus{}}
	s.Config, s.Reads, s.Neighbours = maps.Clone(s.Config), nil, d.neighbours()
	for _, secret := range s.Secrets {
		if _, set := s.Config[secret]; set {
			s.Withheld = append(s.Withheld, secret)
		}
		delete(s.Config, secret)
	}
	for _, u := range units {
		status := u.status(d.goal, view, only(endpointsOf(relations), u.Data))
		s.Units, s.Ready = append(s.Units, status), s.Ready && status.State == Ready
	}
	for _, r := range relations {
		now := of(r.With.Application, view.Relations[r.Endpoint])
		behind := func(u *Unit) bool {
			_, told := u.Seen.Data[r.Endpoint]
			return u.Installed != nil && !u.Leaving && (!told || !reflect.DeepEqual(of(r.With.Application, u.Seen.Relations[r.Endpoint]), now))
		}
		ready := !slices.ContainsFunc(units, behind)
		s.Relations, s.Ready = append(s.Relations, RelationStatus{r, ready}), s.Ready && ready
	}
	return s
}

func (u *Unit) status(goal Goal, view *View, data map[string]Data) UnitStatus {
	s := UnitStatus{
		Host: u.Host, Address: u.Address.Text, Leader: u.Host == view.Leader, Arch: u.Arch,
		State: Waiting, Step: u.stepToward(&goal.Setup), Target: goal.Origin.Revision, Leaving: u.Leaving,
	}
	if u.Address.Secret {
		s.Address = credential.Mask
	}
	if s.Step == "" && u.Seen.differences(view.seenBy(u, &goal.Setup, data)) != nil {
		s.Step = spec.Configure
	}
	if u.Installed != nil {
		s.Origin = &u.Installed.Origin
	}
	switch a := u.Attempt; {
	case a != nil:
		s.State, s.Step, s.Target = Interrupted, a.Step, a.Origin.Revision
		if a.Failed {
			s.State = Failed
		} else if u.Busy {
			s.State = Running
		}
	case u.Leaving:
		s.Step, s.Target = spec.Remove, 0
	case s.Step == "":
		s.State, s.Target = Ready, 0
	}
	return s
}

// Describe puts the state into words.
func (s UnitStatus) Describe() string {
	switch s.Step {
	case "":
		return string(s.State)
	case spec.Refresh:
		return fmt.Sprintf("%s: refresh to revision %d", s.State, s.Target)
	}
	return fmt.Sprintf("%s: %s", s.State, s.Step)
}

// Options returns a deployed application, with the options of its revision. location may be "" for the recorded catalog.
func (m *Manager) Options(ctx context.Context, name, location string) (Status, spec.Options, error) {
	report, err := m.Status(ctx, name)
	if err == nil && len(report.Applications) == 0 {
		err = NotDeployed(name)
	}
	if err != nil {
		return Status{}, nil, err
	}
	status := report.Applications[0]
	content, err := m.readContent(ctx, location, status.Origin)
	if err != nil {
		return status, nil, err
	}
	return status, content.Options, nil
}
