package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// existing returns a file that holds "old", and a link to it.
func existing(t *testing.T) (file, link string) {
	dir := t.TempDir()
	file, link = filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink("file", link)))
	return file, link
}

// expect also checks that no draft is left beside the file and the link.
func expect(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	data, _ := os.ReadFile(path)
	info, err := os.Lstat(path)
	must(t, err)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(data) != text || info.Mode() != mode || len(entries) != 2 {
		t.Errorf("%s holds %q with mode %v, among %v", path, data, info.Mode(), entries)
	}
}

func TestWrite(t *testing.T) {
	file, _ := existing(t)
	must(t, Write(file, []byte("public"), Options{Mode: 0o644, Durability: SyncFileAndFolder}))
	expect(t, file, "public", 0o644)
	must(t, Write(file, []byte("private"), Options{}))
	expect(t, file, "private", 0o600)
}

func TestLinksAreFollowedOnlyOnRequest(t *testing.T) {
	file, link := existing(t)
	must(t, Write(link, []byte("through"), Options{FollowLinks: true}))
	expect(t, file, "through", 0o600)
	must(t, Write(link, []byte("instead"), Options{}))
	expect(t, file, "through", 0o600)
	expect(t, link, "instead", 0o600)
	if err := Write(t.TempDir(), nil, Options{FollowLinks: true}); err == nil || err.Error() != "it is not a regular file" {
		t.Errorf("got %v for a folder", err)
	}
}

func TestAFailureLeavesTheOldFile(t *testing.T) {
	file, _ := existing(t)
	full := errors.New("disk full")
	for _, err := range []error{
		Fill(file, Options{}, func(draft *os.File) error { return errors.Join(os.WriteFile(draft.Name(), []byte("half"), 0), full) }),
		Build(file, func(draft string) error { return errors.Join(os.WriteFile(draft, []byte("half"), 0o600), full) }),
	} {
		if !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
	}
	expect(t, file, "old", 0o600)
}

func TestBuildPlacesALink(t *testing.T) {
	_, link := existing(t)
	must(t, Build(link, func(draft string) error { return os.Symlink("elsewhere", draft) }))
	if target, err := os.Readlink(link); target != "elsewhere" {
		t.Errorf("got %q, %v", target, err)
	}
}
