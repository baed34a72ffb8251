// Package repository fetches git repositories into the store, and holds them to their commits.
//
// A pack's bytes differ from one fetch to the next. So an entry's digest is that of a few lines which name the
// commit, and the packs are its parts, which the host's git verifies by their objects' hashes.
package repository

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/snapshot"
)

// Server returns the machine that an address names, or false for a path, which means the host's own disk.
func Server(address string) (string, bool) {
	if scheme, _, found := strings.Cut(address, "://"); found {
		parsed, err := url.Parse(address)
		if err != nil {
			return "", scheme != "file"
		}
		return parsed.Host, scheme != "file"
	}
	// As in scp, a colon before the first slash ends the name of a server.
	login, _, found := strings.Cut(address, ":")
	if !found || strings.Contains(login, "/") {
		return "", false
	}
	return login[strings.LastIndexByte(login, '@')+1:], true
}

// Obstacle says why only the task's host can fetch from an address that names a server, or returns "".
func Obstacle(address string) string {
	scheme, _, hasScheme := strings.Cut(address, "://")
	if server, _ := Server(address); server == "" || strings.HasPrefix(address, "-") {
		return "an address that is not valid"
	} else if before, _, helped := strings.Cut(address, "::"); helped && !strings.ContainsAny(before, "/[") ||
		hasScheme && !slices.Contains([]string{"http", "https", "git", "ssh", "git+ssh", "ssh+git"}, scheme) {
		return "a protocol that needs one of git's helpers on the host"
	}
	return ""
}

// withoutLogin keeps the name of an SSH account, which is part of the address and no secret.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	switch {
	case strings.Contains(address, module.Hole):
	case web.IsWeb(address):
		return web.Reference(address)
	case err == nil && parsed.User != nil:
		parsed.User = url.User(parsed.User.Username())
		return parsed.String()
	}
	return address
}

// Ref returns the name under which a repository is stored and locked: ADDRESS#VERSION, and then :KEY=VALUE for each
// option that changes what is fetched. No ref has a colon in its name.
func Ref(r git.Repository) store.Ref {
	text := withoutLogin(r.URL) + "#" + strings.NewReplacer("%", "%25", ":", "%3A").Replace(r.Version)
	if r.Depth > 0 {
		text += ":depth=" + strconv.Itoa(r.Depth)
	}
	if r.Submodules != git.Recorded {
		text += ":submodules=" + string(r.Submodules)
	}
	if r.Remote != "origin" && r.Remote != "" && strings.HasPrefix(strings.TrimPrefix(r.Version, "refs/remotes/")+"/", r.Remote+"/") {
		text += ":remote=" + r.Remote
	}
	if r.Refspec != "" {
		text += ":refspec=" + r.Refspec
	}
	return store.Ref{Kind: store.Git, Reference: text}
}

// Parse is the reverse of Ref.
func Parse(reference string) (r git.Repository, err error) {
	var rest string
	r.URL, rest, _ = strings.Cut(reference, "#")
	rest, r.Refspec, _ = strings.Cut(rest, ":refspec=")
	words := strings.Split(rest, ":")
	r.Version, err = url.PathUnescape(words[0])
	for _, word := range words[1:] {
		switch key, content, _ := strings.Cut(word, "="); key {
		case "depth":
			r.Depth, _ = strconv.Atoi(content) // the comparison below finds whatever is wrong
		case "remote":
			r.Remote = content
		case "submodules":
			r.Submodules = map[string]git.Submodules{string(git.Tracked): git.Tracked, string(git.NoSubmodules): git.NoSubmodules}[content]
		}
	}
	r.Remote = cmp.Or(r.Remote, "origin")
	if _, remote := Server(r.URL); err != nil || !remote || Obstacle(r.URL) != "" || r.Version == "" || Ref(r).Reference != reference {
		return r, fmt.Errorf("%q is not a repository's address with #VERSION", store.Ref{Reference: reference}.String())
	}
	return r, nil
}

func pinOf(about store.About) snapshot.Pin {
	return snapshot.Pin{Ref: about.GitRef, Object: about.Object, Commit: about.Commit}
}

func aboutOf(pin snapshot.Pin) store.About {
	return store.About{GitRef: pin.Ref, Object: pin.Object, Commit: pin.Commit}
}

// document returns the lines that an entry's digest is of. Their form is part of the lock file's format.
func document(pin snapshot.Pin) []byte {
	return fmt.Appendf(nil, "commit %s\nref %s\nobject %s\n", pin.Commit, pin.Ref, pin.Object)
}

// Confirm fails unless a digest is that of the commit which is listed with it.
func Confirm(digest string, about store.About) error {
	pin := pinOf(about)
	if err := pin.Validate(); err != nil {
		return err
	} else if store.DigestOf(document(pin)) != digest {
		return fmt.Errorf("the digest is not that of the commit %s; to choose a commit, change the task's version and run `muster lock`", pin.Commit)
	}
	return nil
}
