//go:build integration

package airgap

import (
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestWhatStillNeedsANetworkIsListedAndRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	testenv.WriteFile(t, d.dir+"/library/own.sh", "#!/bin/sh\n# WANT_JSON\necho '{}'\n")
	d.env = []string{"MUSTER_ANSIBLE_PYTHON=" + testenv.Ansible(t) + "/python"}
	// No task here would reach a network, since the shell knows of no such programs.
	const nowhere = "environment: {PATH: /nowhere}, failed_when: 'answer.rc == 1', register: answer"
	d.tasks(
		"{name: First, copy: {content: x, dest: touched}}",
		"{name: Tools, shell: npm install left-pad, "+nowhere+"}",
		"{name: Once, shell: apt-get install tree, args: {creates: site.yml}}",
		"{name: Perhaps, shell: pip install rich, when: answer.rc == 0, "+nowhere+"}",
		"{name: Offline, shell: pip install --no-index rich, "+nowhere+"}",
		"{name: Never, apt_key: {keyserver: keys.invalid, id: A}, when: false}",
		"{name: Own, own: {}}",
	)
	d.on("lock").want(0, `"Tools" (site.yml:5) will fetch packages`, `"Perhaps" (site.yml:7) may fetch`, `"Own" (site.yml:10) may fetch`, "also needs ansible-core").
		lacks("Offline").lacks("Never").lacks("apt_key")
	if lock := d.read("muster.lock"); strings.Contains(lock, "site.yml:") || strings.Contains(lock, d.dir) {
		t.Errorf("the lock file would change with an edit, or on another machine:\n%s", lock)
	}
	d.muster("bundle", "create").want(0, "site.yml will still need a network:", `"Tools" (site.yml) will fetch`, "also needs ansible-core", "own")

	const bundled = "--bundle=muster-bundle.tar"
	d.on("playbook", bundled).want(10, `"Tools" (site.yml:5) will fetch`, `"Once" (site.yml:6) may fetch`, "--allow-network", "No host has been changed")
	if shellIn(t, d.dir, "ls touched 2>/dev/null || true") != "" {
		t.Error("the run has started")
	}
	d.on("preflight", bundled, "--output=json").want(10, `"needs_network"`, `"blocks": true`)
	d.on("playbook", bundled, "--allow-network").want(0, `"Tools" (site.yml:5) will fetch`)
	d.on("playbook", "--allow-network").want(2, "needs --bundle")

	// Recording writes the list anew, and a task that is left out does not count.
	d.tasks("{name: Tools, shell: npm install left-pad, tags: never}")
	d.play("--record-lock")
	d.muster("bundle", "create").want(0).lacks("need")
	d.on("playbook", bundled).want(0)
	d.on("playbook", bundled, "--tags=never").want(10)
}
