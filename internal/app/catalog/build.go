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
	buildVersion   = 1
	baseAnnotation = "dev.muster.base"
)

type buildConfig struct {
	Version     int            `json:"version"`
	Base        string         `json:"base"`
	Arch        string         `json:"architecture"`
	Application *spec.Manifest `json:"application"`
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

// Fetch brings the role and the files into the store.
func (b *Build) Fetch(ctx context.Context) error {
	if err := b.catalog.fetch(ctx, b.Role); err != nil {
		return b.catalog.problem(err)
	}
	err := b.catalog.fetch(ctx, b.Files)
	if err == nil {
		b.archive, err = b.catalog.store.File(b.Files.Digest.String())
	}
	return b.catalog.problem(err)
}

// FilesArchive returns the path of the files, as a tar.gz, once they have been fetched.
func (b *Build) FilesArchive() string { return b.archive }

// UnpackRole writes the fetched role into an empty folder.
func (b *Build) UnpackRole(dir string) error {
	content, _, err := b.catalog.store.Open(b.Role.Digest.String())
	if err != nil {
		return err
	}
	defer content.Close()
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = unpack(root, header, archive)
		}
		if err != nil {
			return fmt.Errorf("cannot unpack the role %s: %w", b.Role.Digest, err)
		}
	}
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
