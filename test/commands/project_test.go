// Package commands tests bin/muster from outside, in what it does beyond Ansible or says in its own words.
package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/testenv"
)

// project is a folder of files in which muster runs, with no Ansible in reach.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir()}
	p.env = []string{"PATH=" + toolsOnly(t), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8", "MUSTER_HISTORY=false", testenv.WatchRaces(t)}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p *project) write(name, text string) { testenv.WriteFile(p.t, filepath.Join(p.dir, name), text) }

// toolsOnly returns a folder with the usual programs but for Python and Ansible.
func toolsOnly(t *testing.T) string {
	dir := t.TempDir()
	for name := range strings.FieldsSeq("sh cat echo sleep true false uname id mkdir mv rm chmod head touch ls") {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

type result struct {
	t      *testing.T
	code   int
	output string
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Muster(p.t), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *project) run(args ...string) result { return p.runWith("", args...) }

func (p *project) runWith(input string, args ...string) result {
	p.t.Helper()
	cmd := p.command(args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return result{p.t, cmd.ProcessState.ExitCode(), strings.ReplaceAll(string(output), p.dir+"/", "")}
}

func (p *project) play(args ...string) result {
	p.t.Helper()
	return p.run(append([]string{"playbook", "-i", "inventory", "site.yml"}, args...)...)
}

// read returns "" for a file that does not exist.
func (p *project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.code != code {
		r.t.Errorf("exit code %d, want %d:\n%s", r.code, code, r.output)
	}
	return r
}

// says checks that the texts appear, in this order.
func (r result) says(texts ...string) result {
	r.t.Helper()
	rest := r.output
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			r.t.Errorf("no %q in its place in:\n%s", text, r.output)
			break
		}
	}
	return r
}

func (r result) omits(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.output, text) {
			r.t.Errorf("%q is in:\n%s", text, r.output)
		}
	}
	return r
}

const oneHost = "solo ansible_connection=local\n"

// tasks is a play of the given tasks, which start on line 4.
func tasks(list string) string {
	return "- hosts: all\n  gather_facts: false\n  tasks:\n" + strings.TrimPrefix(list, "\n") + "\n"
}
