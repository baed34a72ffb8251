// Package snapshot takes what a clone would bring from a git repository, as a list of refs and some packs.
// It runs on the controller, or on a host that alone can reach the repository.
package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The names of refs.
const (
	Head   = "HEAD"
	heads  = "refs/heads/"
	tags   = "refs/tags/"
	peeled = "^{}"
)

// Pin is what a version came to. Git's own hashes tie it to the content, however that is packed.
type Pin struct {
	// Ref is the branch or the tag that the version went by. It is empty for a commit's hash.
	Ref string
	// Object is what Ref pointed to, when that is not Commit: an annotated tag, or a descendant, as for v1~2.
	Object string
	// Commit is empty when the repository has no such version.
	Commit string
}

// Snapshot is a repository as it was seen once.
type Snapshot struct {
	Pin
	// Head is the default branch, and Refs are as `git ls-remote` prints them.
	Head string
	Refs map[string]string
	// Shallow lists the commits whose parents were left out.
	Shallow []string
	// Packs hold the objects. Each has what its tips need beyond those before it.
	Packs []Pack
	// Submodules are those of the pinned commit, and LFS says that it keeps files in Git LFS.
	Submodules []Submodule
	LFS        bool
	// Listed is the Sum of the listing that it was taken from.
	Listed string
}

// Pack is a pack file in the store.
type Pack struct {
	Digest string
	Size   int64
	Tips   []string
}

// Submodule has its URL and Branch as .gitmodules writes them.
type Submodule struct{ Path, URL, Branch, Commit string }

// Hold makes the refs say what the pin says, so that version can mean nothing else.
func (s *Snapshot) Hold(version string, pin Pin) {
	s.Pin = pin
	name, _ := splitVersion(version)
	maps.DeleteFunc(s.Refs, func(ref, _ string) bool {
		ref = strings.TrimSuffix(ref, peeled)
		clashes := strings.HasPrefix(ref, pin.Ref+"/") || strings.HasPrefix(pin.Ref, ref+"/")
		return ref != pin.Ref && (clashes || ref == heads+name || ref == tags+name && pin.Ref != heads+name)
	})
	if pin.Ref == "" {
		return
	}
	if target := pin.target(); s.Refs[pin.Ref] != target {
		s.Refs[pin.Ref] = target
		delete(s.Refs, pin.Ref+peeled)
	}
	if name == Head {
		s.Head = strings.TrimPrefix(pin.Ref, Head)
	}
	if s.Head == pin.Ref {
		s.Refs[Head] = pin.target()
	}
}

func (p Pin) target() string {
	if p.Object != "" {
		return p.Object
	}
	return p.Commit
}

// tips returns the objects from which all of the snapshot can be reached.
func (s *Snapshot) tips() []string {
	tips := slices.Collect(maps.Values(s.Refs))
	if s.Commit != "" {
		tips = append(tips, s.Commit)
	}
	slices.Sort(tips)
	return slices.Compact(tips)
}

// IsID reports whether text is the whole hash of an object.
func IsID(text string) bool { return (len(text) == 40 || len(text) == 64) && isHex(text) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func isRef(name string) bool {
	return name == Head || strings.HasPrefix(name, "refs/") && !strings.Contains(name, "..") &&
		!strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`~^:?*[\`, c) })
}

// Validate refuses a pin that could not have come from git.
func (p Pin) Validate() error {
	if !IsID(p.Commit) || p.Object != "" && !IsID(p.Object) || p.Ref != "" && !isRef(p.Ref) {
		return errors.New("commit= and object= must be whole hashes, and ref= the full name of a ref")
	}
	return nil
}

// Validate refuses a snapshot that could not have come from git, since its words go into git's files and protocol.
func (s *Snapshot) Validate() error {
	ids := slices.Concat(s.tips(), s.Shallow)
	for _, pack := range s.Packs {
		ids = append(ids, pack.Tips...)
	}
	for _, submodule := range s.Submodules {
		ids = append(ids, submodule.Commit)
	}
	if at := slices.IndexFunc(ids, func(id string) bool { return !IsID(id) }); at >= 0 {
		return fmt.Errorf("%q is not the hash of an object", ids[at])
	}
	for ref := range s.Refs {
		if !isRef(strings.TrimSuffix(ref, peeled)) {
			return fmt.Errorf("%q is not the name of a ref", ref)
		}
	}
	if s.Refs == nil || s.Head != "" && !isRef(s.Head) {
		return errors.New("its list of refs is not valid")
	}
	if s.Commit != "" {
		return s.Pin.Validate()
	}
	return nil
}
