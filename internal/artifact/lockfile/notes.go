package lockfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"muster/internal/artifact/store"
)

// NoteKind is the first word of a line that is no artifact.
type NoteKind string

const (
	// Source is a package repository. Its topic is the manager, and its scope the system that had it.
	Source NoteKind = "source"
	// Needs is what a bundle cannot bring. Its topic is Network or AnsibleCore, and its scope the playbook.
	Needs NoteKind = "needs"
)

// The topics of Needs.
const (
	Network     = "network"
	AnsibleCore = "ansible-core"
)

// Note is a line of a lock file that has no digest.
type Note struct {
	Kind               NoteKind
	Topic, Scope, Text string
}

// Notes returns the notes of a kind, or all for "", in the order of the file.
func (l *Lock) Notes(kind NoteKind) []Note {
	l.mu.Lock()
	defer l.mu.Unlock()
	notes := slices.DeleteFunc(slices.Collect(maps.Keys(l.notes)), func(n Note) bool { return kind != "" && n.Kind != kind })
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Text, b.Text))
	})
	return notes
}

// AddNotes adds those that the lock lacks.
func (l *Lock) AddNotes(notes ...Note) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range notes {
		l.notes[n] = true
	}
}

// DropNotes removes the notes that are unwanted.
func (l *Lock) DropNotes(unwanted func(Note) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.notes, func(n Note, _ bool) bool { return unwanted(n) })
}

// concealSources hides each address in a source's text as it would a reference.
func (l *Lock) concealSources(mask func(string) string) {
	sources := l.Notes(Source)
	if len(sources) == 0 {
		return
	}
	address := regexp.MustCompile(`\b(https?|file):/[^\s',\]]+`)
	for i, n := range sources {
		sources[i].Text = address.ReplaceAllStringFunc(n.Text, func(text string) string { return Listed(store.Ref{Reference: text}, mask).Reference })
	}
	l.DropNotes(func(n Note) bool { return n.Kind == Source })
	l.AddNotes(sources...)
}
