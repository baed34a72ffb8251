// Package rehearse makes preflights and locks: it has a session walk the playbooks, and checks what the walk found.
package rehearse

import (
	"context"
	"errors"

	"muster/internal/artifact/galaxy"
	"muster/internal/inspect/doctor"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/check"
	"muster/internal/inspect/preflight/find"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/run/event"
	"muster/internal/session"
)

// Error is a preflight that did not pass.
type Error struct {
	error
	// Certain tells a run that is sure to fail from one that could not be verified.
	Certain bool
}

// Preflight's own exit codes, which Ansible does not use.
const (
	exitFailed       = 10
	exitInconclusive = 11
)

// ExitStatus implements session.StatusError.
func (e Error) ExitStatus() int {
	if e.Certain {
		return exitFailed
	}
	return exitInconclusive
}

// Verdict returns nil for a preflight that passed, and else an Error.
func Verdict(report *summary.Report) error {
	if report.Result == summary.Passed {
		return nil
	}
	return Error{errors.New(report.Conclusion() + " No host has been changed."), report.Result == summary.Failed}
}

// Preflight checks every file and image that the playbooks would fetch, and changes nothing.
func Preflight(ctx context.Context, s *session.Session, playbooks []string, pinning session.Pinning) (*summary.Report, error) {
	pins, err := s.OpenPins(pinning)
	if err != nil {
		return nil, err
	}
	defer pins.Close()
	runner, err := s.ConnectAround(ctx, playbooks, pins)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return verify(ctx, runner, playbooks, pinning)
}

// Guarded returns a run of playbooks that starts with a preflight, if the pinning calls for one.
func Guarded(playbooks []string, pinning session.Pinning) session.Playbooks {
	run := session.Playbooks{Names: playbooks, Pinning: pinning, Survey: doctor.Survey}
	if pinning.Preflight != "" || pinning.Locked || len(pinning.Bundles) > 0 {
		run.Before = func(ctx context.Context, runner *session.Runner) error { return guard(ctx, runner, playbooks, pinning) }
	}
	if pinning.RecordLock {
		run.After = func(ctx context.Context, runner *session.Runner) error { return afterRecording(ctx, runner, playbooks) }
	}
	return run
}

func guard(ctx context.Context, runner *session.Runner, playbooks []string, pinning session.Pinning) error {
	report, err := verify(ctx, runner, playbooks, pinning)
	if err != nil {
		return err
	}
	text := report.Problems() + report.Conclusion()
	if report.Result == summary.Inconclusive {
		text += " The run goes on; --preflight=strict would stop it."
	}
	if report.Result == summary.Passed || report.Result == summary.Inconclusive {
		runner.Bus.Emit(event.Message{Text: text})
		return nil
	}
	runner.Bus.Emit(event.Message{Text: report.Problems()})
	return Verdict(report)
}

func verify(ctx context.Context, runner *session.Runner, playbooks []string, pinning session.Pinning) (*summary.Report, error) {
	found, err := survey(ctx, runner, playbooks, "")
	if err != nil {
		return nil, err
	}
	if pins := runner.Pins; pins.Lock != nil && !pins.Adds {
		if err := galaxy.RefuseUnpinned(pins.Lock, runner.UsedOutside(playbooks)); err != nil {
			return nil, err
		}
	}
	found.Pinned = len(pinning.Bundles) > 0
	found.Offline = found.Pinned && !pinning.AllowNetwork
	options := checkOptions(runner)
	options.Offline, options.Unserved = found.Offline, found.Unserved
	if err := check.Wants(ctx, found.Wants, options); err != nil {
		return nil, err
	}
	return summary.New(found, pinning.Preflight == session.PreflightStrict, runner.Bus.Mask), nil
}

// survey walks the playbooks. Given a platform, every host is taken to have it.
func survey(ctx context.Context, runner *session.Runner, playbooks []string, platform string) (*preflight.Survey, error) {
	finder, rehearsal := find.New(platform)
	if err := runner.Rehearse(ctx, playbooks, rehearsal); err != nil {
		return nil, err
	}
	return finder.Survey(), nil
}

func checkOptions(runner *session.Runner) check.Options {
	pins := runner.Pins
	return check.Options{Fetching: pins.Fetching, Pool: runner.Pool, Lock: pins.Lock, Adds: pins.Adds, Mask: runner.Bus.Mask}
}
