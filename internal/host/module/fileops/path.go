// Package fileops is what modules that touch files have in common: attributes, atomic writes, backups,
// account lookups, and paths handled as Python handles them.
package fileops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/pypath"
)

// State is what is at a path, by the names that the file module uses.
type State string

const (
	Absent    State = "absent"
	Link      State = "link"
	Directory State = "directory"
	Hard      State = "hard"
	File      State = "file"
)

// Info is the result of stat or lstat.
type Info struct{ unix.Stat_t }

// Stat describes path, following a link.
func Stat(path string) (info Info, err error) {
	err = unix.Stat(path, &info.Stat_t)
	return info, pathError("stat", path, err)
}

// Lstat describes path itself.
func Lstat(path string) (info Info, err error) {
	err = unix.Lstat(path, &info.Stat_t)
	return info, pathError("lstat", path, err)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Perm returns the permission bits, with setuid, setgid and sticky.
func (i *Info) Perm() uint32 { return uint32(i.Mode) & permBits } //nolint:unconvert // 16 bits on darwin

// Is reports whether the file is of a kind, such as unix.S_IFDIR.
func (i *Info) Is(kind uint32) bool { return uint32(i.Mode)&unix.S_IFMT == kind } //nolint:unconvert // as above

func (i *Info) IsDir() bool     { return i.Is(unix.S_IFDIR) }
func (i *Info) IsLink() bool    { return i.Is(unix.S_IFLNK) }
func (i *Info) IsRegular() bool { return i.Is(unix.S_IFREG) }

// SameFile reports whether both describe one inode.
func (i *Info) SameFile(other *Info) bool { return i.Dev == other.Dev && i.Ino == other.Ino }

// State classifies the file.
func (i *Info) State() State {
	switch {
	case i.IsLink():
		return Link
	case i.IsDir():
		return Directory
	case i.Nlink > 1:
		return Hard
	}
	return File
}

// Seconds gives a timestamp as Python's float.
func Seconds(t unix.Timespec) float64 { return float64(t.Sec) + 1e-9*float64(t.Nsec) }

// StateOf says what is at path. What cannot be seen is Absent.
func StateOf(path string) State {
	info, err := Lstat(path)
	if err != nil {
		return Absent
	}
	return info.State()
}

// Exists reports whether path leads to something; a broken link does not.
func Exists(path string) bool {
	_, err := Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a directory.
func IsDir(path string) bool {
	info, err := Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := Stat(path)
	return err == nil && info.IsRegular()
}

// Readable reports whether this user may read path.
func Readable(path string) bool { return unix.Access(path, unix.R_OK) == nil }

// Writable reports whether this user may write path.
func Writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// IsLocked reports whether another process holds a POSIX lock on the file.
func IsLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// Realpath is os.path.realpath: it resolves the links it can and keeps the rest of the path.
func Realpath(path string) string {
	if !filepath.IsAbs(path) {
		cwd, _ := unix.Getwd() // without one, the path is taken from the root and is simply not found
		path = pypath.Join(cwd, path)
	}
	resolved, rest := "/", path
	for followed := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		if name == "" || name == "." || name == ".." || followed == maxLinks {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		followed++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved
}

// Followed returns where path leads if it is a link, and else path as it is.
func Followed(path string) string {
	if StateOf(path) == Link {
		return Realpath(path)
	}
	return path
}

// Strerror words an error as the C library does.
func Strerror(err error) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err.Error()
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// OSError words an error as Python does, since playbooks match on such text as "Permission denied".
func OSError(err error) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err.Error()
	}
	text := module.Errno(errno)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return text + ": " + value.Repr(value.String(failed.Path))
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return text + ": " + value.Repr(value.String(failed.Old)) + " -> " + value.Repr(value.String(failed.New))
	}
	return text
}

// ReadDir lists a directory in the order the system gives, which is the order of Ansible's results.
// Links to directories count as directories.
func ReadDir(path string) (dirs, files []fs.DirEntry, err error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	dirs, files = sortOut(path, entries)
	return dirs, files, err
}

// ReadDir is that function for a directory that the task names.
func (o *Ops) ReadDir(path string) (dirs, files []fs.DirEntry, err error) {
	if !o.Ahead() {
		return ReadDir(path)
	}
	entries, err := o.List(path)
	dirs, files = sortOut(path, entries)
	return dirs, files, err
}

func sortOut(path string, entries []fs.DirEntry) (dirs, files []fs.DirEntry) {
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink && IsDir(pypath.Join(path, entry.Name())) {
			dirs = append(dirs, entry)
		} else {
			files = append(files, entry)
		}
	}
	return dirs, files
}
