package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/signature"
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
	Must(Create(s.t.Context(), Order{Path: path, Lock: lock, Fetching: s.options}))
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
		b := Must(Open([]string{path}, signature.Trust{}))
		if b.Lock().String() != lock.String() || b.Lock().First != lock.First || len(b.Listed) != 2 {
			t.Errorf("it has %d entries, and the lock file\n%s", len(b.Listed), b.Lock().AsRead())
		}
		b.Close()
	}
}

func TestWhatChangesInAnOpenBundleIsNotHandedOn(t *testing.T) {
	s := newSite(t)
	e := s.stored(store.File, "a", "the verified content", store.About{})
	path := s.create("b.tar", lockfile.New("muster.lock", e))
	b := Must(Open([]string{path}, signature.Trust{}))
	defer b.Close()
	Must(0, os.WriteFile(path, bytes.Replace(Must(os.ReadFile(path)), []byte("verified"), []byte("replaced"), 1), 0))
	content, _, err := b.Store.Open(e.Digest)
	Must(0, err)
	got, err := io.ReadAll(content)
	if _, damaged := errors.AsType[*store.DamagedError](err); !damaged || len(got) > 0 {
		t.Errorf("read %q and %v", got, err)
	}
}

func TestBadBundlesAreRefusedByName(t *testing.T) {
	s := newSite(t)
	e := s.stored(store.File, "a", "content", store.About{})
	sound := Must(os.ReadFile(s.create("b.tar", lockfile.New("muster.lock", e))))
	const trailer = 1024
	member := func(header tar.Header, content string) []byte {
		var out bytes.Buffer
		w := tar.NewWriter(&out)
		header.Size = max(header.Size, int64(len(content)))
		Must(0, w.WriteHeader(&header))
		Must(io.WriteString(w, content))
		return append(out.Bytes(), make([]byte, trailer+-out.Len()&511)...)
	}
	with := func(header tar.Header) []byte {
		return append(bytes.Clone(sound[:len(sound)-trailer]), member(header, "")...)
	}
	index := func(manifests string) []byte {
		return member(tar.Header{Name: "index.json"}, `{"annotations": {"dev.muster.format": "bundle-2"}, "manifests": `+manifests+"}")
	}
	refused := func(path, want string) {
		t.Helper()
		if _, err := Open([]string{path}, signature.Trust{}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	path := filepath.Join(s.dir, "bad.tar")
	for want, content := range map[string][]byte{
		"it has no index.json":          nil,
		"not a whole tar archive":       []byte(strings.Repeat("text ", 200)),
		`the member "index.json" twice`: with(tar.Header{Name: "./index.json"}),
		`"../x" leads out`:              with(tar.Header{Name: "../x"}),
		`"/etc/x" leads out`:            with(tar.Header{Name: "/etc/x"}),
		`"blobs/../x" leads out`:        with(tar.Header{Name: "blobs/../x"}),
		`"x" is a link`:                 with(tar.Header{Name: "x", Typeflag: tar.TypeSymlink, Linkname: "/"}),
		"is too long":                   with(tar.Header{Name: strings.Repeat("x", 5000)}),
		"its manifests are no list":     index(`{}`),
		`does not say what "" is`:       index("[" + strings.Repeat("{},", 1000) + "{}]"),
		"and its index does not":        bytes.Replace(sound, []byte(`:1/a\"`), []byte(`:1/b\"`), 1),
	} {
		Must(0, os.WriteFile(path, content, 0o600))
		refused(path, want)
	}
	for size := 256; size <= len(sound)-trailer-512; size += 256 {
		Must(0, os.WriteFile(path, sound[:size], 0o600))
		refused(path, "")
	}
	Must(0, os.WriteFile(path, member(tar.Header{Name: "index.json", Size: 1 << 30}, ""), 0o600))
	Must(0, os.Truncate(path, 1<<30+512))
	refused(path, "index.json has 1073741824 bytes")
}
