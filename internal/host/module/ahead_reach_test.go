package module

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPathsThatEnterAnUnsettledMount(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	links := new(Links)
	for name, target := range map[string]string{"near": "net share/sub", "far": dir + "/near", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	mounts := unsettledIn("s:/ / nfs rw\ns:/a " + dir + `/net\040share nfs4 rw` + "\nx " + dir + "/ssh fuse.sshfs rw\n/dev/b " + dir + "/disk ext4 rw\n")
	for path, want := range map[string]string{
		"net share": "nfs4", "far/file": "nfs4", "disk/../ssh//file": "fuse", "ssh/../disk": "fuse", "disk/file": "", "sshd": "", "loop": "",
	} {
		if kind, _ := enters(dir+"/"+path, mounts, links); kind != want {
			t.Errorf("%s is on %q, want %q", path, kind, want)
		}
	}
}
