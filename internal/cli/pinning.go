package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/artifact"
	"muster/internal/artifact/bundle"
	"muster/internal/artifact/lockfile"
	"muster/internal/record/report"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/engine"
	"muster/internal/run/event"
)

const (
	preflightNormal = "normal"
	preflightStrict = "strict"
)

// pinFlags say what a run's artifacts are checked for, and held to.
type pinFlags struct {
	preflight, lockFile, bundle string
	locked, recordLock          bool
}

func (f *pinFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.preflight, "preflight", "", "first check that every file and image exists; with the `mode` strict, an inconclusive check stops the run too")
	flags.Lookup("preflight").NoOptDefVal = preflightNormal
	completeWith(command, "preflight", preflightNormal, preflightStrict)
	flags.BoolVar(&f.locked, "locked", false, "deliver the bytes that the lock file lists, and refuse what it does not list")
	flags.BoolVar(&f.recordLock, "record-lock", false, "hold to the lock file, and add to it what the run fetches besides")
	flags.StringVar(&f.bundle, "bundle", "", "take every file and image from this `archive`, and none from the network")
	registerLockFile(command, &f.lockFile)
}

func registerLockFile(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "lock-file", lockfile.DefaultName, "`path` of the lock file")
}

// pinning is what a run is held to. Its lock is nil when that is nothing.
type pinning struct {
	lock *lockfile.Lock
	// adds lets through what the lock does not list.
	adds     bool
	fetching artifact.Options
}

func (w *workspace) openPinning(f *pinFlags) (p *pinning, err error) {
	if err := checkChoice("preflight", f.preflight, preflightNormal, preflightStrict); err != nil {
		return nil, err
	}
	p = &pinning{adds: f.recordLock, fetching: artifact.OptionsFrom(w.config.Muster)}
	switch {
	case f.recordLock && f.bundle != "":
		return nil, &exitError{exitUsage, errors.New("--record-lock cannot go with --bundle, which has nothing to add")}
	case f.locked:
		p.lock, err = lockfile.Read(f.lockFile)
	case f.recordLock:
		p.lock, err = lockfile.ReadOrNew(f.lockFile)
	}
	if err != nil || f.bundle == "" {
		return p, loadError(err)
	}
	carried, err := bundle.Open(f.bundle)
	if err != nil {
		return nil, loadError(err)
	}
	if p.lock == nil {
		p.lock = carried.Lock()
	} else if err := carried.Covers(p.lock); err != nil {
		carried.Close()
		return nil, err
	}
	p.fetching.Bundle = carried.Store
	return p, nil
}

// hold makes an engine that has run nothing fetch by the lock.
func (w *workspace) hold(e *engine.Engine, p *pinning) {
	if p.lock == nil {
		return
	}
	options := p.fetching
	options.Pins, options.Observer = lockfile.Pins{Lock: p.lock, Adds: p.adds, Mask: w.bus.Mask}, action.ArtifactEvents{Bus: w.bus}
	options.Locking = p.adds
	e.Artifacts = artifact.New(options)
	artifacts.ServeMore(e.Services)
}

// withPinnedPlaybooks is withPlaybooks for a command that connects to hosts, and has the pinFlags.
func (w *workspace) withPinnedPlaybooks(ctx context.Context, f *playbookFlags, names []string, use func(*engine.Engine, *pinning) error) error {
	pins, err := w.openPinning(&f.pinFlags)
	if err != nil {
		return err
	}
	if pins.fetching.Bundle != nil {
		defer pins.fetching.Bundle.Close()
	}
	return w.withPlaybooks(ctx, &f.runFlags, names, func(e *engine.Engine) error {
		w.hold(e, pins)
		defer e.Artifacts.Close()
		if err := w.askPasswords(ctx, &f.runFlags, e); err != nil {
			return err
		}
		return use(e, pins)
	})
}

// recordingLock calls run, and then writes down what that has added to the lock, however it ended.
func (w *workspace) recordingLock(p *pinning, run func() error) error {
	if !p.adds {
		return run()
	}
	before := lockfile.New("", p.lock.Entries()...)
	err := run()
	p.lock.Conceal(w.bus.Mask)
	added := len(p.lock.Changes(before))
	if p.lock.String() == before.String() {
		return err
	}
	if writeErr := p.lock.Write(); writeErr != nil {
		w.bus.Emit(event.Error{Err: writeErr})
		return cmp.Or(err, error(&exitError{code: exitFailure}))
	}
	w.bus.Emit(event.Message{Text: fmt.Sprintf("Added %s to %s.", report.Count(added, "artifact"), p.lock.Path)})
	return err
}
