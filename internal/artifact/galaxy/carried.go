package galaxy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/folder"
	"muster/internal/project/config"
)

// unusedFor is how long an unpacked set outlasts its last use.
const unusedFor = 30 * 24 * time.Hour

// Unpacked returns a folder of the cache that has the pins' content in roles/ and collections/, as a playbook's folder may.
// The folder is named after their digests, so they are unpacked once, and again only if a file has been changed.
func (c *Client) Unpacked(ctx context.Context, pins []lockfile.Entry) (string, error) {
	key := fmt.Sprint(os.Geteuid())
	for _, pin := range pins {
		key += fmt.Sprintf(" %s %q %s", pin.Kind, pin.Reference, pin.Digest)
	}
	site, err := openCached(ctx, strings.TrimPrefix(store.DigestOf([]byte(key)), "sha256:")[:32])
	if err != nil {
		return "", fmt.Errorf("Cannot unpack the roles and collections: %w", err)
	}
	defer site.Close()
	return site.Dir, errors.Join(each(ctx, pins, func(ctx context.Context, pin lockfile.Entry) error {
		if err := c.unpackInto(ctx, site, pin.Stored()); err != nil {
			return fmt.Errorf("Cannot unpack the %s %s: %w", pin.Kind, pin.Reference, err)
		}
		return nil
	})...)
}

func openCached(ctx context.Context, name string) (*tree.Site, error) {
	all, err := folder.Open(filepath.Join(config.CacheDir(), "content"), folder.Options{})
	if err != nil {
		return nil, folder.Explain(err)
	}
	defer all.Close()
	own, err := all.Own(name)
	if err != nil {
		return nil, folder.Explain(err)
	}
	defer own.Close()
	_ = all.Touch(name) // at worst it is unpacked again
	names, _ := all.Names()
	for _, other := range names {
		if info, err := all.Stat(other); err == nil && int(info.Uid) == os.Geteuid() && time.Since(time.Unix(info.Mtim.Unix())) > unusedFor {
			os.RemoveAll(filepath.Join(all.Path(), other))
		}
	}
	return tree.OpenSite(ctx, own.Path())
}

func (c *Client) unpackInto(ctx context.Context, site *tree.Site, pin store.Entry) error {
	name := filepath.Join("roles", pin.Reference)
	if pin.Kind == store.Collection {
		name = filepath.Join("collections", collectionsFolder, folderOf(pin.Reference))
	}
	if isAt(pin, filepath.Join(site.Dir, name)) {
		return nil
	}
	draft, err := site.Draft()
	if err == nil {
		pin, err = c.Pinned(ctx, pin)
	}
	if err == nil {
		_, err = c.Unpack(ctx, pin, draft)
	}
	if err != nil {
		return err
	}
	return site.Put(draft, name)
}
