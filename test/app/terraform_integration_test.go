//go:build integration

package app_test

import (
	"strings"
)

// The configure step of db and web notes what it sees in ROOT.log, and fails on seeing anything while ROOT.fail exists.
// After ROOT.slow is made, one step outlasts the second for which a lock is awaited.
const noteRelations = `- shell: |
    ! rm {{ muster_app_root }}.slow || sleep 2
    echo {{ app.name }} {{ app.revision }} sees {{ app.relations.values() | flatten | map(attribute='host') | join(',') }} >> {{ muster_app_root }}.log
    [ {{ app.relations.values() | flatten | length }} = 0 ] || [ ! -e {{ muster_app_root }}.fail ]
`

func (d *desk) publishEndpoints(name, manifest string) {
	d.Helper()
	d.write(name+"/app.yaml", "name: "+name+"\nbases: [debian@12]\narchitectures: [amd64]\n"+manifest)
	for _, step := range []string{"install", "refresh", "remove"} {
		d.write(name+"/role/tasks/"+step+".yml", "[]")
	}
	d.write(name+"/role/tasks/configure.yml", noteRelations)
	d.run("muster app publish "+name+" --release stable", 0)
}

const integration = `
resource "muster_integration" "sql" {
  model = muster_model.prod.id
  application { name = muster_application.web.name }
  application { name = muster_application.db.name }
}
`

// The model's hosts are unknown until the apply, as those of new machines are.
const stack = preamble + `
resource "terraform_data" "machines" { input = { names = ["a"], key = "one" } }
resource "muster_model" "prod" {
  name = "prod"
  inventory_hosts = { for name in terraform_data.machines.output.names : name => { variables = {
    ansible_connection           = "local"
    ansible_become               = false
    ansible_ssh_private_key_file = terraform_data.machines.output.key
    muster_app_root              = abspath("hosts/${name}")
  } } }
}
resource "muster_application" "db" {
  model = muster_model.prod.id
  origin { name = "db" }
  sensitive_config = { password = "hush-one" }
}
resource "muster_application" "web" {
  model = muster_model.prod.id
  units = 1
  origin {
    name     = "web"
    revision = 1
  }
}
data "muster_application" "web" {
  model = muster_model.prod.id
  name  = muster_application.web.name
}
output "web" {
  value = join(" ", [for u in data.muster_application.web.units : "${u.address}/${u.revision}/${u.state}/${u.leader}"])
}
` + integration

func (d *desk) writeStack() {
	d.env = append(d.env, "MUSTER_CATALOG=./catalog")
	d.localHosts("a")
	d.publishEndpoints("db", `config: {password: {type: string, secret: true}}
provides: {sql: {interface: postgresql, data: {password: "{{ app.config.password }}"}}}`)
	d.publishEndpoints("web", "requires: {database: {interface: postgresql}}")
	d.write("main.tf", stack)
}

// terraformIntegration takes one relation from its first plan through failure, drift and import.
func terraformIntegration(d *desk) {
	d.writeStack()
	const web, named = "{ name = muster_application.web.name }", "{\n name = muster_application.web.name\n endpoint = \"database\"\n}"
	d.refuses(web, strings.Replace(named, "database", "cache", 1), `web has no endpoint "cache"`)

	d.write("hosts/a.fail", "")
	d.run(apply, 1, `+ endpoint = "database"`, "the configure step failed on a")
	d.run("rm hosts/a.fail; "+apply+" && rm hosts/a.log", 0)
	d.refuses(integration, integration+strings.Replace(integration, `"sql"`, `"again"`, 1), "Two resources for one relation")

	d.run("muster app unrelate web db -i local; "+apply, 0, "muster_integration.sql will be created", "1 added, 0 changed")
	d.ranLocally("a", "web 1 sees", "db 1 sees", "db 1 sees a", "web 1 sees a")

	d.run(`id=$(jq -r '.resources[] | select(.type == "muster_model").instances[0].attributes.id' terraform.tfstate)
	  tofu state rm muster_integration.sql; tofu import muster_integration.sql "$id:web:database:db:sql"; `+plan, 0)
	d.edit(web, named)
	d.run(plan, 0)

	// The relation outlives a new name for its resource, and a new application.
	d.edit(`"muster_integration" "sql"`, `"muster_integration" "renamed"`)
	const related = " && muster app status -i local --json | grep -q postgresql"
	d.run(apply+related, 0, "1 added, 0 changed, 1 destroyed")
	d.run(apply+" -replace muster_application.db"+related, 0, "muster_integration.renamed must be replaced")
	d.run("tofu destroy -auto-approve && ! ls hosts/a/*/unit.json", 0)
}

// terraformStack changes related applications and their model.
func terraformStack(d *desk) {
	d.writeStack()
	d.run(apply+" && rm hosts/a.log", 0, `web = "a/1/ready/true"`)

	d.edit(`key = "one"`, `key = "two"`)
	d.edit(`name = "prod"`, `name = "live"`)
	d.run(plan, 2, "muster_application.db must be replaced", "muster_integration.sql must be replaced")
	d.edit(`name = "live"`, `name = "prod"`)
	d.refuses("password =", "pasword =", `there is no config option "pasword"`)
	d.run(apply, 0, "muster_integration.sql will be updated in-place", "0 added", "0 destroyed")
	d.ranLocally("a")

	// Both changes lock both applications.
	d.write("hosts/a.slow", "")
	d.publishEndpoints("web", "requires: {database: {interface: postgresql}, spare: {interface: postgresql}}")
	d.edit(`["a"]`, `["a", "b"]`, "units = 1", "units = 2", "revision = 1", "revision = 2", "hush-one", "hush-two")
	d.run(apply+" && grep -q hush-two hosts/b/web/unit.json && "+plan, 0, "0 added", "0 destroyed", `web = "a/2/ready/true b/2/ready/false"`)

	// The database's only machine is replaced, and its client is the first to notice.
	const after = "\n  depends_on = [muster_application.web]"
	d.edit(`["a", "b"]`, `["c", "b"]`, `origin { name = "db" }`, `origin { name = "db" }`+after)
	d.run(apply+" && "+plan+" && tail -1 hosts/c.log | grep 'web 2 sees b'", 0, "db is to be deployed afresh")

	// With units left open, a replaced machine's unit is made up.
	d.edit(`["c", "b"]`, `["d", "b"]`, `units = 2`, "")
	d.run(apply+" && ls hosts/d/web/unit.json", 0)

	d.publishEndpoints("web", "")
	d.edit("revision = 2", "revision = 3")
	d.run(plan, 1, "web has no endpoints", "revision 3 of web")
	d.edit(integration, "")
	d.run(apply+" && "+plan, 0, "0 added, 1 changed, 1 destroyed")
}
