package datafile

import (
	"fmt"
	"os"
)

// MaxQuietSize is the size of the largest file that is read for a task which may not run.
const MaxQuietSize = 1 << 20

// Quiet returns a loader whose reading leaves no trace: it warns of nothing, records nothing and decrypts nothing.
// It has what l has read so far.
func (l *Loader) Quiet() *Loader {
	return &Loader{loud: l, DuplicateKeys: l.DuplicateKeys, Profile: l.Profile, Extensions: l.Extensions}
}

// lend returns a file that l has finished with, if it has. It refuses what a quiet loader must not read either,
// such as a pipe, which gives its content once.
func (l *Loader) lend(path string, info os.FileInfo, toParse bool) (*file, error) {
	l.mu.Lock()
	f := l.files[path]
	l.mu.Unlock()
	switch {
	case f.isAsIn(info) && (f.parsed.Load() || f.read.Load() && !toParse):
		return f, nil
	case !info.Mode().IsRegular() || info.Size() > MaxQuietSize:
		return nil, fmt.Errorf("%s is read only when its task runs", path)
	}
	return nil, nil
}
