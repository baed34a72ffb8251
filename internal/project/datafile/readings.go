package datafile

import "muster/internal/base/diag"

// Use is a set of ways in which a run used a file. A file with none is data.
type Use uint8

// The uses of a file.
const (
	AsPlaybook Use = 1 << iota
	AsTasks
	AsTemplate
	// UnderNoLog says that no_log covered the whole file at least once.
	UnderNoLog
)

// Reading is a file as it was first read, with every use that has been made of it.
type Reading struct {
	Source *diag.Source
	// OnDisk is the file's content before it was decrypted.
	OnDisk string
	Use    Use
}

func (l *Loader) remember(src *diag.Source, onDisk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readings == nil {
		l.readings = map[string]*Reading{}
	}
	if l.readings[src.Path] == nil {
		l.readings[src.Path] = &Reading{Source: src, OnDisk: onDisk}
		l.sources = append(l.sources, src)
	}
}

// Any returns a func that reports whether test holds for the text of any file that has been read by then.
func (l *Loader) Any(test func(string) bool) func() bool {
	found, tested := false, 0
	return func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		for ; !found && tested < len(l.sources); tested++ {
			found = test(l.sources[tested].Text)
		}
		return found
	}
}

// Used notes a use of a file that has been read.
func (l *Loader) Used(path string, use Use) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reading := l.readings[path]; reading != nil {
		reading.Use |= use
	}
}

// Reading returns what is known of a file, if it has been read.
func (l *Loader) Reading(path string) (Reading, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reading := l.readings[path]; reading != nil {
		return *reading, true
	}
	return Reading{}, false
}

// UsedAsTemplate is Used for the template package, which cannot import this one.
func (l *Loader) UsedAsTemplate(path string, noLog bool) {
	use := AsTemplate
	if noLog {
		use |= UnderNoLog
	}
	l.Used(path, use)
}
