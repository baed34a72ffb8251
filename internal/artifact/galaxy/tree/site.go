package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const draftsPrefix = ".muster-drafts-"

// Site is a folder of roles or collections that one process at a time changes. New content is made beside the old,
// and takes its place in one step.
type Site struct {
	Dir  string
	lock *os.File

	mu     sync.Mutex
	drafts string
	count  int
}

// OpenSite makes the folder if need be, waits for any other install into it, and removes what a killed one has left.
func OpenSite(ctx context.Context, dir string) (*Site, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &Site{Dir: dir, lock: lock}
	for {
		if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			break
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			return s, nil // NFS cannot lock a folder, so the drafts here may be in use
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			lock.Close()
			return nil, context.Cause(ctx)
		}
	}
	names, _ := lock.Readdirnames(-1)
	for _, name := range names {
		if strings.HasPrefix(name, draftsPrefix) {
			_ = os.RemoveAll(filepath.Join(dir, name)) // another user's are in nobody's way
		}
	}
	return s, nil
}

// Draft returns a path at which to make new content.
func (s *Site) Draft() (path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drafts == "" {
		if s.drafts, err = os.MkdirTemp(s.Dir, draftsPrefix); err != nil {
			return "", fmt.Errorf("cannot write to %s: %w", s.Dir, errors.Unwrap(err))
		}
	}
	s.count++
	return filepath.Join(s.drafts, strconv.Itoa(s.count)), nil
}

// Put gives a draft its name. What had the name goes when the site is closed.
func (s *Site) Put(draft, name string) error {
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(draft, path)
	} else if exchange(draft, path) == nil {
		return nil
	}
	// Not every file system can exchange, and overlayfs cannot even rename a folder of a lower layer.
	aside := draft + ".old"
	err := os.Rename(path, aside)
	if errors.Is(err, unix.EXDEV) {
		err = os.RemoveAll(path)
	}
	if err != nil {
		return err
	} else if err := os.Rename(draft, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return nil
}

// Close removes the drafts, and lets the next install in. It does nothing to a nil Site.
func (s *Site) Close() {
	if s != nil {
		os.RemoveAll(s.drafts)
		s.lock.Close()
	}
}
