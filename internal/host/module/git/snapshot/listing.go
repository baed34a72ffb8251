package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Query says what is wanted of a repository, in the words of the git module.
type Query struct {
	URL, Version    string
	Remote, Refspec string
	Depth           int
	// Pin, when it has a commit, is what Version has to come to.
	Pin Pin
}

// Listing is what a repository says that it has.
type Listing struct {
	Head string
	Refs map[string]string
}

// List asks a repository for its branches and tags, and for what the refspec names.
func List(ctx context.Context, git Git, q Query) (Listing, error) {
	words := []string{"ls-remote", "--symref", "--", q.URL, Head, heads + "*", tags + "*"}
	if source, _ := splitRefspec(q.Refspec); source != "" {
		words = append(words, source)
	}
	text, err := git.run(ctx, nil, words...)
	l := Listing{Refs: map[string]string{}}
	for line := range strings.Lines(text) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, symbolic := strings.CutPrefix(id, "ref: "); symbolic && ref == Head {
			l.Head = target
		} else if name := strings.TrimSuffix(ref, peeled); IsID(id) && isRef(name) && q.brings(name) {
			l.Refs[ref] = id
		}
	}
	return l, err
}

// String returns the refs as git prints them.
func (l Listing) String() string {
	var text strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(l.Refs)) {
		fmt.Fprintf(&text, "%s\t%s\n", l.Refs[ref], ref)
	}
	return text.String()
}

// Sum is the same for two listings only if nothing in them differs.
func (l Listing) Sum() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(l.Head+"\n"+l.String())))
}

func (q Query) brings(ref string) bool {
	_, named := q.byRefspec(ref)
	return named || ref == Head || strings.HasPrefix(ref, heads) || strings.HasPrefix(ref, tags)
}

func splitRefspec(refspec string) (source, destination string) {
	source, destination, _ = strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
	return source, destination
}

// byRefspec reports whether the refspec fetches a ref, and under which name a clone then has it.
func (q Query) byRefspec(ref string) (local string, fetched bool) {
	source, destination := splitRefspec(q.Refspec)
	before, after, wild := strings.Cut(source, "*")
	if !wild {
		return destination, source != "" && abbreviates(source, ref)
	}
	middle, starts := strings.CutPrefix(ref, before)
	middle, ends := strings.CutSuffix(middle, after)
	return strings.Replace(destination, "*", middle, 1), starts && ends
}

// abbreviates reports whether git takes name for ref.
func abbreviates(name, ref string) bool {
	return slices.Contains([]string{name, "refs/" + name, tags + name, heads + name, "refs/remotes/" + name}, ref)
}

// splitVersion takes off what makes a version an ancestor of a ref, as in v1~2.
func splitVersion(version string) (name, ancestry string) {
	if at := strings.IndexAny(version, "~^"); at > 0 {
		return version[:at], version[at:]
	}
	return version, ""
}

// Find returns the ref that a version goes by in a new clone, or "".
func (l Listing) Find(q Query) string {
	name, _ := splitVersion(q.Version)
	if name == Head && l.Refs[l.Head] != "" {
		return l.Head
	}
	for _, ref := range []string{heads + name, tags + name} {
		if l.Refs[ref] != "" {
			return ref
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(l.Refs)) {
		local, fetched := q.byRefspec(ref)
		branch, isBranch := strings.CutPrefix(ref, heads)
		switch {
		case strings.HasSuffix(ref, peeled):
		case fetched && (name == "FETCH_HEAD" || local != "" && (abbreviates(name, local) || abbreviates(local, name))),
			abbreviates(name, ref), isBranch && abbreviates(name, "refs/remotes/"+q.Remote+"/"+branch),
			ref == l.Head && (name == q.Remote || name == q.Remote+"/HEAD"):
			return ref
		}
	}
	return ""
}
