package lockfile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// Everything is the name that every entry goes by.
const Everything = "*"

const parallelFetches = 4

// Without returns a copy of the lock that lacks the named entries, and those entries. An image goes by
// any spelling of its name, and with no tag by all of its tags. A repository goes by its address too.
// What a package manager has fetched goes only by the manager's name, and is not returned, since only a run can list it again.
func (l *Lock) Without(names []string) (*Lock, []Entry, error) {
	var references []string
	rest, dropped := l.With(), []Entry{}
	for _, e := range l.Entries() {
		references = append(references, cmp.Or(e.About.Manager, e.Reference))
		switch manager := e.About.Manager; {
		case manager == "" && slices.ContainsFunc(names, e.goesBy):
			dropped = append(dropped, e)
		case manager == "" || !slices.Contains(names, manager):
			rest.Set(e)
		}
	}
	rest.DropNotes(func(n Note) bool { return n.Kind == Source && slices.Contains(names, n.Topic) })
	for _, name := range names {
		if name != Everything && !l.HasPackages(name) && !slices.ContainsFunc(dropped, func(e Entry) bool { return e.goesBy(name) }) {
			err := diag.Errorf(diag.Pos{}, "%s is neither a playbook nor listed in %s.", name, l.Path)
			err.Help = diag.DidYouMean(name, slices.Compact(references))
			return nil, nil, err
		}
	}
	return rest, dropped, nil
}

func (e Entry) goesBy(name string) bool {
	if name == Everything || name == e.Reference || (store.Ref{Reference: name}).Hidden().Reference == e.Reference {
		return true
	}
	if address, _, _ := strings.Cut(e.Reference, "#"); e.Kind == store.Git {
		return name == address || strings.HasPrefix(e.Reference, name+":") && strings.HasPrefix(name, address+"#")
	}
	image, err := registry.Parse(name)
	if err != nil || e.Kind != store.Image {
		return false
	}
	untagged := !strings.ContainsAny(name[strings.LastIndexByte(name, '/')+1:], ":@")
	return image.String() == e.Reference || untagged && strings.HasPrefix(e.Reference, image.Repository+":")
}

// OnPlatforms returns the lock's images as they would be listed for other platforms, with no digests.
func (l *Lock) OnPlatforms(platforms []string) (entries []Entry) {
	for _, e := range l.Entries() {
		for _, e.Platform = range platforms {
			if e.Digest = ""; e.Kind == store.Image && !e.IsHidden() && !slices.Contains(entries, e) {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// Resolve lists those of the entries that the lock lacks, with the digests that they have now.
// A hidden one, by which nothing can be fetched, keeps the digest it had.
func (l *Lock) Resolve(ctx context.Context, options artifact.Options, entries []Entry) error {
	fetcher := artifact.New(options)
	defer fetcher.Close()
	failures := make([]error, len(entries))
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	for i, e := range entries {
		if _, listed := l.Find(e.Ref); listed {
			continue
		}
		group.Go(func() error {
			if e.Kind == store.Git && !e.IsHidden() {
				e, failures[i] = l.resolveRepository(ctx, fetcher, e)
			} else if !e.IsHidden() {
				var found store.Entry
				found, failures[i] = e.Fetch(ctx, fetcher, false)
				e.Digest = found.Digest
			}
			if failures[i] == nil {
				l.Set(e)
			}
			return failures[i]
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%s is left as it was:\n%w", l.Path, errors.Join(failures...)).
		WithHelp("Name the playbook to use its tasks' credentials, and add --prune to drop what it no longer fetches.")
}
