package filestamp

import (
	"os"
	"path/filepath"
	"testing"
)

func TestContent(t *testing.T) {
	for name, tc := range map[string]struct {
		name, text string
		mode       os.FileMode
		changed    bool
	}{
		"written anew": {"limits", "a", 0o600, false},
		"another text": {"limits", "b", 0o600, true},
		"another mode": {"limits", "a", 0o400, true},
		"another file": {"more", "a", 0o600, true},
	} {
		dir := t.TempDir()
		put := func(name, text string, mode os.FileMode) {
			if err := os.WriteFile(dir+"/new", []byte(text), mode); err != nil {
				t.Fatal(err)
			} else if err := os.Rename(dir+"/new", filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
		put("limits", "a", 0o600)
		var s Stamp
		s.AddContent(dir)
		s.AddContent(dir + "/limits")
		// The clock may not have moved by the next write.
		s.files[0].was.changed.Sec--
		if put(tc.name, tc.text, tc.mode); s.Changed() != tc.changed {
			t.Errorf("%s: changed is %t", name, !tc.changed)
		}
	}
}
