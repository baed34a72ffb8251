package repository

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/snapshot"
)

// Client fetches repositories for one task.
type Client struct {
	Fetcher *artifact.Fetcher
	Use     artifact.Use
	// Locked returns what a lock file says about a reference, if anything. It may be nil.
	Locked func(store.Ref) store.About
	// Helper, if any, is the host that fetches what the controller cannot. Under a route through a host, it alone does.
	Helper   *Helper
	Insecure bool
	// Unvouched says that a host has named the address. The controller then asks as a stranger, and not its own services.
	Unvouched bool
}

// Fetched is a repository that the store has.
type Fetched struct {
	Entry store.Entry
	*snapshot.Snapshot
	// URL is the address that git would use, and Path a submodule's folder in the outermost work tree.
	URL, Path string
}

// Fetch makes sure that the store has a repository, without its submodules. A locked one that it has costs no request.
func (c Client) Fetch(ctx context.Context, r git.Repository) (Fetched, error) {
	ref := Ref(r)
	entry, err := c.Fetcher.Resolve(ctx, c.Use, ref, fmt.Sprint(c.Unvouched, r.URL), func(ctx context.Context, s *store.Store, digest string) (store.Entry, error) {
		return c.find(ctx, s, r, digest)
	})
	if err != nil {
		return Fetched{}, err
	}
	found := Fetched{Entry: entry, URL: r.URL}
	s, err := c.Fetcher.Store()
	if err == nil {
		found.Snapshot, err = read(s, entry)
	}
	if err == nil && c.Fetcher.Pinned() {
		err = found.hold(r.Version)
	}
	if err != nil {
		return Fetched{}, &artifact.Error{Ref: ref, Err: err}
	}
	return found, nil
}

// hold keeps the list of refs, which the entry's digest does not cover, from saying otherwise than the pin.
func (f Fetched) hold(version string) error {
	pin := pinOf(f.Entry.About)
	if f.Commit != pin.Commit || f.Ref != pin.Ref || f.Object != pin.Object && f.Object != "" {
		return fmt.Errorf("it is locked to the commit %s, but what is stored for it is %s", pin.Commit, strings.TrimSpace(f.Ref+" "+f.Commit))
	}
	f.Hold(version, f.Pin)
	return Confirm(f.Entry.Digest, f.Entry.About)
}

