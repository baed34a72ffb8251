package catalog

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/app/spec"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

// packer writes OCI documents into the store. The same folder always gives the same digests.
type packer struct {
	store *store.Store
	// parts is all that was written, each after what it refers to.
	parts []v1.Descriptor
	// layers remembers the folders that several platforms share.
	layers map[string]v1.Descriptor
}

// revision packs an image index with one build for each base and architecture.
func (p *packer) revision(folder *spec.Folder) (v1.Descriptor, error) {
	p.layers = map[string]v1.Descriptor{}
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	for _, base := range folder.Bases {
		for _, arch := range folder.Architectures {
			build, err := p.build(folder, base, arch)
			if err != nil {
				return v1.Descriptor{}, err
			}
			build.Platform = &v1.Platform{OS: "linux", Architecture: arch}
			build.Annotations = map[string]string{baseAnnotation: base}
			index.Manifests = append(index.Manifests, build)
		}
	}
	return p.document(types.OCIImageIndex, index)
}

func (p *packer) build(folder *spec.Folder, base, arch string) (v1.Descriptor, error) {
	role, err := p.layer(filepath.Join(folder.Dir, spec.RoleDir))
	if err != nil {
		return v1.Descriptor{}, err
	}
	files, err := p.layer(folder.FileDirs(base, arch)...)
	if err != nil {
		return v1.Descriptor{}, err
	}
	return p.manifest(buildFormat(), buildConfig{Version: versionFor(folder.Manifest), Base: base, Arch: arch, Application: folder.Manifest}, role, files)
}

func (p *packer) manifest(kind format, config any, layers ...v1.Descriptor) (v1.Descriptor, error) {
	described, err := p.document(kind.mediaType, config)
	if err != nil {
		return v1.Descriptor{}, err
	}
	if layers == nil {
		layers = []v1.Descriptor{described} // some registries refuse a manifest with no layer
	}
	return p.document(types.OCIManifestSchema1, v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: described, Layers: layers})
}

func (p *packer) document(mediaType types.MediaType, content any) (v1.Descriptor, error) {
	text, err := json.Marshal(content)
	if err == nil && len(text) > store.MaxDocument {
		err = fmt.Errorf("a document of type %s would be larger than %d MiB", mediaType, store.MaxDocument>>20)
	}
	if err != nil {
		return v1.Descriptor{}, err
	}
	return p.blob(mediaType, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func (p *packer) blob(mediaType types.MediaType, write func(io.Writer) error) (v1.Descriptor, error) {
	w, err := p.store.NewWriter()
	if err != nil {
		return v1.Descriptor{}, err
	}
	defer w.Close()
	if err := write(w); err != nil {
		return v1.Descriptor{}, err
	}
	digest, err := v1.NewHash(w.Digest())
	d := v1.Descriptor{MediaType: mediaType, Digest: digest, Size: w.Size()}
	p.parts = append(p.parts, d)
	return d, errors.Join(err, w.Commit())
}

// layer packs folders laid over each other.
func (p *packer) layer(dirs ...string) (v1.Descriptor, error) {
	key := strings.Join(dirs, "\x00")
	if d, packed := p.layers[key]; packed {
		return d, nil
	}
	members := map[string]member{}
	for _, dir := range dirs {
		if err := collect(members, dir); err != nil {
			return v1.Descriptor{}, err
		}
	}
	d, err := p.blob(types.OCILayer, func(w io.Writer) error {
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if err := members[name].write(archive); err != nil {
				return err
			}
		}
		return errors.Join(archive.Close(), zipped.Close())
	})
	p.layers[key] = d
	return d, err
}

type member struct {
	tar.Header
	source string
}

func collect(members map[string]member, dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		source := filepath.Join(dir, name)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		m, err := describe(name, source)
		if under, found := members[name]; found && (under.Typeflag == tar.TypeDir) != entry.IsDir() {
			return fmt.Errorf("%s and %s go to the same place, and only one is a folder", under.source, source)
		}
		members[name] = m
		return err
	})
}

// describe keeps of a file's metadata only whether it is executable.
func describe(name, source string) (member, error) {
	m := member{Header: tar.Header{Name: name, Mode: 0o755, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}, source: source}
	info, err := os.Lstat(source)
	switch {
	case err != nil:
	case info.IsDir() || name == ".":
		m.Typeflag, m.Name = tar.TypeDir, name+"/"
	case info.Mode().IsRegular():
		m.Typeflag, m.Size = tar.TypeReg, info.Size()
		if info.Mode()&0o100 == 0 {
			m.Mode = 0o644
		}
	case info.Mode()&fs.ModeSymlink != 0:
		m.Typeflag = tar.TypeSymlink
		m.Linkname, err = os.Readlink(source)
		if err == nil && (path.IsAbs(m.Linkname) || !filepath.IsLocal(path.Join(path.Dir(name), m.Linkname))) {
			err = diag.Errorf(diag.Pos{}, "%s links to %s, which is not published with it", source, m.Linkname).WithHelp("Put a copy in its place.")
		}
	default:
		err = fmt.Errorf("%s is not a file, a folder or a link", source)
	}
	return m, err
}

func (m member) write(archive *tar.Writer) error {
	if err := archive.WriteHeader(&m.Header); err != nil || m.Typeflag != tar.TypeReg {
		return err
	}
	file, err := os.Open(m.source)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.CopyN(archive, file, m.Size); err != nil {
		return fmt.Errorf("%s: %w", m.source, err)
	}
	return nil
}
