package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// Roll carries out a plan. It stops at the first failure, and begins no step once a lock is lost.
// The records are true at every moment, so that after a failure or a kill the same request plans exactly what is left.
func (m *Manager) Roll(ctx context.Context, plan *Plan) error {
	err := m.roll(ctx, plan)
	return errors.Join(err, m.Fleet.CheckLocks(plan.Name))
}

// roll leaves it to Roll to say which locks are lost.
func (m *Manager) roll(ctx context.Context, plan *Plan) error {
	for _, c := range plan.Changes {
		if c.Build == nil {
			continue
		}
		if err := c.Build.Fetch(ctx); err != nil {
			return err
		}
		if err := m.Fleet.Prepare(plan.Name, c.Step, c.Build); err != nil {
			return fmt.Errorf("the role of %s: %w", c.Setup.Origin, err)
		}
	}
	if m.Fleet.CheckLocks(plan.Name) != nil {
		return nil
	}
	// Running units learn of the goal, new constraints included, before any new unit exists.
	for _, running := range []bool{true, false} {
		if err := m.Fleet.Save(ctx, plan.Name, those(plan.outdated, func(u *Unit) bool { return (u.Installed != nil) == running })); err != nil {
			return err
		}
	}
	for rest := plan.Changes; len(rest) > 0 && m.Fleet.CheckLocks(plan.Name) == nil; {
		size := batchSize(rest, max(plan.request.Serial, 1))
		if err := m.runBatch(ctx, plan, rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// batchSize counts the first changes that can share a play. Units that serve nobody yet, or no longer, all go at once.
func batchSize(changes []Change, serial int) int {
	first := changes[0]
	if first.Step != spec.Install && first.Step != spec.Remove {
		changes = changes[:min(serial, len(changes))]
	}
	if size := slices.IndexFunc(changes, func(c Change) bool { return c.Step != first.Step || c.role() != first.role() }); size > 0 {
		return size
	}
	return len(changes)
}

func (c Change) role() string {
	if c.Build == nil {
		return ""
	}
	return c.Build.Role.Digest.String()
}

func (m *Manager) runBatch(ctx context.Context, plan *Plan, batch []Change) error {
	step := batch[0].Step
	units, jobs := make([]*Unit, len(batch)), make([]Job, len(batch))
	for i, c := range batch {
		units[i], jobs[i] = c.unit, c.Job
	}
	if batch[0].Build == nil {
		return m.Fleet.Forget(ctx, plan.Name, units)
	}
	for _, c := range batch {
		c.unit.Attempt = &Attempt{Step: step, Setup: *c.Setup}
	}
	if err := m.Fleet.Save(ctx, plan.Name, units); err != nil {
		return err
	}
	failed, err := m.Fleet.Run(ctx, plan.Name, step, jobs)
	if err != nil {
		return err
	}
	err = m.recordOutcome(ctx, plan.Name, units, failed)
	if len(failed) == 0 {
		return err
	}
	help := "Run the same command to go on from here."
	if step == spec.Refresh && plan.Goal.Previous != nil {
		help += fmt.Sprintf(" 'muster app refresh %s --rollback' returns to revision %d.", plan.Name, plan.Goal.Previous.Origin.Revision)
	}
	return errors.Join(diag.Errorf(diag.Pos{}, "the %s %w on %s", step, ErrStepFailed, strings.Join(failed, ", ")).WithHelp("%s", help), err)
}

func (m *Manager) recordOutcome(ctx context.Context, name string, units []*Unit, failed []string) error {
	var kept, gone []*Unit
	for _, u := range units {
		switch {
		case slices.Contains(failed, u.Host):
			u.Attempt.Failed = true
		case u.Attempt.Step == spec.Remove:
			gone = append(gone, u)
			continue
		default:
			u.Installed, u.Attempt = &u.Attempt.Setup, nil
		}
		kept = append(kept, u)
	}
	return errors.Join(m.Fleet.Save(ctx, name, kept), m.Fleet.Forget(ctx, name, gone))
}
