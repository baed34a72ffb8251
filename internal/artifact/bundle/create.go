package bundle

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/sbom"
	"muster/internal/artifact/signature"
	"muster/internal/artifact/store"
	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
)

const (
	parallelArtifacts = 4
	lockType          = "application/vnd.muster.lock"
	sbomName          = "sbom.cdx.json"
)

// Order says what bundle to make.
type Order struct {
	Path     string
	Lock     *lockfile.Lock
	Fetching artifact.Options
	// Since, if set, has what is left out. Warn hears what could not be learned about it.
	Since *Old
	Warn  func(diag.Warning)
	// Key may be nil.
	Key *signature.Key
}

// Create writes a lock and its artifacts, fetching what the store lacks. It returns the entries that it wrote.
func Create(ctx context.Context, o Order) ([]store.Entry, error) {
	if err := o.sparesInputs(); err != nil {
		return nil, err
	}
	o.Fetching.Pins = lockfile.Pins{Lock: o.Lock}
	fetcher := artifact.New(o.Fetching)
	defer fetcher.Close()
	s, err := fetcher.Store()
	if err != nil {
		return nil, err
	}
	packing, locked := store.Packing{Sign: o.Key.Sign}, o.Lock.Entries()
	if o.Since != nil {
		locked = slices.DeleteFunc(locked, o.Since.has)
		anyImage := slices.ContainsFunc(locked, func(e lockfile.Entry) bool { return e.Kind == store.Image })
		packing.Since, packing.Omit = o.Since.base(), o.Since.content(ctx, o.Fetching, anyImage, o.Warn)
	}
	if packing.Entries, err = gatherAll(ctx, fetcher, s, locked); err != nil {
		return nil, err
	}
	o.Lock.Conceal(nil)
	contents, err := sbom.Of(o.Lock)
	if err != nil {
		return nil, err
	}
	packing.Attachments = []store.Attachment{
		{Name: lockfile.DefaultName, MediaType: lockType, Content: []byte(o.Lock.AsRead())},
		{Name: sbomName, MediaType: sbom.MediaType, Content: contents},
	}
	// What was fetched with credentials is for this user alone.
	return packing.Entries, write(ctx, o.Path, 0o600, func(w io.Writer) error { return s.Export(w, packing) })
}

// sparesInputs refuses to write a bundle over what it cannot be used, or made again, without.
func (o Order) sparesInputs() error {
	inputs := []string{o.Lock.Path}
	if o.Since != nil {
		inputs = append(inputs, o.Since.lock.Path)
	}
	target, absent := os.Stat(o.Path)
	for _, path := range inputs {
		if input, err := os.Stat(path); absent == nil && err == nil && os.SameFile(input, target) {
			return diag.Errorf(diag.Pos{}, "The new bundle would replace %s, which it is made from.", path).WithHelp("Give it another name.")
		}
	}
	return nil
}

func gatherAll(ctx context.Context, fetcher *artifact.Fetcher, s *store.Store, locked []lockfile.Entry) ([]store.Entry, error) {
	entries, failures := make([]store.Entry, len(locked)), make([]error, len(locked))
	var group errgroup.Group
	group.SetLimit(parallelArtifacts)
	for i, e := range locked {
		group.Go(func() error {
			entries[i], failures[i] = gather(ctx, fetcher, s, e)
			if failures[i] == nil && entries[i].Digest != e.Digest {
				failures[i] = fmt.Errorf("%s is locked to %s, but is %s", e.Ref, e.Digest, entries[i].Digest)
			}
			entries[i].Ref, entries[i].About = lockfile.Listed(e.Ref, nil), e.About
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(ctx.Err(), errors.Join(failures...))
	}
	return entries, nil
}

func gather(ctx context.Context, fetcher *artifact.Fetcher, s *store.Store, locked lockfile.Entry) (store.Entry, error) {
	if !locked.IsHidden() {
		return locked.Fetch(ctx, fetcher, true)
	}
	stored, found, err := s.Find(locked.Ref, func(e store.Entry) bool { return !e.Hearsay && e.Digest == locked.Digest })
	if err == nil && !found {
		err = fmt.Errorf("%s holds a secret, so it can only come from the store; `muster lock PLAYBOOK` puts it there", locked.Ref)
	}
	return stored, err
}

// write replaces a file in one step, or leaves it as it was.
func write(ctx context.Context, path string, mode fs.FileMode, fill func(io.Writer) error) error {
	err := atomicfile.Fill(path, atomicfile.Options{Mode: mode, Durability: atomicfile.SyncFile, FollowLinks: true}, func(draft *os.File) error {
		out := bufio.NewWriterSize(interruptible{ctx, draft}, 256<<10)
		if err := fill(out); err != nil {
			return err
		}
		return out.Flush()
	})
	if err != nil {
		return fmt.Errorf("Cannot write the bundle %s: %w", path, err)
	}
	return nil
}

type interruptible struct {
	ctx context.Context
	to  io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
