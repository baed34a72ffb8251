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
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"muster/internal/base/folder"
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
	// archive is nil for a folder, and the folders and use are nil for an archive.
	archive                   *archive
	top, blobs, ingest, notes *folder.Folder
	use                       *os.File
	key                       keyfile.Key
	// common is what other users can change too, if anything. The Store itself is then this user's private part.
	common       *Store
	besideOthers bool

	indexMu sync.Mutex
	// listMu guards listed and read.
	listMu sync.Mutex
	listed listing
	read   reading
	// journaled says that this process has written to the journal.
	journaled atomic.Bool
	// checks holds a func() (pieces, error) for each digest that this process has verified, or is verifying.
	checks sync.Map
	// copies lists the files that File has made.
	copies sync.Map
}

// ErrReadOnly refuses a change to an archive.
var ErrReadOnly = errors.New("a bundle cannot be changed")

// Open returns the store in dir, making it if need be.
func Open(dir string) (*Store, error) {
	top, err := folder.Open(dir, folder.Options{Shareable: true, Mark: ingestDir})
	s := &Store{path: dir, top: top}
	if err == nil && top.Kind == folder.Private {
		err = s.prepare()
	} else if err == nil {
		err = s.prepareBesideOthers()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot use the artifact store %s: %w", dir, folder.Explain(err))
	}
	return s, nil
}

func (s *Store) openFolders() (err error) {
	if s.use != nil {
		return nil
	}
	algorithms, err := s.top.Sub(path.Dir(blobsDir))
	if err != nil {
		return err
	}
	defer algorithms.Close()
	if s.blobs, err = algorithms.Sub(path.Base(blobsDir)); err != nil {
		return err
	}
	if s.ingest, err = s.top.Sub(ingestDir); err != nil {
		return err
	}
	if s.notes, err = s.top.Sub(servedDir); err == nil {
		s.use, err = s.top.OpenShared(useLock)
	}
	return err
}

func (s *Store) prepare() error {
	found, err := s.readIndex()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.openFolders(); err != nil {
		return err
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
	if err := lock(s.use, syscall.LOCK_UN); err != nil {
		return err
	}
	err := lock(s.use, syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		err = work()
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrInUse
	}
	return errors.Join(err, lock(s.use, syscall.LOCK_SH))
}

func lock(file *os.File, how int) error { return syscall.Flock(int(file.Fd()), how) }

// sweep removes what killed processes were writing.
func (s *Store) sweep() error {
	left, err := s.ingest.Names()
	for _, name := range left {
		if strings.HasPrefix(name, partPrefix) {
			err = errors.Join(err, s.ingest.Remove(name))
		}
	}
	return err
}

// Path returns the folder or the archive.
func (s *Store) Path() string { return s.path }

// Close lets go of the store.
func (s *Store) Close() {
	for _, copied := range s.copies.Range {
		os.Remove(copied.(string))
	}
	if s.archive != nil {
		s.archive.file.Close()
		for _, base := range s.archive.bases {
			base.Close()
		}
		return
	}
	if s.common != nil {
		s.common.Close()
	}
	if s.journaled.Swap(false) {
		_ = s.withIndexLock(s.fold) // the entries are listed either way, if not for other tools
	}
	s.read.close()
	for _, dir := range []*folder.Folder{s.top, s.blobs, s.ingest, s.notes} {
		dir.Close()
	}
	s.use.Close()
}

// place returns where a file of the layout is, by its name with slashes.
func (s *Store) place(name string) (*folder.Folder, string) {
	if digits, ok := strings.CutPrefix(name, blobsDir+"/"); ok {
		return s.blobs, digits
	}
	return s.top, name
}

// file is one of a folder's, or a member of an archive.
type file interface {
	io.ReadCloser
	io.ReaderAt
}

func (s *Store) open(name string) (content file, size int64, err error) {
	if s.archive != nil {
		return s.archive.open(name)
	}
	dir, name := s.place(name)
	file, err := dir.Open(name)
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
