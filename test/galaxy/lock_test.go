//go:build integration

package galaxy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"muster/test/galaxy/hub"
)

const play = "-i localhost, -c local site.yml"

func playbook(roles string) string {
	return "[{hosts: all, gather_facts: false, roles: [" + roles + "]}]"
}

// locked returns a project that is installed and locked, with a role from git and one from the hub, and three collections.
func locked(t *testing.T) (p *project, h *hub.Hub, repos string) {
	h, repos = catalog(), t.TempDir()
	commit(t, repos+"/role", "v1", role("git-1", "acme.common"))
	commit(t, repos+"/set", "v1", under("one", source("git.one", "1.0.0", "")))
	p = newProject(t, serve(t, h), hub.Files{
		"roles/requirements.yml":       "- {name: mine, src: '" + repos + "/role', scm: git, version: main}\n",
		"collections/requirements.yml": "collections: [{name: acme.web, version: '<2'}, 'git+" + repos + "/set']\n",
		"roles/own/tasks/main.yml":     "- debug: {msg: own}", "site.yml": playbook("own, mine, acme.web.site"),
	})
	p.run("galaxy install -r roles/requirements.yml")
	p.run("galaxy install -r collections/requirements.yml")
	// The sources move on before the lock is made.
	commit(t, repos+"/role", "v2", role("git-2", "acme.common"))
	h.Publish(hub.Collection{Name: "acme.base", Version: "1.11.0", Files: under("roles/say", role("base-1.11.0"))})
	p.run("lock").says("lists 5 artifacts")
	return p, h, repos
}

func TestALockPinsWhatIsInstalled(t *testing.T) {
	t.Parallel()
	p, h, repos := locked(t)
	base := hub.Collection{Name: "acme.base", Version: "1.10.0", Files: hub.Files{"roles/say/tasks/main.yml": "- debug: {msg: base-1.10.0}\n"}}
	holds(t, p.read("muster.lock"), fmt.Sprintf("collection acme.base sha256:%x name=acme.base version=1.10.0 via=galaxy", sha256.Sum256(base.Archive())), "role acme.common ", " commit=")
	h.Requests()
	p.run("lock --check " + play)
	p.run("playbook --locked "+play).says("git-1", "base-1.10.0")
	p.run("galaxy install -r collections/requirements.yml").says("Nothing to do")
	if asked := h.Requests(); asked != nil {
		t.Errorf("asked for %v", asked)
	}

	other := p.elsewhere()
	other.try("galaxy verify").exits(1).says("the role mine is not installed")
	other.run("galaxy install -r roles/requirements.yml")
	other.run("galaxy install")
	other.run("galaxy verify")
	other.run("playbook --locked "+play).says("git-1", "base-1.10.0")

	p.try("galaxy collection install acme.base:2.0.0").exits(1).says("muster.lock pins acme.base 1.10.0")
	p.try("galaxy collection install acme.base -U").exits(1).says("muster lock --update acme.base")
	p.try("galaxy install git+" + repos + "/role,v2,mine -i").exits(1).says("does not fit muster.lock")
	p.try("galaxy collection install acme.base --keyring k").exits(1).says("--no-lock")

	base.Files = hub.Files{"added": "x"}
	h.Publish(base)
	p.elsewhere().try("galaxy install").exits(1).says("its digest must be", "muster lock --update acme.base")
	p.elsewhere().try("bundle create").exits(1).says("its digest must be")
}

func TestLockedRefusesOtherContent(t *testing.T) {
	t.Parallel()
	p, _, _ := locked(t)
	p.write(hub.Files{roles + "mine/tasks/main.yml": "- debug: {msg: edited}", collections + "acme/base/plugins/__pycache__/a.pyc": "x"})
	for _, command := range []string{"playbook --locked ", "playbook --record-lock "} {
		refusal := p.try(command+play).exits(1).says("~/.ansible/roles/mine is not the role mine", "muster galaxy install")
		lacks(t, refusal.output, "acme/base", "edited")
	}
	p.run("galaxy install").says("is saved in")
	saved, _ := os.ReadFile(p.files("~/.local/state/muster/replaced")[0])
	holds(t, string(saved), "edited")
	p.run("playbook --locked " + play)

	p.write(under(roles+"stray", role("stray")))
	p.write(hub.Files{"site.yml": playbook("stray")})
	p.try("playbook --locked " + play).exits(1).says("uses the role stray")
}

func TestUpdateAndPrune(t *testing.T) {
	t.Parallel()
	p, _, _ := locked(t)
	before := p.read("muster.lock")
	p.try("lock --check --update mine").exits(1).says("~ mine")
	if p.read("muster.lock") != before {
		t.Error("--check wrote the file")
	}
	p.run("lock --update acme.base").says("~ acme.base", "with 1 change", "muster galaxy install")
	p.try("playbook --locked " + play).exits(1)
	p.run("lock --update "+play).says("~ mine", "with 1 change")
	lacks(t, p.run("galaxy install").output, "is saved")
	p.run("playbook --locked "+play).says("git-2", "base-1.11.0")

	p.write(hub.Files{"collections/requirements.yml": "collections: [acme.top]"})
	p.try("galaxy install -r collections/requirements.yml").exits(1).says("muster lock")
	p.try("lock --check").exits(1)
	p.run("lock").says("+ acme.top", "~ acme.web", "~ acme.base", "with 3 changes")
	p.run("lock --prune").says("- git.one", "with 1 change")
	p.run("lock --prune " + play).says("with 0 changes")
	p.run("galaxy install -r collections/requirements.yml")
	p.has("acme.top 1.0.0", "acme.web 2.0.0", "acme.base 2.0.0")
}

