// Package filestamp tells a long-lived process that files which it depends on have changed.
package filestamp

import (
	"fmt"
	"os"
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
	// content is set for a file that may be written anew as it was.
	content string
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

// AddContent is Add for a small file or a folder that tools write anew without changing it. It returns a file's text.
func (s *Stamp) AddContent(path string) (text string) {
	f := file{path: path}
	f.was = f.now()
	f.content, text = contentOf(path)
	s.files = append(s.files, f)
	return text
}

// contentOf returns all that a reader can tell of a file or a folder, or nothing if it cannot be read.
func contentOf(path string) (content, text string) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return "", ""
	}
	rights := fmt.Sprintln(stat.Mode, stat.Uid, stat.Gid)
	if stat.Mode&unix.S_IFMT == unix.S_IFREG {
		if data, err := os.ReadFile(path); err == nil {
			return rights + string(data), string(data)
		}
	} else if entries, err := os.ReadDir(path); err == nil {
		return rights + fmt.Sprint(entries), ""
	}
	return "", ""
}

func (f file) changed() bool {
	if f.now() == f.was {
		return false
	}
	if f.content == "" {
		return true
	}
	content, _ := contentOf(f.path)
	return content != f.content
}

// AddIdentity notes only which file or folder is at a path.
func (s *Stamp) AddIdentity(path string) { s.add(file{path: path, anyContent: true}) }

func (s *Stamp) add(f file) {
	if f.was = f.now(); !slices.Contains(s.files, f) {
		s.files = append(s.files, f)
	}
}

// Changed takes one system call for each file that has not been written.
func (s *Stamp) Changed() bool { return slices.ContainsFunc(s.files, file.changed) }
