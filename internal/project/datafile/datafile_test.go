package datafile

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/base/vault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileIsReadAgainOnlyOnceChanged(t *testing.T) {
	path, reads := filepath.Join(t.TempDir(), "vars.yml"), 0
	loader := &Loader{OnRead: func(*diag.Source) { reads++ }}
	for _, text := range []string{"1", "22"} {
		must(t, os.WriteFile(path, []byte("a: "+text), 0o600))
		for range 2 {
			if vars, err := loader.LoadVars(path); vars.Text("a") != text {
				t.Errorf("got %s, %v", value.Repr(vars), err)
			}
		}
	}
	if reads != 2 {
		t.Errorf("read %d times", reads)
	}
}

func TestEncryptedFiles(t *testing.T) {
	path, secret := filepath.Join(t.TempDir(), "vault.yml"), vault.Secret{Password: "p"}
	sealed, err := vault.Encrypt([]byte("a: b"), secret, "")
	must(t, err)
	must(t, os.WriteFile(path, sealed, 0o600))
	if _, err := new(Loader).Load(path); diag.PosOf(err).Path() != path {
		t.Errorf("the error does not name the file: %v", err)
	}
	loader := &Loader{Keyring: &vault.Keyring{}}
	loader.Keyring.Add(secret)
	vars, err := loader.LoadVars(path)
	must(t, err)
	if a, _ := vars.Get("a"); a.(value.Str).Marks != value.Trusted|value.Secret || vars.Pos.Excerpt() != "" {
		t.Errorf("got %#v", a)
	}
	stream, err := loader.Open(path)
	must(t, err)
	if data, err := io.ReadAll(stream); string(data) != "a: b" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestFindVarsFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, fstest.MapFS{"web/b": {}, "web/a/z.json": {}, "web/c.txt": {}, "web/.d.yml": {}, "web/e~": {}, "web.yml": {}}))
	must(t, os.Symlink("..", filepath.Join(dir, "web/a/loop")))
	if got := new(Loader).FindVarsFiles(dir, "web"); !slices.Equal(got, []string{dir + "/web/a/z.json", dir + "/web/b"}) {
		t.Errorf("got %q", got)
	}
}
