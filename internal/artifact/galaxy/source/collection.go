package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/project/requirements"
)

// Published fetches a release, unless the store has its checksum.
func (s *Sources) Published(ctx context.Context, r *hub.Release) (store.Entry, error) {
	e := store.Entry{
		Ref: store.Ref{Kind: store.Collection, Reference: r.Name}, Digest: r.Digest,
		About: store.About{Name: r.Name, Version: r.Version, Via: string(requirements.Galaxy), From: r.Root},
	}
	if e, found := s.stored(e); found {
		return e, nil
	}
	request, err := r.Server.Request(ctx, r.URL)
	if err != nil {
		return e, err
	}
	return s.download(ctx, e, request)
}

// Version fetches one version of a collection from the first server that has it.
func (s *Sources) Version(ctx context.Context, c requirements.Collection, version string) (store.Entry, error) {
	servers := s.Servers
	if c.Source != "" {
		servers = []*hub.Server{s.Server(c.Source)}
	}
	return s.firstOf(ctx, servers, c.Name, version, "")
}

// firstOf returns the first error if no server has the version. A digest, if it is given, replaces the server's own.
func (s *Sources) firstOf(ctx context.Context, servers []*hub.Server, name, version, digest string) (e store.Entry, first error) {
	for i, server := range servers {
		if slices.Contains(servers[:i], server) {
			continue
		}
		release, err := server.Release(ctx, name, version)
		if err == nil {
			release.Digest = cmp.Or(digest, release.Digest)
			if e, err = s.Published(ctx, release); err == nil {
				return e, nil
			}
		}
		first = cmp.Or(first, err)
	}
	return e, first
}

// Collections fetches those that are at the place that a requirement names.
func (s *Sources) Collections(ctx context.Context, c requirements.Collection) (found []store.Entry, err error) {
	e := store.Entry{Ref: store.Ref{Kind: store.Collection}, About: store.About{Via: string(c.Type), From: hub.Public(c.Source), GitRef: c.Ref}}
	switch c.Type {
	case requirements.Git:
		err = s.withCheckout(ctx, c.Source, c.Ref, c.Subdir, func(dir, commit string) (err error) {
			e.About.Commit = commit
			found, err = s.buildAll(e, dir, func(name string) string { return gitPlace(c.Source, filepath.Join(c.Subdir, name)) })
			return err
		})
		return found, err
	case requirements.Dir, requirements.Subdirs:
		e.About.Via = string(requirements.Dir)
		return s.buildAll(e, s.path(c.Source), func(name string) string { return filepath.Join(c.Source, name) })
	default:
	}
	if e, err = s.archive(ctx, e, c.Source); err != nil {
		return nil, err
	}
	info, err := s.Info(ctx, e)
	return []store.Entry{named(e, info)}, err
}

func named(e store.Entry, info tree.Info) store.Entry {
	e.Reference, e.About.Name, e.About.Version = info.Name, info.Name, info.Version
	return e
}

// gitPlace returns the From of a collection in a repository.
func gitPlace(address, subdir string) string {
	return strings.TrimSuffix(hub.Public(address)+"#"+subdir, "#.")
}

// CollectionFits reports whether a pinned or stored collection is one of those at the place that a requirement names.
func CollectionFits(about store.About, c requirements.Collection) bool {
	switch c.Type {
	case requirements.Git:
		address, subdir, _ := strings.Cut(about.From, "#")
		subdir = filepath.Clean(subdir)
		return address == hub.Public(c.Source) && about.GitRef == c.Ref && (subdir == c.Subdir || filepath.Dir(subdir) == c.Subdir)
	case requirements.Dir, requirements.Subdirs:
		return about.From != "" && about.Via != string(requirements.Archive) && (about.From == c.Source || filepath.Dir(about.From) == c.Source)
	default:
		return about.From == hub.Public(c.Source)
	}
}

func (s *Sources) withCheckout(ctx context.Context, address, ref, subdir string, use func(dir, commit string) error) error {
	return s.withClone(ctx, address, ref, ref == "", func(c clone) error {
		if err := c.checkOut(ctx, c.commit); err != nil {
			return err
		}
		if err := tree.Contained(c.dir, subdir); err != nil {
			return err
		}
		return use(filepath.Join(c.dir, subdir), c.commit)
	})
}

// buildAll builds the collection in a folder, or those in its folders. place gives the From of each.
func (s *Sources) buildAll(e store.Entry, dir string, place func(name string) string) (found []store.Entry, err error) {
	for _, name := range requirements.CollectionsIn(dir) {
		e.About.From = place(name)
		built, err := s.build(e, dir, name)
		if err != nil {
			return nil, err
		}
		found = append(found, built)
	}
	if found == nil {
		return nil, diag.Errorf(diag.Pos{}, "%s has no collection", place(".")).
			WithHelp("A collection has galaxy.yml or MANIFEST.json, at the top or one folder down. Name a deeper folder of a repository as URL#FOLDER.")
	}
	return found, nil
}

func (s *Sources) build(e store.Entry, parent, name string) (store.Entry, error) {
	dir, own := filepath.Join(parent, name), e.About.Via == string(requirements.Dir)
	info, err := tree.ReadInfo(dir)
	if err == nil && !own {
		err = tree.Contained(parent, name)
	}
	if err == nil {
		err = info.Check()
	}
	if err == nil {
		e, err = s.take(named(e, info), e.Digest, func(w sink) error {
			return tree.Build(w, dir, info, func(link string) {
				s.Warn.Warnf(diag.Pos{}, "Skipping '%s' of %s, as it is a symbolic link to a folder outside the collection.", link, info.Name)
			})
		})
	}
	if err != nil {
		return e, fmt.Errorf("the collection at %s cannot be built: %w", e.About.From, err)
	}
	return e, nil
}

// Info reads what the archive of a collection, which has been fetched, says about itself.
func (s *Sources) Info(ctx context.Context, e store.Entry) (info tree.Info, err error) {
	if e.About.Via == Installed {
		return s.infoOfCopy(ctx, e)
	}
	text, err := tree.Member(ctx, s.Opener(e), tree.ManifestName)
	if err == nil {
		info, err = tree.ParseManifest(text)
	}
	if err == nil {
		err = info.Check()
	}
	if err != nil {
		return info, Refused(e, err)
	}
	return info, nil
}

// infoOfCopy allows for a collection that has only a galaxy.yml, or neither file.
func (s *Sources) infoOfCopy(ctx context.Context, e store.Entry) (info tree.Info, err error) {
	_, err = s.Examine(ctx, e, func(dir string) (err error) {
		if info, err = tree.ReadInfo(dir); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return info, err
}
