package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// archive is a tar file that is read in place.
type archive struct {
	file    *os.File
	members map[string]extent
}

type extent struct{ offset, size int64 }

// OpenArchive returns the read-only store in a tar file that Export wrote. It reads the index but no content.
func OpenArchive(name string) (*Store, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot use the bundle: %w", err)
	}
	s := &Store{path: name, archive: &archive{file: file, members: map[string]extent{}}}
	if err = s.archive.scan(); err == nil {
		err = s.listArchive()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the bundle %s: %w", name, err)
	}
	return s, nil
}

func (s *Store) listArchive() error {
	content, size, err := s.open(indexName)
	if err != nil {
		return err
	}
	ix, err := readIndexFrom(content, size)
	s.listed = newListing(ix)
	return err
}

func (a *archive) scan() error {
	members := tar.NewReader(a.file)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("it is not a whole tar archive: %w", err)
		}
		offset, err := a.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg {
			a.members[path.Clean(header.Name)] = extent{offset, header.Size}
		}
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
