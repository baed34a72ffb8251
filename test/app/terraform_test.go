//go:build integration

package app_test

import (
	"strings"
)

const (
	apply = "tofu apply -auto-approve"
	// plan exits with 0 when it is empty, 1 on an error and 2 when it has changes.
	plan = "tofu plan -detailed-exitcode"

	preamble = `terraform {
  required_providers {
    muster = { source = "local/muster/muster" }
  }
}
`
)

// edit replaces pieces of main.tf, given as old and new in turn.
func (d *desk) edit(pieces ...string) {
	d.Helper()
	text := d.read("main.tf")
	for i := 0; i < len(pieces); i += 2 {
		if !strings.Contains(text, pieces[i]) {
			d.Fatalf("main.tf lacks %q", pieces[i])
		}
		text = strings.Replace(text, pieces[i], pieces[i+1], 1)
	}
	d.write("main.tf", text)
}

// refuses checks that the plan fails after an edit, and takes the edit back.
func (d *desk) refuses(old, edited, message string) {
	d.Helper()
	before := d.read("main.tf")
	d.edit(old, edited)
	d.run(plan, 1, message)
	d.write("main.tf", before)
}

// terraformManual applies the manual's example and its import, with the probe in the place of hello.
func terraformManual(d *desk) {
	d.env = append(d.env, "MUSTER_CATALOG=./catalog")
	d.publish("hello", "debian@12", "amd64", "stable")
	d.write("inventory", d.read("amd64"))
	d.write("main.tf", d.blocks("terraform.md", "terraform")[0])
	d.edit("greeting", "word")
	d.refuses("prod.id", "prod.name", "Write muster_model.NAME.id")
	d.run(apply, 0, "revision = 1")
	d.run("tofu state rm muster_application.hello muster_model.prod", 0)
	d.run("tofu import muster_model.prod 'prod?inventory=inventory&default_base=debian@12'", 0)
	d.run(d.blocks("terraform.md", "sh")[0], 0)
	// The hosts know the channel by its full name.
	d.edit(`"stable"`, `"latest/stable"`)
	d.run(plan, 0)
	d.ran("h2", "install 1 amd64 Ahoy")

	d.run(`sed -i 's/"schema_version": *1/"schema_version":2/g' terraform.tfstate; `+plan, 1, "newer provider version")
}

func terraformApplication(d *desk) {
	d.publish("web", "debian@12", "amd64,arm64", "stable")
	d.write("main.tf", preamble+`
provider "muster" { inventory = ["amd64"] }
resource "muster_model" "testmodel" { name = "focal-test" }
resource "muster_application" "web" {
  model = muster_model.testmodel.name
  units = 1
  origin {
    name = "web"
    base = "ubuntu@20.04"
  }
  sensitive_config = { key = "opensesame" }
  config = {}
}`)
	d.run(plan, 1, "does not support the base ubuntu@20.04; it supports debian@12")
	d.edit(`base = "ubuntu@20.04"`, "# origin")
	d.run(apply, 0)
	d.ran("h1", "install 1 amd64 none")

	// An unpinned revision stays, though its channel moves and other things change.
	d.publish("web", "debian@12", "amd64,arm64", "stable")
	d.run(plan, 0)
	d.edit(`config = {}`, `config = { word = "hi" }`, "units = 1", "units = 2\n  constraints = \"mem=1M, arch=arm64\"", `["amd64"]`, `["inventory"]`)
	d.run(apply, 0, "1 changed, 0 destroyed")
	d.ran("h1", "configure 1 amd64 hi")
	d.ran("h3", "install 1 arm64 hi")

	// Rules 3, 5 and 4.
	d.publish("web", "debian@12", "amd64", "edge")
	d.edit(`constraints = "mem=1M, arch=arm64"`, "")
	d.refuses("# origin", `channel = "edge"`, "h3 cannot have revision 3")
	d.edit("units = 2", "units = 1")
	d.run(apply, 0)
	d.ran("h3", "remove 1 arm64 hi")
	d.edit(`["inventory"]`, `["amd64"]`)
	d.refuses("# origin", "revision = 9", "web has no revision 9")
	d.refuses("# origin", `base = "debian@13"`, "The base cannot change")
	d.run("muster app rename web site", 0)
	d.publish("web", "debian@12", "amd64", "edge")
	d.refuses("# origin", `channel = "edge"`, "The deployed one is now called site")

	// A refresh that fails is finished by the next apply.
	d.edit(`name = "web"`, `name = "site"`, "# origin", `channel = "edge"`)
	d.Sh(d.T, "h1", "touch "+d.root()+".fail")
	d.run(apply, 1, "revision = 1 -> 3", "the refresh step failed on h1")
	d.Sh(d.T, "h1", "rm "+d.root()+".fail")
	d.run(apply, 0, `status = "incomplete" -> "ready"`)
	d.run(plan, 0)
	d.run("muster app config web -i amd64 word=drift; "+plan, 2, `"drift" -> "hi"`)
	d.run("tofu destroy -auto-approve", 0)
	d.ran("h1", "refresh 3 amd64 hi", "refresh 3 amd64 hi", "configure 3 amd64 drift", "remove 3 amd64 drift")
}

