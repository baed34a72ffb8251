package inventory

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/base/value"
)

func TestSlice(t *testing.T) {
	source := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(source, []byte("localhost\n[web]\nw2\nw10\nw1\n[db]\nd1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"1/2": "{'all': ['w2', 'w1', 'd1'], 'ungrouped': [], 'web': ['w2', 'w1'], 'db': ['d1']}",
		"2/2": "{'all': ['localhost', 'w10'], 'ungrouped': ['localhost'], 'web': ['w10'], 'db': []}",
		"6/6": "{'all': [], 'ungrouped': [], 'web': [], 'db': []}",
	} {
		var slice Slice
		if err := slice.Set(text); err != nil {
			t.Fatal(err)
		}
		inv, err := Load(t.Context(), []string{source}, Options{Slice: slice})
		if err != nil || inv.Reload(t.Context()) != nil {
			t.Fatal(text, err)
		}
		if got := value.Repr(inv.GroupsValue()); got != want || inv.Host("localhost").Implicit != (text != "2/2") {
			t.Errorf("%s: got %s", text, got)
		}
	}
	for _, text := range []string{"", "1", "0/2", "3/2", "-1/2", "1/2/3", "a/b"} {
		if new(Slice).Set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
