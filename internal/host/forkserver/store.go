package forkserver

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"muster/internal/host/module"
)

const (
	storeFormat = "python-v1"
	// keepFor is how long a tree that no run uses stays on disk.
	keepFor = 30 * 24 * time.Hour
)

// Store keeps trees of files, each named by a hash of its content, in the user's cache folder.
// A user who has no private one gets a temporary folder, which lasts until Close. The zero Store is ready for use.
type Store struct {
	// Transient asks for a temporary folder in any case.
	Transient bool

	mu        sync.Mutex
	dir       string
	temporary bool
	used      map[string]*sync.Mutex
}

// Tree returns the folder of the tree with the given ID. It calls open only if it does not have that tree.
func (s *Store) Tree(id string, open func() (fs.FS, error)) (string, error) {
	dir, lock, err := s.place(id)
	if err != nil {
		return "", fmt.Errorf("no folder can hold Python files: %w", err)
	}
	lock.Lock()
	defer lock.Unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	files, err := open()
	if err != nil {
		return "", err
	}
	return dir, unpack(dir, files)
}

func (s *Store) place(id string) (dir string, lock *sync.Mutex, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		if !s.Transient {
			s.dir = privateCache()
		}
		if s.dir == "" {
			if s.dir, err = module.TempDirForPrograms("muster-python-"); err != nil {
				return "", nil, err
			}
			s.temporary = true
		}
		s.used = map[string]*sync.Mutex{}
	}
	dir = filepath.Join(s.dir, filepath.Base(id))
	if s.used[id] == nil {
		s.used[id] = &sync.Mutex{}
		_ = os.Chtimes(dir, time.Time{}, time.Now())
	}
	return dir, s.used[id], nil
}

// privateCache returns a writable folder that no other user controls, or "". Under sudo, HOME may be someone else's.
func privateCache() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	if _, err := os.Stat(cache); err != nil && !ownedByUs(filepath.Dir(cache)) {
		return ""
	}
	dir := ""
	for _, name := range []string{cache, "muster", storeFormat} {
		dir = filepath.Join(dir, name)
		if _ = os.Mkdir(dir, 0o700); !ownedByUs(dir) {
			return ""
		}
	}
	const writable = 2
	if syscall.Access(dir, writable) != nil {
		return ""
	}
	return dir
}

func ownedByUs(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir() && info.Mode()&0o002 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// unpack makes dir appear whole or not at all, even when another agent is doing the same.
func unpack(dir string, files fs.FS) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	// A process forked now would hold a binary module open for writing, and so keep it from running.
	syscall.ForkLock.RLock()
	err = os.CopyFS(partial, files)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	if err := os.Rename(partial, dir); err != nil && !ownedByUs(dir) {
		return err
	}
	return nil
}

// Close removes a temporary store, or else the trees that have gone unused.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temporary {
		_ = os.RemoveAll(s.dir)
		return
	}
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			// Renamed first, so that no run finds half a tree.
			doomed := filepath.Join(s.dir, ".old-"+entry.Name())
			if os.Rename(filepath.Join(s.dir, entry.Name()), doomed) == nil {
				_ = os.RemoveAll(doomed)
			}
		}
	}
}

// treeID hashes the names and content of a tree's files.
func treeID(files fs.FS) (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		fmt.Fprintf(hash, "%q %d\n%s", path, len(data), data)
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

// Embedded returns the folder that holds a copy of the `python` folder of an embedded file system.
func (s *Store) Embedded(embedded fs.FS) (string, error) {
	files, err := fs.Sub(embedded, "python")
	if err != nil {
		return "", err
	}
	id, err := treeID(files)
	if err != nil {
		return "", err
	}
	return s.Tree(id, func() (fs.FS, error) { return files, nil })
}
