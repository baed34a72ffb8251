package fileops

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/pypath"
)

func oldFile(t *testing.T) (*Ops, string) {
	path := t.TempDir() + "/f"
	if err := os.WriteFile(path, []byte("old"), 0o640); err != nil {
		t.Fatal(err)
	}
	return New(module.NewHost(&module.Request{})), path
}

func TestFailedWriteLeavesNoTrace(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refuse := func(context.Context, string) error { return errors.New("refused") }
	for name, test := range map[string]struct {
		ctx   context.Context
		write Write
	}{
		"broken source": {t.Context(), Write{Content: io.MultiReader(strings.NewReader("n"), iotest.ErrReader(io.ErrUnexpectedEOF))}},
		"cancelled":     {cancelled, Write{Content: strings.NewReader("new")}},
		"refused":       {t.Context(), Write{Content: strings.NewReader("new"), Check: refuse}},
		"bad mode":      {t.Context(), Write{Content: strings.NewReader("new"), Attrs: Attrs{Mode: value.String("z")}}},
	} {
		o, path := oldFile(t)
		test.write.Path = path
		_, err := o.Replace(test.ctx, test.write)
		content, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(pypath.Dir(path)); err == nil || string(content) != "old" || len(left) != 1 {
			t.Errorf("%s gave %v, and left %q in %v", name, err, content, left)
		}
	}
}

func TestReplaceKeepsMetadataAndEveryBackup(t *testing.T) {
	o, path := oldFile(t)
	hasXattrs := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
	before, _ := Stat(path)
	for _, step := range [][2]string{{"old", "second"}, {"second", "third"}} {
		written, err := o.Replace(t.Context(), Write{Path: path, Content: strings.NewReader(step[1]), Backup: true})
		if err != nil {
			t.Fatal(err)
		}
		defer func() {
			if content, _ := os.ReadFile(written.Backup); string(content) != step[0] {
				t.Errorf("the backup of %q holds %q", step[0], content)
			}
		}()
	}
	note, _ := readXattr(path, "user.note")
	if after, _ := Stat(path); after.Perm() != before.Perm() || hasXattrs && string(note) != "kept" {
		t.Errorf("the mode is %o and the attribute %q", after.Perm(), note)
	}
}

func TestResolveMode(t *testing.T) {
	for _, test := range []struct {
		mode          string
		current, want uint32
		isDir         bool
	}{
		{"0o640", 0, 0o640, false},
		{"1777", 0, 0o1777, true},
		{"u=rwX,go=rX", 0o600, 0o644, false},
		{"u=rwX,go=rX", 0o600, 0o755, true},
		{"a+X", 0o700, 0o711, false},
		{"g=u-w,o=", 0o707, 0o750, false},
		{"u=rw", 0o4755, 0o655, false},
		{"ug+s,o+t", 0, 0o7000, false},
	} {
		if got, err := ResolveMode(value.String(test.mode), test.current, test.isDir); got != test.want || err != nil {
			t.Errorf("%s of %o is %o (%v), want %o", test.mode, test.current, got, err, test.want)
		}
	}
}
