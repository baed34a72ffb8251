package source

import (
	"context"
	"os"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/store"
	"muster/internal/project/requirements"
)

// path returns where a path or a file: address of the user's leads.
func (s *Sources) path(place string) string {
	return s.Config.Process.Path(strings.TrimPrefix(place, "file://"))
}

// Role fetches the role that a requirement means now.
func (s *Sources) Role(ctx context.Context, r requirements.Role) (_ store.Entry, err error) {
	e := store.Entry{Ref: store.Ref{Kind: store.Role, Reference: r.Name}, About: store.About{Name: r.Name, Version: r.Version, From: hub.Public(r.Src)}}
	address := r.Src
	switch info, missing := os.Stat(s.path(r.Src)); {
	case r.SCM == "hg":
		return e, Unsupported{"roles from Mercurial"}
	case r.SCM != "":
		e.About.Via = string(requirements.Git)
		return s.roleFromGit(ctx, e, r.Src, r.Version)
	case missing == nil && !info.IsDir() || strings.HasPrefix(r.Src, "file://"):
		e.About.Via = string(requirements.Archive)
	case strings.HasPrefix(r.Src, "ftp://"):
		return e, Unsupported{"roles from FTP"}
	case strings.Contains(r.Src, "://"):
		e.About.Via = string(requirements.URL)
	default:
		server := s.Servers[max(0, slices.IndexFunc(s.Servers, func(server *hub.Server) bool { return server.HasRoles(ctx) }))]
		if e.About.Version, address, err = server.Role(ctx, r.Src, r.Version); err != nil {
			return e, err
		}
		e.About.Via, e.About.Name, e.About.From = string(requirements.Galaxy), r.Src, hub.Public(address)
		return s.download(ctx, e, s.anonymous(address))
	}
	return s.archive(ctx, e, address)
}

func (s *Sources) roleFromGit(ctx context.Context, e store.Entry, address, ref string) (store.Entry, error) {
	err := s.withClone(ctx, address, ref, false, func(c clone) (err error) {
		e.About.Commit = c.commit
		e, err = s.take(e, e.Digest, func(w sink) error {
			return s.git(ctx, w, "-C", c.dir, "archive", "--format=tar", "--prefix=role/", c.commit)
		})
		return err
	})
	return e, err
}

// RoleFits reports whether a pinned or stored role is one that a requirement could mean.
func RoleFits(about store.About, r requirements.Role) bool {
	switch about.Via {
	case Installed:
		return r.Version == "" || about.Version == "" || r.Version == about.Version
	case string(requirements.Galaxy):
		return r.SCM == "" && r.Src == about.Name && (r.Version == "" || r.Version == about.Version)
	}
	return (r.SCM == "git") == (about.Via == string(requirements.Git)) && hub.Public(r.Src) == about.From && r.Version == about.Version
}