func terraformPlaybook(d *desk) {
	const file = "/tmp/from-terraform"
	d.write("site.yml", "- {hosts: all, gather_facts: false, roles: [note]}")
	d.write("roles/note/files/static", "one")
	d.write("roles/note/tasks/main.yml", `
- name: Write the note
  copy: {dest: `+file+`, content: "{{ words | join(' ') }} {{ password }}"}
- copy: {src: static, dest: `+file+`.static}
- fail: {msg: "it was {{ password }}"}
  when: password.startswith('must')
`)
	d.write("main.tf", preamble+`
variable "password" {
  ephemeral = true
}
resource "muster_playbook" "site" {
  playbook            = "site.yml"
  inventory           = ["inventory"]
  hosts               = ["h2"]
  variables           = { words = ["{{", 1] }
  sensitive_variables = { password = var.password }
}`)
	d.env = append(d.env, "TF_VAR_password=opensesame", "TF_LOG=debug", "TF_LOG_PATH="+d.dir+"/log")
	holds := func(want string) {
		d.Helper()
		if got := d.Sh(d.T, "h2", "cat "+file+" "+file+".static"); got != want {
			d.Fatalf("the host has %q, want %q", got, want)
		}
	}
	d.run("tofu plan -out saved && tofu apply saved && "+plan, 0)
	holds("{{ 1 opensesameone")
	d.Sh(d.T, "h1", "test ! -e "+file)

	d.Sh(d.T, "h2", "rm "+file)
	d.run(apply, 0, "The hosts have drifted", "h2: note : Write the note")
	holds("{{ 1 opensesameone")

	// With check mode off, only the fingerprint can tell.
	d.edit("1] }", "2] }\n  detect_drift = false")
	d.run(apply, 0)
	d.write("roles/note/files/static", "two")
	d.run(apply, 0)
	holds("{{ 2 opensesametwo")
	d.run("TF_VAR_password=mustnotshow "+apply, 1, "h2: note : fail:", "********")
	d.run(apply, 0, "1 changed")
	holds("{{ 2 opensesametwo")
	d.run("! grep -rle opensesame -e mustnotshow log state terraform.tfstate*", 0)
}

// terraformInterrupt stops an apply in the middle of a task, which finishes. The next never begins.
func terraformInterrupt(d *desk) {
	hold, log := d.root()+".hold", d.root()+".log"
	d.write("site.yml", `
- hosts: h1
  become: true
  gather_facts: false
  tasks:
    - shell: echo begun >> `+log+`; while [ -e `+hold+` ]; do sleep 0.1; done; echo finished >> `+log+`
    - shell: echo next >> `+log)
	d.write("main.tf", preamble+`
resource "muster_playbook" "site" {
  playbook  = "site.yml"
  inventory = ["amd64"]
}`)
	d.Sh(d.T, "h1", "touch "+hold)
	applying := d.start("TF_LOG=trace TF_LOG_PATH=trace exec " + apply + " > output 2>&1")
	d.reaches("h1", "begun")
	d.interrupt(applying)
	d.eventually("grep -q 'Closed all our contexts' trace")
	d.Sh(d.T, "h1", "rm "+hold)
	d.ends(applying, 1, "User interrupted execution")
	d.ran("h1", "begun", "finished")
	d.run("muster runs list", 0, "interrupted")
}
