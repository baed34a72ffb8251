package commands

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/store"
)

func TestAStaleChecksumIsNotServedFromAWarmStore(t *testing.T) {
	o := newOrigin(t, map[string]string{"/1": "one", "/2": "two"})
	for _, module := range []string{"get_url", "muster.builtin.artifact"} {
		p := o.project(t, oneHost, tasks(`  - `+module+`: {url: "{{ web }}/{{ v }}", dest: "{{ playbook_dir }}/got{{ v }}", checksum: "`+store.DigestOf([]byte("one"))+`"}`))
		p.env = append(p.env, "MUSTER_FETCH_VIA=controller")
		p.play("-e", "v=1").exits(0)
		for version, verdict := range map[string]string{"2": "/2: missing wrong checksum BLOCKS", "3": "/3: missing BLOCKS"} {
			o.survey(p, "-e", "v="+version).exits(10).is(verdict)
			o.survey(p, "-e", "v="+version, "--fetch-via=hosts").exits(10).is(verdict)
			p.lock("-e", "v="+version).exits(10)
			p.play("-e", "v="+version).exits(2)
			p.has("got"+version, "")
		}
		p.has("muster.lock", "")
	}
}

func TestHostsDoNotKeepAFileThatWasRolledBack(t *testing.T) {
	www := newProject(t, nil)
	server := httptest.NewServer(http.FileServer(http.Dir(www.dir)))
	defer server.Close()
	publish := func(text string, year int) {
		www.write("latest", text)
		Must(0, os.Chtimes(www.dir+"/latest", time.Time{}, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)))
	}
	for _, module := range []string{"get_url", "muster.builtin.artifact"} {
		p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(`  - ` + module + `: {url: "` + server.URL + `/latest", dest: "{{ playbook_dir }}/got"}`)})
		p.env = append(p.env, "MUSTER_FETCH_VIA=controller")
		publish("new", 2022)
		p.play().exits(0)
		p.play("--check").exits(0).says("changed=0")
		publish("old", 2020)
		p.play("--check").exits(0).says("changed=1")
		p.play().exits(0).says("changed=1")
		p.has("got", "old")
		p.play().exits(0).says("changed=0")
	}
}

func TestAListOfChecksumsIsHeldAgainstTheFile(t *testing.T) {
	sum := strings.TrimPrefix(store.DigestOf([]byte("one")), "sha256:")
	o := newOrigin(t, map[string]string{"/1": "one", "/2": "two", "/3": "three", "/sums": sum + "  1\n" + sum + "  2\n"})
	p := o.project(t, oneHost, tasks(`  - get_url: {url: "{{ web }}/{{ v }}", dest: f, checksum: "sha256:{{ web }}/sums"}`))
	p.lock("-e", "v=2").exits(10).says("wrong checksum")
	o.survey(p, "-e", "v=3").exits(10).is("/3: missing invalid BLOCKS\n/sums: found")
	p.lock("-e", "v=1").exits(0)
}

func TestOneLineOfALockFileDoesNotServeTwoLogins(t *testing.T) {
	o := newOrigin(t, map[string]string{"/own": "for "})
	p := o.project(t, oneHost, tasks(`
  - get_url: {url: "http://{{ item }}:pw@{{ reg }}/own", dest: "{{ playbook_dir }}/{{ item }}", force_basic_auth: true}
    loop: [ann, bob]`))
	p.lock().exits(10).says("ambiguous")
	p.play("--record-lock").exits(2).says("is locked to")
	p.has("ann", "for ann")
	p.has("bob", "")
}

func TestSecretsOfAddressesStayOutOfWhatIsKept(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "a", "/hush-path/b": "b", "/hushword/c": "c", "/hush-path/e": "e"})
	p := o.project(t, oneHost, tasks(`
  - get_url: {url: "http://me:hush-login@{{ reg }}/a?private_token=hush-query", dest: "{{ playbook_dir }}/a"}
  - {get_url: {url: "{{ web }}/hush-path/b?x=hush-any", dest: "{{ playbook_dir }}/b"}, no_log: true}
  - get_url: {url: "{{ web }}/{{ shelf }}/c", dest: "{{ playbook_dir }}/c"}
  - get_url: {url: "{{ web }}/a?s={{ shelf }}", dest: "{{ playbook_dir }}/d"}
  - get_url: {url: "{{ whole }}", dest: "{{ playbook_dir }}/e"}`))
	p.env = append(p.env, "MUSTER_STORE_DIR=store", "ANSIBLE_VAULT_PASSWORD_FILE=key")
	p.write("key", "the key\n")
	p.write("group_vars/all.yml", "shelf: hushword\nwhole: http://me:pw@"+o.host+"/hush-path/e?token=t\n")
	p.run("vault", "encrypt", "group_vars/all.yml").exits(0)
	p.play("--record-lock", "--lock-file=recorded.lock").exits(0)
	p.lock().exits(0).omits("hush")
	p.has("recorded.lock", p.read("muster.lock"))
	p.run("preflight", "-i", "inventory", "site.yml", "--output=json").exits(0).omits("hush")
	p.run("bundle", "create", "b.tar").exits(0)
	p.run("cache", "list").exits(0).omits("hush")
	for _, name := range append(Must(filepath.Glob(p.dir+"/store/blobs/*/*")), "store/index.json", "muster.lock", "b.tar") {
		if strings.Contains(p.read(strings.TrimPrefix(name, p.dir)), "hush") {
			t.Errorf("%s holds a secret", name)
		}
	}
	o.Close()
	for _, flag := range []string{"--locked", "--bundle=b.tar"} {
		p.write("b", "stale")
		p.write("c", "stale")
		p.play(flag, "--output=json").exits(0).omits("hush")
		p.has("b", "b")
	}
}

func TestALockFileHidesWhatItHadSpelledOut(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "a"})
	p := o.project(t, oneHost, tasks(`  - get_url: {url: "{{ web }}/a?jwt=hush", dest: "{{ playbook_dir }}/a"}`))
	p.write("muster.lock", "version 1\nfile "+o.URL+"/a?jwt=hush "+store.DigestOf([]byte("a"))+"\n")
	p.run("bundle", "create", "b.tar").exits(0)
	p.lock().exits(0).says("1 artifact")
	if strings.Contains(p.read("muster.lock")+p.read("b.tar"), "hush") {
		t.Error("the token is kept")
	}
	p.play("--locked", "--bundle=b.tar").exits(0)
}

// testdata/formats-2 holds a store of format 2 with a sealed entry. Like the first, it is never written anew.
func TestTheSecondStoreAnswersWithoutItsOrigin(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost})
	Must(0, os.CopyFS(p.dir, os.DirFS("testdata/formats-2")))
	p.env = append(p.env, "MUSTER_STORE_DIR=store")
	p.play().exits(0)
	p.has("tool", "one\n")
}
