package store

import (
	"errors"
	"os"
	"path/filepath"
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
	err = s.alone(func() error {
		needed := map[string]bool{}
		err := s.changeIndex(func(ix *index) {
			ix.entries = slices.DeleteFunc(ix.entries, func(e Entry) bool {
				digests, err := s.Blobs(e)
				if err != nil || unwanted(e) || slices.ContainsFunc(digests, func(digest string) bool { return !s.Has(digest) }) {
					pruned.Entries = append(pruned.Entries, e)
					return true
				}
				for _, digest := range digests {
					needed[digest] = true
				}
				return false
			})
		})
		if err != nil {
			return err
		}
		pruned.Bytes, err = s.removeBlobsBut(needed)
		return errors.Join(err, s.forgetServedBut(needed))
	})
	return pruned, err
}

func (s *Store) removeBlobsBut(needed map[string]bool) (freed int64, err error) {
	dir := filepath.Join(s.path, blobsDir)
	blobs, err := os.ReadDir(dir)
	for _, blob := range blobs {
		digest := "sha256:" + blob.Name()
		if info, statErr := blob.Info(); statErr == nil && IsDigest(digest) && !needed[digest] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, blob.Name())))
			freed += info.Size()
			s.checks.Delete(digest)
		}
	}
	return freed, err
}
