package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/compat"
)

// Ansible refuses each of these, and docs/differences.md says that muster goes on.
func TestGoesOnWhereAnsibleRefuses(t *testing.T) {
	const script = "#!/bin/sh\n[ $1 = --list ] && echo '{\"web\": [\"ash\"], \"_meta\": {}}' || echo '{\"size\": 3}'\n"
	p := newProject(t, map[string]string{
		"hosts.sh": script,
		"site.yml": `
- name: Deploy {{ release }}
  hosts: web
  gather_facts: false
  vars: {nothing: null}
  tasks:
    - {debug: {msg: never}, loop: "{{ nothing }}", when: false}
    - debug: {msg: "combined {{ (hostvars.ash | combine({'more': 4})).more }} for {{ (hostvars.ash | combine({})).inventory_hostname }}"}
`})
	if err := os.Chmod(filepath.Join(p.dir, "hosts.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, profile := range compat.Names() {
		p.run("playbook", "-i", "hosts.sh", "site.yml", "--compat="+profile).exits(0).says("PLAY [Deploy ", "skipping: [ash]", "combined 4 for ash")
	}
}

func TestWarnsOfReservedNamesInTheInventory(t *testing.T) {
	p := newProject(t, map[string]string{
		"hosts":              "ash tags=a\nelm\n",
		"group_vars/all.yml": "port: 80\n",
		"site.yml":           "- {hosts: all, gather_facts: false, tasks: [debug: {var: port}]}\n",
	})
	p.run("playbook", "-i", "hosts", "site.yml", "--compat=current").exits(0).says("reserved name 'port'", "group_vars/all.yml:1", "reserved name 'tags'")
	p.run("playbook", "-i", "hosts", "site.yml", "--compat=classic").exits(0).omits("reserved name")
}

func TestDisplaySettingsOfLaterReleases(t *testing.T) {
	long := strings.Repeat("word ", 30) + "end"
	p := newProject(t, map[string]string{
		"ansible.cfg": "[defaults]\ncallback_result_format = yaml\n",
		"more.yml":    "- debug: {msg: " + long + "}\n",
		"site.yml":    "- {hosts: localhost, gather_facts: false, tasks: [include_tasks: more.yml]}\n",
	})
	p.run("playbook", "site.yml").exits(0).says("included: ").omits(long)
	p.env = append(p.env, "ANSIBLE_DISPLAY_INCLUDED_HOSTS=no", "ANSIBLE_CALLBACK_YAML_LINE_WIDTH=no-break")
	p.run("playbook", "site.yml").exits(0).says(long).omits("included: ")
}

func TestRegisteredSecretsAreMasked(t *testing.T) {
	p := newProject(t, map[string]string{"site.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {token: "{{ ('kettle' ~ '-drum-7') | register_secret }}"}
    - command: echo {{ token }}
      register: {said: _task.result.stdout}
    - debug: {msg: "said {{ said }}"}
`})
	p.run("playbook", "site.yml", "-v").exits(0).says("said ").omits("kettle-drum-7")
}

func TestRegisterExpressionsAreKnownBeforeARun(t *testing.T) {
	p := newProject(t, map[string]string{"site.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - command: echo {{ item }}
      loop: [a, b]
      register: {words: _task.loop_result.results | map(attribute='stdout'), fixed: 1 + 1}
    - assert: {that: ["fixed == 2", "words == ['a', 'b']"]}
`})
	p.run("playbook", "site.yml").exits(0)
	p.run("preflight", "site.yml").exits(0).omits("undefined", "Assertion failed")
	p.run("explain", "words", "--host", "localhost", "site.yml").says("register at ")
}
