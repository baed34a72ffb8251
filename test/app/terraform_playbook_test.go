//go:build integration

package app_test

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"muster/test/testenv"
)

// countRuns is a task that check mode skips, so it tells of real runs alone.
const countRuns = "{shell: echo >> runs, run_once: true, delegate_to: localhost}"

// hasRun checks how often the playbook has run since it was last asked.
func (d *desk) hasRun(times int) {
	d.Helper()
	if got := strings.Count(d.run("touch runs; cat runs; rm runs", 0), "\n"); got != times {
		d.Fatalf("the playbook ran %d times, want %d", got, times)
	}
}

// terraformStats passes what a playbook has set, on hosts from Terraform and from a file, to another resource.
func terraformStats(d *desk) {
	d.write("ansible.cfg", "[defaults]\ninventory = stranger,\n")
	d.write("password", "vault-password")
	d.write("group_vars/all.yml", "ansible_connection: local\nvaulted: tiny")
	d.run("muster vault encrypt --vault-password-file password group_vars/all.yml", 0)
	d.write("inv/hosts", "[db]\nb\nunwanted")
	d.write("inv/group_vars/web.yml", "own: from the group")
	d.write("site.yml", `
- {hosts: absent, tasks: []}
- hosts: all
  gather_facts: false
  tasks:
    - `+countRuns+`
    - set_stats: {per_host: true, data: {own: "{{ own }}", in: "{{ group_names }}"}}
    - set_stats: {data: {count: 1}}
    - {command: "echo {{ word }} {{ vaulted }}", register: echoed, changed_when: false}
    - run_once: true
      set_stats:
        data:
          shapes: [0.1, null, true, {}, [], {1: 2}]
          hidden: ["is {{ word }}", "{{ vaulted }}", "{{ pin }}", "{{ word | b64encode }}", "{{ {word: 1} }}", "{{ echoed.stdout | d }}"]
    - {set_stats: {data: {quiet: unlogged}}, no_log: true, run_once: true}`)
	d.write("main.tf", preamble+`
provider "muster" { vault_password_file = "password" }
resource "terraform_data" "hosts" {
  input = {
    a = { variables = { own = { list = ["{{ 1 }}", 2] } } }
    b = { groups = ["web"] }
  }
}
resource "muster_playbook" "site" {
  playbook            = "site.yml"
  inventory_hosts     = terraform_data.hosts.output
  sensitive_variables = { word = "zork", pin = 48151 }
  # more
}
resource "terraform_data" "user" { input = muster_playbook.site.stats.count }
output "all" { value = [terraform_data.user.output, muster_playbook.site.stats, muster_playbook.site.host_stats] }`)
	d.edit("# more", `inventory = ["inv/hosts"]`+"\n"+`hosts = ["a", "web"]`)
	d.run(apply, 0, "Masked in whole or in part: hidden, quiet")
	const want = `[2,{"count":2,"hidden":["is ********","********","********","********",{"******** (1)":1},"******** ********"],"quiet":"********",` +
		`"shapes":[0.1,null,true,{},[],{"1":2}]},` +
		`{"a":{"in":["ungrouped"],"own":{"list":["{{ 1 }}",2]}},"b":{"in":["db","web"],"own":"from the group"}}]`
	if got := strings.TrimSpace(d.run("tofu output -json all", 0)); got != want {
		d.Fatalf("got  %s\nwant %s", got, want)
	}
	d.run(plan+" && ! grep -e zork -e tiny -e 48151 -e unlogged terraform.tfstate", 0)
	d.hasRun(1)

	// The stats take another shape, and the hosts of ansible.cfg stay out.
	d.write("site.yml", "- {hosts: all, gather_facts: false, tasks: [{set_stats: {data: {count: ['{{ inventory_hostname }}']}}}]}")
	d.edit(`inventory = ["inv/hosts"]`, "", `hosts = ["a", "web"]`, "")
	d.run(apply, 0, "2 -> (known after apply)")
	var outputs []json.RawMessage
	if err := json.Unmarshal([]byte(d.run("tofu output -json all", 0)), &outputs); err != nil || string(outputs[0]) != `["a","b"]` {
		d.Fatalf("got %s (%v)", outputs, err)
	}
}

// terraformSettings changes connection settings in each place that has them, and then what is none.
func terraformSettings(d *desk) {
	d.write("site.yml", `
- hosts: all
  gather_facts: false
  tasks: [`+countRuns+`, {copy: {dest: `+d.root()+`.made, content: x}, become: true}, {set_stats: {data: {n: 1}}}]`)
	d.write("hosts", "[web]\nh1 ansible_timeout=20\n")
	d.run("cp "+d.Vars(d.T, "h1")["ansible_ssh_private_key_file"]+" first-key", 0)
	d.write("main.tf", preamble+strings.Replace(d.machines(), "{ more =", `{ ansible_ssh_private_key_file = "first-key", more =`, 1)+`
resource "terraform_data" "retries" { input = 1 }
resource "muster_playbook" "site" {
  playbook            = "site.yml"
  inventory           = ["hosts"]
  inventory_hosts     = local.hosts
  variables           = { ansible_ssh_retries = terraform_data.retries.output }
  sensitive_variables = { ansible_become_password = "first-password" }
  detect_drift        = true
}
resource "terraform_data" "user" { triggers_replace = muster_playbook.site.stats }`)
	d.run(apply, 0)
	d.hasRun(1)

	d.run("mv first-key second-key", 0)
	d.edit("first-key", "second-key", "first-password", "second-password")
	d.write("hosts", "[web]\nh1 ansible_timeout=30\n")
	d.write("host_vars/h1.yml", "ansible_ssh_extra_args: -4")
	d.run(apply, 0, "0 added, 1 changed, 0 destroyed")
	// A setting that is unknown in the plan.
	d.edit("input = 1", "input = 2", "= true", "= false")
	d.run(apply+" && "+plan, 0, "0 added, 2 changed, 0 destroyed")
	d.hasRun(0)

	d.Sh(d.T, "h1", "rm "+d.root()+".made")
	d.edit("= false", "= true")
	d.run(apply, 0, "The hosts have drifted")
	d.hasRun(1)

	// The drift check has to wait for the setting, and then finds no need to run.
	d.edit("input = 2", "input = 3")
	d.run(apply, 0)
	d.hasRun(0)

	d.write("host_vars/h1.yml", "color: red")
	d.run(apply, 0)
	d.hasRun(1)
}

// terraformUpgrade opens a state that the first release wrote for this very playbook.
func terraformUpgrade(d *desk) {
	d.write("terraform.tfstate", d.read(filepath.Join(testenv.Root(d.T), "test/app/testdata/playbook-1.tfstate")))
	d.write("site.yml", "- {hosts: all, gather_facts: false, tasks: [{shell: echo ran >> runs}]}\n")
	d.write("main.tf", preamble+`
resource "muster_playbook" "site" {
  playbook            = "site.yml"
  hosts               = ["a"]
  variables           = { ansible_connection = "local", ansible_ssh_private_key_file = "old" }
  sensitive_variables = { word = "é", list = [1, 0.5] }
}`)
	d.run(plan, 0)
	d.edit(`"old"`, `"new"`)
	d.run(apply, 0, "1 changed")
	d.hasRun(0)
	d.edit("0.5", "0.6")
	d.run(apply, 0)
	d.hasRun(1)

	d.write("site.yml", "- {hosts: absent, tasks: []}")
	d.run(apply, 1, "No play matched a host")
	d.run("muster runs list | sed -n 2p", 0, "failed")
}
