package commands

import (
	"os"
	"testing"
)

// testdata/formats-1 holds what the first release stored. Every release has to open it, so it is never written anew.
func firstRelease(t *testing.T, env ...string) *project {
	p := newProject(t, map[string]string{"inventory": oneHost})
	if err := os.CopyFS(p.dir, os.DirFS("testdata/formats-1")); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, env...)
	return p
}

func TestTheFirstHistoryOpensAndGrows(t *testing.T) {
	p := firstRelease(t, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history", "MUSTER_HISTORY_DAYS=0")
	p.run("adhoc", "-i", "inventory", "all", "-m", "ping").exits(0).omits("WARNING")
	p.run("runs", "show", "last~1", "--details").exits(0).
		says("1: site.yml [kept]", "completed", "root on controller", "Fetch the tool", "changed=3", "sha256:415a9dde", `version  "1.0"`, "+a note")
	p.run("runs", "show", "last~1", "--format=json").says(`"kept": "full"`, `"kept": "all"`, `"checksum"`).omits(`"kept": "shown"`)
	p.run("runs", "export", "last~1").exits(0).says("Sources", "Pull the image")
}

func TestTheFirstHistoryIsComparedAsFarAsItCanBe(t *testing.T) {
	p := firstRelease(t, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history", "MUSTER_HISTORY_DAYS=0", "MUSTER_STORE_DIR=store")
	p.write("site.yml", p.read("site.yml")+"# a remark\n")
	p.play("--locked").exits(0)
	p.run("runs", "diff").exits(0).says("site.yml", "changed", "inventory", "unknown", "+# a remark")
}

// testdata/formats-2 and later hold the formats that have such a version, and are never written anew either.
func TestTheLaterHistoriesOpenAndGrow(t *testing.T) {
	for _, sample := range []string{"formats-2", "formats-3", "formats-4"} {
		t.Run(sample, func(t *testing.T) {
			p := newProject(t, nil)
			if err := os.CopyFS(p.dir, os.DirFS("testdata/"+sample+"/recorded")); err != nil {
				t.Fatal(err)
			}
			p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history", "MUSTER_HISTORY_DAYS=0")
			p.play().exits(0).omits("WARNING")
			p.run("runs", "show", "1", "--details").exits(0).says("root on controller", "what the console showed", "+a note", "Hello", "1 result without details")
			p.run("runs", "export", "1").exits(0).says("without no_log tasks", "(no_log)")
			p.run("runs", "diff").exits(0).says("No differences")
		})
	}
}

// The sample has a run under the linear strategy and one under free, with a row for each batch, host and item.
func TestTheRowsOfAnOlderHistoryAreJoined(t *testing.T) {
	p := newProject(t, nil)
	if err := os.CopyFS(p.dir, os.DirFS("testdata/formats-3/split")); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history", "MUSTER_HISTORY_DAYS=0")
	for _, run := range []string{"1", "2"} {
		p.shown(run).hasTasks("Greet web…: changed=4", "include_tasks: ok=4", "Inner: ok=12", "Judge: ignored=4")
		p.run("runs", "show", run, "--host=web2").says("Judge", "failed_when was true").omits("Greet web1")
	}
	p.run("runs", "show", "2", "--host=web2").says("Greet web2")
	p.finds("éQUIPE inner EB3 failed_when", 2, 1)
	p.run("runs", "diff").says("No differences in outcomes, artifacts or the sources that were recorded", "files that tasks copied")
	p.play("-e", "how=host_pinned").exits(0)
	p.run("runs", "diff").says("motd", "unknown").omits("No differences", "added", "removed", "Inner")
}

func TestTheFirstStoreServesTheFirstLockFile(t *testing.T) {
	p := firstRelease(t, "MUSTER_STORE_DIR=store")
	p.run("cache", "verify").exits(0).says("Verified: 2")
	p.play("--locked").exits(0)
	p.has("tool", "the stored file\n")
}

func TestTheFirstBundleDeploys(t *testing.T) {
	p := firstRelease(t)
	p.run("bundle", "verify", "bundle.tar", "--lock-file=muster.lock").exits(0).says("app:1+linux-arm64", "2 artifacts")
	p.play("--bundle=bundle.tar").exits(0)
	p.has("tool", "the stored file\n")
}

// next.tar holds what is new since bundle.tar, and between them they have an entry of every kind.
func TestTheSecondBundlesDeploy(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost})
	if err := os.CopyFS(p.dir, os.DirFS("testdata/formats-2/bundled")); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "MUSTER_TRUSTED_KEY=release.pub")
	p.run("bundle", "verify", "bundle.tar", "next.tar", "--lock-file=muster.lock").exits(0).
		says("collection/", "file/", "git/", "app:1+linux-arm64", "index/", "package/", "role/", "signed by the trusted key", "7 artifacts")
	p.run("bundle", "sbom", "next.tar").exits(0).says("pkg:deb/debian/tree@2.1.0-1?arch=amd64&distro=debian-12")
	p.play("--bundle=bundle.tar", "--bundle=next.tar", "--locked").exits(0)
	p.has("tool", "second\n")
	p.has("role", "from the role\n")
	p.has("collection", "from the collection\n")
	mirror := newOrigin(t, nil)
	p.run("bundle", "push", mirror.host, "bundle.tar", "next.tar").exits(0).
		says("files:collection-", "/tool -> ", "files:git-", mirror.host+"/app:1@", "files:index-", "files:package-", "files:role-")
}

func TestTheFirstCatalogAndUnitRecordOpen(t *testing.T) {
	p := firstRelease(t, "MUSTER_CATALOG=./catalog")
	p.write("inventory", "solo ansible_connection=local ansible_become=false muster_app_root="+p.dir+"/units\n")
	p.run("app", "info", "demo").exits(0).says("ID 3lamynsjtfu6ngqq52sfwmgvl4", "latest/stable", "amd64,arm64", "sha256:8e2f35aa0576", "greeting")
	p.run("app", "status", "-i", "inventory").exits(0).says("revision 1 of demo, channel latest/stable, base debian@12", "solo", "ready", "leader")
	p.run("app", "config", "demo", "greeting=Again", "-i", "inventory", "--catalog", "./catalog").exits(0).says("configure  solo")
	result{t, 0, p.read("units/demo/unit.json")}.says(`"version": 2`, "3lamynsjtfu6ngqq52sfwmgvl4", `"leader": "solo"`, "Again")
}

// The sample has db related to web, whose refresh has run its migration and then failed on the second unit.
func TestTheSecondBuildsAndUnitRecordsOpen(t *testing.T) {
	p := newProject(t, nil)
	if err := os.CopyFS(p.dir, os.DirFS("testdata/formats-2/related")); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "ANSIBLE_INVENTORY=inventory")
	p.write("inventory", "a\nb\n[all:vars]\nansible_connection=local\nansible_become=false\nmuster_app_root="+p.dir+"/units/{{ inventory_hostname }}\n")
	p.app("status").exits(0).says("db:sql provides postgresql, related to web:database", "leader", "failed: refresh to revision 2")
	p.app("refresh web --catalog ./catalog -e who=second").exits(0).
		says("migrated by first", "leader False, 1 peer", "5432").omits("migrated by second", "sample-password", "[a]")
	p.app("run db backup --catalog ./catalog").exits(0).says("kept    7")
}
