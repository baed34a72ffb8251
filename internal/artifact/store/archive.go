package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	// signatureName vouches for the index, whose digests vouch for all else.
	signatureName = indexName + ".sig"
	maxSignature  = 64 << 10
	// An index of the largest size names fewer blobs than maxMembers, and none with so long a name.
	maxMembers = 400_000
	maxName    = 128
)

// archive is a tar file that is read in place.
type archive struct {
	file    *os.File
	members map[string]extent
	// indexDigest is of the index as it was read.
	indexDigest string
	// bases have the content that this archive leaves out.
	bases []*Store
}

type extent struct{ offset, size int64 }

// Vouch judges an archive's index before that is parsed. The signature is nil if there is none.
type Vouch func(index, signature []byte) error

// OpenArchive returns the read-only store in a tar file that Export wrote. It reads the index but no content.
func OpenArchive(name string, vouch Vouch) (*Store, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot use the bundle: %w", err)
	}
	s := &Store{path: name, archive: &archive{file: file, members: map[string]extent{}}}
	if err = s.archive.scan(); err == nil {
		err = s.listArchive(vouch)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the bundle %s: %w", name, err)
	}
	return s, nil
}

func (s *Store) listArchive(vouch Vouch) error {
	text, err := s.archive.read(indexName, maxIndex)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it has no %s", indexName)
	} else if err != nil {
		return err
	}
	signature, err := s.archive.read(signatureName, maxSignature)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := vouch(text, signature); err != nil {
		return err
	}
	ix, err := parseIndex(text)
	s.listed, s.archive.indexDigest = newListing(ix), DigestOf(text)
	return err
}

// scan refuses whatever tar, or another reader of layouts, could take differently.
func (a *archive) scan() error {
	members := tar.NewReader(a.file)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("it is not a whole tar archive: %w", err)
		}
		name := path.Clean(header.Name)
		_, twice := a.members[name]
		switch {
		case len(name) > maxName:
			return fmt.Errorf("the name of its member %.60q... is too long", name)
		case !fs.ValidPath(name) || slices.Contains(strings.Split(header.Name, "/"), ".."):
			return fmt.Errorf("its member %q leads out of the archive", header.Name)
		case header.Typeflag == tar.TypeDir:
			continue
		case header.Typeflag != tar.TypeReg:
			return fmt.Errorf("its member %q is a link or a special file", name)
		case twice:
			return fmt.Errorf("it has the member %q twice", name)
		case len(a.members) == maxMembers:
			return fmt.Errorf("it has more than %d members", maxMembers)
		}
		offset, err := a.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		a.members[name] = extent{offset, header.Size}
	}
}

type member struct{ *io.SectionReader }

func (member) Close() error { return nil }

func (a *archive) open(name string) (file, int64, error) {
	at, ok := a.members[name]
	if !ok {
		return nil, 0, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return member{io.NewSectionReader(a.file, at.offset, at.size)}, at.size, nil
}

func (a *archive) read(name string, limit int64) ([]byte, error) {
	content, size, err := a.open(name)
	if err != nil {
		return nil, err
	}
	return readWhole(name, content, size, limit)
}

// base returns the archive to take content from, if that is another.
func (s *Store) base(digest string) *Store {
	if s.archive == nil || len(s.archive.bases) == 0 || s.holds(digest) {
		return nil
	}
	for _, base := range s.archive.bases {
		if base.holds(digest) {
			return base
		}
	}
	return nil
}

// Join makes an archive list other entries, and find in the bases what it lacks. It is for an archive that is not
// yet in use, which from then on closes the bases.
func (s *Store) Join(bases []*Store, entries []Entry) {
	s.archive.bases, s.listed.entries = bases, entries
	s.listed = newListing(s.listed.index)
}

// Since returns the Since of the Packing that an archive was made from.
func (s *Store) Since() Base { return s.listed.since }

// Attachment returns a document that an archive carries beside its entries. It is nil if there is none of that name.
func (s *Store) Attachment(name string) ([]byte, error) {
	listed, found := s.listed.attachments[name]
	if !found {
		return nil, nil
	}
	manifest, err := s.Manifest(listed.Digest)
	if err != nil {
		return nil, err
	}
	if len(manifest.Layers) != 1 {
		return nil, fmt.Errorf("the manifest of %s lists %d files", name, len(manifest.Layers))
	}
	return s.readUpTo(manifest.Layers[0].Digest, maxIndex)
}

// VerifyArchive reads all that an archive lists, and returns the names of the members that its index does not
// account for. What an archive with a base leaves out is not missed.
func (s *Store) VerifyArchive() (strays []string, err error) {
	unlisted := maps.Clone(s.archive.members)
	delete(unlisted, indexName)
	delete(unlisted, signatureName)
	if layout, _ := s.archive.read(layoutName, maxSignature); string(layout) == layoutContent {
		delete(unlisted, layoutName)
	}
	verify := func(e Entry) error {
		digests, err := s.Blobs(e)
		if err == nil && !slices.Contains(digests, e.Digest) {
			err = &DamagedError{s.path, e.Digest, "its manifest lists other content"}
		}
		for _, digest := range digests {
			if err == nil && (s.Since() == Base{} || s.holds(digest)) {
				err = s.Check(digest)
			}
			delete(unlisted, blobName(digest))
		}
		return err
	}
	var failures []error
	for _, e := range s.listed.entries {
		if err := verify(e); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.Ref, err))
		}
	}
	for name, listed := range s.listed.attachments {
		if err := verify(Entry{Digest: listed.Digest, manifest: listed, listed: listed}); err != nil {
			failures = append(failures, fmt.Errorf("%q: %w", name, err))
		}
	}
	return slices.Sorted(maps.Keys(unlisted)), errors.Join(failures...)
}
