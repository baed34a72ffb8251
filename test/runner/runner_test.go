//go:build integration

// Package runner_test runs muster as the engine of ansible-runner.
package runner_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

var record = flag.Bool("record", false, "store the events that Debian's Ansible gives as the expectation")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// linkMuster returns a folder in which muster has Ansible's names.
func linkMuster(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"ansible", "ansible-playbook"} {
		check(t, os.Symlink(testenv.Muster(t), filepath.Join(dir, name)))
	}
	return dir
}

// job is a private data folder of ansible-runner.
type job struct{ dir string }

func newJob(t *testing.T) job {
	j := job{t.TempDir()}
	check(t, os.CopyFS(j.dir, os.DirFS("testdata/job")))
	return j
}

// environment holds no Ansible but what is in engineDir.
func (j job) environment(engineDir string) []string {
	return []string{"PATH=" + engineDir + ":/usr/bin:/usr/sbin", "HOME=" + j.dir, "LC_ALL=C.UTF-8", "ANSIBLE_NOCOLOR=1", "MUSTER_COMPAT=classic", "JOB_ID=7"}
}

func (j job) runArgs(args ...string) []string {
	return append([]string{"run", j.dir, "--ident", "1"}, args...)
}

func (j job) expectStatus(t *testing.T, want string, output []byte) {
	t.Helper()
	if status, err := os.ReadFile(j.dir + "/artifacts/1/status"); string(status) != want {
		t.Fatalf("the status is %q (%v), not %s:\n%s", status, err, want, output)
	}
}

func TestEventsAreAnsibles(t *testing.T) {
	engine := testenv.DebianAnsible(t)
	if !*record {
		engine = linkMuster(t)
	}
	for _, tc := range []struct {
		name, status string
		args         []string
	}{
		{"playbook", "failed", []string{"-p", "site.yml"}},
		{"adhoc", "successful", []string{"-m", "ping", "--hosts", "here"}},
		{"only-failed", "failed", []string{"-m", "fail", "--hosts", "here", "--only-failed-event-data"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			j := newJob(t)
			cmd := exec.Command(testenv.AnsibleRunner(t), j.runArgs(tc.args...)...)
			cmd.Env = j.environment(engine)
			output, _ := cmd.CombinedOutput()
			j.expectStatus(t, tc.status, output)

			got, path := normalized(t, j.events(t)), "testdata/"+tc.name+".jsonl"
			if *record {
				check(t, os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			check(t, err)
			if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("-Ansible +muster:\n%s", diff)
			}
		})
	}
}

func TestOnLabHosts(t *testing.T) {
	runner, links := testenv.AnsibleRunner(t), linkMuster(t)
	t.Setenv("LAB_SHARE", strings.Join([]string{filepath.Dir(filepath.Dir(runner)), links, filepath.Dir(testenv.Muster(t))}, " "))
	fleet := testenv.Lab(t, "1")

	t.Run("cancel", func(t *testing.T) {
		const await = "for try in $(seq 1500); do if [ -e /tmp/%s ]; then exit; fi; sleep 0.02; done; exit 1"
		j := newJob(t)
		cmd := fleet.Command(runner, j.runArgs("-p", "slow.yml", "--inventory", fleet.Inventory)...)
		cmd.Env = append(cmd.Env, j.environment(links)...)
		check(t, cmd.Start())
		fleet.Sh(t, "h1", fmt.Sprintf(await, "started"))
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // the status tells
		j.expectStatus(t, "canceled", nil)
		// What the host has begun, it finishes.
		fleet.Sh(t, "h1", "touch /tmp/go; "+fmt.Sprintf(await, "finished"))
	})

	t.Run("streamed to a worker", func(t *testing.T) {
		j, h1 := newJob(t), fleet.Vars(t, "h1")
		login := "ssh " + h1["ansible_ssh_common_args"] + " " + shellwords.Join([]string{
			"-i", h1["ansible_ssh_private_key_file"], "root@" + h1["ansible_host"], "PATH=" + links + ":/usr/bin", runner, "worker",
		})
		cmd := fleet.Command("sh", "-c", `"$0" transmit "$1" -p where.yml | `+login+` | "$0" process "$1" --ident 1`, runner, j.dir)
		output, err := cmd.CombinedOutput()
		j.expectStatus(t, "successful", output)
		check(t, err)
		events := j.events(t)
		stats, err := json.Marshal(events[len(events)-1].Data["artifact_data"])
		if err != nil || string(stats) != `{"worker":"h1"}` {
			t.Errorf("the last event is %+v", events[len(events)-1])
		}
	})
}
