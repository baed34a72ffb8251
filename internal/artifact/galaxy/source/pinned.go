package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/requirements"
)

// Fetch is Pinned for a caller that has only a fetcher. The logins come from the project in the working directory.
func Fetch(ctx context.Context, fetcher *artifact.Fetcher, pin store.Entry) (store.Entry, error) {
	cfg := cmp.Or(fetcher.Settings(), config.Default())
	s, err := New(cfg, fetcher, Options{})
	if err != nil {
		return pin, err
	}
	if _, found := s.stored(pin); !found {
		// Neither is needed for most pins, so a fault in one stops nothing.
		files, _ := requirements.OfProject(cfg.Absolute(""))
		core, _ := content.DetectCore(cfg.Process.Get, config.CacheDir())
		s.Learn(requirements.Join(files))
		s.Finder = content.New(cfg, core, cfg.Absolute(""))
	}
	return s.Pinned(ctx, pin)
}

// Pinned makes sure that the store has the very archive that a lock file lists.
func (s *Sources) Pinned(ctx context.Context, pin store.Entry) (store.Entry, error) {
	e, err := s.fetcher.Resolve(ctx, artifact.Use{}, pin.Ref, pin.Digest, func(ctx context.Context, _ *store.Store, _ string) (store.Entry, error) {
		if e, found := s.stored(pin); found {
			return e, nil
		}
		e, err := s.fetchAgain(ctx, pin)
		if e.Ref, e.About = pin.Ref, pin.About; err != nil {
			return e, err
		}
		return e, s.Remember(e)
	})
	if err == nil && e.Digest != pin.Digest {
		err = &artifact.Error{Ref: pin.Ref, Err: &Changed{pin.Digest, e.Digest}}
	}
	if _, changed := errors.AsType[*Changed](err); changed {
		return pin, diag.Errorf(diag.Pos{}, "%w", err).
			WithHelp("Its source has changed since it was locked. If that is as it should be, run `muster lock --update %s`.", pin.Reference)
	}
	pin.Size = e.Size
	return pin, err
}

// spelled returns the address, with its login, that a lock file has the public form of.
func (s *Sources) spelled(public string) string {
	if at := slices.IndexFunc(s.Known, func(known string) bool { return hub.Public(known) == public }); at >= 0 {
		return s.Known[at]
	}
	return public
}

func (s *Sources) fetchAgain(ctx context.Context, pin store.Entry) (e store.Entry, err error) {
	switch about := pin.About; {
	case about.Via == Installed:
		dir := Locate(s.Finder, pin.Ref)
		if dir == "" {
			return pin, diag.Errorf(diag.Pos{}, "it was locked as it was installed, and neither this machine nor its store has that copy").
				WithHelp("Make a bundle on the machine that locked it, or name its source in requirements.yml and run `muster lock --update %s`.", pin.Reference)
		}
		return s.Copy(pin, dir)
	case about.Via == string(requirements.Git) && pin.Kind == store.Role:
		return s.roleFromGit(ctx, pin, s.spelled(about.From), about.Commit)
	case about.Via == string(requirements.Git):
		address, subdir, _ := strings.Cut(about.From, "#")
		err = s.withCheckout(ctx, s.spelled(address), about.Commit, subdir, func(dir, _ string) (err error) {
			e, err = s.build(pin, dir, ".")
			return err
		})
		return e, err
	case about.Via == string(requirements.Dir):
		return s.build(pin, s.path(about.From), ".")
	case about.Via == string(requirements.Galaxy) && pin.Kind == store.Collection:
		return s.fromServers(ctx, pin)
	}
	return s.archive(ctx, pin, s.spelled(pin.About.From))
}

// fromServers asks the pin's own server, and then the others, since any may be its mirror. One that --server names is first.
func (s *Sources) fromServers(ctx context.Context, pin store.Entry) (store.Entry, error) {
	if s.Offline {
		return pin, errors.New("the store does not have it, and --offline asks no server")
	}
	servers := []*hub.Server{s.Server(s.spelledServer(pin.About.From))}
	if s.Options.Server != "" {
		servers = slices.Concat(s.Servers, servers)
	} else if len(s.Settings.ServerList) > 0 || s.Settings.Server != publicServer {
		servers = append(servers, s.Servers...)
	}
	return s.firstOf(ctx, servers, pin.Reference, pin.About.Version, pin.Digest)
}

// publicServer is not told the names of what was locked from another.
const publicServer = "https://galaxy.ansible.com"

// spelledServer is spelled for the root of an API, which a `source` may give without its last part.
func (s *Sources) spelledServer(root string) string {
	if at := slices.IndexFunc(s.Known, func(known string) bool { return s.newServer(known, "").Is(root) }); at >= 0 {
		return s.Known[at]
	}
	return root
}

// Locate returns the folder in which a run would find a role or a collection, or "".
func Locate(finder *content.Finder, ref store.Ref) string {
	if ref.Kind == store.Collection {
		dir, _ := finder.CollectionDir(ref.Reference)
		return dir
	}
	role, _ := finder.FindRole(ref.Reference, nil, nil)
	return role.Path
}

// Copy stores an installed folder as it is.
func (s *Sources) Copy(e store.Entry, dir string) (store.Entry, error) {
	e.About.Via, e.About.Commit = Installed, ""
	e, err := s.take(e, e.Digest, func(w sink) error { return tree.Pack(w, dir) })
	if err != nil {
		return e, fmt.Errorf("%s cannot be copied: %w", dir, err)
	}
	return e, nil
}

// Examine is Unpack into a folder that lasts only while look runs. look may be nil.
func (s *Sources) Examine(ctx context.Context, e store.Entry, look func(dir string) error) (store.Entry, error) {
	scratch, err := os.MkdirTemp("", "muster-")
	if err != nil {
		return e, err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "content")
	if e, err = s.Unpack(ctx, e, dir); err != nil || look == nil {
		return e, err
	}
	return e, look(dir)
}
