package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/artifact/store"
	"muster/internal/base/atomicfile"
)

const tagAnnotation = "org.opencontainers.image.ref.name"

// layout is a catalog in a folder. Unlike the artifact store, it has tags, is shared between users,
// and can be read where it cannot be written.
type layout struct{ dir string }

func (l layout) indexPath() string { return filepath.Join(l.dir, "index.json") }

func (l layout) blobPath(d v1.Descriptor) string {
	return filepath.Join(l.dir, "blobs", d.Digest.Algorithm, d.Digest.Hex)
}

func (l layout) index() (*v1.IndexManifest, error) {
	index := &v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	text, err := os.ReadFile(l.indexPath())
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	} else if err != nil {
		return index, err
	}
	if err := json.Unmarshal(text, index); err != nil {
		return index, fmt.Errorf("%s is damaged: %w", l.indexPath(), err)
	}
	return index, nil
}

func tagged(tag string) func(v1.Descriptor) bool {
	return func(d v1.Descriptor) bool { return d.Annotations[tagAnnotation] == tag }
}

func (l layout) tags(context.Context) (tags []string, err error) {
	index, err := l.index()
	for _, d := range index.Manifests {
		tags = append(tags, d.Annotations[tagAnnotation])
	}
	return tags, err
}

func (l layout) resolve(_ context.Context, tag string) (v1.Descriptor, error) {
	index, err := l.index()
	if i := slices.IndexFunc(index.Manifests, tagged(tag)); i >= 0 {
		return index.Manifests[i], err
	}
	return v1.Descriptor{}, errors.Join(err, fmt.Errorf("there is no tag %s", tag))
}

func (l layout) open(_ context.Context, d v1.Descriptor) (io.ReadCloser, error) {
	return os.Open(l.blobPath(d))
}

func (l layout) push(_ context.Context, from *store.Store, d v1.Descriptor, tag string) error {
	if _, err := os.Stat(l.blobPath(d)); err != nil {
		content, _, err := from.Open(d.Digest.String())
		if err != nil {
			return err
		}
		defer content.Close()
		if err := replaceFile(l.blobPath(d), content); err != nil {
			return err
		}
	}
	if tag == "" {
		return nil
	}
	return l.tag(d, tag)
}

func (l layout) tag(d v1.Descriptor, tag string) error {
	lock := flock.New(filepath.Join(l.dir, "index.lock"), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	index, err := l.index()
	if err == nil && len(index.Manifests) == 0 {
		err = replaceFile(filepath.Join(l.dir, "oci-layout"), strings.NewReader(`{"imageLayoutVersion":"1.0.0"}`))
	}
	if err != nil {
		return err
	}
	d.Annotations = map[string]string{tagAnnotation: tag}
	index.Manifests = append(slices.DeleteFunc(index.Manifests, tagged(tag)), d)
	text, err := json.Marshal(index)
	if err != nil {
		return err
	}
	return replaceFile(l.indexPath(), strings.NewReader(string(text)))
}

func replaceFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Fill(path, atomicfile.Options{Mode: 0o644, Durability: atomicfile.SyncFile}, func(draft *os.File) error {
		_, err := io.Copy(draft, content)
		return err
	})
}
