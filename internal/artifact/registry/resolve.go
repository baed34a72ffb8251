package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/containerd/platforms"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
)

// Image is what a reference means on one platform.
type Image struct {
	// Digest is the manifest's, and Index that of the list it was chosen from, if any.
	Digest, Index string
	Manifest      store.Manifest
}

// Size returns the bytes of the configuration and the layers.
func (i Image) Size() (size int64) {
	for _, blob := range i.Manifest.Blobs() {
		size += blob.Size
	}
	return size
}

// Documents keeps manifests and configurations by digest, so that each is asked for once. A store.Repository does.
type Documents interface {
	Has(digest string) bool
	Read(digest string) ([]byte, error)
	// Write is told whether the document came without credentials.
	Write(content []byte, public bool) (digest string, err error)
}

// Digest asks what a reference points to now: a manifest, or a list of them. That takes one HEAD, which registries
// do not count as a pull.
func (c *Client) Digest(ctx context.Context, ref Reference, kept Documents) (digest string, err error) {
	err = c.ask(ctx, ref, true, func(s *session) error {
		var tag name.Reference = s.repository.Tag(ref.Tag)
		if ref.Digest != "" {
			tag = s.repository.Digest(ref.Digest)
		}
		found, err := remote.Head(tag, s.options(ctx)...)
		if err == nil && store.IsDigest(found.Digest.String()) {
			digest = found.Digest.String()
			return nil
		} else if err := Classify(err); origin.ProblemOf(err) == origin.RateLimited {
			return err
		}
		// Some registries refuse HEAD or leave the digest out, and only an answer to GET explains a refusal.
		whole, err := remote.Get(tag, s.options(ctx)...)
		if err != nil {
			return Classify(err)
		}
		digest, err = kept.Write(whole.Manifest, s.public)
		return err
	})
	return digest, err
}

func (c *Client) ask(ctx context.Context, ref Reference, afresh bool, request func(*session) error) error {
	return c.anywhere(ref, afresh, func(place endpoint, patience origin.Patience) error {
		return patience.Try(ctx, func() error {
			s, err := c.session(ctx, ref, place, transport.PullScope)
			if err != nil {
				return err
			}
			return request(s)
		})
	})
}

// listing is the part of an index that Select reads.
type listing struct {
	SchemaVersion int
	Manifests     []struct {
		Digest   string
		Platform platforms.Platform
	}
}

// Select finds the manifest for a platform, as Platform spells it. The digest may be a list's or a manifest's.
// Documents that are at hand cost no request.
func (c *Client) Select(ctx context.Context, ref Reference, digest, platform string, kept Documents) (Image, error) {
	content, err := c.manifest(ctx, ref, digest, kept)
	if err != nil {
		return Image{}, err
	}
	var list listing
	if err := json.Unmarshal(content, &list); err != nil || list.SchemaVersion != 2 {
		return Image{}, invalid("its manifest is neither OCI's nor Docker's of schema 2")
	}
	image := Image{Digest: digest}
	if list.Manifests != nil {
		offered := make([]platforms.Platform, len(list.Manifests))
		for i, listed := range list.Manifests {
			offered[i] = listed.Platform
		}
		best, err := choose(platform, offered)
		if err != nil {
			return Image{}, err
		}
		image = Image{Digest: list.Manifests[best].Digest, Index: digest}
		if content, err = c.manifest(ctx, ref, image.Digest, kept); err != nil {
			return Image{}, err
		}
	}
	if image.Manifest, err = store.ParseManifest(content); err != nil {
		return Image{}, invalid("%w", err)
	}
	if image.Index == "" {
		err = c.checkPlatform(ctx, ref, image.Manifest.Config, platform, kept)
	}
	return image, err
}

func (c *Client) manifest(ctx context.Context, ref Reference, digest string, kept Documents) (content []byte, err error) {
	if !store.IsDigest(digest) {
		return nil, invalid("%q is not a SHA-256 digest", digest)
	}
	if kept.Has(digest) {
		return kept.Read(digest)
	}
	err = c.ask(ctx, ref, false, func(s *session) error {
		whole, err := remote.Get(s.repository.Digest(digest), s.options(ctx)...)
		if err != nil {
			return Classify(err)
		}
		content = whole.Manifest
		_, err = kept.Write(content, s.public)
		return err
	})
	return content, err
}

