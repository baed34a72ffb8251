package lockfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/artifact/store"
	"muster/internal/base/diag"
)

func readText(t *testing.T, text string) (*Lock, error) {
	path := filepath.Join(t.TempDir(), DefaultName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestALockSurvivesEditors(t *testing.T) {
	digest := store.DigestOf(nil)
	lock := New("",
		Entry{Ref: store.Ref{Kind: store.Image, Reference: "docker.io/library/a:1", Platform: "linux/arm/v7"}, Digest: digest, Insecure: true},
		Entry{Ref: store.Ref{Kind: store.File, Reference: `https://example.com/a "b"é`}, Digest: digest},
		Entry{Ref: store.Ref{Kind: store.File, Reference: "https://example.com/?token=1"}.Hidden(), Digest: digest},
		Entry{Ref: store.Ref{Kind: store.Package, Reference: "file:/srv/a b.deb"}, Digest: digest, About: store.About{Manager: "apt", Name: "a b", Version: "1:2=3"}})
	lock.AddNotes(Note{Source, "apt", "debian-12-amd64", "deb [trusted=yes] file:/srv ./"}, Note{Needs, Network, "", "a \"task\"\n"})
	text := lock.String()
	for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", " \r\n"), strings.TrimSpace(text), text + "\n\n# end"} {
		if read, err := readText(t, saved); err != nil || !slices.Equal(read.Entries(), lock.Entries()) || !slices.Equal(read.Notes(""), lock.Notes("")) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func TestADamagedLockIsRefusedByName(t *testing.T) {
	const start = "version 1\n"
	one, other := " "+store.DigestOf(nil)+"\n", " "+store.DigestOf([]byte("x"))+"\n"
	for text, want := range map[string]string{
		"":                                 "empty",
		"\xff\xfev\x00e\x00":               "UTF-16",
		"version 3\nanything":              "has version 3",
		"file https://h/a" + one:           "its version",
		start + "<<<<<<< HEAD\n":           ":2",
		start + "insecure\n":               "a line must be",
		start + "file https://h/a sha256:": "a digest must be",
		start + `file "https://h/a` + one:  "does not end",
		start + "file /etc/passwd" + one:   "not an http",
		start + "image a linux/386" + one:  "full name",

		start + "image docker.io/library/a:1 x86_64" + one:            "not a platform",
		start + "file https://h/a" + one + "file https://h/a" + other: "twice",
		start + strings.Repeat("\n", maxSize):                         "larger than",
	} {
		_, err := readText(t, text)
		if err == nil || !strings.Contains(diag.Render(err), want) || !strings.Contains(err.Error(), DefaultName) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}
