package lockfile

import (
	"errors"
	"fmt"

	"muster/internal/artifact/store"
	"muster/internal/base/credential"
)

// ErrNotListed is the cause when a run asks for what its lock file or bundle does not have.
var ErrNotListed = errors.New("it is not listed")

// Pins holds a run to a lock. It is an artifact.Pins.
type Pins struct {
	Lock *Lock
	// Adds lets a reference that is not listed through, and lists what it resolves to.
	Adds bool
	// Mask removes the run's secrets from text. A reference that it changes is listed in its hidden form.
	Mask func(string) string
}

// Newer reports whether the pins also hold what a lock file of version 1 could not list. Under such a file, a task
// goes on fetching that for itself.
func (p Pins) Newer() bool { return p.Lock != nil && (p.Adds || !p.Lock.First) }

// Manages reports whether the pins answer for the packages of a manager: they are being recorded, or some have been.
func (p Pins) Manages(manager string) bool {
	return p.Lock != nil && (p.Adds || p.Lock.HasPackages(manager))
}

// Pin returns the digest that the lock has for a reference.
func (p Pins) Pin(ref store.Ref) (string, error) {
	e, listed := p.Lock.Find(ref)
	if !listed && !p.Adds {
		return "", fmt.Errorf("%w in %s; `muster lock` or --record-lock adds it", ErrNotListed, p.Lock.Path)
	}
	return e.Digest, nil
}

// Record lists an artifact that was not listed, and hides one that turns out to be private.
func (p Pins) Record(e store.Entry) {
	if !p.Adds || e.Digest == "" {
		return
	}
	entry, listed := p.Lock.Find(e.Ref)
	if !listed {
		entry.Digest, entry.About = e.Digest, e.About
	}
	if entry.Ref = Listed(e.Ref, p.Mask); e.Private {
		entry.Ref = e.Hidden()
	}
	p.Lock.Set(entry)
}

// Listed returns the form in which a reference goes into a lock file or a bundle. mask may be nil.
func Listed(ref store.Ref, mask func(string) string) store.Ref {
	text := ref.Reference
	if ref.Kind == store.Role || ref.Kind == store.Collection {
		return ref // a name, which a run needs, even if a password happens to be the same
	}
	if credential.InURL(text) || len(credential.Find(text)) > 0 || mask != nil && mask(text) != text {
		return ref.Hidden()
	}
	return ref
}
