//go:build integration

// Package converge_test compares what the benchmark's workload leaves on hosts with what Ansible leaves.
package converge_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

var record = flag.Bool("record", false, "run Ansible, and store what it leaves as the expectation")

const workload = "../lab/workloads/converge/site.yml"

// describeHost lists the type, mode, owner, link target and content of all that the workload touches.
const describeHost = `export LC_ALL=C
find /srv/converge /home/ops1 /home/ops2 -printf '%p %y %m %u:%g %l\n' | sort
find /srv/converge -type f | sort | xargs sha256sum
grep -E 'ops[12]|converge' /etc/passwd /etc/group`

func TestSameStateAsAnsibleWithoutPython(t *testing.T) {
	fleet := testenv.Lab(t, "1", "1:arm64")
	cpus := map[string]string{"h1": "amd64", "h2": "arm64"}
	expectation := func(host string) string { return filepath.Join("testdata", cpus[host]+".txt") }
	if *record {
		run(t, fleet, filepath.Join(testenv.Ansible(t), "ansible-playbook"))
		for host := range cpus {
			if err := os.WriteFile(expectation(host), []byte(fleet.Sh(t, host, describeHost)+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return
	}

	for host := range cpus {
		fleet.Sh(t, host, "rm /usr/bin/python3*")
	}
	run(t, fleet, testenv.Muster(t), "playbook", "--no-history")
	again := run(t, fleet, testenv.Muster(t), "playbook", "--no-history")
	if settled := regexp.MustCompile(`(?m)^h\d +: ok=\d+ +changed=0 `).FindAllString(again, -1); len(settled) != len(cpus) {
		t.Errorf("the second run changed something:\n%s", again)
	}
	for host, cpu := range cpus {
		want, err := os.ReadFile(expectation(host))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), fleet.Sh(t, host, describeHost)+"\n"); diff != "" {
			t.Errorf("%s (-Ansible +muster):\n%s", cpu, diff)
		}
	}
}

func run(t *testing.T, fleet *testenv.Fleet, program string, args ...string) string {
	t.Helper()
	// A login under emulation is slow.
	cmd := fleet.Command(program, append(args, "-i", fleet.Inventory, "--timeout", "90", workload)...)
	cmd.Env = append(cmd.Env, "ANSIBLE_PIPELINING=true")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}
