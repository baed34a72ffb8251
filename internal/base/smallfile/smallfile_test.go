package smallfile

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	const files = 300
	for i := range files {
		write(t, fmt.Sprint(dir, "/file", i), fmt.Sprint(i))
	}
	folder, missing := Open(dir), Open(dir+"/file1")
	defer folder.Close()
	defer missing.Close()
	if got := fmt.Sprint(len(Names(dir)), " ", folder.Text("file7"), " ", len(folder.Names("."))); got != "300 7 300" {
		t.Errorf("got %s", got)
	}
	if missing.Text("smallfile.go") != "" || missing.Names(".") != nil {
		t.Error("what is no folder stands for the working folder")
	}
}

func TestMemoSeesEveryWrite(t *testing.T) {
	var memo Memo
	path := t.TempDir() + "/file"
	// These come too fast for the file's times to tell.
	for i := range 100 {
		want := fmt.Sprint(100 + i)
		if write(t, path, want); memo.Text(path) != want {
			t.Fatalf("write %d is missed", i)
		}
	}
	later := time.Now().Add(time.Hour)
	memo.textAt(path, later)
	kept, ok := memo.files.Load(path)
	if !ok || kept.(remembered).text != "199" {
		t.Errorf("a settled file is kept as %v", kept)
	}
	if write(t, path, "longer"); memo.textAt(path, later) != "longer" {
		t.Error("a write to a settled file is missed")
	}
	if os.Remove(path); memo.textAt(path, later) != "" {
		t.Error("a removed file is still there")
	}
}
