package generated

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"muster/test/testenv"
)

// answer is how a run ended.
type answer struct {
	Exit    int
	Console string
}

// command runs a project's playbook in the way that both engines share.
func command(ctx context.Context, dir string, program ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program[0], append(program[1:], "-i", "inventory", "-c", "local", "--skip-tags", "left_out", "site.yml")...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "LC_ALL=C.UTF-8", "ANSIBLE_GATHERING=explicit"}
	return cmd
}

func write(t *testing.T, dir string, p Project) string {
	for name, text := range p.Files {
		testenv.WriteFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

func runMuster(t *testing.T, profile string, p Project) answer {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := command(ctx, write(t, t.TempDir(), p), testenv.Muster(t), "playbook", "--compat="+profile)
	cmd.Env = append(cmd.Env, "MUSTER_HISTORY=false", testenv.WatchRaces(t))
	console, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return answer{cmd.ProcessState.ExitCode(), string(console)}
}

// warmUp has Ansible's main process load the plugins that its workers would each load again.
const warmUp = `
- hosts: all
  tasks:
    - {meta: end_host, when: "missing | default([1]) | join(',') == ''"}
    - {debug: {}}
    - {fail: {}, when: false}
    - {set_fact: {a: 1}, when: false}
    - {include_vars: none, when: false}
    - {raw: none, when: false}
`

// oracle is a real Ansible, whose answers are kept by the hash of their project.
type oracle struct {
	t          *testing.T
	bin, cache string
	folders    io.Writer
	exits      *bufio.Reader
}

func newOracle(t *testing.T, bin string) *oracle {
	releases, _ := filepath.Glob(bin + "/../lib/python3*/site-packages/ansible_core-*")
	cache, err := os.UserCacheDir()
	if err != nil || len(releases) == 0 {
		t.Fatalf("no place for the answers of the Ansible in %s: %v", bin, err)
	}
	return &oracle{t: t, bin: bin, cache: filepath.Join(cache, "muster-generated", filepath.Base(releases[0]))}
}

func (o *oracle) start() {
	script, err := filepath.Abs("warm_ansible.py")
	dir := write(o.t, o.t.TempDir(), Project{Files: map[string]string{"inventory": "h1", "site.yml": warmUp}})
	cmd := command(o.t.Context(), dir, o.bin+"/python", script)
	// With one fork, results come in the hosts' order, and so do the files that they include.
	cmd.Env = append(cmd.Env, "ANSIBLE_FORKS=1")
	folders, inErr := cmd.StdinPipe()
	exits, outErr := cmd.StdoutPipe()
	if err := errors.Join(err, inErr, outErr, cmd.Start()); err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	o.folders, o.exits = folders, bufio.NewReader(exits)
	if first := o.await(o.t, dir); first.Exit != 0 {
		o.t.Fatalf("Ansible does not start:\n%s", first.Console)
	}
}

func (o *oracle) await(t *testing.T, dir string) (a answer) {
	_, err := fmt.Fscanln(o.exits, &a.Exit)
	console, readErr := os.ReadFile(dir + "/console")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatalf("Ansible gave no answer: %v\n%s", err, console)
	}
	a.Console = string(console)
	return a
}

// recall returns the answer that an earlier test has kept, if any.
func (o *oracle) recall(p Project) (a answer, ok bool) {
	data, err := os.ReadFile(filepath.Join(o.cache, p.Hash()))
	return a, err == nil && json.Unmarshal(data, &a) == nil
}

func (o *oracle) ask(t *testing.T, p Project) answer {
	if a, ok := o.recall(p); ok {
		return a
	}
	if o.folders == nil {
		o.start()
	}
	dir := write(t, t.TempDir(), p)
	if _, err := fmt.Fprintln(o.folders, dir); err != nil {
		t.Fatal(err)
	}
	a := o.await(t, dir)
	data, err := json.Marshal(a)
	if err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, filepath.Join(o.cache, p.Hash()), string(data))
	return a
}
