package lockfile

import (
	"context"

	"muster/internal/artifact"
	"muster/internal/artifact/repository"
	"muster/internal/artifact/store"
)

// AboutIn returns what finds the attributes of a reference in a lock, which may be nil.
func AboutIn(l *Lock) func(store.Ref) store.About {
	return func(ref store.Ref) store.About {
		if l == nil {
			return store.About{}
		}
		e, _ := l.Find(ref)
		return e.About
	}
}

func (e Entry) repositoryClient(fetcher *artifact.Fetcher) repository.Client {
	return repository.Client{Fetcher: fetcher, Insecure: e.Insecure, Locked: func(store.Ref) store.About { return e.About }}
}

// fetchRepository leaves the submodules to their own entries.
func (e Entry) fetchRepository(ctx context.Context, fetcher *artifact.Fetcher) (store.Entry, error) {
	wanted, err := repository.Parse(e.Reference)
	if err != nil {
		return store.Entry{}, err
	}
	found, err := e.repositoryClient(fetcher).Fetch(ctx, wanted)
	return found.Entry, err
}

// resolveRepository returns an entry as it is now, and lists the submodules that its commit brings.
func (l *Lock) resolveRepository(ctx context.Context, fetcher *artifact.Fetcher, e Entry) (Entry, error) {
	wanted, err := repository.Parse(e.Reference)
	if err != nil {
		return e, err
	}
	tree, err := e.repositoryClient(fetcher).Tree(ctx, wanted)
	if err != nil {
		return e, err
	}
	for _, found := range tree {
		if found.Commit == "" {
			return e, &artifact.Error{Ref: found.Entry.Ref, Err: &repository.NoVersionError{}}
		}
		if _, listed := l.Find(found.Entry.Ref); !listed && found.Path != "" {
			l.Set(Entry{Ref: Listed(found.Entry.Ref, nil), Digest: found.Entry.Digest, About: found.Entry.About, Insecure: e.Insecure})
		}
	}
	e.Digest, e.About = tree[0].Entry.Digest, tree[0].Entry.About
	return e, nil
}
