// Package filestamp tells a long-lived process that files which it depends on have changed.
package filestamp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Stamp is how some files were at one moment. The zero Stamp holds none.
type Stamp struct{ files []file }

type file struct {
	path string
	// anyContent counts only the file's replacement as a change.
	anyContent bool
	was        version
}

// version is zero for a missing file. Modification times would not do: all of a package's files may have the same.
type version struct {
	device, inode uint64
	size          int64
	changed       unix.Timespec
}

func (f file) now() version {
	var stat unix.Stat_t
	if unix.Stat(f.path, &stat) != nil {
		return version{}
	}
	v := version{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev is narrower on some systems
	if !f.anyContent {
		v.size, v.changed = stat.Size, stat.Ctim
	}
	return v
}

// Add notes files, through links. A folder changes when it gains or loses an entry.
func (s *Stamp) Add(paths ...string) {
	for _, path := range paths {
		s.add(file{path: path})
	}
}

// AddIdentity notes only which file or folder is at a path.
func (s *Stamp) AddIdentity(path string) { s.add(file{path: path, anyContent: true}) }

func (s *Stamp) add(f file) {
	if f.was = f.now(); !slices.Contains(s.files, f) {
		s.files = append(s.files, f)
	}
}

// Changed takes one system call for each file.
func (s *Stamp) Changed() bool {
	for _, f := range s.files {
		if f.now() != f.was {
			return true
		}
	}
	return false
}
