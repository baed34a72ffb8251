//go:build integration

// Package tools_test runs the programs that call Ansible, with muster's links first on PATH.
package tools_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

// bench is a copy of a folder of testdata, and a lab host.
type bench struct {
	t     *testing.T
	fleet *testenv.Fleet
	dir   string
	env   []string
	// links is the folder of muster's links.
	links string
}

// newBench puts the links before the folder of a tool, which may have its own Ansible.
func newBench(t *testing.T, fleet *testenv.Fleet, testdata, tool string) *bench {
	b := &bench{t: t, fleet: fleet, dir: t.TempDir(), links: testenv.Links(t)}
	program, err := filepath.EvalSymlinks(testenv.NeedProgram(t, tool))
	if err != nil {
		t.Fatal(err)
	}
	path := b.links + ":" + filepath.Dir(program) + ":/usr/sbin:/usr/bin:/sbin:/bin"
	b.env = []string{"PATH=" + path, "HOME=" + t.TempDir(), "XDG_STATE_HOME=" + t.TempDir(), "NO_COLOR=1", "CHECKPOINT_DISABLE=1"}
	if err := os.CopyFS(b.dir, os.DirFS("testdata/"+testdata)); err != nil {
		t.Fatal(err)
	}
	return b
}

// run starts a command line, which may begin with variables, where only the lab can be reached.
func (b *bench) run(wantCode int, words ...string) string {
	b.t.Helper()
	cmd := b.fleet.Command("env", slices.Concat(b.env, words)...)
	cmd.Dir = b.dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != wantCode {
		b.t.Fatalf("%s: %v, want the exit code %d:\n%s", words, err, wantCode, output)
	}
	return string(output)
}

// wantRuns checks that muster, and not Ansible, has run the playbooks.
func (b *bench) wantRuns(count int) {
	b.t.Helper()
	if listed := b.run(0, testenv.Muster(b.t), "runs", "list", "--format", "json"); strings.Count(listed, `"muster_version"`) != count {
		b.t.Errorf("want %d runs in the history:\n%s", count, listed)
	}
}

func TestTools(t *testing.T) {
	fleet := testenv.Lab(t, "1")
	for name, test := range map[string]func(*testing.T, *testenv.Fleet){"molecule": molecule, "ansible-lint": ansibleLint, "packer": packer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, fleet)
		})
	}
}

func molecule(t *testing.T, fleet *testenv.Fleet) {
	b := newBench(t, fleet, "molecule", "molecule")
	b.dir, b.env = b.dir+"/roles/greeter", append(b.env, "LAB_INVENTORY="+fleet.Inventory)
	b.run(0, "molecule", "test")
	if got := fleet.Sh(t, "h1", "cat /tmp/greeting"); got != "hello from molecule" {
		t.Errorf("the greeting is %q", got)
	}
	b.run(0, "molecule", "converge")
	// Molecule reads the names of the tasks that changed from the console's output.
	if output := b.run(1, "RESTLESS=yes", "molecule", "idempotence"); !strings.Contains(output, "=> example.greeter : Change something") {
		t.Errorf("the task that changed is not named:\n%s", output)
	}
	b.wantRuns(5)
}

// ansibleLint wants the files and rules that ansible-lint 26.3 names over ansible-core 2.20. There it has no rule for the errors of
// import.yml and missing.yml, and reports an internal error.
func ansibleLint(t *testing.T, fleet *testenv.Fleet) {
	output := newBench(t, fleet, "lint", "ansible-lint").run(2, "ansible-lint", "--offline", "--format", "pep8")
	var got []string
	for _, found := range regexp.MustCompile(`(?m)^([\w/.]+):[\d:]+ ([\w-]+(?:\[[\w-]+\])?)`).FindAllStringSubmatch(output, -1) {
		got = append(got, found[1]+" "+found[2])
	}
	want := []string{
		"block.yml syntax-check[malformed]", "import.yml syntax-check[specific]", "keyword.yml syntax-check[specific]",
		"missing.yml syntax-check[specific]", "module.yml syntax-check[unknown-module]", "noaction.yml syntax-check[specific]",
		"nofile.yml syntax-check[no-file]", "role.yml syntax-check[specific]", "roles/broken/tasks/main.yml syntax-check[specific]",
		"style.yml command-instead-of-shell", "style.yml no-changed-when", "undefined.yml syntax-check[specific]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q:\n%s", got, want, output)
	}
}

func packer(t *testing.T, fleet *testenv.Fleet) {
	b, host := newBench(t, fleet, "packer", "packer"), fleet.Vars(t, "h1")
	b.run(0, "packer", "build", "-var", "host="+host["ansible_host"], "-var", "key="+host["ansible_ssh_private_key_file"],
		"-var", "links="+b.links, "template.json")
	if got := fleet.Sh(t, "h1", "cd /srv; grep . proxied direct local"); got != "proxied:null Linux\ndirect:null Linux\nlocal:null Linux" {
		t.Errorf("the provisioners left %q", got)
	}
	b.wantRuns(2)
}
