package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func addFile(t *testing.T, s *Store, content string) Entry {
	t.Helper()
	digest, err := s.Write([]byte(content))
	e := Entry{Ref: Ref{Kind: File, Reference: "https://example.org/" + content}, Digest: digest, Size: int64(len(content))}
	if err := errors.Join(err, s.Add(e)); err != nil {
		t.Error(err)
	}
	return e
}

func TestConcurrentRunsLoseNoEntry(t *testing.T) {
	dir := t.TempDir()
	var runs sync.WaitGroup
	for run := range 4 {
		s := open(t, dir)
		runs.Go(func() {
			addFile(t, s, "shared")
			addFile(t, s, fmt.Sprint(run))
		})
	}
	runs.Wait()
	s := open(t, dir)
	entries, err := s.Entries()
	if err != nil || len(entries) != 5 {
		t.Fatalf("got %d entries and %v, want 5", len(entries), err)
	}
	for _, e := range entries {
		if err := s.Verify(e); err != nil {
			t.Error(err)
		}
	}
}

func TestLeftoversGoOnlyWhenNoRunIsActive(t *testing.T) {
	dir := t.TempDir()
	killed := open(t, dir)
	w, err := killed.NewWriter()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	beside := open(t, dir)
	if _, err := os.Stat(w.file.Name()); err != nil {
		t.Errorf("a second run removed what the first is writing: %v", err)
	}
	if _, err := beside.Prune(func(Entry) bool { return true }); !errors.Is(err, ErrInUse) {
		t.Errorf("Prune beside a run gave %v", err)
	}
	killed.Close()
	beside.Close()
	open(t, dir)
	if _, err := os.Stat(w.file.Name()); err == nil {
		t.Error("what a killed run was writing is still there")
	}
}

func TestPruneKeepsWhatOthersNeed(t *testing.T) {
	s := open(t, t.TempDir())
	old, shared := addFile(t, s, "old"), addFile(t, s, "shared")
	twin := shared
	twin.Reference += "-twin"
	if err := s.Add(twin); err != nil {
		t.Fatal(err)
	}
	pruned, err := s.Prune(func(e Entry) bool { return e.Ref != twin.Ref })
	if err != nil || len(pruned.Entries) != 2 || s.Has(old.Digest) || !s.Has(shared.Digest) {
		t.Errorf("Prune gave %+v and %v", pruned, err)
	}
}

func TestDamageIsFoundAndRemoved(t *testing.T) {
	dir := t.TempDir()
	e := addFile(t, open(t, dir), "content")
	if err := os.WriteFile(filepath.Join(dir, blobName(e.Digest)), []byte("CONTENT"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := open(t, dir)
	_, _, err := s.Open(e.Digest)
	if _, damaged := errors.AsType[*DamagedError](err); !damaged || s.Has(e.Digest) {
		t.Errorf("got %v, and the content is still there: %v", err, s.Has(e.Digest))
	}
}

func TestForeignIndexIsRefused(t *testing.T) {
	for index, want := range map[string]string{
		`{"annotations": {"dev.muster.format": "3"}}`: "use a newer muster",
		`{"manifests": []}`:                           "muster did not write",
		`{"manif`:                                     "is damaged",
		`{"annotations": {"dev.muster.format": "1"}, "manifests": [{"annotations": {"dev.muster.entry": "{\"digest\": \"../x\"}"}}]}`: "is damaged",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, indexName), []byte(index), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s gave %v, want %q", index, err, want)
		}
	}
}

func TestArchive(t *testing.T) {
	s := open(t, t.TempDir())
	a, b := addFile(t, s, "first"), addFile(t, s, "second")
	var one, other bytes.Buffer
	if err := errors.Join(s.Export(&one, Packing{Entries: []Entry{a, b}}), s.Export(&other, Packing{Entries: []Entry{b, a}})); err != nil || !bytes.Equal(one.Bytes(), other.Bytes()) {
		t.Fatalf("two exports differ, or failed: %v", err)
	}
	path := filepath.Join(t.TempDir(), "bundle.tar")
	reopen := func(content []byte) (*Store, error) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return OpenArchive(path, func(_, _ []byte) error { return nil })
	}
	bundle, err := reopen(one.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	if content, err := bundle.Read(b.Digest); string(content) != "second" || !errors.Is(bundle.Add(a), ErrReadOnly) {
		t.Errorf("read %q and %v, or the bundle can be changed", content, err)
	}
	if _, err := reopen(one.Bytes()[:bytes.LastIndex(one.Bytes(), []byte("second"))+2]); err == nil {
		t.Error("a bundle that was cut short is accepted")
	}
}
