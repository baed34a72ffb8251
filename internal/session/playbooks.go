package session

import (
	"cmp"
	"context"

	"muster/internal/run/engine/executor"
)

// Playbooks is a run of playbooks.
type Playbooks struct {
	Names   []string
	Pinning Pinning
	// Survey, if set, is to load every Python plugin and module that the playbooks can be seen to use, and run nothing.
	// It is called only when the installed ansible-core is in doubt, so that one which will not do is refused in time.
	Survey func(ctx context.Context, run *Run, names []string)
	// Before, if set, is called when all is ready and no host has been changed. Its error stops the run.
	Before func(context.Context, *Runner) error
	// After, if set, is called when a run has succeeded, before its lock is written.
	After func(context.Context, *Runner) error
	// Source, if set, stands between the engine and the hosts.
	Source executor.Source
	// Resumable, if set, has the run keep a journal.
	Resumable *Resumable
	// Last says that the process exits after the run.
	Last bool
}

// RunPlaybooks runs playbooks in turn until one fails, and shows and records the run.
func (s *Session) RunPlaybooks(ctx context.Context, books Playbooks) (err error) {
	if s.journaling, err = s.openJournals(books); err != nil {
		return err
	}
	return s.record(ctx, runInfo{playbooks: books.Names}, func() error {
		if _, err := s.connectionPasswords(ctx); err != nil {
			return err
		}
		pins, err := s.OpenPins(books.Pinning)
		if err != nil {
			return err
		}
		defer pins.Close()
		runner, err := s.ConnectAround(ctx, books.Names, pins)
		if err != nil {
			return err
		}
		defer runner.Close()
		if books.Last {
			defer runner.Pool.CloseToExit()
		}
		if books.Survey != nil && s.python.InDoubt() {
			books.Survey(ctx, runner.NewRun(ctx), books.Names)
		}
		if err := s.python.Refused(); err != nil {
			return err
		}
		if err := s.journaling.review(ctx, runner, books.Names); err != nil {
			return err
		}
		if books.Before != nil {
			if err := books.Before(ctx, runner); err != nil {
				return err
			}
		}
		walk, err := s.journaling.begin(ctx, runner)
		if err != nil {
			return err
		}
		return s.recordingLock(pins, func() error {
			err := runner.newRun(ctx, engineKind{source: books.Source, walk: walk}).playbooks(ctx, books.Names)
			if pins.Adds {
				err = cmp.Or(err, runner.recordContent(ctx, books.Names))
			}
			if err == nil && books.After != nil {
				err = books.After(ctx, runner)
			}
			return err
		})
	})
}

// Open is ConnectAround for work that fetches nothing. It asks for passwords in the order that a run does.
func (s *Session) Open(ctx context.Context, playbooks []string) (*Runner, error) {
	if _, err := s.connectionPasswords(ctx); err != nil {
		return nil, err
	}
	return s.ConnectAround(ctx, playbooks, s.Unpinned())
}

// ConnectAround is LoadAround and then Connect.
func (s *Session) ConnectAround(ctx context.Context, playbooks []string, pins Pins) (*Runner, error) {
	if err := s.HoldContent(ctx, pins, playbooks); err != nil {
		return nil, err
	}
	p, err := s.LoadAround(ctx, playbooks)
	if err != nil {
		return nil, err
	}
	return p.Connect(ctx, pins)
}
