package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ErrGone says that a repository answers, but no longer has a pinned commit.
var ErrGone = errors.New("the repository no longer has the locked commit")

// Earlier holds the packs of an older snapshot with whole history, which need not be fetched or packed again.
type Earlier struct {
	Packs []Pack
	Open  func(Pack) (io.ReadCloser, error)
}

type taker struct {
	*Scratch
	Query
	listing Listing
}

// Take fetches what a query asks for, and gives the sink what the earlier packs lack.
func Take(ctx context.Context, git Git, q Query, listing Listing, earlier Earlier, out Sink) (*Snapshot, error) {
	scratch, err := NewScratch(ctx, git, cmp.Or(append(slices.Collect(maps.Values(listing.Refs)), q.Pin.Commit)...))
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	t := &taker{scratch, q, listing}
	ref := q.Pin.Ref
	if q.Pin.Commit == "" {
		ref = listing.Find(q)
	}
	// The git module makes a shallow clone only in these cases.
	if q.Depth > 0 && (q.Refspec != "" || ref != "" && (q.Version == Head || ref == heads+q.Version || ref == tags+q.Version)) {
		earlier.Packs, err = nil, t.fetchShallow(ctx, ref)
	} else if t.Depth = 0; len(listing.Refs) > 0 {
		err = t.fetchAll(ctx, earlier)
	}
	if err != nil {
		return nil, err
	}
	s, err := t.describe(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s, t.pack(ctx, s, earlier.Packs, out)
}

func (t *taker) fetch(ctx context.Context, refspecs ...string) error {
	words := []string{"fetch", "--quiet", "--force"}
	if t.Depth > 0 {
		words = append(words, "--depth", strconv.Itoa(t.Depth))
	} else {
		words = append(words, "--update-shallow")
	}
	_, err := t.run(ctx, nil, slices.Concat(words, []string{"--", t.URL}, refspecs)...)
	return err
}

// fetchAll asks for no more than the earlier packs lack, and for nothing if they have all that is listed.
func (t *taker) fetchAll(ctx context.Context, earlier Earlier) error {
	var known []string
	for _, pack := range earlier.Packs {
		if err := t.AddPack(ctx, func() (io.ReadCloser, error) { return earlier.Open(pack) }); err != nil {
			return err
		}
		for _, tip := range pack.Tips {
			known = append(known, fmt.Sprintf("%s refs/muster/%d", tip, len(known)))
		}
	}
	if err := t.Write("packed-refs", known); err != nil {
		return err
	}
	return t.fetch(ctx, slices.Concat([]string{heads + "*:" + heads + "*", tags + "*:" + tags + "*"}, t.further())...)
}

// further returns the refspecs for what is no branch or tag: a HEAD that is detached, and the task's own.
func (t *taker) further() (refspecs []string) {
	if t.listing.Refs[Head] != "" {
		refspecs = append(refspecs, keep(cmp.Or(t.listing.Head, Head)))
	}
	source, _ := splitRefspec(t.Refspec)
	if strings.Contains(source, "*") {
		return append(refspecs, keep(source))
	}
	for ref := range t.listing.Refs {
		if _, named := t.byRefspec(ref); named {
			refspecs = append(refspecs, keep(ref))
		}
	}
	if IsID(source) {
		refspecs = append(refspecs, source)
	}
	return refspecs
}

const detachedHead = "refs/muster/HEAD"

// keep returns the refspec that gives a ref its own name.
func keep(ref string) string {
	if ref == Head {
		return Head + ":" + detachedHead
	}
	return ref + ":" + ref
}

func (t *taker) fetchShallow(ctx context.Context, ref string) error {
	var refspecs []string
	if t.Refspec != "" {
		refspecs = t.further()
	}
	if t.Pin.Commit == "" || t.listing.Refs[ref] == t.Pin.target() {
		if ref != "" {
			refspecs = append(refspecs, keep(ref))
		}
		return t.fetch(ctx, refspecs...)
	}
	// The ref has moved. A destination makes git bring the tags too.
	byHash := func() error { return t.fetch(ctx, append(refspecs, t.Pin.target()+":refs/muster/pin")...) }
	if byHash() == nil {
		return nil
	}
	// Not every server hands out a commit by its hash, so the history is cut here.
	scratch, err := NewScratch(ctx, t.Git, t.Pin.Commit)
	if err != nil {
		return err
	}
	defer scratch.Close()
	whole := &taker{scratch, t.Query, t.listing}
	whole.Depth = 0
	if err := whole.fetchAll(ctx, Earlier{}); err != nil {
		return err
	}
	if t.Pin, err = whole.findPinned(ctx); err != nil {
		return err
	}
	if _, err := whole.run(ctx, nil, "update-ref", "refs/muster/pin", t.Pin.target()); err != nil {
		return err
	}
	t.URL, t.Env = "file://"+whole.Dir, append(t.Env, "GIT_ALLOW_PROTOCOL=file")
	return byHash()
}

// obtain reports whether an object is there, after asking for it by its hash if no ref has brought it.
func (t *taker) obtain(ctx context.Context, id string) bool {
	return t.Reaches(ctx, []string{id}) || t.fetch(ctx, id) == nil && t.Reaches(ctx, []string{id})
}

// findPinned makes sure of the pinned commit. An annotated tag that has been replaced gives way to a plain one.
func (t *taker) findPinned(ctx context.Context) (Pin, error) {
	pin := t.Pin
	_, ancestry := splitVersion(t.Version)
	if pin.Object != "" && !t.obtain(ctx, pin.Object) && ancestry == "" {
		pin.Object = ""
	}
	if !t.obtain(ctx, pin.Commit) || t.object(ctx, pin.target()+ancestry+"^{commit}") != pin.Commit && pin.Ref != "" {
		return pin, cmp.Or(ctx.Err(), fmt.Errorf("%w %s", ErrGone, pin.Commit))
	}
	return pin, nil
}

// findVersion returns a pin with no commit when the repository has no such version.
func (t *taker) findVersion(ctx context.Context, ref string, refs map[string]string) Pin {
	name, ancestry := splitVersion(t.Version)
	if source, _ := splitRefspec(t.Refspec); IsID(source) && !isHex(name) && ref == "" {
		name = source
	}
	object := refs[ref]
	if ref == "" && isHex(name) && (!IsID(name) || t.obtain(ctx, name)) {
		object = name
	}
	pin := Pin{Ref: ref, Commit: t.object(ctx, object+ancestry+"^{commit}")}
	if object == "" || pin.Commit == "" {
		return Pin{}
	} else if ref != "" && object != pin.Commit {
		pin.Object = object
	}
	return pin
}

// describe goes by what was fetched, since the repository may have changed after it was listed.
func (t *taker) describe(ctx context.Context, ref string) (*Snapshot, error) {
	s := &Snapshot{Head: t.listing.Head, Listed: t.listing.Sum()}
	var err error
	if s.Refs, err = t.refs(ctx); err != nil {
		return nil, err
	}
	var pin Pin
	if t.Pin.Commit == "" {
		pin = t.findVersion(ctx, ref, s.Refs)
	} else if pin, err = t.findPinned(ctx); err != nil {
		return nil, err
	}
	if pin.Commit != "" {
		s.Hold(t.Version, pin)
		if strings.HasPrefix(pin.Ref, tags) && t.object(ctx, pin.target()+peeled) != pin.target() {
			s.Refs[pin.Ref+peeled] = t.object(ctx, pin.target()+peeled)
		}
		if s.Submodules, err = t.submodules(ctx, pin.Commit); err != nil {
			return nil, err
		}
		_, absent := t.run(ctx, nil, "grep", "--quiet", "--fixed-strings", "filter=lfs", pin.Commit, "--", "*.gitattributes")
		s.LFS = absent == nil
	}
	boundary, _ := os.ReadFile(t.Dir + "/shallow") // whole history has no such file
	s.Shallow = strings.Fields(string(boundary))
	return s, ctx.Err()
}

func (t *taker) refs(ctx context.Context) (map[string]string, error) {
	text, err := t.run(ctx, nil, "show-ref", "--dereference")
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Said == "" {
		err = nil // there are none
	}
	refs := map[string]string{}
	for line := range strings.Lines(text) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if ref == detachedHead || ref == t.listing.Head {
			refs[Head] = id
		}
		if !strings.HasPrefix(ref, "refs/muster/") {
			refs[ref] = id
		}
	}
	return refs, err
}
