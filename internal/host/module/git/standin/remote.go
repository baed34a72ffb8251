package standin

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/git/snapshot"
	"muster/internal/py/pypath"
)

// remote is one address that the server answers for.
type remote struct {
	Offer
	path string

	mu sync.Mutex
	// packs are those that the scratch repository has not taken in.
	packs   []snapshot.Pack
	scratch *snapshot.Scratch
}

// extend adds another version, as when two submodules share an address. No git may be connected.
func (r *remote) extend(other Offer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.packs = slices.Concat(r.packs, other.Packs)
	// The two may have been taken at different times, and each version has to mean what it was locked to.
	for ref, id := range other.Refs {
		name := strings.TrimSuffix(ref, "^{}")
		if other.Pinned && other.Ref != r.Ref && (name == other.Ref || name == snapshot.Head && other.Ref == other.Head) {
			r.Refs[ref] = id
		}
	}
}

// provide makes the scratch repository able to answer for some objects.
func (r *remote) provide(ctx context.Context, o Options, wants []string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.scratch == nil {
		if r.scratch, err = snapshot.NewScratch(ctx, o.Git, wants[0]); err != nil {
			return err
		}
		if err := r.scratch.Write("shallow", r.Shallow); err != nil {
			return err
		}
		if err := r.scratch.Write("objects/info/alternates", r.ownObjects(ctx, o)); err != nil {
			return err
		}
	}
	if err := r.takeIn(ctx, o, wants); err != nil {
		return err
	}
	return r.writeRefs(ctx, o, wants)
}

// takeIn adds packs until some objects, and all that they refer to, are there.
func (r *remote) takeIn(ctx context.Context, o Options, ids []string) error {
	for len(ids) > 0 && !r.scratch.Reaches(ctx, ids) {
		for len(r.packs) > 0 && r.scratch.Reaches(ctx, r.packs[0].Tips) {
			r.packs = r.packs[1:]
		}
		if len(r.packs) == 0 {
			return fmt.Errorf("what the controller has of it lacks %s, or a part of its history", strings.Join(ids[:min(len(ids), 3)], ", "))
		}
		if err := r.scratch.AddPack(ctx, func() (io.ReadCloser, error) { return o.Open(ctx, r.packs[0].Digest) }); err != nil {
			return err
		}
		r.packs = r.packs[1:]
	}
	return nil
}

// ownObjects returns the folder of objects that the host's clone has, if there is one.
func (r *remote) ownObjects(ctx context.Context, o Options) []string {
	if o.Clone == "" {
		return nil
	}
	dir := filepath.Join(o.Clone, r.Path)
	command := o.Git.Command()
	command.Argv, command.Dir, command.Env = append(command.Argv, "rev-parse", "--git-dir"), dir, o.Git.Env
	out, err := o.Git.Host.Run(ctx, command)
	if err != nil || out.RC != 0 {
		return nil
	}
	return []string{pypath.Join(dir, strings.TrimSpace(out.Stdout)) + "/objects"}
}

// writeRefs lets upload-pack hand out the wants, and add the tags that point into them.
func (r *remote) writeRefs(ctx context.Context, o Options, wants []string) error {
	present, err := r.scratch.Among(ctx, slices.Collect(maps.Values(r.Refs)))
	if err != nil {
		return err
	}
	var lines, lacking []string
	for ref, id := range r.Refs {
		if target := r.Refs[ref+"^{}"]; present[target] {
			lines, lacking = append(lines, id+" "+ref), append(lacking, module.When(!present[id], id)...)
		}
	}
	if err := r.takeIn(ctx, o, lacking); err != nil {
		return err
	}
	for i, id := range wants {
		lines = append(lines, fmt.Sprintf("%s refs/wanted/%d", id, i))
	}
	return r.scratch.Write("packed-refs", lines)
}
