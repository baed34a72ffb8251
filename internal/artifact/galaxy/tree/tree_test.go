package tree

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/test/galaxy/hub"
)

func opener(archive []byte) Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
}

func TestNothingLeavesTheFolder(t *testing.T) {
	unpackers := map[string]func(context.Context, Opener, string) (string, error){"role": UnpackRole, "copy": UnpackCopy, "collection": UnpackCollection}
	for name, files := range map[string]hub.Files{
		"dots":                {"../escaped": "x"},
		"dots further on":     {"a/../../escaped": "x"},
		"absolute":            {"TOP/escaped": "x"},
		"link":                {"a": "-> ../secret"},
		"absolute link":       {"a": "-> TOP/secret"},
		"file through link":   {"a": "-> ..", "a/escaped": "x"},
		"link through link":   {"a": "-> ..", "a/escaped": "-> secret"},
		"links that add up":   {"d/up": "-> ..", "b": "-> d/up/../secret"},
		"circle":              {"a": "-> b", "b": "-> a"},
		"hard link":           {"a": "=> ../secret"},
		"absolute hard link":  {"a": "=> TOP/secret"},
		"hard link by a link": {"a": "-> ..", "b": "=> a/secret"},
	} {
		for kind, unpack := range unpackers {
			top, c := t.TempDir(), hub.Collection{Name: "a.b", Version: "1.0.0", Files: hub.Files{"meta/main.yml": "{}"}}
			if err := os.WriteFile(top+"/secret", []byte("secret"), 0o600); err != nil {
				t.Fatal(err)
			}
			for path, text := range files {
				c.Files[strings.Replace(path, "TOP", top, 1)] = strings.Replace(text, "TOP", top, 1)
			}
			if _, err := unpack(t.Context(), opener(c.Archive()), top+"/in"); err == nil {
				t.Errorf("%s: the %s is accepted", name, kind)
			}
			if _, err := os.Lstat(top + "/escaped"); err == nil {
				t.Errorf("%s: the %s wrote outside", name, kind)
			}
		}
	}
}

func TestBrokenArchivesAreRefused(t *testing.T) {
	whole := hub.Collection{Name: "a.b", Version: "1.0.0", Files: hub.Files{"file": strings.Repeat("text", 1000)}}
	without := func(name string) []byte {
		files := whole.Built()
		delete(files, name)
		return files.Archive()
	}
	for says, archive := range map[string][]byte{
		"not a whole tar":  []byte("<html>Log in</html>"),
		"unexpected EOF":   whole.Archive()[:len(whole.Archive())/2],
		"no MANIFEST.json": without(ManifestName),
		"no FILES.json":    without(FilesName),
		`lacks "file"`:     without("file"),
	} {
		if _, err := UnpackCollection(t.Context(), opener(archive), t.TempDir()+"/in"); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestTheDigestFollowsWhatARunCanSee(t *testing.T) {
	base := hub.Files{"meta/main.yml": "{}", "a": "one", "link": "-> a"}
	digestWith := func(more hub.Files) string {
		files, dir := maps.Clone(base), filepath.Join(t.TempDir(), "in")
		maps.Copy(files, more)
		unpacked, err := UnpackRole(t.Context(), opener(files.Archive()), dir)
		read, readErr := Digest(dir, t.TempDir())
		var packed bytes.Buffer
		packErr := Pack(&packed, dir)
		copied, copyErr := UnpackCopy(t.Context(), opener(packed.Bytes()), dir+"2")
		if err != nil || read != unpacked || copied != unpacked {
			t.Fatalf("%v: %s, %s, %s: %v, %v, %v, %v", more, unpacked, read, copied, err, readErr, packErr, copyErr)
		}
		return read
	}
	plain := digestWith(nil)
	for _, more := range []hub.Files{{"a": "two"}, {"b": ""}, {"link": "-> meta"}, {"files/MANIFEST.json": ""}} {
		if digestWith(more) == plain {
			t.Errorf("%v does not count", more)
		}
	}
	if digestWith(hub.Files{InstallInfo: "x", "library/__pycache__/a.pyc": "x", ".git/HEAD": "x", "empty/": ""}) != plain {
		t.Error("what an install or a run leaves counts")
	}
}

func TestModesDoNotFollowTheUmask(t *testing.T) {
	dir := t.TempDir() + "/in"
	defer syscall.Umask(syscall.Umask(0o077))
	c := hub.Collection{Name: "a.b", Version: "1.0.0", Files: hub.Files{"a": "#!", "b": "#!", "c": ""}}
	if _, err := UnpackCollection(t.Context(), opener(c.Archive()), dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]os.FileMode{"a": 0o755, "b": 0o755, "c": 0o644} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}
