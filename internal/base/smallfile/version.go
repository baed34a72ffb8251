package smallfile

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// coarsestTick is the longest time for which a file system gives writes the same time.
const coarsestTick = 2 * time.Second

// Version differs after any write to a file, whatever its modification time is set to.
type Version struct {
	device, inode uint64
	size          int64
	changed       unix.Timespec
}

// VersionAt is not settled for a missing file, nor for one so new that the next write might leave its version as it is.
func VersionAt(path string, now time.Time) (v Version, settled bool) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return v, false
	}
	v = Version{uint64(stat.Dev), stat.Ino, stat.Size, stat.Ctim} //nolint:unconvert // Dev is narrower on some systems
	// A file that claims to be empty may be made up as it is read.
	return v, stat.Size > 0 && now.Sub(time.Unix(stat.Ctim.Unix())) > coarsestTick
}

// Memo reads a file again only when it has changed. The zero value works, from any goroutine.
type Memo struct{ files sync.Map }

type remembered struct {
	version Version
	text    string
}

// Text is the package's Text, in one system call for a file that is as it was.
func (m *Memo) Text(path string) string { return m.textAt(path, time.Now()) }

func (m *Memo) textAt(path string, now time.Time) string {
	version, settled := VersionAt(path, now)
	if kept, ok := m.files.Load(path); ok && settled && kept.(remembered).version == version {
		return kept.(remembered).text
	}
	text := Text(path)
	// A read that failed is tried again.
	if settled && int64(len(text)) == version.size {
		m.files.Store(path, remembered{version, text})
	}
	return text
}
