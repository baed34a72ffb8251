// Package catalog keeps applications in one repository of an OCI registry, or in an OCI layout.
// All that is read or published passes through the artifact store, so content is verified, and fetched once.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/app/spec"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// repository is where a catalog is kept.
type repository interface {
	// tags is empty for a repository that does not exist yet.
	tags(ctx context.Context) ([]string, error)
	resolve(ctx context.Context, tag string) (v1.Descriptor, error)
	open(ctx context.Context, d v1.Descriptor) (io.ReadCloser, error)
	// push copies content from the store, after all that it refers to has been pushed. Only a manifest may have a tag.
	push(ctx context.Context, from *store.Store, d v1.Descriptor, tag string) error
}

// Catalog is one catalog. Making it touches nothing; each method makes only the requests that it needs.
type Catalog struct {
	// Location is a repository's name, or the absolute path of a layout.
	Location string

	repository repository
	store      *store.Store
}

// IsLayout tells a path from the name of a repository.
func IsLayout(location string) bool {
	return filepath.IsAbs(location) || strings.HasPrefix(location, ".")
}

// New returns the catalog at a location. registries may be nil for a layout.
func New(location string, cache *store.Store, registries Registries) (c *Catalog, err error) {
	c = &Catalog{Location: location, store: cache}
	switch {
	case location == "":
		return nil, diag.Errorf(diag.Pos{}, "no catalog is named").
			WithHelp("Give --catalog or MUSTER_CATALOG a repository, such as registry.example.com/apps, or a folder, such as ./catalog.")
	case IsLayout(location):
		c.Location, err = filepath.Abs(location)
		c.repository = layout{c.Location}
	default:
		c.repository, err = newHosted(location, registries)
	}
	return c, err
}

func (c *Catalog) problem(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("catalog %s: %w", c.Location, err)
}

// Publish stores a folder as a revision, and releases it to some channels. Content that is already a revision stays that one.
func (c *Catalog) Publish(ctx context.Context, folder *spec.Folder, channels []spec.Channel) (a *Application, r Revision, err error) {
	p := packer{store: c.store}
	top, err := p.revision(folder)
	if err != nil {
		return nil, r, err
	}
	// The tag keeps the revision from a registry's garbage collector.
	if err := c.push(ctx, p.parts, "revision."+top.Digest.Hex); err != nil {
		return nil, r, c.problem(err)
	}
	err = c.update(ctx, func(ix *Index) error {
		a, r = ix.add(folder.Manifest, top.Digest.String())
		a.release(r.Number, channels)
		return nil
	})
	return a, r, err
}

// Release points channels at a revision.
func (c *Catalog) Release(ctx context.Context, name string, number int, channels []spec.Channel) (*Application, error) {
	return c.change(ctx, name, func(_ *Index, a *Application, _ bool) error {
		_, err := a.Revision(number)
		a.release(number, channels)
		return err
	})
}

// Close makes channels follow the next safer ones.
func (c *Catalog) Close(ctx context.Context, name string, channels []spec.Channel) (*Application, error) {
	return c.change(ctx, name, func(_ *Index, a *Application, again bool) error {
		for _, channel := range channels {
			if _, open := a.Channels[channel.String()]; !open && !again {
				return fmt.Errorf("the channel %s of %s is not open", channel, name)
			}
		}
		for _, channel := range channels {
			delete(a.Channels, channel.String())
		}
		return nil
	})
}

// Rename gives an application another name, and frees the one it had.
func (c *Catalog) Rename(ctx context.Context, name, newName string) (*Application, error) {
	if err := spec.CheckName(newName); err != nil {
		return nil, err
	}
	return c.change(ctx, name, func(ix *Index, a *Application, _ bool) error {
		if other := ix.WithName(newName); other != nil && other != a {
			return fmt.Errorf("another application is named %s", newName)
		}
		if a.Name != newName {
			a.Name, a.FormerNames = newName, append(a.FormerNames, a.Name)
		}
		return nil
	})
}

// change edits one application. With again set, edit has run before, and the index may hold its work already.
func (c *Catalog) change(ctx context.Context, name string, edit func(ix *Index, a *Application, again bool) error) (a *Application, err error) {
	err = c.update(ctx, func(ix *Index) (err error) {
		again := a != nil
		if again {
			a = ix.WithID(a.ID)
		}
		if a == nil {
			if a, err = ix.Named(name); err != nil {
				return err
			}
		}
		return edit(ix, a, again)
	})
	return a, err
}

// push sends parts in order, and tags the last.
func (c *Catalog) push(ctx context.Context, parts []v1.Descriptor, tag string) error {
	last := len(parts) - 1
	for _, part := range parts[:last] {
		if err := c.repository.push(ctx, c.store, part, ""); err != nil {
			return err
		}
	}
	return c.repository.push(ctx, c.store, parts[last], tag)
}

// fetch makes sure that the store has some content.
func (c *Catalog) fetch(ctx context.Context, d v1.Descriptor) error {
	digest := d.Digest.String()
	if c.store.Has(digest) && c.store.Check(digest) == nil {
		return nil
	}
	content, err := c.repository.open(ctx, d)
	if err != nil {
		return err
	}
	defer content.Close()
	w, err := c.store.NewWriter()
	if err != nil {
		return err
	}
	defer w.Close()
	if _, err := io.Copy(w, io.LimitReader(content, d.Size)); err != nil {
		return err
	}
	if w.Digest() != digest {
		return fmt.Errorf("%s is damaged: its content has the digest %s", digest, w.Digest())
	}
	return w.Commit()
}

// read fetches and decodes a JSON document.
func (c *Catalog) read(ctx context.Context, d v1.Descriptor, into any) error {
	d.Size = min(d.Size, store.MaxDocument)
	if err := c.fetch(ctx, d); err != nil {
		return err
	}
	text, err := c.store.Read(d.Digest.String())
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	return err
}

// readConfig reads a manifest that must be of a kind, and decodes its config unless a newer muster wrote it.
func (c *Catalog) readConfig(ctx context.Context, d v1.Descriptor, kind format, into any) (*v1.Manifest, error) {
	var manifest v1.Manifest
	if err := c.read(ctx, d, &manifest); err != nil {
		return nil, err
	}
	if manifest.Config.MediaType != kind.mediaType {
		return nil, fmt.Errorf("%s should be %s, but is of type %q", d.Digest, kind.name, manifest.Config.MediaType)
	}
	var head struct{ Version int }
	if err := c.read(ctx, manifest.Config, &head); err != nil {
		return nil, err
	}
	if err := spec.CheckVersion(kind.name, head.Version, kind.version); err != nil {
		return nil, err
	}
	return &manifest, c.read(ctx, manifest.Config, into)
}

// format is a kind of document that is stored as a manifest's config.
type format struct {
	name      string
	mediaType types.MediaType
	version   int
}

func indexFormat() format {
	return format{"the index", "application/vnd.muster.catalog.index+json", indexVersion}
}

func buildFormat() format {
	return format{"the build", "application/vnd.muster.application.build+json", buildVersion}
}

func isManifest(d v1.Descriptor) bool { return d.MediaType.IsIndex() || d.MediaType.IsImage() }

func (ix *Index) check() error {
	if slices.Contains(ix.Applications, nil) {
		return errors.New("the index is damaged: it has an empty entry")
	}
	return nil
}
