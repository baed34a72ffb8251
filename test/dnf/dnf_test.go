//go:build integration

// Package dnf_test runs playbooks on hosts with real dnf 4 and dnf5, for what takes more than one call of a module.
package dnf_test

import (
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestPlaybookWithoutAnsible(t *testing.T) {
	fleet := testenv.Lab(t, "1:rpm", "1:dnf5")
	cmd := fleet.Command(testenv.Muster(t), "playbook", "-i", fleet.Inventory, "--no-history", "testdata/site.yml")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "MUSTER_ANSIBLE_PYTHON=") })
	cmd.Env = append(cmd.Env, "HOME="+t.TempDir())
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
