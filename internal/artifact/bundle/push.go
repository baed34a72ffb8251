package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
)

const parallelPushes = 8

// Pushed says where one reference of a bundle went.
type Pushed struct {
	From string
	// To has the digest that the registry now serves, which is a new one for an index of fewer platforms than the original's.
	To registry.Reference
}

// parcel is one reference with all of its platforms.
type parcel struct {
	Pushed
	entries []store.Entry
}

// Push copies the bundle under a registry, which may have a path, and calls done for each reference.
// An image keeps its path and tag, and all else becomes an OCI artifact in the repository muster/files.
func (b *Bundle) Push(ctx context.Context, client *registry.Client, under string, done func(Pushed) error) error {
	parcels, err := address(b.Listed, strings.TrimSuffix(under, "/"))
	if err != nil {
		return err
	}
	// One pusher remembers its login to a repository, and the blobs that it has sent there.
	pushers := map[string]*pusher{}
	for batch := range slices.Chunk(parcels, parallelPushes) {
		var group sync.WaitGroup
		failures := make([]error, len(batch))
		for i, p := range batch {
			if pushers[p.To.Repository] == nil {
				if pushers[p.To.Repository], failures[i] = b.connect(ctx, client, p.To); failures[i] != nil {
					break
				}
			}
			u := pushers[p.To.Repository]
			group.Go(func() { failures[i] = registry.Classify(u.push(p)) })
		}
		group.Wait()
		for i, p := range batch {
			if failures[i] != nil {
				return fmt.Errorf("Cannot push %s to %s: %w", p.From, p.To.Repository, failures[i])
			} else if err := done(p.Pushed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Bundle) connect(ctx context.Context, client *registry.Client, to registry.Reference) (*pusher, error) {
	repository, options, err := client.Connect(ctx, to, true)
	if err != nil {
		return nil, err
	}
	shared, err := remote.NewPusher(options...)
	return &pusher{b.Store, repository, slices.Clip(append(options, remote.Reuse(shared)))}, err
}

func address(entries []store.Entry, under string) (parcels []*parcel, err error) {
	if probe, err := registry.Parse(under + "/muster/files"); err != nil || !strings.HasPrefix(under+"/", probe.Host()+"/") {
		return nil, fmt.Errorf("%q is not a registry; give its host name, and a port or a path if it has one", under)
	}
	taken := map[registry.Reference]*parcel{}
	for _, e := range entries {
		to := registry.Reference{Repository: under + "/muster/files", Tag: strings.TrimPrefix(store.DigestOf([]byte(e.Reference)), "sha256:")[:16]}
		if e.Kind != store.Image && e.Kind != store.File {
			// One address may be listed as several kinds.
			to.Tag = string(e.Kind) + "-" + to.Tag
		} else if e.Kind == store.Image && e.IsHidden() {
			to.Repository = under + "/muster/images"
		} else if e.Kind == store.Image {
			if to, err = registry.Parse(e.Reference); err != nil {
				return nil, err
			}
			to.Repository = under + strings.TrimPrefix(to.Repository, to.Host())
		}
		p := taken[to]
		if p == nil {
			p = &parcel{Pushed: Pushed{e.Reference, to}}
			taken[to], parcels = p, append(parcels, p)
		} else if p.From != e.Reference {
			return nil, fmt.Errorf("%s and %s would both become %s; put them in separate bundles", p.From, e.Reference, to)
		}
		p.entries = append(p.entries, e)
	}
	return parcels, nil
}

type pusher struct {
	store      *store.Store
	repository name.Repository
	options    []remote.Option
}

func (u *pusher) push(p *parcel) error {
	var top document
	indexed := slices.ContainsFunc(p.entries, func(e store.Entry) bool { return e.Index != "" || e.Digest != p.entries[0].Digest })
	for _, e := range p.entries {
		var err error
		if top, err = u.pushBlobs(e.ManifestDescriptor()); err == nil && indexed {
			err = remote.Put(u.repository.Digest(e.ManifestDescriptor().Digest), top, u.options...)
		}
		if err != nil {
			return err
		}
	}
	if indexed {
		var err error
		if top, err = u.index(p.entries); err != nil {
			return err
		}
	}
	p.To.Digest = store.DigestOf(top.content)
	if p.To.Tag == "" {
		return remote.Put(u.repository.Digest(p.To.Digest), top, u.options...)
	}
	return remote.Put(u.repository.Tag(p.To.Tag), top, u.options...)
}

// pushBlobs sends what a manifest lists, and returns the manifest.
func (u *pusher) pushBlobs(listed store.Descriptor) (document, error) {
	content, err := u.store.Read(listed.Digest)
	if err != nil {
		return document{}, err
	}
	manifest, err := store.ParseManifest(content)
	if err != nil {
		return document{}, err
	}
	for _, part := range manifest.Blobs() {
		layer, err := partial.CompressedToLayer(blob{u.store, part})
		if err == nil {
			err = remote.WriteLayer(u.repository, layer, u.options...)
		}
		if err != nil {
			return document{}, err
		}
	}
	return document{content, types.MediaType(listed.MediaType)}, nil
}

// index returns the original list of platforms if the bundle has all of it, since registries refuse one that
// names what they lack, and otherwise a list of the platforms that it does have.
func (u *pusher) index(entries []store.Entry) (document, error) {
	if original := entries[0].Index; original != "" {
		content, err := u.store.Read(original)
		var listing v1.IndexManifest
		if err == nil {
			err = json.Unmarshal(content, &listing)
		}
		lacking := func(d v1.Descriptor) bool {
			return !slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Digest == d.Digest.String() })
		}
		if err != nil || !slices.ContainsFunc(listing.Manifests, lacking) {
			return document{content, cmp.Or(listing.MediaType, types.OCIImageIndex)}, err
		}
	}
	listing := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	for _, e := range entries {
		listed := e.ManifestDescriptor()
		digest, err := v1.NewHash(listed.Digest)
		if err != nil {
			return document{}, err
		}
		platform, err := v1.ParsePlatform(e.Platform)
		if err != nil {
			return document{}, err
		}
		listing.Manifests = append(listing.Manifests, v1.Descriptor{MediaType: types.MediaType(listed.MediaType), Digest: digest, Size: listed.Size, Platform: platform})
	}
	content, err := json.Marshal(listing)
	return document{content, listing.MediaType}, err
}

// document is a manifest or an index, as go-containerregistry takes it.
type document struct {
	content   []byte
	mediaType types.MediaType
}

func (d document) RawManifest() ([]byte, error)        { return d.content, nil }
func (d document) MediaType() (types.MediaType, error) { return d.mediaType, nil }

// blob is stored content, as go-containerregistry takes it.
type blob struct {
	store *store.Store
	about store.Descriptor
}

func (b blob) Digest() (v1.Hash, error)            { return v1.NewHash(b.about.Digest) }
func (b blob) Size() (int64, error)                { return b.about.Size, nil }
func (b blob) MediaType() (types.MediaType, error) { return types.MediaType(b.about.MediaType), nil }

func (b blob) Compressed() (io.ReadCloser, error) {
	content, _, err := b.store.Open(b.about.Digest)
	return content, err
}
