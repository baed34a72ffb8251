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
		if err := m.prepare(ctx, c.Application, c.Step, c.Job); err != nil {
			return err
		}
	}
	if m.Fleet.CheckLocks(plan.Name) != nil {
		return nil
	}
	for _, part := range plan.parts {
		if err := m.Fleet.Save(ctx, part.name, part.once.outdated); err != nil {
			return err
		}
	}
	// Running units learn of the goal, new constraints included, before any new unit exists.
	for _, part := range plan.parts {
		for _, running := range []bool{true, false} {
			if err := m.Fleet.Save(ctx, part.name, those(part.outdated, func(u *Unit) bool { return (u.Installed != nil) == running })); err != nil {
				return err
			}
		}
	}
	for rest := plan.Changes; len(rest) > 0; {
		if m.Fleet.CheckLocks(plan.Name) != nil {
			return nil
		}
		size := batchSize(rest, max(plan.request.Serial, 1))
		if err := m.runBatch(ctx, plan, rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	for _, part := range plan.parts {
		if err := part.once.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) prepare(ctx context.Context, name string, step spec.Step, job Job) error {
	if job.Build == nil {
		return nil
	}
	if err := job.Build.Fetch(ctx); err != nil {
		return err
	}
	if err := m.Fleet.Prepare(name, step, job.Build); err != nil {
		return fmt.Errorf("the role of %s: %w", job.Setup.Origin, err)
	}
	return nil
}

func (m *Manager) runBatch(ctx context.Context, plan *Plan, batch []Change) error {
	name, step := batch[0].Application, batch[0].Step
	units, jobs := make([]*Unit, len(batch)), make([]Job, len(batch))
	for i, c := range batch {
		units[i], jobs[i] = c.unit, c.Job
	}
	if batch[0].Build == nil {
		return batch[0].once.forget(ctx, units)
	}
	for _, c := range batch {
		c.unit.Attempt = &Attempt{Step: step, Setup: *c.Setup}
	}
	if err := m.Fleet.Save(ctx, name, units); err != nil {
		return err
	}
	failed, err := m.Fleet.Run(ctx, name, step, jobs)
	if err != nil {
		return err
	}
	err = m.recordOutcome(ctx, name, batch, failed)
	if len(failed) == 0 {
		return err
	}
	help := "Run the same command to go on from here."
	if step == spec.Refresh && plan.Goal.Previous != nil {
		help += fmt.Sprintf(" 'muster app refresh %s --rollback' returns to revision %d.", plan.Name, plan.Goal.Previous.Origin.Revision)
	}
	where := strings.Join(failed, ", ")
	if len(plan.parts) > 1 {
		where += ", for " + name
	}
	return errors.Join(diag.Errorf(diag.Pos{}, "the %s %w on %s", step, ErrStepFailed, where).WithHelp("%s", help), err)
}

func (m *Manager) recordOutcome(ctx context.Context, name string, batch []Change, failed []string) error {
	var kept, gone []*Unit
	for _, c := range batch {
		u := c.unit
		switch {
		case slices.Contains(failed, u.Host):
			u.Attempt.Failed = true
		case u.Attempt.Step == spec.Remove:
			gone = append(gone, u)
			continue
		default:
			u.Installed, u.Seen, u.Attempt = &u.Attempt.Setup, c.seen, nil
		}
		kept = append(kept, u)
	}
	return errors.Join(m.Fleet.Save(ctx, name, kept), batch[0].once.forget(ctx, gone))
}
