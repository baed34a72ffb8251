package catalog

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/app/spec"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

const (
	buildVersion   = 2
	baseAnnotation = "dev.muster.base"
)

type buildConfig struct {
	Version     int            `json:"version"`
	Base        string         `json:"base"`
	Arch        string         `json:"architecture"`
	Application *spec.Manifest `json:"application"`
}

// versionFor returns the lowest version that can describe an application, so that a folder which was published
// before keeps its digest, and with that its revision.
func versionFor(m *spec.Manifest) int {
	if len(m.Provides)+len(m.Requires)+len(m.Actions)+len(m.Reads) == 0 {
		return 1
	}
	return buildVersion
}

// Content is what a revision is made of.
type Content struct {
	*spec.Manifest

	catalog *Catalog
	entries []v1.Descriptor
	builds  map[[2]string]*Build
}

// Build is a revision for one base and architecture.
type Build struct {
	buildConfig
	Role, Files v1.Descriptor

	catalog *Catalog
	archive string
}

// Content reads the revision with a digest. It asks the catalog only for what the store lacks.
func (c *Catalog) Content(ctx context.Context, digest string) (*Content, error) {
	hash, err := v1.NewHash(digest)
	if err != nil {
		return nil, c.problem(err)
	}
	var index v1.IndexManifest
	if err := c.read(ctx, v1.Descriptor{MediaType: types.OCIImageIndex, Digest: hash, Size: store.MaxDocument}, &index); err != nil {
		return nil, c.problem(err)
	}
	if len(index.Manifests) == 0 {
		return nil, c.problem(fmt.Errorf("%s has no build", digest))
	}
	first, err := c.build(ctx, index.Manifests[0])
	if err != nil {
		return nil, err
	}
	return &Content{Manifest: first.Application, catalog: c, entries: index.Manifests, builds: map[[2]string]*Build{}}, nil
}

func (c *Catalog) build(ctx context.Context, d v1.Descriptor) (*Build, error) {
	b := &Build{catalog: c}
	manifest, err := c.readConfig(ctx, d, buildFormat(), &b.buildConfig)
	if err != nil {
		return nil, c.problem(err)
	}
	if len(manifest.Layers) != 2 || b.Application == nil {
		return nil, c.problem(fmt.Errorf("the build %s is incomplete", d.Digest))
	}
	b.Role, b.Files = manifest.Layers[0], manifest.Layers[1]
	return b, nil
}

// Build returns the build for a platform. It never settles for another that the catalog offers in its place.
func (c *Content) Build(ctx context.Context, base, arch string) (*Build, error) {
	if b := c.builds[[2]string{base, arch}]; b != nil {
		return b, nil
	}
	i := slices.IndexFunc(c.entries, func(d v1.Descriptor) bool {
		return d.Annotations[baseAnnotation] == base && d.Platform != nil && d.Platform.Architecture == arch
	})
	if i < 0 {
		return nil, c.Unsupported("there is no build for %s on %s", base, arch)
	}
	b, err := c.catalog.build(ctx, c.entries[i])
	if err != nil {
		return nil, err
	}
	if b.Base != base || b.Arch != arch {
		return nil, c.Unsupported("the catalog answered with a build for %s on %s when asked for %s on %s", b.Base, b.Arch, base, arch)
	}
	c.builds[[2]string{base, arch}] = b
	return b, nil
}

// Unsupported is an error that goes on to list what the revision supports.
func (c *Content) Unsupported(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, "%s; it supports %s on %s", fmt.Sprintf(format, args...),
		strings.Join(c.Bases, ", "), strings.Join(c.Architectures, ", "))
}

// FetchRole brings the role into the store.
func (b *Build) FetchRole(ctx context.Context) error {
	return b.catalog.problem(b.catalog.fetch(ctx, b.Role))
}

// Fetch brings the role and the files into the store.
func (b *Build) Fetch(ctx context.Context) error {
	if err := b.FetchRole(ctx); err != nil {
		return err
	}
	err, empty := b.catalog.fetch(ctx, b.Files), true
	if err == nil {
		err = b.readLayer(b.Files, func(*tar.Header, io.Reader) error {
			empty = false
			return io.EOF
		})
	}
	if err == nil && !empty {
		b.archive, err = b.catalog.store.File(b.Files.Digest.String())
	}
	return b.catalog.problem(err)
}

// FilesArchive returns the path of the files, as a tar.gz, once they have been fetched. It is "" if there are none.
func (b *Build) FilesArchive() string { return b.archive }

// UnpackRole writes the fetched role into an empty folder.
func (b *Build) UnpackRole(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return b.readLayer(b.Role, func(header *tar.Header, content io.Reader) error { return unpack(root, header, content) })
}

// readLayer visits the members of a fetched layer, until visit returns io.EOF.
func (b *Build) readLayer(layer v1.Descriptor, visit func(*tar.Header, io.Reader) error) error {
	content, _, err := b.catalog.store.Open(layer.Digest.String())
	if err != nil {
		return err
	}
	defer content.Close()
	unzipped, err := gzip.NewReader(content)
	for archive := tar.NewReader(unzipped); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil {
			err = visit(header, archive)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("cannot unpack the layer %s: %w", layer.Digest, err)
}

func unpack(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
