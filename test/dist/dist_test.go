//go:build dist

// Package dist_test installs what `make dist` has built, away from the checkout. The machine must be amd64.
package dist_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/testenv"
)

const playbook = `
- hosts: h2
  become: true
  tasks:
    - copy: {content: "{{ ansible_facts.architecture }}", dest: "/srv/{{ source }}"}
`

const configuration = `
terraform {
  required_providers {
    muster = { source = "local/muster/muster" }
  }
}
resource "muster_playbook" "site" {
  playbook  = "site.yml"
  inventory = ["inventory"]
  variables = { source = "mirror", ansible_timeout = 90 }
}`

func sh(t *testing.T, cmd *exec.Cmd, dir string) string {
	t.Helper()
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestInstall(t *testing.T) {
	dist, outside := filepath.Join(testenv.Root(t), "dist"), t.TempDir()
	sh(t, exec.Command("sha256sum", "--check", "SHA256SUMS"), dist)
	t.Setenv("LAB_SHARE", dist+" "+outside)
	t.Setenv("MUSTER_HISTORY", "false")
	fleet := testenv.Lab(t, "1", "1:arm64")
	if err := os.WriteFile(outside+"/site.yml", []byte(playbook), 0o644); err != nil {
		t.Fatal(err)
	}
	// The same inventory serves here and on h1.
	sh(t, exec.Command("sh", "-ec", `cp "$1" key; cp "$(dirname "$0")/known_hosts" .
		sed "s|$1|key|; s|=/[^ ]*/known_hosts|=known_hosts|" "$0" >inventory`,
		fleet.Inventory, fleet.Vars(t, "h2")["ansible_ssh_private_key_file"]), outside)
	play := func(source string) string { return " -i inventory --timeout 90 -e source=" + source + " site.yml" }
	played := func(t *testing.T, source string) { contains(t, fleet.Sh(t, "h2", "cat /srv/"+source), "aarch64") }

	t.Run("deb", func(t *testing.T) {
		fleet.Sh(t, "h1", "dpkg -i "+dist+"/muster_*_amd64.deb")
		contains(t, fleet.Sh(t, "h1", "muster version"), "linux/amd64", "linux/arm ", "linux/arm64", "linux/ppc64le", "linux/riscv64", "linux/s390x")
		contains(t, fleet.Sh(t, "h1", "dpkg -L muster"), "/usr/bin/terraform-provider-muster", "man1/muster-playbook.1.gz", "completions/muster")
		fleet.Sh(t, "h1", "cd "+outside+"; /usr/lib/muster/ansible/ansible-playbook"+play("deb"))
		played(t, "deb")
		contains(t, fleet.Sh(t, "h2", "dpkg -i "+dist+"/muster_*_arm64.deb; muster version"), "linux/arm64)")
	})
	t.Run("archive", func(t *testing.T) {
		sh(t, fleet.Command("sh", "-ec", "tar -xf "+dist+"/muster_*_linux_amd64.tar.gz; muster_*/bin/muster playbook"+play("archive")), outside)
		played(t, "archive")
	})
	t.Run("mirror", func(t *testing.T) {
		tofu := testenv.NeedProgram(t, "tofu")
		if err := os.WriteFile(outside+"/main.tf", []byte(configuration), 0o644); err != nil {
			t.Fatal(err)
		}
		sh(t, fleet.Command("sh", "-ec", `export HOME=$PWD; mkdir -p ~/.terraform.d/plugins
			tar -xf "$1"/muster_*_terraform-mirror.tar.gz -C ~/.terraform.d/plugins --strip-components=1
			"$0" init; "$0" apply -auto-approve`, tofu, dist), outside)
		played(t, "mirror")
	})
	t.Run("clone", func(t *testing.T) {
		sh(t, exec.Command("git", "clone", "--quiet", "file://"+testenv.Root(t), "clone"), outside)
		sh(t, exec.Command("make", "build"), outside+"/clone")
		commit := sh(t, exec.Command("git", "describe", "--tags", "--always", "--abbrev=12"), outside+"/clone")
		contains(t, sh(t, exec.Command("clone/bin/muster", "version"), outside), strings.TrimSpace(commit[strings.LastIndexByte(commit, 'g')+1:]))
		sh(t, fleet.Command("sh", "-ec", "clone/bin/muster playbook"+play("clone")), outside)
		played(t, "clone")
	})
}
