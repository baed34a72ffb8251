package store

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// servedDir has an empty file for each manifest or configuration, and each repository that has served it.
const servedDir = "served"

// Repository is the store as one repository of images may use it: it has only the documents that came from there.
// It is a registry.Documents.
type Repository struct {
	*Store
	sealed string
	// Secret says that the name may grant access, so nothing is shared.
	Secret bool
}

// Repository returns the part of the store that the named repository has served.
func (s *Store) Repository(name string) Repository { return Repository{Store: s, sealed: s.Seal(name)} }

func (r Repository) note(digest string) string { return digits(digest) + "-" + r.sealed }

func (r Repository) noted(digest string) bool {
	_, err := r.notes.Stat(r.note(digest))
	return err == nil
}

func (r Repository) inCommon() Repository { return Repository{Store: r.common, sealed: r.sealed} }

// Has reports whether the content is present, and the repository has served it.
func (r Repository) Has(digest string) bool {
	return r.Store.Has(digest) && (r.noted(digest) || r.common != nil && r.inCommon().noted(digest))
}

// Write stores a document that the repository has served, and returns its digest. public says that it took no credentials.
func (r Repository) Write(content []byte, public bool) (string, error) {
	digest, err := r.Store.Write(content)
	if err == nil {
		err = r.served(digest)
	}
	if err == nil && public && !r.Secret && r.common != nil {
		err = cmp.Or(r.Share(digest), r.inCommon().served(digest))
	}
	return digest, err
}

func (r Repository) served(digest string) error {
	note, err := r.notes.Create(r.note(digest))
	if err == nil {
		err = note.Close()
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return r.writeError(err)
}

// Add lists an image, for the other users too if the repository has served all of it without credentials.
func (r Repository) Add(e Entry) error {
	if err := r.Store.Add(e); err != nil || r.common == nil || !r.inCommon().noted(e.Digest) {
		return err
	}
	manifest, err := r.Manifest(e.Digest)
	lacking := func(blob Descriptor) bool { return !r.common.holds(blob.Digest) }
	if err != nil || slices.ContainsFunc(manifest.Blobs(), lacking) || e.Index != "" && !r.common.holds(e.Index) {
		return err
	}
	return r.ShareEntry(e)
}

// forgetServedBut removes the notes on content that is no longer needed.
func (s *Store) forgetServedBut(needed map[string]bool) error {
	notes, err := s.notes.Names()
	for _, note := range notes {
		if digits, _, _ := strings.Cut(note, "-"); !needed["sha256:"+digits] {
			err = errors.Join(err, s.notes.Remove(note))
		}
	}
	return err
}