// checkPlatform reads the platform of a lone manifest, which only its configuration tells.
func (c *Client) checkPlatform(ctx context.Context, ref Reference, config store.Descriptor, platform string, kept Documents) error {
	if config.Size > store.MaxDocument {
		return invalid("its configuration has %d bytes, and may have %d", config.Size, store.MaxDocument)
	}
	if !kept.Has(config.Digest) {
		var buffer memory
		public, err := c.Blob(ctx, ref, config, &buffer)
		if err != nil {
			return err
		}
		if _, err := kept.Write(buffer.Bytes(), public); err != nil {
			return err
		}
	}
	content, err := kept.Read(config.Digest)
	if err != nil {
		return err
	}
	var own platforms.Platform
	if json.Unmarshal(content, &own) != nil || own.Architecture == "" {
		return invalid("it is not a container image: its configuration names no architecture")
	}
	_, err = choose(platform, []platforms.Platform{own})
	return err
}

// OwnPlatform returns what an image says it is for, which may be an older variant than was asked for.
// index may be empty. The manifest and its configuration have to be at hand.
func OwnPlatform(kept *store.Store, index, digest string) (string, error) {
	var own platforms.Platform
	var list listing
	read := func(digest string, into any) error {
		content, err := kept.Read(digest)
		if err != nil {
			return err
		}
		return json.Unmarshal(content, into)
	}
	manifest, err := kept.Manifest(digest)
	if err == nil && index == "" {
		err = read(manifest.Config.Digest, &own)
	} else if err == nil {
		err = read(index, &list)
	}
	for _, listed := range list.Manifests {
		if listed.Digest == digest {
			own = listed.Platform
		}
	}
	return platforms.Format(own), err
}

// HasTwin reports whether an index at hand lists another manifest for the same platform as the one given,
// as an index with both gzip and zstd layers does.
func HasTwin(kept *store.Store, index, digest string) bool {
	var list listing
	content, err := kept.Read(index)
	if err != nil || json.Unmarshal(content, &list) != nil {
		return false
	}
	for _, own := range list.Manifests {
		for _, other := range list.Manifests {
			if own.Digest == digest && other.Digest != digest && platforms.NewMatcher(own.Platform).Match(other.Platform) {
				return true
			}
		}
	}
	return false
}

type memory struct{ bytes.Buffer }

func (m *memory) Digest() string { return store.DigestOf(m.Bytes()) }

func (m *memory) Restart(int64) error {
	m.Reset()
	return nil
}

// BlobSink receives a layer or a configuration.
type BlobSink interface {
	origin.Sink
	// Digest returns the digest of what has been written.
	Digest() string
}

// Blob writes a layer or a configuration to sink, and fails unless it has its digest.
// public says that it came without credentials.
func (c *Client) Blob(ctx context.Context, ref Reference, blob store.Descriptor, sink BlobSink) (public bool, err error) {
	err = c.anywhere(ref, false, func(place endpoint, patience origin.Patience) error {
		err := patience.Copy(ctx, sink, func(offset int64) (origin.Part, error) {
			s, err := c.session(ctx, ref, place, transport.PullScope)
			if err != nil {
				return origin.Part{}, err
			}
			public = s.public
			return s.openBlob(ctx, blob, offset)
		})
		if err == nil && sink.Digest() != blob.Digest {
			err = &origin.Error{Problem: origin.Mismatch, Err: fmt.Errorf("the registry sent %s for the blob %s", sink.Digest(), blob.Digest)}
		}
		return err
	})
	return public, err
}

// openBlob makes its own request, because go-containerregistry cannot ask for a range.
func (s *session) openBlob(ctx context.Context, blob store.Descriptor, offset int64) (origin.Part, error) {
	address := fmt.Sprintf("%s://%s/v2/%s/blobs/%s", s.repository.Scheme(), s.repository.RegistryStr(), s.repository.RepositoryStr(), blob.Digest)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return origin.Part{}, err
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{Transport: s.transport}).Do(request)
	if err != nil {
		return origin.Part{}, Classify(err)
	}
	if err := transport.CheckError(response, http.StatusOK, http.StatusPartialContent); err != nil {
		response.Body.Close()
		return origin.Part{}, Classify(err)
	}
	resumed := offset > 0 && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
	if !resumed {
		offset = 0
	}
	// A registry that sends more than the manifest promised must not fill the disk.
	return origin.Part{ReadCloser: http.MaxBytesReader(nil, response.Body, blob.Size-offset), Resumed: resumed, Total: blob.Size}, nil
}