// read returns an entry's snapshot, which is its first part.
func read(s *store.Store, e store.Entry) (*snapshot.Snapshot, error) {
	if len(e.Parts) == 0 {
		return nil, errors.New("its entry has no list of refs")
	}
	content, _, err := s.Open(e.Parts[0].Digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	found := &snapshot.Snapshot{}
	if err := json.NewDecoder(content).Decode(found); err != nil {
		return nil, fmt.Errorf("its list of refs is damaged: %w", err)
	}
	return found, found.Validate()
}

// whole reports whether an entry is this user's own, and all of it is present.
func whole(s *store.Store, e store.Entry) bool {
	return !e.Hearsay && s.Has(e.Digest) && len(e.Parts) > 0 && !slices.ContainsFunc(e.Parts, func(part store.Descriptor) bool { return !s.Has(part.Digest) })
}

func (c Client) find(ctx context.Context, s *store.Store, r git.Repository, digest string) (store.Entry, error) {
	ref, order := Ref(r), orderFor(r)
	last, stored, err := s.Find(ref, func(e store.Entry) bool { return (digest == "" || e.Digest == digest) && whole(s, e) })
	switch {
	case err != nil || stored && digest != "":
		return last, err
	case digest != "":
		order.Pin = pinOf(c.Locked(ref))
	case stored:
		if seen, err := read(s, last); err == nil && (seen.Commit != "" || !c.Fetcher.Pinned()) {
			order.Known = seen.Listed
		}
	}
	entry := store.Entry{Ref: ref, Source: s.Seal(withoutLogin(r.URL)), Private: c.Use.Private(ref)}
	supplied, err := c.fill(ctx, s, order, c.earlier(s, entry.Source))
	switch taken := supplied.Snapshot; {
	case err != nil:
		return store.Entry{}, err
	case supplied.Gone:
		return store.Entry{}, &origin.Error{Problem: origin.Missing, Err: fmt.Errorf("%w %s; `muster lock --update` moves on", snapshot.ErrGone, order.Pin.Commit)}
	case taken == nil:
		return last, nil
	case taken.Commit == "" && c.Fetcher.Pinned():
		return store.Entry{}, &origin.Error{Problem: origin.Missing, Err: &NoVersionError{supplied.Listing}}
	case digest == "":
		return keep(s, entry, taken.Pin, taken)
	case taken.Commit != order.Pin.Commit:
		return store.Entry{}, &origin.Error{Problem: origin.Mismatch, Err: fmt.Errorf("it is locked to the commit %s, but %s was sent", order.Pin.Commit, taken.Commit)}
	default:
		// It is not what the listing says, and no later run may take it for that.
		taken.Listed = ""
		return keep(s, entry, order.Pin, taken)
	}
}

// NoVersionError is a repository that lacks the version.
type NoVersionError struct{ snapshot.Listing }

func (*NoVersionError) Error() string { return "the repository has no such branch, tag or commit" }

// keep lists a snapshot whose packs have been stored.
func keep(s *store.Store, entry store.Entry, pin snapshot.Pin, taken *snapshot.Snapshot) (store.Entry, error) {
	if err := taken.Validate(); err != nil {
		return store.Entry{}, err
	}
	list, err := json.Marshal(taken)
	if err != nil {
		return store.Entry{}, err
	}
	listDigest, listErr := s.Write(list)
	entry.Parts = []store.Descriptor{{MediaType: "application/vnd.muster.git.refs.v1+json", Digest: listDigest, Size: int64(len(list))}}
	for _, pack := range taken.Packs {
		entry.Parts = append(entry.Parts, store.Descriptor{MediaType: "application/x-git-packed-objects", Digest: pack.Digest, Size: pack.Size})
	}
	entry.About, entry.Size = aboutOf(pin), int64(len(document(pin)))
	for _, part := range entry.Parts {
		entry.Size += part.Size
	}
	if entry.Digest, err = s.Write(document(pin)); cmp.Or(err, listErr) != nil {
		return store.Entry{}, cmp.Or(err, listErr)
	}
	return entry, s.Add(entry)
}

// earlier returns the packs of the newest snapshot of the same repository, at any version, that has whole history.
func (c Client) earlier(s *store.Store, source string) snapshot.Earlier {
	entries, _ := s.Entries() // without them, all is fetched
	for _, e := range entries {
		if e.Kind != store.Git || e.Source != source || !whole(s, e) {
			continue
		}
		if seen, err := read(s, e); err == nil && len(seen.Shallow) == 0 {
			return snapshot.Earlier{Packs: seen.Packs, Open: func(pack snapshot.Pack) (io.ReadCloser, error) {
				content, _, err := s.Open(pack.Digest)
				return content, err
			}}
		}
	}
	return snapshot.Earlier{}
}

// mostRepositories ends a tree of submodules that leads back to itself.
const mostRepositories = 1000

// Tree fetches a repository, and then its submodules. With an error, it also returns those that it had before that.
func (c Client) Tree(ctx context.Context, r git.Repository) ([]Fetched, error) {
	type waiting struct {
		git.Repository
		path string
	}
	var tree []Fetched
	known := map[git.Repository]Fetched{}
	for queue := []waiting{{r, ""}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		found, seen := known[next.Repository]
		if !seen {
			var err error
			if found, err = c.Fetch(ctx, next.Repository); err != nil {
				return tree, err
			}
			known[next.Repository] = found
		}
		found.Path = next.path
		if tree = append(tree, found); len(tree) > mostRepositories {
			return tree, fmt.Errorf("%s has more than %d submodules, or is one of its own", Ref(r), mostRepositories)
		}
		for _, submodule := range found.Submodules {
			if inner, served := submoduleOf(next.Repository, found, submodule); served {
				queue = append(queue, waiting{inner, strings.TrimPrefix(next.path+"/"+submodule.Path, "/")})
			}
		}
	}
	return tree, nil
}

// submoduleOf returns false for a submodule that is not wanted, or whose address means the host itself.
func submoduleOf(parent git.Repository, found Fetched, submodule snapshot.Submodule) (git.Repository, bool) {
	r := git.Repository{URL: submodule.Address(parent.URL), Version: submodule.Commit, Submodules: parent.Submodules, Access: parent.Access}
	if r.Submodules == git.Tracked {
		if r.Version = cmp.Or(submodule.Branch, snapshot.Head); r.Version == "." {
			r.Version = cmp.Or(strings.TrimPrefix(found.Ref, "refs/heads/"), snapshot.Head)
		}
	}
	_, remote := Server(r.URL)
	return r, r.Submodules != git.NoSubmodules && remote && Obstacle(r.URL) == "" && (!isLoopback(r.URL) || isLoopback(parent.URL))
}
