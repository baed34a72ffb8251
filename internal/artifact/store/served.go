package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// servedDir has an empty file for each manifest or configuration, and each repository that has served it.
const servedDir = "served"

// Repository is the store as one repository of images may use it: it has only the documents that came from there.
// It is a registry.Documents.
type Repository struct {
	*Store
	sealed string
}

// Repository returns the part of the store that the named repository has served.
func (s *Store) Repository(name string) Repository { return Repository{s, s.Seal(name)} }

func (r Repository) note(digest string) string {
	return filepath.Join(r.path, servedDir, strings.TrimPrefix(digest, "sha256:")+"-"+r.sealed)
}

// Has reports whether the content is present, and the repository has served it.
func (r Repository) Has(digest string) bool {
	_, err := os.Stat(r.note(digest))
	return err == nil && r.Store.Has(digest)
}

// Write stores a document that the repository has served, and returns its digest.
func (r Repository) Write(content []byte) (string, error) {
	digest, err := r.Store.Write(content)
	if err != nil {
		return "", err
	}
	return digest, r.served(digest)
}

func (r Repository) served(digest string) error {
	return r.writeError(os.WriteFile(r.note(digest), nil, 0o600))
}

// forgetServedBut removes the notes on content that is no longer needed.
func (s *Store) forgetServedBut(needed map[string]bool) error {
	dir := filepath.Join(s.path, servedDir)
	notes, err := os.ReadDir(dir)
	for _, note := range notes {
		if digits, _, _ := strings.Cut(note.Name(), "-"); !needed["sha256:"+digits] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, note.Name())))
		}
	}
	return err
}
