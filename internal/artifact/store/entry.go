package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"muster/internal/base/credential"
)

// Kind says what an artifact is. All but an image are stored as one file, which may have parts.
type Kind string

// The kinds of artifact.
const (
	File       Kind = "file"
	Image      Kind = "image"
	Role       Kind = "role"
	Collection Kind = "collection"
	Git        Kind = "git"
	// A Package is one of apt, dnf or pip, and an Index is what a package manager reads to find and to trust it.
	Package Kind = "package"
	Index   Kind = "index"
)

// About says what an artifact is beyond its reference. Each kind fills the fields that it has.
type About struct {
	// Manager is apt, dnf or pip.
	Manager string `json:"manager,omitempty"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Arch is the manager's own word for the architecture.
	Arch string `json:"arch,omitempty"`
	// Python is the versions of Python that a package of pip's requires.
	Python string `json:"python,omitempty"`
	// From is where the artifact is fetched, when the reference is only a name.
	From   string `json:"from,omitempty"`
	Commit string `json:"commit,omitempty"`
	// GitRef is the branch or tag that led to Commit, and Object what it pointed to, if that was something else.
	GitRef string `json:"ref,omitempty"`
	Object string `json:"object,omitempty"`
	// Via is the kind of place that a role or a collection is from.
	Via string `json:"via,omitempty"`
	// Content is the digest of its files, once they are installed.
	Content string `json:"content,omitempty"`
}

// Ref names an artifact as a task asks for it.
type Ref struct {
	Kind Kind `json:"kind"`
	// Reference is a URL, or an image's full name.
	Reference string `json:"reference"`
	// Platform is the one asked for, such as linux/arm/v7. It is empty for a file, whose URL says it all.
	Platform string `json:"platform,omitempty"`
}

// String leaves out what looks like a credential.
func (r Ref) String() string {
	if r.Platform == "" {
		return credential.MaskText(credential.MaskURL(r.Reference))
	}
	return r.Reference + " for " + r.Platform
}

// Entry says what a Ref resolved to.
type Entry struct {
	Ref
	// Digest is of a file's content, or of an image's manifest for the one platform.
	Digest string `json:"digest"`
	// Size is of a file, or of an image's configuration and layers.
	Size int64 `json:"size"`
	// Index is the digest of the list of platforms that an image was chosen from, if any.
	Index string `json:"index,omitempty"`
	About About  `json:"about,omitzero"`
	// Parts are further content, such as a repository's packs, which Digest does not cover and Size does.
	Parts []Descriptor `json:"parts,omitempty"`

	// Private says that the reference holds a secret which does not look like one, so that none of it may be listed.
	Private bool `json:"-"`
	// Reached is where redirects have just led, if a request was made. It is never stored.
	Reached string `json:"-"`
	// Hearsay says that another user could have written the entry. Only its content can be verified.
	Hearsay bool `json:"-"`
	// Sealed stands for the whole reference, when the index lists only a part of it.
	Sealed string `json:"sealed,omitempty"`

	// Location is as LocationOf gives it, and Source is sealed and says exactly which server and file answered.
	Location string `json:"location,omitempty"`
	Source   string `json:"source,omitempty"`
	// Header holds the server's headers that name and date the file.
	Header http.Header `json:"header,omitempty"`
	// Replaced is when the file was found to have taken another's place, if its own date is from before that one's time.
	Replaced time.Time `json:"replaced,omitzero"`
	// Sums holds a file's other checksums, by algorithm.
	Sums map[string]string `json:"sums,omitempty"`
	// Asker tells apart requests for one URL that differ in their login or their headers, and what a mirror served.
	Asker string `json:"asker,omitempty"`

	// manifest is the image's own, or one that wraps the file. listed is what the index points to: the same,
	// or an OCI index around a manifest in Docker's format, which skopeo and podman would pass over.
	manifest, listed Descriptor
}

// LocationOf returns what is kept of the address that redirects led to, any part of which may grant access:
// its last segment, and only if that gives the file another name than the reference or a header does.
func LocationOf(reference, reached string, header http.Header) string {
	last := func(address string) string {
		address, _, _ = strings.Cut(address, "?")
		return address[max(strings.LastIndexByte(address, '/'), 0):]
	}
	name := last(reached)
	if name == last(reference) || strings.Contains(header.Get("Content-Disposition"), "filename") {
		return ""
	}
	return credential.MaskText(credential.MaskURL(name))
}

// Descriptor points to content, as OCI defines it.
type Descriptor struct {
	MediaType   string            `json:"mediaType"`
	Digest      string            `json:"digest"`
	Size        int64             `json:"size"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Manifest is the part of an OCI or Docker manifest that says what an artifact is made of.
type Manifest struct {
	SchemaVersion int          `json:"schemaVersion"`
	MediaType     string       `json:"mediaType"`
	ArtifactType  string       `json:"artifactType,omitempty"`
	Config        Descriptor   `json:"config"`
	Layers        []Descriptor `json:"layers"`
}

// Blobs returns the configuration and the layers.
func (m Manifest) Blobs() []Descriptor { return append([]Descriptor{m.Config}, m.Layers...) }

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	indexType    = "application/vnd.oci.image.index.v1+json"
	fileType     = "application/vnd.muster.file.v1"
	emptyType    = "application/vnd.oci.empty.v1+json"
	emptyConfig  = "{}"
)

