// Package lockfile reads and writes muster.lock, which holds the digest of all that a project fetches.
package lockfile

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"muster/internal/artifact/store"
)

// DefaultName is the lock file in the working directory.
const DefaultName = "muster.lock"

// Entry is one line of a lock file.
type Entry struct {
	store.Ref
	Digest string
	About  store.About
	// Insecure says that the task does not verify its server's certificate.
	Insecure bool
}

// Lock is a set of entries. It is safe for concurrent use.
type Lock struct {
	// Path is where it was read from, and is written to.
	Path string
	// First says that it was read in version 1, which could list only files and images, and not all of those.
	First bool

	mu sync.Mutex
	// entries go by the hidden form of their references.
	entries map[store.Ref]Entry
	notes   map[Note]bool
}

// New returns a lock with no entries.
func New(path string, entries ...Entry) *Lock {
	l := &Lock{Path: path, entries: map[store.Ref]Entry{}, notes: map[Note]bool{}}
	for _, e := range entries {
		l.Set(e)
	}
	return l
}

// With returns a lock that has the same path and notes, and other entries.
func (l *Lock) With(entries ...Entry) *Lock {
	other := New(l.Path, entries...)
	other.AddNotes(l.Notes("")...)
	return other
}

// Entries returns the entries in the order of the file.
func (l *Lock) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.entries), func(a, b Entry) int { return compare(a.Ref, b.Ref) })
}

// OfKind returns the entries of one kind, in the order of the file.
func (l *Lock) OfKind(kind store.Kind) []Entry {
	return slices.DeleteFunc(l.Entries(), func(e Entry) bool { return e.Kind != kind })
}

// HasPackages reports whether anything of a package manager is listed.
func (l *Lock) HasPackages(manager string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.About.Manager == manager {
			return true
		}
	}
	return false
}

func compare(a, b store.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reference, b.Reference), cmp.Compare(a.Platform, b.Platform))
}

// Find returns the entry for a reference. Either of the two may be in its hidden form.
func (l *Lock) Find(ref store.Ref) (Entry, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, ok := l.entries[ref.Hidden()]
	return e, ok
}

// Set adds an entry, or replaces the one for its reference. A reference that was hidden stays so.
func (l *Lock) Set(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := e.Hidden()
	if l.entries[key].IsHidden() {
		e.Ref = key
	}
	l.entries[key] = e
}

// Conceal hides the references that are spelled out although they hold a secret.
func (l *Lock) Conceal(mask func(string) string) {
	l.concealSources(mask)
	for _, e := range l.Entries() {
		e.Ref = Listed(e.Ref, mask)
		l.Set(e)
	}
}

// Change is a difference between two locks. Old is empty for an entry that was added, and New for one that was removed.
type Change struct {
	store.Ref
	Old, New string
}

func (c Change) String() string {
	switch {
	case c.Old == "":
		return "+ " + c.Ref.String() + " " + c.New
	case c.New == "":
		return "- " + c.Ref.String() + " " + c.Old
	}
	return "~ " + c.Ref.String() + "\n    was " + c.Old + "\n    now " + c.New
}

// Changes lists how l differs from an older lock.
func (l *Lock) Changes(older *Lock) (changes []Change) {
	for _, e := range l.Entries() {
		if old, _ := older.Find(e.Ref); old.Digest != e.Digest {
			changes = append(changes, Change{e.Ref, old.Digest, e.Digest})
		}
	}
	for _, old := range older.Entries() {
		if _, kept := l.Find(old.Ref); !kept {
			changes = append(changes, Change{Ref: old.Ref, Old: old.Digest})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return compare(a.Ref, b.Ref) })
	return changes
}
