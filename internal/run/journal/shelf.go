package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"muster/internal/base/folder"
)

// lifetime is how long after it was last written a journal is deleted.
const lifetime = 7 * 24 * time.Hour

const (
	recordsSuffix = ".journal"
	notesSuffix   = ".notes"
	nameLength    = 16 + 1 + 8
)

// Shelf is the folder of journals. A journal's name says when it began and for which playbooks, so that a run
// need open no others.
type Shelf struct {
	dir *folder.Folder
	// names has the newest first.
	names []string
}

// OpenShelf deletes the journals whose time is up. They have a folder of their own within dir.
func OpenShelf(dir string) (*Shelf, error) {
	parent, err := folder.Open(dir, folder.Options{})
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	s := &Shelf{}
	if s.dir, err = parent.Sub("journals"); err != nil {
		return nil, err
	}
	files, err := s.dir.Names()
	if err != nil {
		s.Close()
		return nil, err
	}
	for _, file := range files {
		name, kind, _ := strings.Cut(file, ".")
		switch info, err := s.dir.Stat(file); {
		case err != nil || len(name) != nameLength:
		case time.Since(time.Unix(info.Mtim.Unix())) > lifetime:
			s.expire(name)
		case "."+kind == notesSuffix:
			s.names = append(s.names, name)
		}
	}
	slices.Sort(s.names)
	slices.Reverse(s.names)
	return s, nil
}

// Close takes a nil Shelf too.
func (s *Shelf) Close() {
	if s != nil {
		s.dir.Close()
	}
}

func nameFor(playbooks []string, began time.Time) string {
	return fmt.Sprintf("%016x-%s", began.UnixNano(), tagOf(playbooks))
}

func tagOf(playbooks []string) string {
	sum := sha256.Sum256([]byte(strings.Join(playbooks, "\x00")))
	return fmt.Sprintf("%x", sum[:4])
}

func (s *Shelf) expire(name string) {
	if file, err := s.lock(name); !errors.Is(err, ErrRunning) {
		s.remove(name)
		_ = file.Close() // it may be nil
	}
}

// remove is tried again by the next run, should it fail.
func (s *Shelf) remove(name string) {
	_ = s.dir.Remove(name + recordsSuffix)
	_ = s.dir.Remove(name + notesSuffix)
}

// Of yields the journals of some playbooks, or with none all, from the newest on. It passes over notes that it cannot read.
func (s *Shelf) Of(playbooks []string) iter.Seq[*Journal] {
	return func(yield func(*Journal) bool) {
		tag := tagOf(playbooks)
		for _, name := range s.names {
			if playbooks != nil && !strings.HasSuffix(name, tag) {
				continue
			}
			j := &Journal{shelf: s, name: name}
			if j.readNotes() == nil && (playbooks == nil || slices.Equal(j.Playbooks, playbooks)) && !yield(j) {
				return
			}
		}
	}
}

// DiscardRuns deletes the journals in dir whose latest run has one of some numbers. Any that it cannot reach expire as before.
func DiscardRuns(dir string, numbers []int64) {
	s, err := OpenShelf(dir)
	if err != nil {
		return
	}
	defer s.Close()
	for j := range s.Of(nil) {
		if len(j.Runs) > 0 && slices.Contains(numbers, j.Runs[len(j.Runs)-1]) {
			s.expire(j.name)
		}
	}
}
