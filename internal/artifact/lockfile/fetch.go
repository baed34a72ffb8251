package lockfile

import (
	"context"
	"fmt"

	"muster/internal/artifact"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/host/module/download"
)

// Fetch asks for the entry's reference from the controller, with no task's credentials. The fetcher's pins decide
// which digest that comes to. An image's layers are fetched only if whole is set.
func (e Entry) Fetch(ctx context.Context, fetcher *artifact.Fetcher, whole bool) (store.Entry, error) {
	switch e.Kind {
	case store.Image:
		return e.fetchImage(ctx, fetcher, whole)
	case store.Git:
		return e.fetchRepository(ctx, fetcher)
	case store.Role, store.Collection:
		return source.Fetch(ctx, fetcher, e.Stored())
	default:
		request := artifact.FileRequest{Request: download.Get(e.Reference, !e.Insecure), Kind: e.Kind, About: e.About}
		request.Decompress = e.About.Manager == ""
		found, err := fetcher.File(ctx, artifact.Use{}, request)
		if manager := e.About.Manager; err != nil && manager != "" {
			err = fmt.Errorf("%w; the store of the controller that recorded it has it, or `muster lock --update %s` and --record-lock take today's", err, manager)
		}
		return found, err
	}
}

func (e Entry) fetchImage(ctx context.Context, fetcher *artifact.Fetcher, whole bool) (store.Entry, error) {
	reference, err := registry.Parse(e.Reference)
	if err != nil {
		return store.Entry{}, err
	}
	request := artifact.ImageRequest{Reference: reference, Platform: e.Platform, Access: registry.Access{Insecure: e.Insecure}}
	found, err := fetcher.Image(ctx, artifact.Use{}, request)
	if err == nil && whole {
		err = fetcher.Layers(ctx, artifact.Use{}, request, found)
	}
	return found, err
}
