// Package bundle carries the artifacts of a lock file as one OCI layout archive.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
)

const (
	parallelArtifacts = 4
	lockType          = "application/vnd.muster.lock"
)

// Create writes all that a lock lists to path, fetching what the store lacks. It returns what it wrote.
func Create(ctx context.Context, options artifact.Options, lock *lockfile.Lock, path string) ([]store.Entry, error) {
	options.Pins = lockfile.Pins{Lock: lock}
	fetcher := artifact.New(options)
	defer fetcher.Close()
	s, err := fetcher.Store()
	if err != nil {
		return nil, err
	}
	locked := lock.Entries()
	entries, failures := make([]store.Entry, len(locked)), make([]error, len(locked))
	var group errgroup.Group
	group.SetLimit(parallelArtifacts)
	for i, e := range locked {
		group.Go(func() error {
			entries[i], failures[i] = gather(ctx, fetcher, s, e)
			entries[i].About = e.About
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return nil, errors.Join(failures...)
	}
	lock.Conceal(nil)
	packing := store.Packing{Entries: entries, Attachments: []store.Attachment{{Name: lockfile.DefaultName, MediaType: lockType, Content: []byte(lock.AsRead())}}}
	// What was fetched with credentials is for this user alone.
	private := atomicfile.Options{Mode: 0o600, Durability: atomicfile.SyncFile, FollowLinks: true}
	if err := atomicfile.Fill(path, private, func(draft *os.File) error { return s.Export(draft, packing) }); err != nil {
		return nil, fmt.Errorf("Cannot write the bundle %s: %w", path, err)
	}
	return entries, nil
}

func gather(ctx context.Context, fetcher *artifact.Fetcher, s *store.Store, locked lockfile.Entry) (store.Entry, error) {
	if !locked.IsHidden() {
		entry, err := locked.Fetch(ctx, fetcher, true)
		entry.Ref = lockfile.Listed(entry.Ref, nil)
		return entry, err
	}
	stored, found, err := s.Find(locked.Ref, func(e store.Entry) bool { return !e.Hearsay && e.Digest == locked.Digest })
	if err == nil && !found {
		err = fmt.Errorf("%s holds a secret, so it can only come from the store; `muster lock PLAYBOOK` puts it there", locked.Ref)
	}
	return stored, err
}

// Bundle is an archive of which all the content has been verified.
type Bundle struct {
	*store.Store
	// Listed is what it holds, in the order of a lock file.
	Listed []store.Entry
	lock   *lockfile.Lock
}

// Open reads a whole bundle, and refuses one that is damaged. The caller closes it.
func Open(path string) (*Bundle, error) {
	s, err := store.OpenArchive(path)
	if err != nil {
		return nil, err
	}
	entries, err := s.Entries()
	slices.Reverse(entries)
	for _, e := range entries {
		if damage := s.Verify(e); damage != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", e.Ref, damage))
		}
	}
	b := &Bundle{Store: s, Listed: entries}
	if err == nil {
		b.lock, err = readLock(s, entries)
	}
	if err != nil {
		s.Close()
		return nil, diag.Errorf(diag.Pos{}, "The bundle %s is damaged:\n%w", path, err).WithHelp("Copy it again, or make a new one with `muster bundle create`.")
	}
	return b, nil
}

// readLock returns the lock file that an archive carries. For format 1, which has none, it lists the entries.
func readLock(s *store.Store, entries []store.Entry) (*lockfile.Lock, error) {
	text, err := s.Attachment(lockfile.DefaultName)
	if err != nil {
		return nil, err
	} else if text != nil {
		return lockfile.Parse(&diag.Source{Path: s.Path(), Text: string(text)})
	}
	lock := lockfile.New(s.Path())
	lock.First = true
	for _, e := range entries {
		lock.Set(lockfile.Entry{Ref: e.Ref, Digest: e.Digest, About: e.About})
	}
	return lock, nil
}

// Lock returns the lock file that the bundle was made from.
func (b *Bundle) Lock() *lockfile.Lock { return b.lock }

// Covers fails unless the bundle holds all that a lock lists.
func (b *Bundle) Covers(lock *lockfile.Lock) error {
	var lacks error
	for _, change := range lock.Changes(b.Lock()) {
		if change.New != "" {
			lacks = errors.Join(lacks, fmt.Errorf("  %s %s", change.Ref, change.New))
		}
	}
	if lacks == nil {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "The bundle %s lacks what %s lists:\n%w", b.Path(), lock.Path, lacks).WithHelp("Make a new one with `muster bundle create`.")
}
