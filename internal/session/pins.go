package session

import (
	"cmp"
	"errors"
	"fmt"

	"muster/internal/artifact"
	"muster/internal/artifact/bundle"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/signature"
	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// The modes of a preflight.
const (
	PreflightNormal = "normal"
	// PreflightStrict takes what could not be verified for an error.
	PreflightStrict = "strict"
)

// Pinning says what a run's artifacts are checked for, and held to.
type Pinning struct {
	// Preflight is a mode, or "".
	Preflight string
	LockFile  string
	// Bundles are a bundle and those that it builds on, in any order.
	Bundles []string
	// TrustedKey is the file of the keys that may sign them, in place of the setting.
	TrustedKey string
	// Locked refuses what the lock file does not list, and RecordLock adds it.
	Locked, RecordLock bool
	// AllowNetwork lets a run from a bundle start although a task needs a network.
	AllowNetwork bool
}

// Pins are what a run's artifacts are held to.
type Pins struct {
	// Lock is nil when that is nothing.
	Lock *lockfile.Lock
	// Adds lets through what the lock does not list.
	Adds bool
	// Locking says that the lock is being made, so what is installed need not agree with it.
	Locking  bool
	Fetching artifact.Options
}

// Unpinned returns the pins of a run that fetches whatever it is asked to.
func (s *Session) Unpinned() Pins { return Pins{Fetching: artifact.OptionsFrom(s.Config)} }

// OpenPins reads the lock file and opens the bundle. The caller closes the pins.
func (s *Session) OpenPins(o Pinning) (pins Pins, err error) {
	if err := CheckChoice("preflight", o.Preflight, PreflightNormal, PreflightStrict); err != nil {
		return Pins{}, err
	}
	pins = s.Unpinned()
	pins.Adds = o.RecordLock
	lockPath := s.Config.Process.Path(cmp.Or(o.LockFile, lockfile.DefaultName))
	switch {
	case o.TrustedKey != "" && len(o.Bundles) == 0:
		return Pins{}, UsageError{errors.New("--trusted-key verifies a bundle, so it needs --bundle")}
	case o.AllowNetwork && len(o.Bundles) == 0:
		return Pins{}, UsageError{errors.New("--allow-network is about what a bundle lacks, so it needs --bundle")}
	case o.RecordLock && len(o.Bundles) > 0:
		return Pins{}, UsageError{errors.New("--record-lock cannot go with --bundle, which has nothing to add")}
	case o.Locked:
		pins.Lock, err = lockfile.Read(lockPath)
	case o.RecordLock:
		pins.Lock, err = lockfile.ReadOrNew(lockPath)
	}
	if err != nil || len(o.Bundles) == 0 {
		return pins, Unparsable(err)
	}
	carried, err := OpenBundle(s.Config, o, s.Bus.Warn)
	if err != nil {
		return Pins{}, err
	}
	if pins.Lock == nil {
		pins.Lock = carried.Lock()
	} else if err := carried.Covers(pins.Lock); err != nil {
		carried.Close()
		return Pins{}, err
	}
	pins.Fetching.Bundle = carried.Store
	return pins, nil
}

// Trust returns the keys that have to have signed a bundle.
func (o Pinning) Trust(settings *config.Config) (signature.Trust, error) {
	if o.TrustedKey != "" {
		return signature.ReadTrust(settings.Process.Path(o.TrustedKey))
	}
	return signature.ReadTrust(settings.Muster.TrustedKey)
}

// OpenBundle is the one way to a bundle's artifacts. It verifies signatures and content. The caller closes the bundle.
func OpenBundle(settings *config.Config, o Pinning, warn func(diag.Warning)) (*bundle.Bundle, error) {
	trust, err := o.Trust(settings)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(o.Bundles))
	for i, path := range o.Bundles {
		paths[i] = settings.Process.Path(path)
	}
	carried, err := bundle.Open(paths, trust)
	if err != nil {
		return nil, Unparsable(err)
	}
	for _, part := range carried.Parts {
		part.WarnUnverified(warn)
	}
	return carried, nil
}

// Close closes the bundle, if there is one.
func (p Pins) Close() {
	if p.Fetching.Bundle != nil {
		p.Fetching.Bundle.Close()
	}
}

// recordingLock calls run, and then writes down what that has added to the lock, however it ended.
func (s *Session) recordingLock(pins Pins, run func() error) error {
	if !pins.Adds {
		return run()
	}
	lock := pins.Lock
	before := lock.With(lock.Entries()...)
	err := run()
	lock.Conceal(s.Bus.Mask)
	added := len(lock.Changes(before))
	if lock.String() == before.String() {
		return err
	}
	if writeErr := lock.Write(); writeErr != nil {
		s.Bus.Emit(event.Error{Err: writeErr})
		return cmp.Or(err, error(ShownError{writeErr}))
	}
	s.Bus.Emit(event.Message{Text: fmt.Sprintf("Added %s to %s.", report.Count(added, "artifact"), lock.Path)})
	return err
}
