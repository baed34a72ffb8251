// Package store keeps files and images by their digests, as an OCI image layout: in a folder, which any number
// of runs may share, or in a tar archive, which is only read.
//
// Content is written under a temporary name and renamed when it is whole, and is listed only after that,
// so a process may be killed at any moment.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"muster/internal/base/keyfile"
)

const (
	layoutName    = "oci-layout"
	layoutContent = `{"imageLayoutVersion":"1.0.0"}`
	indexName     = "index.json"
	blobsDir      = "blobs/sha256"
	ingestDir     = "ingest"
	// Every process holds useLock shared, and one that deletes holds it alone. indexLock guards changes to the index.
	useLock   = "use.lock"
	indexLock = "index.lock"
)

// Store is safe for concurrent use.
type Store struct {
	path string
	// archive is nil for a folder, and use is nil for an archive.
	archive *archive
	use     *flock.Flock
	key     keyfile.Key

	indexMu sync.Mutex
	// checks holds a func() error for each digest that this process has verified, or is verifying.
	checks sync.Map
}

// ErrReadOnly refuses a change to an archive.
var ErrReadOnly = errors.New("a bundle cannot be changed")

// Open returns the store in dir, making it if need be.
func Open(dir string) (*Store, error) {
	s := &Store{path: dir, use: flock.New(filepath.Join(dir, useLock))}
	if err := s.prepare(); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the artifact store %s: %w", dir, err)
	}
	return s, nil
}

func (s *Store) prepare() error {
	found, err := s.readIndex()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// What is fetched with credentials is for this user alone.
	for _, dir := range []string{blobsDir, ingestDir, servedDir} {
		if err := os.MkdirAll(filepath.Join(s.path, dir), 0o700); err != nil {
			return err
		}
	}
	if err := s.alone(s.sweep); err != nil && !errors.Is(err, ErrInUse) {
		return err
	}
	if err := s.loadKey(); err != nil || found.format == format {
		return err
	}
	if err := s.replace(layoutName, []byte(layoutContent)); err != nil {
		return err
	}
	// Any change makes the index, or migrates it.
	return s.changeIndex(func(*index) {})
}

// ErrInUse refuses to delete from under another process.
var ErrInUse = errors.New("another run is using the store")

// alone runs work if no other process has the store open, and leaves the shared lock held either way.
func (s *Store) alone(work func() error) error {
	if err := s.use.Unlock(); err != nil {
		return err
	}
	locked, err := s.use.TryLock()
	if locked {
		err = errors.Join(work(), s.use.Unlock())
	} else if err == nil {
		err = ErrInUse
	}
	return errors.Join(err, s.use.RLock())
}

// sweep removes what killed processes were writing.
func (s *Store) sweep() error {
	dir := filepath.Join(s.path, ingestDir)
	left, err := os.ReadDir(dir)
	for _, entry := range left {
		if strings.HasPrefix(entry.Name(), partPrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Path returns the folder or the archive.
func (s *Store) Path() string { return s.path }

// Close lets go of the store.
func (s *Store) Close() {
	if s.archive != nil {
		s.archive.file.Close()
	} else {
		s.use.Close()
	}
}

// open reads a file of the layout, by its name with slashes.
func (s *Store) open(name string) (content io.ReadCloser, size int64, err error) {
	if s.archive != nil {
		return s.archive.open(name)
	}
	file, err := os.Open(filepath.Join(s.path, name))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// replace writes a small file of the layout in one step.
func (s *Store) replace(name string, content []byte) error {
	w, err := s.NewWriter()
	if err != nil {
		return err
	}
	defer w.Close()
	if _, err := w.Write(content); err != nil {
		return err
	}
	return w.rename(name)
}
