// Package smallfile reads the system's small files, on paths that every task takes.
package smallfile

import (
	"strings"

	"golang.org/x/sys/unix"
)

// Text returns nothing for a file that cannot be read. Its plain system calls take half the time of os.ReadFile.
func Text(path string) string { return Folder{unix.AT_FDCWD}.Text(path) }

// Names returns a folder's names in the kernel's order, or nothing.
func Names(path string) []string { return Folder{unix.AT_FDCWD}.Names(path) }

// Folder spares the kernel the way to many files in one place, which is long in /sys.
type Folder struct{ fd int }

// Open gives a folder that cannot be opened as one in which nothing can be read.
func Open(path string) Folder { return Folder{unix.AT_FDCWD}.Open(path) }

// Open opens a folder within this one.
func (f Folder) Open(path string) Folder { return Folder{f.open(path, unix.O_DIRECTORY)} }

// Close must follow Open.
func (f Folder) Close() {
	if f.fd >= 0 {
		_ = unix.Close(f.fd)
	}
}

func (f Folder) open(path string, flags int) int {
	if f.fd == -1 {
		return -1
	}
	fd, err := unix.Openat(f.fd, path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return -1
	}
	return fd
}

// Text reads a file within the folder.
func (f Folder) Text(path string) string {
	fd := f.open(path, 0)
	if fd < 0 {
		return ""
	}
	defer unix.Close(fd)
	var text strings.Builder
	var chunk [4096]byte
	for {
		n, err := unix.Read(fd, chunk[:])
		if n > 0 {
			text.Write(chunk[:n])
		} else if err != unix.EINTR {
			return text.String()
		}
	}
}

// Names lists a folder within this one.
func (f Folder) Names(path string) (names []string) {
	listed := f.Open(path)
	defer listed.Close()
	var chunk [4096]byte
	for listed.fd >= 0 {
		n, err := unix.ReadDirent(listed.fd, chunk[:])
		if n > 0 {
			_, _, names = unix.ParseDirent(chunk[:n], -1, names)
		} else if err != unix.EINTR {
			break
		}
	}
	return names
}
