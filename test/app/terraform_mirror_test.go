//go:build integration

package app_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"muster/test/testenv"
)

// terraformMirror follows the manual's Install section, with a mirror that the release's own script lays out.
// A small file stands in for the build of another platform, which is only hashed.
func terraformMirror(d *desk) {
	layOut := func(version string) {
		script := filepath.Join(testenv.Root(d.T), "packaging/mirror") + " mirror " + version
		d.run("rm -rf mirror; "+script+" linux/"+runtime.GOARCH+" "+d.bin+"/terraform-provider-muster; "+script+" darwin/arm64 main.tf", 0)
	}
	fromManual := func(language, word string) string {
		blocks := d.blocks("terraform.md", language)
		block := blocks[slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, word) })]
		return strings.NewReplacer("/opt/terraform-mirror", d.dir+"/mirror", "linux_amd64", "linux_"+runtime.GOARCH).Replace(block)
	}
	d.write("tofurc", fromManual("hcl", "filesystem_mirror"))
	d.write("main.tf", preamble+`resource "muster_model" "prod" { name = "prod" }`)
	layOut("0.0.0+gabc1234")
	d.run("tofu init", 0, "Installed local/muster/muster v0.0.1+gabc1234")
	d.run(fromManual("bash", "providers lock"), 0)
	if lock := d.read(".terraform.lock.hcl"); strings.Count(lock, "h1:") != 2 {
		d.Fatalf("the lock file lacks a platform:\n%s", lock)
	}
	d.run("rm -r .terraform; tofu init -lockfile=readonly && "+apply, 0, "1 added")

	layOut("0.0.0+g1234567")
	d.run("tofu init -upgrade && "+plan, 0, "v0.0.1+g1234567")
}
