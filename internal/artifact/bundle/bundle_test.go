package bundle

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
)

// site is a store with no origin behind it.
type site struct {
	t       *testing.T
	dir     string
	options artifact.Options
}

func newSite(t *testing.T) site {
	dir := t.TempDir()
	return site{t, dir, artifact.Options{Dir: filepath.Join(dir, "store")}}
}

// stored returns the line of a lock file for content that it puts in the store.
func (s site) stored(kind store.Kind, name, content string, about store.About) lockfile.Entry {
	kept := Must(store.Open(s.options.Dir))
	defer kept.Close()
	ref := store.Ref{Kind: kind, Reference: "http://127.0.0.1:1/" + name}
	digest := Must(kept.Write([]byte(content)))
	Must(0, kept.Add(store.Entry{Ref: ref, Digest: digest, Size: int64(len(content))}))
	return lockfile.Entry{Ref: ref, Digest: digest, About: about}
}

func (s site) create(name string, lock *lockfile.Lock) string {
	path := filepath.Join(s.dir, name)
	Must(Create(s.t.Context(), s.options, lock, path))
	return path
}

func TestABundleCarriesItsLockFile(t *testing.T) {
	s := newSite(t)
	lock := lockfile.New("muster.lock",
		s.stored(store.Package, "same", "a package", store.About{Manager: "apt", Name: "tree", Version: "1:2.1", Arch: "amd64"}),
		s.stored(store.File, "same", "a file", store.About{}))
	lock.AddNotes(lockfile.Note{Kind: lockfile.Needs, Topic: lockfile.Network, Scope: "site.yml", Text: "two words"})
	for _, lock.First = range []bool{false, true} {
		path := s.create("one.tar", lock)
		if string(Must(os.ReadFile(path))) != string(Must(os.ReadFile(s.create("other.tar", lock)))) {
			t.Error("two bundles of one lock file differ")
		}
		b := Must(Open(path))
		if b.Lock().String() != lock.String() || b.Lock().First != lock.First || len(b.Listed) != 2 {
			t.Errorf("it has %d entries, and the lock file\n%s", len(b.Listed), b.Lock().AsRead())
		}
		b.Close()
	}
}
