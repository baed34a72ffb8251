package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"syscall"
)

const (
	// format is the version of what muster adds to a folder's layout.
	format      = "2"
	firstFormat = "1"
	// archiveFormat has a name of its own, since a release that reads folders of format 2 would take "2" for one of those.
	archiveFormat        = "bundle-2"
	attachmentAnnotation = "dev.muster.attachment"
	sinceAnnotation      = "dev.muster.since"
	sinceNameAnnotation  = "dev.muster.since.name"
	formatAnnotation     = "dev.muster.format"
	entryAnnotation      = "dev.muster.entry"
	nameAnnotation       = "org.opencontainers.image.ref.name"
	maxIndex             = 64 << 20
)

// index holds the entries, oldest first.
type index struct {
	format  string
	entries []Entry
	// attachments has the manifests of what an archive says about its entries, by name.
	attachments map[string]Descriptor
	since       Base
}

type indexDocument struct {
	SchemaVersion int               `json:"schemaVersion"`
	MediaType     string            `json:"mediaType"`
	Manifests     []Descriptor      `json:"manifests"`
	Annotations   map[string]string `json:"annotations,omitempty"`
}

// annotated is an entry as its annotation holds it.
type annotated struct {
	Entry
	// Wrapped is the manifest, when that is not what the index points to.
	Wrapped *Descriptor `json:"wrapped,omitempty"`
}

func readIndexFrom(content io.Reader, size int64) (index, error) {
	text, err := readWhole(indexName, content, size, maxIndex)
	if err != nil {
		return index{}, err
	}
	return parseIndex(text)
}

func parseIndex(text []byte) (ix index, err error) {
	var document struct {
		Manifests   json.RawMessage
		Annotations map[string]string
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return index{}, fmt.Errorf("%s is damaged: %w", indexName, err)
	}
	switch ix.format = document.Annotations[formatAnnotation]; ix.format {
	case format, firstFormat:
	case archiveFormat:
		ix.attachments = map[string]Descriptor{}
		ix.since = Base{document.Annotations[sinceNameAnnotation], document.Annotations[sinceAnnotation]}
	case "":
		return index{}, errors.New("it is an OCI layout that muster did not write")
	default:
		return index{}, fmt.Errorf("it has format %q, and this muster reads formats %s and %s; use a newer muster", ix.format, format, archiveFormat)
	}
	if err := ix.parseManifests(document.Manifests); err != nil {
		return index{}, fmt.Errorf("%s is damaged: %w", indexName, err)
	}
	return ix, nil
}

// parseManifests takes them one at a time, so that a long list of nonsense ends at its first.
func (ix *index) parseManifests(text []byte) error {
	list := json.NewDecoder(bytes.NewReader(text))
	if opening, _ := list.Token(); opening != nil && opening != json.Delim('[') {
		return errors.New("its manifests are no list")
	}
	for list.More() {
		var listed Descriptor
		if err := list.Decode(&listed); err != nil {
			return err
		}
		if name := listed.Annotations[attachmentAnnotation]; name != "" && ix.attachments != nil && IsDigest(listed.Digest) {
			ix.attachments[name] = listed
		} else if e, ok := entryOf(listed); ok {
			ix.entries = append(ix.entries, e)
		} else {
			return fmt.Errorf("it does not say what %.80q is", listed.Digest)
		}
	}
	return nil
}

func entryOf(listed Descriptor) (Entry, bool) {
	var e annotated
	if json.Unmarshal([]byte(listed.Annotations[entryAnnotation]), &e) != nil || !IsDigest(e.Digest) {
		return Entry{}, false
	}
	listed.Annotations = nil
	e.listed, e.manifest = listed, *cmp.Or(e.Wrapped, &listed)
	return e.Entry, true
}

// descriptor is the inverse of entryOf.
func (e Entry) descriptor() (Descriptor, error) {
	note := annotated{Entry: e}
	if e.listed.Digest != e.manifest.Digest {
		note.Wrapped = &e.manifest
	}
	text, err := json.Marshal(note)
	e.listed.Annotations = map[string]string{entryAnnotation: string(text)}
	return e.listed, err
}

// marshal writes the manifests one at a time, since a long list of them would take many times its text in memory.
func (ix index) marshal() ([]byte, error) {
	annotations := map[string]string{formatAnnotation: ix.format}
	if ix.since != (Base{}) {
		annotations[sinceNameAnnotation], annotations[sinceAnnotation] = ix.since.Name, ix.since.Fingerprint
	}
	frame, err := json.Marshal(indexDocument{SchemaVersion: 2, MediaType: indexType, Manifests: []Descriptor{}, Annotations: annotations})
	if err != nil {
		return nil, err
	}
	within := bytes.IndexByte(frame, '[') + 1
	texts := [][]byte{frame[:within]}
	for listed, err := range ix.manifests {
		text, marshalErr := json.Marshal(listed)
		if err := cmp.Or(err, marshalErr); err != nil {
			return nil, err
		}
		texts = append(texts, text, []byte(","))
	}
	text := slices.Concat(append(texts[:max(len(texts)-1, 1)], frame[within:])...)
	if len(text) > maxIndex {
		return nil, fmt.Errorf("%d entries are more than %s can list in %d bytes", len(ix.entries), indexName, maxIndex)
	}
	return text, nil
}

func (ix index) manifests(yield func(Descriptor, error) bool) {
	// A name has to be unique, so it goes to the newest.
	newest := map[string]int{}
	for i, e := range ix.entries {
		newest[e.Name()] = i
	}
	for i, e := range ix.entries {
		listed, err := e.descriptor()
		if name := e.Name(); newest[name] == i {
			listed.Annotations[nameAnnotation] = name
		}
		if !yield(listed, err) {
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ix.attachments)) {
		listed := ix.attachments[name]
		listed.Annotations = map[string]string{attachmentAnnotation: name, nameAnnotation: name}
		if !yield(listed, nil) {
			return
		}
	}
}

func (s *Store) changeIndex(change func(*index)) error {
	return s.withIndexLock(func() error { return s.rewriteIndex(change) })
}

func (s *Store) rewriteIndex(change func(*index)) error {
	// A journal that outlived the change would bring back what that removes.
	if err := s.fold(); err != nil {
		return err
	}
	ix, err := s.readIndex()
	if errors.Is(err, fs.ErrNotExist) {
		ix.format = format
	} else if err != nil {
		return err
	}
	if err := s.migrate(&ix); err != nil {
		return err
	}
	change(&ix)
	return s.writeIndex(ix)
}

func (s *Store) writeIndex(ix index) error {
	text, err := ix.marshal()
	if err != nil {
		return err
	}
	return s.replace(indexName, text)
}

func (s *Store) withIndexLock(work func() error) error {
	if s.archive != nil {
		return ErrReadOnly
	}
	s.indexMu.Lock()
	defer s.indexMu.Unlock()
	file, err := s.top.OpenShared(indexLock)
	if err != nil {
		return s.writeError(err)
	}
	defer file.Close()
	if err := lock(file, syscall.LOCK_EX); err != nil {
		return s.writeError(err)
	}
	return work()
}
