//go:build integration

package app_test

import (
	"encoding/json"
	"strings"
)

// machines is HCL for h1 and h2 as if Terraform made them: local.hosts is unknown in its values until they are applied.
func (d *desk) machines() string {
	byName := map[string]map[string]string{}
	for _, name := range []string{"h1", "h2"} {
		byName[name] = d.Vars(d.T, name)
	}
	text, err := json.Marshal(byName)
	if err != nil {
		d.Fatal(err)
	}
	d.write("machines.json", string(text))
	return `
resource "terraform_data" "machine" {
  for_each = toset(["h1"])
  input    = jsondecode(file("machines.json"))[each.key]
}
locals {
  hosts = { for name, machine in terraform_data.machine : name => {
    groups    = ["web"]
    variables = merge(machine.output, { more = name == "h1" ? 1 : 2 })
  } }
}
`
}

// terraformHosts follows an application while its model's machines are made, are reached in another way, and leave.
func terraformHosts(d *desk) {
	d.publish("web", "debian@12", "amd64", "stable")
	d.write("vars/group_vars/web.yml", "muster_app_root: "+d.root())
	d.write("main.tf", preamble+d.machines()+`
provider "muster" { inventory = ["inventory"] }
resource "muster_model" "prod" {
  name            = "prod"
  inventory       = ["vars"]
  inventory_hosts = local.hosts
}
resource "muster_application" "web" {
  model = muster_model.prod.id
  units = 1
  origin { name = "web" }
}
output "model" { value = muster_model.prod.id }`)
	// The variables are unknown until the apply, which refuses them then.
	d.edit("{ more =", `{ ansible_become_password = "x", more =`)
	d.run(apply, 1, "A model takes no credentials")
	d.edit(`ansible_become_password = "x", `, "")
	d.run(apply+" && "+plan, 0)
	d.ran("h1", "install 1 amd64 none")
	d.ran("h2")

	d.run("cp "+d.Vars(d.T, "h1")["ansible_ssh_private_key_file"]+" moved-key", 0)
	d.edit(`["h1"]`, `["h1", "h2"]`, "{ more =", `{ ansible_ssh_private_key_file = sensitive("moved-key"), more =`)
	if output := d.run(apply, 0, "1 added, 2 changed, 0 destroyed"); strings.Contains(output, "moved-key") {
		d.Fatalf("a sensitive value is shown:\n%s", output)
	}
	d.write("import.tf", `import {
  to = muster_application.web
  id = "${muster_model.prod.id}:web"
}`)
	d.run(`id=$(tofu output -raw model); tofu state rm muster_application.web muster_model.prod; tofu import muster_model.prod "$id"`, 0)
	d.run(apply+"; rm import.tf", 0, "1 imported, 0 added, 0 changed")
	d.ran("h1")
	d.ran("h2")

	d.edit("units = 1", "units = 2")
	d.run(apply, 0)
	d.edit(`["h1", "h2"]`, `["h2"]`, "units = 2", "units = 1")
	d.run(apply+" && "+plan, 0, "Hosts leave the model prod", "h1: a unit on a host")
	d.ran("h1")
	d.ran("h2", "install 1 amd64 none")

	// A new machine takes the place of the last one.
	d.Sh(d.T, "h1", "rm -r "+d.root())
	d.edit(`["h2"]`, `["h1"]`)
	d.run(apply, 0, "web is to be deployed afresh")
	d.ran("h1", "install 1 amd64 none")
}
