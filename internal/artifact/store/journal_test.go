package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func anyEntry(Entry) bool { return true }

// addTwins lists the same content under many names.
func addTwins(t *testing.T, s *Store, prefix string, count int) (last Entry) {
	t.Helper()
	digest, _ := s.Write([]byte("twin"))
	for i := range count {
		last = Entry{Ref: Ref{Kind: Package, Reference: fmt.Sprint("https://example.org/", prefix, i)}, Digest: digest, Size: 4}
		if err := s.Add(last); err != nil {
			t.Error(err)
		}
	}
	return last
}

// withJournal returns a store whose newest entry is in the journal alone.
func withJournal(t *testing.T) (dir string, s *Store, newest Entry) {
	dir = t.TempDir()
	s = open(t, dir)
	addTwins(t, s, "old", 12)
	if err := s.withIndexLock(s.fold); err != nil {
		t.Fatal(err)
	}
	newest = addTwins(t, s, "newest", 1)
	if inFile(dir, indexName, "newest") || !inFile(dir, journalName, "newest") {
		t.Fatal("the entry did not go to the journal")
	}
	return dir, s, newest
}

func inFile(dir, name, text string) bool {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return bytes.Contains(content, []byte(text))
}

func wantEntries(t *testing.T, s *Store, want int) {
	t.Helper()
	if entries, err := s.Entries(); err != nil || len(entries) != want {
		t.Errorf("got %d entries and %v, want %d", len(entries), err, want)
	}
}

func TestTheIndexIsWrittenInLinearTime(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	var written, size int64
	for i := range 120 {
		addTwins(t, s, fmt.Sprint(i, "-"), 1)
		if info, err := os.Stat(filepath.Join(dir, indexName)); err == nil && info.Size() != size {
			size, written = info.Size(), written+info.Size()
		}
	}
	if written > 10*size {
		t.Errorf("%d bytes were written for an index of %d", written, size)
	}
	s.Close()
	if !inFile(dir, indexName, "119-0") || inFile(dir, journalName, "example") {
		t.Error("the end of the run left entries where other tools do not look")
	}
}

func TestRunsSeeEachOthersJournal(t *testing.T) {
	dir := t.TempDir()
	watcher := open(t, dir)
	var runs sync.WaitGroup
	for run := range 4 {
		s := open(t, dir)
		runs.Go(func() {
			for i := range 25 {
				e := addTwins(t, s, fmt.Sprint(run, "-", i), 1)
				if _, found, err := watcher.Find(e.Ref, anyEntry); !found {
					t.Errorf("%s is not seen: %v", e.Ref, err)
				}
			}
			s.Close()
		})
	}
	runs.Wait()
	wantEntries(t, watcher, 100)
}

func TestAJournalSurvivesAKill(t *testing.T) {
	for name, kill := range map[string]func(s *Store, journal *os.File) error{
		"between lines":  func(*Store, *os.File) error { return nil },
		"within a line":  func(_ *Store, journal *os.File) error { _, err := journal.WriteString(`{"mediaT`); return err },
		"by a power cut": func(_ *Store, journal *os.File) error { _, err := journal.WriteString("\x00\x00\n"); return err },
		"while folding":  func(s *Store, _ *os.File) error { ix, _ := s.readIndex(); return s.writeIndex(ix) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, killed, _ := withJournal(t)
			journal, _ := os.OpenFile(filepath.Join(dir, journalName), os.O_WRONLY|os.O_APPEND, 0)
			defer journal.Close()
			if err := kill(killed, journal); err != nil {
				t.Fatal(err)
			}
			next := open(t, dir)
			wantEntries(t, next, 13)
			addTwins(t, next, "later", 1)
			wantEntries(t, open(t, dir), 14)
		})
	}
}

func TestWhatIsRemovedLeavesTheJournal(t *testing.T) {
	for name, remove := range map[string]func(*Store, Entry) error{
		"concealed":     func(s *Store, e Entry) error { return s.Conceal(e.Ref) },
		"added private": func(s *Store, e Entry) error { e.Private = true; return s.Add(e) },
		"pruned": func(s *Store, e Entry) error {
			_, err := s.Prune(func(other Entry) bool { return other.Ref == e.Ref })
			return err
		},
	} {
		dir, s, newest := withJournal(t)
		if err := remove(s, newest); err != nil || inFile(dir, indexName, "newest") || inFile(dir, journalName, "newest") {
			t.Errorf("%s: the address is still on the disk: %v", name, err)
		}
		if _, found, _ := s.Find(newest.Ref, anyEntry); found == (name == "pruned") {
			t.Errorf("%s: found is %t", name, found)
		}
	}
}
