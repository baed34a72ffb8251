package module

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// What one call may spend on a task that might never run.
const (
	maxAheadBytes = 16 << 20
	maxAheadFiles = 4000
	maxAheadTime  = 10 * time.Second
	// maxAheadText is for a file that is read to be searched, and for the answer.
	maxAheadText = 1 << 20
)

// Examine counts files that a call is about to look at. It ends a call made ahead that has too many.
func (h *Host) Examine(files int) error {
	if h.req.Ahead && h.examined.Add(int64(files)) > maxAheadFiles {
		return h.NotAhead("has too many files to look at")
	}
	return nil
}

// OpenFile is os.Open for a file that the task names. A call made ahead opens only a regular file or a folder,
// within its budget, and leaves the access time alone where this user may.
func (h *Host) OpenFile(path string) (*os.File, error) { return h.openFile(path, maxAheadBytes) }

// ReadFile is os.ReadFile by the rules of OpenFile.
func (h *Host) ReadFile(path string) ([]byte, error) {
	file, err := h.openFile(path, maxAheadText)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (h *Host) openFile(path string, largest int64) (*os.File, error) {
	if err := h.Reach(path); err != nil {
		return nil, err
	}
	// Reading a pipe uses its content up, and even opening a device can have effects.
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		if err := h.Act("reads a special file"); err != nil {
			return nil, err
		}
	}
	if !h.req.Ahead || err != nil {
		return os.Open(path)
	}
	if info.Size() > largest || h.bytesRead.Add(info.Size()) > maxAheadBytes {
		return nil, h.NotAhead("has too much to read")
	}
	return openUnnoticed(path, 0)
}

// List returns a folder's entries in the system's order. A call made ahead may go on to look at any of them.
func (h *Host) List(path string) (entries []fs.DirEntry, err error) {
	open := func(path string, flags int) (*os.File, error) { return os.OpenFile(path, flags, 0) }
	if h.req.Ahead {
		open = openUnnoticed
	}
	if err := cmp.Or(h.Examine(1), h.Reach(path)); err != nil {
		return nil, err
	}
	dir, err := open(path, syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if !h.req.Ahead {
		return dir.ReadDir(-1)
	}
	if entries, err = dir.ReadDir(maxAheadFiles); err != nil && !errors.Is(err, io.EOF) {
		return entries, err
	}
	if err := h.Examine(len(entries)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink {
			if err := h.Reach(path + "/" + entry.Name()); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// openUnnoticed opens a file for reading without waiting. Its access time stays, if this user is its owner or root.
func openUnnoticed(path string, flags int) (*os.File, error) {
	flags |= os.O_RDONLY | syscall.O_NONBLOCK
	file, err := os.OpenFile(path, flags|keepAccessTime, 0)
	if errors.Is(err, syscall.EPERM) {
		return os.OpenFile(path, flags, 0)
	}
	return file, err
}
