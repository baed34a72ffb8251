package store

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"time"
)

// Packing is what goes into an archive.
type Packing struct {
	// Entries are some that the store has the content of.
	Entries     []Entry
	Attachments []Attachment
}

// Attachment is a document about the entries. In the layout it is an artifact of one file, with that name.
type Attachment struct {
	Name, MediaType string
	Content         []byte
}

// Export writes one tar archive. The same content gives the same bytes.
func (s *Store) Export(w io.Writer, p Packing) error {
	ix, digests, err := s.selection(p.Entries)
	if err != nil {
		return err
	}
	made := map[string][]byte{}
	for _, a := range p.Attachments {
		if ix.attachments[a.Name], err = a.wrap(made); err != nil {
			return err
		}
	}
	digests = slices.AppendSeq(digests, maps.Keys(made))
	slices.Sort(digests)
	text, err := ix.marshal()
	if err != nil {
		return err
	}
	out := packer{tar.NewWriter(w)}
	if err := errors.Join(out.addBytes(layoutName, []byte(layoutContent)), out.addBytes(indexName, text)); err != nil {
		return err
	}
	for _, digest := range slices.Compact(digests) {
		if content, found := made[digest]; found {
			err = out.addBytes(blobName(digest), content)
		} else {
			err = out.addBlob(s, digest)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// wrap adds to blobs all that the attachment is made of, and returns its manifest.
func (a Attachment) wrap(blobs map[string][]byte) (Descriptor, error) {
	add := func(mediaType string, content []byte) Descriptor {
		digest := DigestOf(content)
		blobs[digest] = content
		return Descriptor{MediaType: mediaType, Digest: digest, Size: int64(len(content))}
	}
	manifest, err := json.Marshal(Manifest{
		SchemaVersion: 2, MediaType: manifestType, ArtifactType: a.MediaType,
		Config: add(emptyType, []byte(emptyConfig)), Layers: []Descriptor{add(a.MediaType, a.Content)},
	})
	return add(manifestType, manifest), err
}

type packer struct{ *tar.Writer }

func (p packer) add(name string, content io.Reader, size int64) error {
	if err := p.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
		return err
	}
	_, err := io.Copy(p, content)
	return err
}

func (p packer) addBytes(name string, content []byte) error {
	return p.add(name, bytes.NewReader(content), int64(len(content)))
}

func (p packer) addBlob(s *Store, digest string) error {
	content, size, err := s.Open(digest)
	if err != nil {
		return err
	}
	return errors.Join(p.add(blobName(digest), content, size), content.Close())
}

// selection returns the index and the content of an archive, without what belongs to one download.
func (s *Store) selection(entries []Entry) (ix index, digests []string, err error) {
	ix.format, ix.attachments = archiveFormat, map[string]Descriptor{}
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
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reference, b.Reference), cmp.Compare(a.Platform, b.Platform))
	})
	return ix, digests, nil
}
