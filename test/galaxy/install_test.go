//go:build integration

package galaxy

import (
	"encoding/base64"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"muster/test/galaxy/hub"
	"muster/test/testenv"
)

const secret = "s3cret-t0ken"

func (p *project) keepsSecret(outputs ...string) {
	p.t.Helper()
	for _, path := range append(p.files("~/.cache"), append(p.files("~/.ansible/collections"), p.path("muster.lock"))...) {
		text, _ := os.ReadFile(path)
		outputs = append(outputs, string(text))
	}
	lacks(p.t, strings.Join(outputs, "\n"), secret)
}

func TestLogins(t *testing.T) {
	t.Parallel()
	const section = "[galaxy]\nserver_list = private\n[galaxy_server.private]\nurl = SERVER/api/\n"
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret))
	for name, c := range map[string]struct{ header, file, text, env, flags string }{
		"flag":            {header: "Token " + secret, flags: " --api-key " + secret},
		"token file":      {header: "Token " + secret, file: "~/.ansible/galaxy_token", text: "token: " + secret},
		"section":         {header: "Token " + secret, file: "ansible.cfg", text: section + "token = " + secret},
		"variable":        {header: "Token " + secret, file: "ansible.cfg", text: section, env: "ANSIBLE_GALAXY_SERVER_PRIVATE_TOKEN=" + secret, flags: " -s private"},
		"password":        {header: basic, file: "ansible.cfg", text: section + "username = me\npassword = " + secret},
		"offline token":   {header: "Bearer granted", file: "ansible.cfg", text: section + "auth_url = SERVER/token\ntoken = " + secret},
		"service account": {header: "Bearer granted", file: "ansible.cfg", text: section + "auth_url = SERVER/token\nclient_id = me\nclient_secret = " + secret},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := catalog()
			h.Authorization, h.OfflineToken = c.header, secret
			server := serve(t, h)
			p := newProject(t, server, hub.Files{"requirements.yml": "collections: [acme.web]"})
			if c.file != "" {
				p.write(hub.Files{c.file: strings.ReplaceAll(c.text, "SERVER", server)})
			}
			if c.env != "" {
				p.env = append(p.env, c.env)
			}
			output := p.run("galaxy install -vvv -r requirements.yml" + c.flags).output
			p.has("acme.web 2.0.0", "acme.base 2.0.0")
			p.keepsSecret(output, p.run("lock").output)
			if c.file == "ansible.cfg" {
				p.elsewhere().run("bundle create")
			}
		})
	}
}

func TestATokenStaysWithItsServer(t *testing.T) {
	t.Parallel()
	private, other := catalog(), catalog()
	otherURL := serve(t, other)
	other.Publish(hub.Collection{Name: "open.thing", Version: "1.0.0"})
	private.Authorization, private.Downloads = "Token "+secret, otherURL
	private.Before = func(w http.ResponseWriter, r *http.Request) bool {
		moved := strings.Contains(r.URL.Path, "/acme/base/")
		if moved {
			http.Redirect(w, r, otherURL+r.URL.RequestURI(), http.StatusFound)
		}
		return moved
	}
	p := newProject(t, serve(t, private), hub.Files{"requirements.yml": "collections: [acme.web, {name: open.thing, source: '" + otherURL + "'}]"})
	p.try("galaxy install -r requirements.yml --token wrong").exits(1).says("401", "requirements.yml:1", "--token")
	p.run("galaxy install -r requirements.yml --token " + secret)
	p.has("acme.web 2.0.0", "acme.base 2.0.0", "open.thing 1.0.0")
	lacks(t, strings.Join(other.Requests(), "\n"), "Token")
}

