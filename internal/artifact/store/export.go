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
	"strings"
	"time"
)

// Packing is what goes into an archive.
type Packing struct {
	// Entries are some that the store has the content of.
	Entries     []Entry
	Attachments []Attachment
	// Since names the archive that has the files and layers in Omit, which are left out.
	Since Base
	Omit  map[string]bool
	// Sign may be nil.
	Sign Signer
}

// Base names an archive that another builds on.
type Base struct{ Name, Fingerprint string }

// Signer returns the signature of an index, or nil for none.
type Signer func(index []byte) ([]byte, error)

// Attachment is a document about the entries. In the layout it is an artifact of one file, with that name.
type Attachment struct {
	Name, MediaType string
	Content         []byte
}

// Export writes one tar archive. The same content gives the same bytes.
func (s *Store) Export(w io.Writer, p Packing) error {
	ix, digests, err := s.selection(p)
	if err != nil {
		return err
	}
	made := map[string][]byte{}
	for _, a := range p.Attachments {
		if ix.attachments[a.Name], err = a.wrap(made); err != nil {
			return err
		}
	}
	text, err := ix.marshal()
	if err != nil {
		return err
	}
	return s.pack(w, text, p.Sign, slices.AppendSeq(digests, maps.Keys(made)), made)
}

// Repack writes an archive again, with another signature.
func (s *Store) Repack(w io.Writer, sign Signer) error {
	text, err := s.archive.read(indexName, maxIndex)
	if err != nil {
		return err
	} else if DigestOf(text) != s.archive.indexDigest {
		return &DamagedError{s.path, indexName, "it was changed while in use"}
	}
	var digests []string
	for name := range s.archive.members {
		if digits, ok := strings.CutPrefix(name, blobsDir+"/"); ok {
			digests = append(digests, "sha256:"+digits)
		}
	}
	return s.pack(w, text, sign, digests, nil)
}

// pack takes the content of the digests from made, or else from the store.
func (s *Store) pack(w io.Writer, index []byte, sign Signer, digests []string, made map[string][]byte) (err error) {
	var signature []byte
	if sign != nil {
		if signature, err = sign(index); err != nil {
			return err
		}
	}
	out := packer{tar.NewWriter(w), make([]byte, pieceSize)}
	err = cmp.Or(out.addBytes(layoutName, []byte(layoutContent)), out.addBytes(indexName, index))
	if err == nil && signature != nil {
		err = out.addBytes(signatureName, signature)
	}
	if err != nil {
		return err
	}
	slices.Sort(digests)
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

type packer struct {
	*tar.Writer
	buffer []byte
}

func (p packer) add(name string, content io.Reader, size int64) error {
	if err := p.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
		return err
	}
	_, err := io.CopyBuffer(p, struct{ io.Reader }{content}, p.buffer)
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
func (s *Store) selection(p Packing) (ix index, digests []string, err error) {
	ix = index{format: archiveFormat, entries: make([]Entry, 0, len(p.Entries)), attachments: map[string]Descriptor{}, since: p.Since}
	for _, e := range p.Entries {
		if err := s.describe(&e); err != nil {
			return ix, nil, err
		}
		blobs, err := s.Blobs(e)
		if err != nil {
			return ix, nil, err
		}
		// Without its manifest, an archive could not be verified on its own.
		blobs = slices.DeleteFunc(blobs, func(digest string) bool { return p.Omit[digest] && digest != e.manifest.Digest })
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
