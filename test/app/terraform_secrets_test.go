//go:build integration

package app_test

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"
)

// localHosts writes the inventory local, whose hosts are folders of the desk. It spares a test the logins.
func (d *desk) localHosts(names ...string) {
	var lines string
	for _, name := range names {
		lines += name + " ansible_connection=local ansible_become=false muster_app_root=" + d.dir + "/hosts/" + name + "\n"
	}
	d.write("local", lines)
}

// unreachable runs a script while nothing answers for the hosts of local.
func (d *desk) unreachable(script string, code int, texts ...string) {
	d.Helper()
	before := d.read("local")
	d.write("local", strings.ReplaceAll(before, "ansible_connection=local", "ansible_host=127.0.0.1 ansible_port=1"))
	d.run(script, code, texts...)
	d.write("local", before)
}

// ranLocally is ran for a host of local.
func (d *desk) ranLocally(host string, want ...string) {
	d.Helper()
	log := "hosts/" + host + ".log"
	if got := strings.TrimSpace(d.run("touch "+log+"; cat "+log+"; rm "+log, 0)); got != strings.Join(want, "\n") {
		d.Fatalf("%s ran %q, want %q", host, got, want)
	}
}

// planLacks checks the states and the changes in a saved plan.
func (d *desk) planLacks(name, secret string) {
	d.Helper()
	saved, err := zip.OpenReader(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatal(err)
	}
	defer saved.Close()
	for _, part := range []string{"tfplan", "tfstate", "tfstate-prev"} {
		if text, err := fs.ReadFile(saved, part); err != nil || strings.Contains(string(text), secret) {
			d.Fatalf("the %s of %s (%v):\n%s", part, name, err, text)
		}
	}
}

func terraformSecrets(d *desk) {
	d.localHosts("a")
	d.publish("web", "debian@12", "amd64", "stable")
	d.write("main.tf", preamble+`
variable "key" {
  ephemeral = true
}
provider "muster" { inventory = ["local"] }
data "muster_channel" "web" { name = "web" }
resource "muster_application" "web" {
  model = "prod"
  origin {
    name     = "web"
    revision = data.muster_channel.web.revision
  }
  sensitive_config = { key = var.key }
}`)
	d.env = append(d.env, "TF_VAR_key=hush-one")
	const given = "sensitive_config = { key = var.key }"
	d.refuses(given, given+"\n  config = { key = \"x\" }", `"key" is in both config and sensitive_config`)
	d.refuses(`{ name = "web" }`, "{\n name = \"web\"\n channel = \"2/edge\"\n}", "web has nothing in the channel 2/edge")
	d.edit(given, `config = { key = "hush-one" }`)
	d.unreachable(plan+" > output 2>&1 || cat output; ! grep hush output", 0, "Move these from the config of web to sensitive_config")
	d.edit(`config = { key = "hush-one" }`, given)
	d.run("tofu plan -out saved && tofu apply saved", 0)
	d.ranLocally("a", "install 1 amd64 none")

	// The first release's state has the secret, and loses it with no host to ask.
	d.run(`jq '(.resources[] | select(.type == "muster_application").instances[0]) |= (.schema_version = 1 |
	  .attributes |= (del(.sensitive_config, .sensitive_options) | .config = {key: "hush-one"}))' terraform.tfstate > old; mv old terraform.tfstate`, 0)
	const mayChange = `"key" = "set" -> (known after apply)`
	d.unreachable(plan+" -refresh=false -out saved", 2, mayChange, "Cannot tell whether the sensitive_config of web has changed")
	d.planLacks("saved", "hush")
	d.run("tofu apply saved && ! grep hush terraform.tfstate && "+plan, 0)
	d.ranLocally("a")

	// A rotation, and drift.
	d.env = append(d.env, "TF_VAR_key=hush-two")
	d.run("tofu plan -out saved && tofu apply saved && grep hush-two hosts/a/web/unit.json", 0, mayChange)
	d.planLacks("saved", "hush")
	d.run("muster app config web -i local key=other; "+plan, 2, mayChange)

	// Any option can be sensitive. It stays out of the state when it is set by hand, and at an import.
	d.edit("key = var.key", `key = var.key, word = "${var.key}-word"`)
	d.run(apply+" && muster app status -i local --json > status && ! grep -r hush status state", 0)
	d.run("muster app config web -i local word=hush-drift; "+apply+" -refresh-only && ! grep hush terraform.tfstate && "+apply, 0, `"word" = "set" -> (known after apply)`)
	d.run("tofu state rm muster_application.web; tofu import muster_application.web prod:web && ! grep hush terraform.tfstate && "+plan, 0)
	d.edit(`, word = "${var.key}-word"`, "")

	// A revision that makes an option secret, where the channel leads.
	d.edit(given, given+"\n  config = { word = \"hello\" }")
	d.run("sed -i 's/default: none/default: none, secret: true/' probe/app.yaml; muster app publish probe --release stable", 0)
	d.run(plan, 1, "they are secret in revision 2 of web: word")
}