func TestALoginInAnAddressIsNotKept(t *testing.T) {
	t.Parallel()
	h := catalog()
	h.Put("/r.tar.gz", role("r").Archive())
	h.Before = func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		denied := password != secret && r.FormValue("private_token") != secret
		if denied {
			w.Header().Set("WWW-Authenticate", `Basic realm="lab"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return denied
	}
	server := serve(t, h)
	login := strings.Replace(server, "//", "//me:"+secret+"@", 1)
	p := newProject(t, server, hub.Files{"requirements.yml": "roles:\n- " + server + "/r.tar.gz?private_token=" + secret + "\n- {name: second, src: '" + login + "/r.tar.gz'}\n" +
		"collections: [{name: acme.base, source: '" + login + "'}]"})
	p.keepsSecret(p.run("galaxy install -r requirements.yml").output, p.run("lock").output, p.try("galaxy install --no-lock git+"+login+"/none.git").exits(1).output)
	p.elsewhere().run("bundle create")
	lacks(t, p.read("muster-bundle.tar"), secret)
}

func TestServersInTurn(t *testing.T) {
	t.Parallel()
	busy, second := catalog(), hub.New()
	second.Publish(hub.Collection{Name: "only.second", Version: "1.0.0", Dependencies: needs{"acme.base": "1.9.0"}})
	var calls atomic.Int32
	busy.Before = func(w http.ResponseWriter, r *http.Request) bool {
		limited := strings.HasSuffix(r.URL.Path, "/1.9.0/") && calls.Add(1) == 1
		if limited {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return limited
	}
	p := newProject(t, serve(t, http.NotFoundHandler()), hub.Files{
		"ansible.cfg": "[galaxy]\nserver_list = a, b\n[galaxy_server.a]\nurl = " + serve(t, busy) + "\n[galaxy_server.b]\nurl = " + serve(t, second),
	})
	p.try("galaxy collection install only.second -s a").exits(1).says("No server was seen to have it")
	p.run("galaxy collection install only.second")
	p.has("only.second 1.0.0", "acme.base 1.9.0")
}

func TestAConflictNamesTheChain(t *testing.T) {
	t.Parallel()
	p := newProject(t, serve(t, catalog()), hub.Files{"requirements.yml": "roles: [acme.app]\ncollections:\n- acme.top\n- {name: acme.base, version: '<2'}\n"})
	p.try("galaxy install -r requirements.yml").exits(1).says(
		"acme.base:<2 (direct request at requirements.yml:4)",
		"acme.base:>=2.0.0 (dependency of acme.web:2.0.0, dependency of acme.top:1.0.0, direct request at requirements.yml:3)")
	if left := p.files("~/.ansible"); left != nil {
		t.Errorf("installed %v", left)
	}
}

func TestABadArchiveChangesNothing(t *testing.T) {
	t.Parallel()
	h := catalog()
	p := newProject(t, serve(t, h), hub.Files{"requirements.yml": "roles: [acme.app]\ncollections: [acme.web, acme.base]\n"})
	p.run("galaxy collection install acme.base:1.0.0")
	base := hub.Collection{Name: "acme.base", Version: "2.0.0"}
	with := func(more hub.Files) []byte {
		files := base.Built()
		maps.Copy(files, more)
		return files.Archive()
	}
	for _, c := range []struct {
		says    string
		archive []byte
		served  []byte
	}{
		{"would be placed outside", with(hub.Files{"../../../../../escaped": "x"}), nil},
		{"does not have the checksum", with(hub.Files{"README.md": "changed"}), nil},
		{"it holds acme.other:2.0.0", hub.Collection{Name: "acme.other", Version: "2.0.0"}.Archive(), nil},
		{"its digest must be", with(hub.Files{"a": "a"}), with(hub.Files{"b": "b"})},
	} {
		if h.PublishArchive(base, c.archive); c.served != nil {
			h.Put(hub.ArchivePath(base.Name, base.Version), c.served)
		}
		p.try("galaxy install -r requirements.yml --force").exits(1).says(c.says, "Nothing was changed")
		if p.has("acme.base 1.0.0"); len(p.files("~/.ansible")) != 5 {
			t.Errorf("%s: left %v", c.says, p.files("~/.ansible"))
		}
	}
	p.run("galaxy install -r requirements.yml --force --ignore-errors").says("skipped due to --ignore-errors")
	p.has("acme.base 1.0.0", "acme.web 2.0.0")
}

func TestAnInterruptedInstallLeavesTheOldContent(t *testing.T) {
	t.Parallel()
	h, reached := catalog(), make(chan bool)
	var stalls atomic.Bool
	h.Before = func(_ http.ResponseWriter, r *http.Request) bool {
		if !stalls.Load() || r.URL.Path != hub.ArchivePath("acme.base", "2.0.0") {
			return false
		}
		reached <- true
		<-r.Context().Done()
		return true
	}
	p := newProject(t, serve(t, h), hub.Files{"requirements.yml": "roles: [acme.app]\ncollections: [acme.web]\n"})
	p.run("galaxy collection install acme.web:1.0.0")
	p.run("galaxy install acme.app,1.2.0")
	stalls.Store(true)
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		cmd := p.command("galaxy install -r requirements.yml --force")
		check(t, cmd.Start())
		<-reached
		check(t, cmd.Process.Signal(signal))
		if cmd.Wait() == nil {
			t.Errorf("%v did not stop it", signal)
		}
		p.has("acme.web 1.0.0", "acme.base 1.10.0")
		holds(t, p.read(roles+"acme.app/tasks/main.yml"), "app-1.2.0")
	}
	stalls.Store(false)
	var both []*exec.Cmd
	for range 3 {
		both = append(both, p.command("galaxy install -r requirements.yml --force-with-deps"))
		check(t, both[len(both)-1].Start())
	}
	for _, cmd := range both {
		check(t, cmd.Wait())
	}
	p.run("galaxy verify acme.web:2.0.0 acme.base:2.0.0")
	lacks(t, strings.Join(p.files("~/.ansible"), "\n"), ".muster", "1.0.0.info")
}

func TestARoleFromGitMayKeepItsRepository(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	commit(t, repo, "1.10", role("ten"))
	commit(t, repo, "1.1", role("one"))
	p := newProject(t, serve(t, hub.New()), hub.Files{"requirements.yml": "- {name: r, src: '" + repo + "', scm: git, version: 1.10}"})
	p.run("galaxy role install -g -r requirements.yml")
	holds(t, p.read(roles+"r/tasks/main.yml")+p.read(roles+"r/.git/config"), "ten", repo)
	p.try("galaxy install git+" + repo + ",none,other").exits(1).says("has no branch, tag or commit 'none'")
	p.write(hub.Files{roles + "mine/notes": "mine"})
	p.try("galaxy install --force git+" + repo + ",1.1,mine").exits(1).says("does not hold a role")
}

func TestTheRestGoesToAnsibleGalaxy(t *testing.T) {
	t.Parallel()
	files := under("directives", source("a.b", "1.0.0", "manifest: {}\n"))
	files["signed.yml"], files["hg.yml"] = "collections: [{name: acme.web, signatures: [x]}]", "- {src: x.y, scm: hg}"
	files["bin/ansible-galaxy"] = "#!/bin/sh\necho \"got $*\"\nexit 7\n"
	files["wrapper/ansible-galaxy"] = "#!/bin/sh\nexec " + testenv.Muster(t) + " galaxy \"$@\"\n"
	p := newProject(t, serve(t, catalog()), files)
	path := func(dirs string) { p.env = append(p.env, "PATH="+testenv.Links(t)+":"+dirs) }
	path(p.path("wrapper"))
	p.try("galaxy init r").exits(5).says("no ansible-galaxy is installed")
	path(p.path("bin"))
	for _, line := range []string{"-v role init r --offline", "collection build --help", "collection install acme.web --keyring k", "install -r signed.yml", "install -r hg.yml", "collection install directives"} {
		p.try("galaxy " + line).exits(7).says("got " + line + "\n")
	}
}

func TestAFolderIsNotReplacedByItsOwnBuild(t *testing.T) {
	t.Parallel()
	p := newProject(t, serve(t, hub.New()), under("collections/ansible_collections/my/own", source("my.own", "1.0.0", "")))
	p.run("galaxy collection install --force -p collections collections/ansible_collections/my/own")
	holds(t, p.read("collections/ansible_collections/my/own/galaxy.yml"), "namespace: my")
}

func TestOnlyItsSourceHearsOfACollection(t *testing.T) {
	t.Parallel()
	public := catalog()
	p := newProject(t, serve(t, public), hub.Files{"requirements.yml": "collections: [acme.web, {name: acme.base, source: '" + serve(t, catalog()) + "'}]"})
	p.run("galaxy install -r requirements.yml")
	lacks(t, strings.Join(public.Requests(), "\n"), "base")
}

func TestAnEmptyPathIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, serve(t, hub.New()), nil)
	p.write(hub.Files{"ansible.cfg": "[defaults]\nroles_path =\n"})
	p.env = slices.DeleteFunc(p.env, func(entry string) bool { return strings.HasPrefix(entry, "ANSIBLE_ROLES_PATH=") })
	p.try("galaxy install a.b").exits(1).says("no folder to install into")
}

func TestACollectionFromAServerOfPlainFiles(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	commit(t, repo, "v1", source("git.one", "1.0.0", ""))
	p := newProject(t, serve(t, hub.New()), nil)
	p.run("galaxy collection install git+" + serve(t, http.FileServer(http.Dir(repo))) + "/.git")
	p.has("git.one 1.0.0")
}
