package catalog

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// Registries logs in to registries, once for each repository.
type Registries interface {
	Connect(ctx context.Context, ref registry.Reference, push bool) (name.Repository, []remote.Option, error)
	Tags(ctx context.Context, ref registry.Reference) ([]string, error)
}

// hosted is a catalog in a registry.
type hosted struct {
	registries Registries
	ref        registry.Reference
}

func newHosted(location string, registries Registries) (repository, error) {
	ref, err := registry.Parse(location)
	// Docker would take a bare word for a repository of its hub, and here that is more likely a folder.
	if err != nil || ref.Repository != location || strings.Contains(location, "//") {
		return nil, diag.Errorf(diag.Pos{}, "%q is not a catalog", location).
			WithHelp("Write REGISTRY/REPOSITORY with no tag, or a folder's path that starts with / or ./")
	}
	return hosted{registries, ref}, nil
}

func (h hosted) tags(ctx context.Context) ([]string, error) {
	tags, err := h.registries.Tags(ctx, h.ref)
	if origin.ProblemOf(err) == origin.Missing {
		return nil, nil
	}
	return tags, err
}

func (h hosted) resolve(ctx context.Context, tag string) (v1.Descriptor, error) {
	repository, options, err := h.registries.Connect(ctx, h.ref, false)
	if err != nil {
		return v1.Descriptor{}, err
	}
	found, err := remote.Get(repository.Tag(tag), options...)
	if err != nil {
		return v1.Descriptor{}, registry.Classify(err)
	}
	return found.Descriptor, nil
}

func (h hosted) open(ctx context.Context, d v1.Descriptor) (content io.ReadCloser, err error) {
	repository, options, err := h.registries.Connect(ctx, h.ref, false)
	if err != nil {
		return nil, err
	}
	ref := repository.Digest(d.Digest.String())
	if isManifest(d) {
		var found *remote.Descriptor
		if found, err = remote.Get(ref, options...); err == nil {
			content = io.NopCloser(bytes.NewReader(found.Manifest))
		}
	} else {
		var layer v1.Layer
		if layer, err = remote.Layer(ref, options...); err == nil {
			content, err = layer.Compressed()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Digest, registry.Classify(err))
	}
	return content, nil
}

func (h hosted) push(ctx context.Context, from *store.Store, d v1.Descriptor, tag string) error {
	repository, options, err := h.registries.Connect(ctx, h.ref, true)
	if err != nil {
		return err
	}
	content := stored{from, d}
	switch {
	case tag != "":
		err = remote.Put(repository.Tag(tag), content, options...)
	case isManifest(d):
		err = remote.Put(repository.Digest(d.Digest.String()), content, options...)
	default:
		var layer v1.Layer
		if layer, err = partial.CompressedToLayer(content); err == nil {
			err = remote.WriteLayer(repository, layer, options...)
		}
	}
	return registry.Classify(err)
}

// stored is content of the store, as go-containerregistry takes a manifest or a layer.
type stored struct {
	store *store.Store
	d     v1.Descriptor
}

func (s stored) Digest() (v1.Hash, error)            { return s.d.Digest, nil }
func (s stored) Size() (int64, error)                { return s.d.Size, nil }
func (s stored) MediaType() (types.MediaType, error) { return s.d.MediaType, nil }
func (s stored) RawManifest() ([]byte, error)        { return s.store.Read(s.d.Digest.String()) }

func (s stored) Compressed() (io.ReadCloser, error) {
	content, _, err := s.store.Open(s.d.Digest.String())
	return content, err
}
