package bundle

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// fingerprint stands for what a lock lists. A bundle of any format has that of the lock file that it was made from.
func fingerprint(lock *lockfile.Lock) string {
	var lines []string
	for _, e := range lock.Entries() {
		lines = append(lines, fmt.Sprintln(e.Kind, e.Hidden().Reference, e.Platform, e.Digest))
	}
	slices.Sort(lines)
	return store.DigestOf([]byte(strings.Join(lines, "")))
}

func short(fingerprint string) string {
	return fmt.Sprintf("%.12s", strings.TrimPrefix(fingerprint, "sha256:"))
}

// Contents is the short form of the fingerprint by which a later part names this one.
func (p *Part) Contents() string { return short(p.contents) }

// Follows describes the part's base, and is "" if it has none.
func (p *Part) Follows() string {
	if p.Since().Fingerprint == "" {
		return ""
	}
	return fmt.Sprintf("%q (contents %s)", p.Since().Name, short(p.Since().Fingerprint))
}

// inOrder returns the parts so that each follows its base, after the one that has none.
func inOrder(parts []*Part) ([]*Part, error) {
	chain, rest := longest("", parts)
	if len(rest) == 0 {
		return chain, nil
	}
	for _, part := range rest {
		isBase := func(other *Part) bool { return other != part && other.contents == part.Since().Fingerprint }
		if part.Follows() != "" && !slices.ContainsFunc(parts, isBase) {
			return nil, lacksBase(part, parts)
		}
	}
	if len(chain) == 0 {
		return nil, lacksBase(rest[0], nil)
	}
	return nil, diag.Errorf(diag.Pos{}, "The bundles %s and %s are not of one chain: neither was made --since the other.", rest[0].Path(), chain[len(chain)-1].Path()).
		WithHelp("Give the newest bundle, and only those that it builds on.")
}

// longest returns the longest chain that starts from a fingerprint, and the other parts. There is a choice where a
// project has gone back to what it had before.
func longest(from string, parts []*Part) (chain, rest []*Part) {
	rest = parts
	var tried []string
	for i, part := range parts {
		if part.Since().Fingerprint != from || slices.Contains(tried, part.contents) {
			continue
		}
		tried = append(tried, part.contents)
		after, left := longest(part.contents, slices.Delete(slices.Clone(parts), i, i+1))
		if len(left) < len(rest) {
			chain, rest = append([]*Part{part}, after...), left
		}
		if len(rest) == 0 {
			break
		}
	}
	return chain, rest
}

func lacksBase(part *Part, given []*Part) error {
	text := fmt.Sprintf("The bundle %s holds only what is new since %s, which was not given.", part.Path(), part.Follows())
	for _, other := range given {
		if other != part {
			text += fmt.Sprintf("\n%s has the contents %s.", other.Path(), other.Contents())
		}
	}
	return diag.Errorf(diag.Pos{}, "%s", text).WithHelp("Name the older bundle too. `muster bundle verify FILE` shows a bundle's contents.")
}
