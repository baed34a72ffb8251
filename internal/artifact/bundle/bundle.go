// Package bundle carries a lock file and its artifacts as an OCI layout archive, or as a chain of them of which each
// holds what is new since the one before.
package bundle

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/signature"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// Bundle is the newest archive of a chain, with the others behind it. All of their content has been verified,
// and is again as it is read.
type Bundle struct {
	*store.Store
	// Listed is what it holds, in the order of a lock file.
	Listed []store.Entry
	// Parts are the archives, oldest first.
	Parts []*Part
}

// Open reads whole archives, given in any order. It refuses any that is damaged or lacks the signature that trust asks for,
// and a chain with a gap. The caller closes the bundle.
func Open(paths []string, trust signature.Trust) (_ *Bundle, err error) {
	var parts []*Part
	defer func() {
		for i := 0; err != nil && i < len(parts); i++ {
			parts[i].Close()
		}
	}()
	for _, path := range paths {
		part, err := OpenPart(path, trust)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	chain, err := inOrder(parts)
	if err != nil {
		return nil, err
	}
	for _, part := range chain {
		if err := part.Verify(); err != nil {
			return nil, err
		}
	}
	return join(chain)
}

// join gives each line of the newest lock file the entry of the last archive that has one.
func join(chain []*Part) (*Bundle, error) {
	newest := chain[len(chain)-1]
	b := &Bundle{Store: newest.Store, Parts: chain}
	var bases []*store.Store
	for _, part := range chain[:len(chain)-1] {
		bases = append(bases, part.Store)
	}
	var lacks []error
	lines := newest.Lock.Entries()
	b.Listed = make([]store.Entry, 0, len(lines))
	for _, locked := range lines {
		if e, found := lastEntry(chain, locked); found {
			b.Listed = append(b.Listed, e)
		} else {
			lacks = append(lacks, fmt.Errorf("%s: its lock file lists it, and its index does not", locked.Ref))
		}
	}
	if lacks != nil {
		return nil, damaged(b.Path(), errors.Join(lacks...))
	}
	b.Join(bases, b.Listed)
	// An archive with no base has been found whole.
	for i := 0; bases != nil && i < len(b.Listed); i++ {
		if err := b.Verify(b.Listed[i]); err != nil {
			lacks = append(lacks, fmt.Errorf("%s: %w", b.Listed[i].Ref, err))
		}
	}
	if lacks != nil {
		return nil, diag.Errorf(diag.Pos{}, "The bundle %s leaves out what those that it builds on do not have:\n%w", b.Path(), errors.Join(lacks...)).
			WithHelp("Use the very bundle that it was made --since, or make it again since that one's lock file.")
	}
	return b, nil
}

func lastEntry(chain []*Part, locked lockfile.Entry) (store.Entry, bool) {
	for _, part := range slices.Backward(chain) {
		// An archive's index has been read, so there is no error.
		if e, found, _ := part.Find(locked.Ref, func(e store.Entry) bool { return e.Digest == locked.Digest }); found {
			e.About = locked.About
			return e, true
		}
	}
	return store.Entry{}, false
}

// Lock returns the lock file that the newest archive was made from.
func (b *Bundle) Lock() *lockfile.Lock { return b.Parts[len(b.Parts)-1].Lock }

// Covers fails unless the bundle holds all that a lock lists.
func (b *Bundle) Covers(lock *lockfile.Lock) error {
	var lacks []error
	for _, change := range lock.Changes(b.Lock()) {
		if change.New != "" {
			lacks = append(lacks, fmt.Errorf("  %s %s", change.Ref, change.New))
		}
	}
	if lacks == nil {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "The bundle %s lacks what %s lists:\n%w", b.Path(), lock.Path, errors.Join(lacks...)).WithHelp("Make a new one with `muster bundle create`.")
}
