package store

import (
	"errors"
	"slices"
	"strings"
)

// UnknownAsker is the Asker of what format 1 had fetched with credentials or headers. It noted those by a digest
// with no key, which is not kept.
const UnknownAsker = "unknown"

// migrate brings an index of format 1 to the present one.
func (s *Store) migrate(ix *index) (err error) {
	if ix.format != firstFormat {
		return nil
	}
	var kept []Entry
	for _, e := range ix.entries {
		if e.Kind == Image {
			err = errors.Join(err, s.noteServed(e))
		} else if borrowed(e, kept) {
			continue
		}
		if e.Asker != "" {
			e.Asker = UnknownAsker
		}
		kept = append(kept, e)
	}
	for i, e := range kept {
		if e.Kind == File {
			e.Source, e.Location = s.Source("", e.Location), LocationOf(e.Reference, e.Location, e.Header)
		}
		kept[i] = s.concealed(e)
	}
	ix.entries, ix.format = kept, format
	return err
}

// borrowed recognizes the entry that format 1 made for an address which it never asked, because another address
// had served the same digest. It has none of a server's headers.
func borrowed(e Entry, earlier []Entry) bool {
	return len(e.Header) == 1 && e.Header.Get("Content-Length") != "" && e.Asker == "" &&
		slices.ContainsFunc(earlier, func(other Entry) bool { return other.Digest == e.Digest })
}

func (s *Store) noteServed(image Entry) (err error) {
	name, _, _ := strings.Cut(image.Reference, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name = name[:colon]
	}
	manifest, _ := s.Manifest(image.Digest) // a damaged one is fetched again
	for _, digest := range []string{image.Digest, image.Index, manifest.Config.Digest} {
		if IsDigest(digest) {
			err = errors.Join(err, s.Repository(name).served(digest))
		}
	}
	return err
}
