package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"muster/internal/app/spec"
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
	// Ready says that every unit has reached the goal.
	Ready bool         `json:"ready"`
	Units []UnitStatus `json:"units"`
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
	Host string `json:"host"`
	Arch string `json:"architecture"`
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
	found, err := m.Fleet.Units(ctx, name)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		report.Applications = append(report.Applications, statusOf(name, goalOf(found[name]), found[name]))
	}
	return report, err
}

func (m Model) requireHosts() error {
	if len(m.Hosts) == 0 {
		return diag.Errorf(diag.Pos{}, "%w: its inventory has none", ErrUnknownHosts).WithHelp("Name an inventory with -i.")
	}
	return nil
}

// Report describes the units that stay. Before the rollout they are waiting, and after it they are ready.
func (p *Plan) Report() Report {
	report := Report{Version: ReportVersion, Applications: []Status{}, ConfigChanges: p.Config}
	if staying := those(p.units, func(u *Unit) bool { return !u.Leaving }); len(staying) > 0 {
		report.Applications = append(report.Applications, statusOf(p.Name, p.Goal, staying))
	}
	return report
}

// ChangesRecords reports whether the plan has anything to tell the hosts, steps aside.
func (p *Plan) ChangesRecords() bool { return len(p.outdated) > 0 }

func statusOf(name string, goal Goal, units []*Unit) Status {
	s := Status{Name: name, Setup: goal.Setup, Constraints: goal.Constraints, Ready: true}
	s.Config = maps.Clone(s.Config)
	for _, secret := range s.Secrets {
		delete(s.Config, secret)
	}
	for _, u := range units {
		status := u.status(goal)
		s.Units, s.Ready = append(s.Units, status), s.Ready && status.State == Ready
	}
	return s
}

func (u *Unit) status(goal Goal) UnitStatus {
	s := UnitStatus{Host: u.Host, Arch: u.Arch, State: Waiting, Step: u.stepToward(&goal.Setup), Target: goal.Origin.Revision, Leaving: u.Leaving}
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
