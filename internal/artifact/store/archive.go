package store

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"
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
		_, err = s.readIndex()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the bundle %s: %w", name, err)
	}
	return s, nil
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

// Export writes entries that the store lists as one tar archive. The same content gives the same bytes.
func (s *Store) Export(w io.Writer, entries []Entry) error {
	ix, digests, err := s.selection(entries)
	if err != nil {
		return err
	}
	text, err := ix.marshal()
	if err != nil {
		return err
	}
	out := tar.NewWriter(w)
	add := func(name string, content io.Reader, size int64) error {
		if err := out.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
			return err
		}
		_, err := io.Copy(out, content)
		return err
	}
	err = errors.Join(
		add(layoutName, bytes.NewBufferString(layoutContent), int64(len(layoutContent))),
		add(indexName, bytes.NewReader(text), int64(len(text))))
	if err != nil {
		return err
	}
	for _, digest := range digests {
		content, size, err := s.Open(digest)
		if err != nil {
			return err
		}
		if err := errors.Join(add(blobName(digest), content, size), content.Close()); err != nil {
			return err
		}
	}
	return out.Close()
}

// selection returns the index and the content of an archive, in order and without what belongs to one download.
func (s *Store) selection(entries []Entry) (ix index, digests []string, err error) {
	ix.format = firstFormat
	for _, e := range entries {
		if err := s.describe(&e); err != nil {
			return ix, nil, err
		}
		blobs, err := s.Blobs(e)
		if err != nil {
			return ix, nil, err
		}
		e.Asker, e.Source, e.Replaced, e.Header = "", "", time.Time{}, e.Header.Clone()
		for _, name := range []string{"Date", "ETag", "Last-Modified"} {
			e.Header.Del(name)
		}
		ix.entries, digests = append(ix.entries, e), append(digests, blobs...)
	}
	slices.SortFunc(ix.entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Reference, b.Reference), cmp.Compare(a.Platform, b.Platform))
	})
	slices.Sort(digests)
	return ix, slices.Compact(digests), nil
}