// ParseManifest reads a manifest.
func ParseManifest(content []byte) (Manifest, error) {
	m := Manifest{MediaType: manifestType}
	if err := json.Unmarshal(content, &m); err != nil {
		return m, fmt.Errorf("the manifest is not valid: %w", err)
	}
	for _, blob := range m.Blobs() {
		if !IsDigest(blob.Digest) || blob.Size < 0 {
			return m, fmt.Errorf("the manifest is not valid: it lists %q with %d bytes", blob.Digest, blob.Size)
		}
	}
	return m, nil
}

// Manifest reads a stored manifest.
func (s *Store) Manifest(digest string) (Manifest, error) {
	content, err := s.Read(digest)
	if err != nil {
		return Manifest{}, err
	}
	return ParseManifest(content)
}

// ManifestDescriptor points to the manifest of an entry that came from Entries.
func (e Entry) ManifestDescriptor() Descriptor { return e.manifest }

// Name is what tools such as skopeo call the entry.
func (e Entry) Name() string {
	if e.Kind != Image {
		return string(e.Kind) + "/" + strings.TrimPrefix(DigestOf([]byte(cmp.Or(e.Sealed, e.Reference))), "sha256:")[:16]
	}
	return cmp.Or(e.Sealed, e.Reference) + "+" + strings.ReplaceAll(e.Platform, "/", "-")
}

// Add lists content that has been written, as the newest for its Ref.
func (s *Store) Add(e Entry) error {
	if err := s.describe(&e); err != nil {
		return err
	}
	defer s.Touch(e)
	return s.list(s.concealed(e), s.keys(e.Ref))
}

func (s *Store) describe(e *Entry) (err error) {
	e.manifest, err = s.manifestOf(*e)
	if e.listed = e.manifest; err == nil && e.manifest.MediaType != manifestType {
		e.listed, err = s.writeDocument(indexType, indexDocument{SchemaVersion: 2, MediaType: indexType, Manifests: []Descriptor{e.manifest}})
	}
	return err
}

func (s *Store) manifestOf(e Entry) (Descriptor, error) {
	if e.Kind == Image {
		content, err := s.Read(e.Digest)
		if err != nil {
			return Descriptor{}, err
		}
		m, err := ParseManifest(content)
		return Descriptor{MediaType: m.MediaType, Digest: e.Digest, Size: int64(len(content))}, err
	}
	config, err := s.Write([]byte(emptyConfig))
	if err != nil {
		return Descriptor{}, err
	}
	file := Descriptor{MediaType: "application/octet-stream", Digest: e.Digest, Size: e.Size}
	for _, part := range e.Parts {
		file.Size -= part.Size
	}
	return s.writeDocument(manifestType, Manifest{
		SchemaVersion: 2, MediaType: manifestType, ArtifactType: fileType,
		Config: Descriptor{MediaType: emptyType, Digest: config, Size: int64(len(emptyConfig))},
		Layers: append([]Descriptor{file}, e.Parts...),
	})
}

func (s *Store) writeDocument(mediaType string, document any) (Descriptor, error) {
	content, err := json.Marshal(document)
	if err != nil {
		return Descriptor{}, err
	}
	digest, err := s.Write(content)
	return Descriptor{MediaType: mediaType, Digest: digest, Size: int64(len(content))}, err
}

// Blobs returns the digests of all that an entry from Entries is made of.
func (s *Store) Blobs(e Entry) ([]string, error) {
	m, err := s.Manifest(e.manifest.Digest)
	if err != nil {
		return nil, err
	}
	digests := slices.Compact([]string{e.manifest.Digest, e.listed.Digest})
	if e.Index != "" {
		digests = append(digests, e.Index)
	}
	for _, blob := range m.Blobs() {
		digests = append(digests, blob.Digest)
	}
	return digests, nil
}

// Touch notes that an entry has been used.
func (s *Store) Touch(e Entry) {
	if s.archive == nil && IsDigest(e.Digest) {
		_ = s.holder(e.Digest).blobs.Touch(digits(e.Digest)) // at worst it is pruned early
	}
}

// LastUsed returns when an entry was last added or touched. It is zero when that is not known.
func (s *Store) LastUsed(e Entry) time.Time {
	if s.archive != nil {
		return time.Time{}
	}
	info, err := s.holder(e.Digest).blobs.Stat(digits(e.Digest))
	if err != nil {
		return time.Time{}
	}
	return time.Unix(info.Mtim.Unix())
}
