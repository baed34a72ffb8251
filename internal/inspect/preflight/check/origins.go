package check

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/artifact"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
)

// credentials returns what, beside its reference, may change the answer to a want.
func credentials(w *preflight.Want) string {
	switch {
	case w.File != nil:
		f := w.File
		return fmt.Sprintf("%q %t %t", []any{f.URL, f.Username, f.Password, value.Repr(f.Headers.Copy()), f.Mirrors, f.Checksum.Hex, f.ChecksumsURL}, f.ValidateCerts, f.UseProxy)
	case w.Image != nil:
		return fmt.Sprintf("%#v", w.Image.Access)
	}
	return fmt.Sprintf("%q", []string{w.Repo.URL, w.Repo.Remote, w.Repo.Refspec, w.Repo.KeyFile, w.Repo.SSHOptions})
}

// meansItself reports whether a want's address leads to a different place from each host.
func meansItself(w *preflight.Want) bool {
	parsed, err := w.Origin()
	return err == nil && (parsed.Host == "" || origin.IsLoopback(parsed.Hostname()))
}

// ask returns the digest of a file or an image. A file has one only if it is fetched whole.
func (c *checker) ask(ctx context.Context, fetcher *artifact.Fetcher, w *preflight.Want, use artifact.Use, whole bool) (string, error) {
	if w.Image != nil {
		// A copy in the store is of no use to a host that fetches for itself.
		request := *w.Image
		request.Confirm = !w.Served && !c.Locking
		entry, err := fetcher.Image(ctx, use, request)
		private := w.Image.Access.Username != "" || w.Use.Route.Dial != nil || Listed(w, c.Mask).IsHidden()
		if err == nil && c.Locking && private {
			err = fetcher.Layers(ctx, use, request, entry)
		}
		return entry.Digest, err
	}
	request, err := withChecksum(ctx, fetcher, *w.File, use)
	if err != nil {
		return "", err
	}
	if !w.Served && !c.Locking {
		if _, err := (web.Client{Route: use.Route, Patience: impatient()}).Probe(ctx, request.Request); err != nil {
			return "", err
		}
	}
	var entry store.Entry
	if whole || c.Fetching.Bundle == nil && fetcher.Contradicts(request) {
		entry, err = fetcher.File(ctx, use, request)
	} else if w.Served {
		entry, err = fetcher.Describe(ctx, use, request)
	}
	return entry.Digest, err
}

// withChecksum looks a file's checksum up in its list. A list that cannot be had is a want of its own, and fails there.
func withChecksum(ctx context.Context, fetcher *artifact.Fetcher, file artifacts.File, use artifact.Use) (artifact.FileRequest, error) {
	if file.ChecksumsURL == "" {
		return file.FileRequest, nil
	}
	list, err := fetcher.File(ctx, use, file.Checksums())
	if err != nil {
		return file.FileRequest, nil //nolint:nilerr // as said above
	}
	if file.Checksum, err = file.ChecksumIn(fetcher, list); err != nil {
		err = &origin.Error{Problem: origin.Invalid, Err: errors.New("its list of checksums has none for it")}
	}
	return file.FileRequest, err
}

func (c *checker) nearestTags(ctx context.Context, w *preflight.Want, use artifact.Use) []string {
	if w.Image.Reference.Tag == "" || c.Fetching.Bundle != nil {
		return nil
	}
	tags, _ := c.live.Registry(use, w.Image.Access).Tags(ctx, w.Image.Reference) // they are only a hint
	return nearestTags(w.Image.Reference.Tag, tags)
}
