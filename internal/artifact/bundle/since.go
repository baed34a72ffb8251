package bundle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/signature"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// Old is what the far side has: a bundle, or the lock file that one was made from.
type Old struct {
	lock *lockfile.Lock
	// part is nil for a lock file.
	part *Part
}

// OpenOld reads a bundle's list or a lock file. The caller closes it.
func OpenOld(path string) (*Old, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "Cannot read what --since names: %w", err).WithHelp("Give the old bundle, or the lock file that it was made from.")
	}
	defer file.Close()
	// A tar header is padded with zeros, which no text has. A pipe, as from `git show`, cannot be read at an offset.
	header := make([]byte, 512)
	if n, err := file.ReadAt(header, 0); err != nil && err != io.EOF || !bytes.Contains(header[:n], []byte{0}) {
		lock, err := lockfile.ReadFrom(file)
		return &Old{lock: lock}, err
	}
	// It only says what to leave out, and the far side checks that it has that.
	part, err := OpenPart(path, signature.Trust{})
	if err != nil {
		return nil, err
	}
	return &Old{part.Lock, part}, nil
}

// Close lets go of the bundle. It does nothing to nil.
func (o *Old) Close() {
	if o != nil && o.part != nil {
		o.part.Close()
	}
}

func (o *Old) base() store.Base {
	return store.Base{Name: filepath.Base(o.lock.Path), Fingerprint: fingerprint(o.lock)}
}

func (o *Old) has(e lockfile.Entry) bool {
	old, listed := o.lock.Find(e.Ref)
	return listed && old.Digest == e.Digest
}

// content returns the digests of the old files, and of the old images' layers if withImages is set.
func (o *Old) content(ctx context.Context, options artifact.Options, withImages bool, warn func(diag.Warning)) map[string]bool {
	options.Pins = lockfile.Pins{Lock: o.lock}
	fetcher := artifact.New(options)
	defer fetcher.Close()
	had := map[string]bool{}
	// A lock file does not say how a repository was packed, so only a bundle can spare its history.
	if o.part != nil {
		entries, _ := o.part.Entries() // its index was read when it was opened
		for _, e := range entries {
			for _, part := range e.Parts {
				had[part.Digest] = true
			}
		}
	}
	for _, e := range o.lock.Entries() {
		if e.Kind != store.Image {
			had[e.Digest] = true
		} else if withImages {
			manifest, err := o.manifest(ctx, fetcher, e)
			if err != nil && ctx.Err() == nil {
				warn(diag.Warning{Msg: fmt.Sprintf("The layers of the old %s are not known, so any that are still needed go across again: %v", e.Ref, err)})
			}
			for _, layer := range manifest.Layers {
				had[layer.Digest] = true
			}
		}
	}
	return had
}

// manifest looks in the old bundle, then in the store, and then asks the registry.
func (o *Old) manifest(ctx context.Context, fetcher *artifact.Fetcher, image lockfile.Entry) (store.Manifest, error) {
	if o.part != nil && o.part.Has(image.Digest) {
		return o.part.Manifest(image.Digest)
	}
	s, err := fetcher.Store()
	if err == nil && !s.Has(image.Digest) && !image.IsHidden() {
		_, err = image.Fetch(ctx, fetcher, false)
	}
	if err != nil {
		return store.Manifest{}, err
	}
	return s.Manifest(image.Digest)
}
