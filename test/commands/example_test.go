package commands

import (
	"os"
	"testing"

	"muster/test/testenv"
)

func TestTheReadmeExampleConverges(t *testing.T) {
	p := newProject(t, nil)
	if err := os.CopyFS(p.dir, os.DirFS(testenv.Root(t)+"/examples/greeting")); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(p.dir + "/out"); err != nil {
		t.Fatal(err)
	}
	p.run("playbook", "-i", "localhost,", "-c", "local", "site.yml").exits(0).says("Hello from", "changed=2").omits("WARNING")
	p.run("playbook", "-i", "localhost,", "-c", "local", "site.yml").exits(0).says("changed=0")
}
