package store

import (
	"errors"
	"slices"
)

// Verify reads all of an entry from Entries, and returns a *DamagedError if any of it is absent or wrong.
func (s *Store) Verify(e Entry) error {
	digests, err := s.Blobs(e)
	if err != nil {
		return err
	}
	if !slices.Contains(digests, e.Digest) {
		return &DamagedError{s.path, e.Digest, "its manifest lists other content"}
	}
	for _, digest := range digests {
		if err := s.Check(digest); err != nil {
			return err
		}
	}
	return nil
}

// Pruned says what Prune removed.
type Pruned struct {
	Entries []Entry
	Bytes   int64
}

// Prune removes the entries that are unwanted or incomplete, and all content that no other entry needs.
// It returns ErrInUse while another process has the store open.
func (s *Store) Prune(unwanted func(Entry) bool) (pruned Pruned, err error) {
	if s.archive != nil {
		return pruned, ErrReadOnly
	}
	parts := []*Store{s}
	work := func() error {
		needed := map[string]bool{}
		for _, part := range parts {
			dropped, err := part.drop(unwanted, needed)
			if pruned.Entries = joined(pruned.Entries, dropped); err != nil {
				return err
			}
		}
		var failures error
		for _, part := range parts {
			freed, err := part.removeBlobsBut(needed)
			pruned.Bytes += freed
			failures = errors.Join(failures, err, part.forgetServedBut(needed))
		}
		return failures
	}
	if s.common == nil {
		err = s.alone(work)
	} else {
		parts = append(parts, s.common)
		err = s.common.alone(func() error { return s.alone(work) })
	}
	return pruned, err
}

// drop takes entries off the index, and adds to needed what the others are made of.
func (s *Store) drop(unwanted func(Entry) bool, needed map[string]bool) (dropped []Entry, err error) {
	err = s.changeIndex(func(ix *index) {
		ix.entries = slices.DeleteFunc(ix.entries, func(e Entry) bool {
			digests, err := s.Blobs(e)
			if err != nil || unwanted(e) || slices.ContainsFunc(digests, func(digest string) bool { return !s.Has(digest) }) {
				dropped = append(dropped, e)
				return true
			}
			for _, digest := range digests {
				needed[digest] = true
			}
			return false
		})
	})
	return dropped, err
}

func (s *Store) removeBlobsBut(needed map[string]bool) (freed int64, err error) {
	names, err := s.blobs.Names()
	for _, name := range names {
		digest := "sha256:" + name
		if info, statErr := s.blobs.Stat(name); statErr == nil && IsDigest(digest) && !needed[digest] {
			err = errors.Join(err, s.blobs.Remove(name))
			freed += info.Size
			s.checks.Delete(digest)
		}
	}
	return freed, err
}