func TestABundleStandsAlone(t *testing.T) {
	t.Parallel()
	p, h, repos := locked(t)
	// Nothing says where these two came from.
	p.write(under(roles+"stray", role("stray-role")))
	p.write(under(collections+"by/hand/roles/r", role("stray-collection")))
	p.write(under(roles+"unused", role("unused")))
	p.write(hub.Files{"site.yml": playbook("own, mine, acme.web.site, stray, by.hand.r")})
	p.run("playbook --record-lock "+play).says("The role stray is pinned as it is", "Added 2 artifacts")
	lacks(t, p.read("muster.lock"), "unused", "role own")
	check(t, os.RemoveAll(p.path("~/.cache")))
	p.run("bundle create site.tar")
	check(t, os.RemoveAll(repos))
	h.Requests()

	far := p.elsewhere()
	far.write(under(roles+"mine", role("other-copy")))
	far.write(under("collections/ansible_collections/acme/base/roles/say", role("other-copy")))
	far.run("preflight --bundle site.tar " + play)
	for _, path := range far.files("~/.cache/muster/content") {
		if strings.HasSuffix(path, "/mine/tasks/main.yml") {
			writeFile(t, path, "- debug: {msg: other-copy}")
		}
	}
	lacks(t, far.run("playbook --bundle site.tar "+play).says("git-1", "base-1.10.0", "stray-role", "stray-collection").output, "other-copy")

	check(t, os.RemoveAll(p.path("collections/ansible_collections")))
	far = p.elsewhere()
	far.run("galaxy install --bundle site.tar -r collections/requirements.yml")
	far.has("acme.web 1.0.0", "acme.base 1.10.0", "git.one 1.0.0")
	far.try("galaxy install --bundle site.tar acme.app").exits(1).says("does not pin the role acme.app")
	far.run("galaxy install --bundle site.tar")
	far.run("playbook --locked " + play)
	if asked := h.Requests(); asked != nil {
		t.Errorf("asked for %v", asked)
	}
}

func TestLockingWhatAnotherProgramInstalled(t *testing.T) {
	t.Parallel()
	p := newProject(t, serve(t, catalog()), hub.Files{"requirements.yml": "roles: [acme.app]\ncollections: [acme.web]", "site.yml": playbook("acme.app")})
	p.run("galaxy install acme.app,1.2.0")
	p.run("galaxy collection install acme.web:1.0.0")
	p.write(hub.Files{collections + "acme/web/patch": "x"})
	check(t, os.RemoveAll(p.path("~/.cache")))
	p.run("playbook --record-lock " + play).says("The collection acme.web is pinned as it is")
	holds(t, p.read("muster.lock"), "version=1.2.0 via=galaxy", "version=1.10.0 via=galaxy", "version=1.0.0 via=installed")
	p.run("playbook --locked " + play)
	p.elsewhere().try("galaxy install").exits(1).says("it was locked as it was installed")
}

func TestWhatIsMissingGivesTheCommand(t *testing.T) {
	t.Parallel()
	files := hub.Files{"deploy/requirements.yml": "roles: [{src: acme.app, name: app}]\ncollections: [acme.web]"}
	const start = "[{hosts: all, gather_facts: false, "
	books := hub.Files{
		"role": playbook("app"), "collection-role": playbook("acme.web.site"), "import": "[{import_playbook: acme.web.deploy}]",
		"module":  start + "tasks: [acme.web.thing: {}]}]",
		"short":   start + "collections: [acme.web], tasks: [thing: {}]}]",
		"include": start + "tasks: [include_role: {name: app}]}]",
		"filter":  start + "tasks: [debug: {msg: '{{ 1 | acme.web.f }}'}]}]",
		"lookup":  start + `tasks: [debug: {msg: '{{ lookup("acme.web.l") }}'}]}]`,
	}
	maps.Copy(files, under("deploy", books))
	p := newProject(t, serve(t, hub.New()), files)
	for name := range books {
		p.try("playbook -i localhost, -c local deploy/" + name).says("`muster galaxy install -r deploy/requirements.yml`")
	}
	p.write(hub.Files{"requirements.yml": "collections: [acme.base]"})
	p.try("playbook -i localhost, acme.base.deploy").says("`muster galaxy install -r requirements.yml`")
}

func TestALockFindsCollectionsWithinTheProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, serve(t, catalog()), hub.Files{"requirements.yml": "collections: [acme.base]"})
	p.run("galaxy collection install -p collections acme.base:1.9.0")
	p.run("lock")
	holds(t, p.read("muster.lock"), "version=1.9.0")
	p.run("galaxy verify")
}
