// Package ahead_test checks what looking ahead saves, and that nothing else can tell that it has happened.
package ahead_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"muster/test/testenv"
)

// project is a folder with a playbook, whose hosts h1 and h2 are this machine. The variable d names a folder that they share.
type project struct {
	t        *testing.T
	dir, ssh string
}

func newProject(t *testing.T, ssh string, files map[string]string) *project {
	p := &project{t: t, dir: t.TempDir(), ssh: ssh}
	p.write("inventory", fmt.Sprintf("h1\nh2\n[all:vars]\nansible_ssh_executable=%s\nd=%s/state\n", ssh, p.dir))
	p.write("state/kept", "kept\n")
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

// tasks is newProject for one play.
func tasks(t *testing.T, ssh, hosts, list string) *project {
	return newProject(t, ssh, map[string]string{"site.yml": "- hosts: " + hosts + "\n  gather_facts: false\n  tasks:" + strings.ReplaceAll(list, "\n\t\t", "\n    ")})
}

func (p *project) write(name, text string) { testenv.WriteFile(p.t, filepath.Join(p.dir, name), text) }

func (p *project) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, name)) // a file that is missing is empty
	return string(text)
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), testenv.Muster(p.t), args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + p.dir, "LC_ALL=C.UTF-8", "MUSTER_HISTORY=false", "SENT=" + p.dir + "/sent", testenv.WatchRaces(p.t)}
	return cmd
}

func (p *project) playbook(lookAhead bool, args ...string) *exec.Cmd {
	cmd := p.command(append([]string{"playbook", "-i", "inventory", "site.yml"}, args...)...)
	cmd.Env = append(cmd.Env, fmt.Sprint("MUSTER_LOOK_AHEAD=", lookAhead))
	return cmd
}

// run returns the output of a run that must succeed.
func (p *project) run(lookAhead bool, args ...string) string {
	p.t.Helper()
	output, err := p.playbook(lookAhead, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

var totalLine = regexp.MustCompile(`(\d+)  in all, after the login`)

// trips runs with --profile, and returns the round trips of the host that had most.
func (p *project) trips(lookAhead bool, args ...string) (int, string) {
	p.t.Helper()
	output := p.run(lookAhead, append(args, "--profile")...)
	match := totalLine.FindStringSubmatch(output)
	if match == nil {
		p.t.Fatalf("no round trips are shown:\n%s", output)
	}
	count, _ := strconv.Atoi(match[1])
	return count, output
}
