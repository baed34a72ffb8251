package artifact

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
)

// parallelLayers is how many layers of one image are downloaded at a time.
const parallelLayers = 4

// ImageRequest asks for an image on one platform.
type ImageRequest struct {
	Reference registry.Reference
	// Platform is as registry.Platform spells it.
	Platform string
	Access   registry.Access
	// Confirm asks the registry even for a digest that it has served before.
	Confirm bool
}

// Ref returns the name under which the image is stored and locked.
func (r ImageRequest) Ref() store.Ref {
	return store.Ref{Kind: store.Image, Reference: r.Reference.String(), Platform: r.Platform}
}

func (r ImageRequest) details(use Use) string {
	return fmt.Sprintf("%q %#v %t", use.Route.Host, r.Access, r.Confirm)
}

// Registry returns the client for a route and a task's credentials, which keeps its logins for the run.
func (f *Fetcher) Registry(use Use, access registry.Access) *registry.Client {
	key := fmt.Sprintf("%q %q %#v", use.Route.Host, use.Route.Env, access)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.clients[key] == nil {
		f.clients[key] = &registry.Client{Settings: f.options.Registries, Access: access, Route: use.Route, Patience: f.options.Patience}
	}
	return f.clients[key]
}

// Image resolves a reference to its manifest for the platform, which is then in the store. It downloads no layer.
func (f *Fetcher) Image(ctx context.Context, use Use, r ImageRequest) (store.Entry, error) {
	return f.Resolve(ctx, use, r.Ref(), r.details(use), func(ctx context.Context, s *store.Store, pin string) (store.Entry, error) {
		r := r
		client, kept, digest := f.Registry(use, r.Access), s.Repository(r.Reference.Repository), pin
		kept.Secret = use.private(r.Ref())
		if r.Reference.Locked = pin != ""; pin == "" || r.Reference.Digest != "" {
			// All platforms share one look at the tag, so that a push in mid-run cannot split the fleet.
			key := flightKey{use.Task, store.Ref{Reference: r.Reference.String()}, r.details(use)}
			var err error
			digest, err = share(ctx, &f.flights, key, r.Platform, func(ctx context.Context) (string, error) {
				if r.Reference.Digest != "" && !r.Confirm {
					return r.Reference.Digest, nil
				}
				return client.Digest(ctx, r.Reference, kept)
			})
			if err != nil {
				return store.Entry{}, err
			}
		}
		image, err := client.Select(ctx, r.Reference, digest, r.Platform, kept)
		return store.Entry{Ref: r.Ref(), Digest: image.Digest, Index: image.Index, Size: image.Size()}, err
	})
}

// Layers makes sure that the store has all of an image that Image resolved, and lists it there.
func (f *Fetcher) Layers(ctx context.Context, use Use, r ImageRequest, e store.Entry) error {
	r.Reference.Locked = f.Locks(r.Ref())
	_, err := share(ctx, &f.flights, flightKey{use.Task, e.Ref, e.Digest + r.details(use)}, use.Asker, func(ctx context.Context) (bool, error) {
		s, err := f.Store()
		if err != nil {
			return false, err
		}
		manifest, err := s.Manifest(e.Digest)
		if err != nil || f.options.Bundle != nil {
			return false, err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelLayers)
		for _, blob := range manifest.Blobs() {
			group.Go(func() error { return f.blob(ctx, s, use, r, blob) })
		}
		if err := group.Wait(); err != nil {
			return false, err
		}
		return true, s.Repository(r.Reference.Repository).Add(e)
	})
	if err != nil {
		return &Error{e.Ref, err}
	}
	return nil
}

// blob downloads a layer once, however many images or platforms have it.
func (f *Fetcher) blob(ctx context.Context, s *store.Store, use Use, r ImageRequest, blob store.Descriptor) error {
	_, err := share(ctx, &f.flights, flightKey{details: blob.Digest}, "", func(ctx context.Context) (bool, error) {
		if s.Has(blob.Digest) {
			return false, nil
		}
		in, err := f.newIntake(s, use, partName(store.Entry{Ref: r.Ref()}, blob.Digest))
		if err != nil {
			return false, err
		}
		defer in.Close()
		public, err := f.Registry(use, r.Access).Blob(ctx, r.Reference, blob, in)
		if err == nil {
			err = in.Commit()
		}
		if err == nil && public && !use.private(r.Ref()) {
			err = s.Share(blob.Digest)
		}
		return true, err
	})
	return err
}
