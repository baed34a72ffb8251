package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/store"
)

func (p *project) lock(args ...string) result {
	p.t.Helper()
	return p.run(append([]string{"lock", "-i", "inventory", "site.yml"}, args...)...)
}

func (p *project) has(file, want string) {
	p.t.Helper()
	if got := p.read(file); got != want {
		p.t.Errorf("%s holds %q, want %q", file, got, want)
	}
}

const download = `
  - copy: {content: begun, dest: "{{ playbook_dir }}/begun"}
  - get_url: {url: "{{ web }}/{{ file | default('a') }}", dest: "{{ playbook_dir }}/got"}`

func TestLockedRunsGetTheLockedBytes(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "first", "/b": "other"})
	p := o.project(t, oneHost, tasks(download))
	p.play("--locked").exits(1).says("muster.lock", "`muster lock PLAYBOOK`")
	p.lock("-e", "file=x").exits(10).says("left as it was")
	p.lock().exits(0).says("+ " + o.URL + "/a " + store.DigestOf([]byte("first")))
	p.play("--locked", "-e", "file=b").exits(10).says("not listed")
	p.has("begun", "")

	o.publish("/a", "second")
	p.lock().exits(0).says("0 changes")
	p.play("--locked").exits(0)
	p.has("got", "first")
	p.run("lock", "--update", "--check").exits(1).says("~ "+o.URL+"/a", "was", "now")
	p.run("lock", "--update", o.URL+"/typo").exits(1).says("neither a playbook nor listed")
	p.run("lock", "--update", o.URL+"/a").exits(0).says("1 change")
	p.play("--locked").exits(0)
	p.has("got", "second")

	p.lock("-e", "file=b").exits(0).says("2 artifacts")
	p.lock("--prune").exits(0).says("- "+o.URL+"/b", "1 artifact")
}

func TestACommandThatCannotBeServedIsRefusedOnceItsFileHasChanged(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "first"})
	p := o.project(t, oneHost, tasks("  - command: wget -x {{ web }}/a"))
	p.lock().exits(0)
	o.survey(p, "--locked").exits(0)
	o.publish("/a", "second")
	o.survey(p, "--locked").exits(10).is("/a: missing changed BLOCKS")
}

func TestRecordLockAddsWhatARunReveals(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "first"})
	p := o.project(t, oneHost, tasks(`
  - {command: echo a, register: answer}
  - get_url: {url: "{{ web }}/{{ answer.stdout }}", dest: "{{ playbook_dir }}/got"}`))
	p.lock().exits(0).says("unknown until run", "--record-lock", "0 artifacts")
	p.play("--locked").exits(2).says("not listed")
	p.play("--record-lock").exits(0).says("Added 1 artifact")
	p.lock().exits(0).says("1 artifact")
	p.play("--locked").exits(0)
}

func TestBundles(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "the first content", "/tool-s390x": "", "/tool-x86_64": "", "/tool-aarch64": ""})
	o.push("app:1", "one")
	p := o.project(t, oneHost, tasks(download+`
  - tags: [never, more]
    block:
    - setup: {gather_subset: min}
    - get_url: {url: "{{ web }}/tool-{{ ansible_facts.architecture }}", dest: f}
    - muster.builtin.image: {name: "{{ reg }}/app:1"}`))
	secret := []string{"-e", "file=a?token=hunter2"}
	p.lock(append(secret, "--tags=all,more", "--platform=linux/arm64,amd64")...).exits(0).
		says("hidden:", "tool-aarch64", "tool-x86_64", "app:1 for linux/amd64", "app:1 for linux/arm64", "5 artifacts")
	o.push("app:1", "moved")
	p.run("bundle", "create", "b.tar").exits(0)
	if strings.Contains(p.read("muster.lock")+p.read("b.tar"), "hunter2") {
		t.Error("the token was stored")
	}
	p.run("bundle", "verify", "b.tar", "--lock-file=muster.lock").exits(0).says("5 artifacts")

	mirror := newOrigin(t, nil)
	p.run("bundle", "push", mirror.host+"/mirror", "b.tar").exits(0)
	pushed := Must(remote.Image(Must(name.ParseReference(mirror.host+"/mirror/app:1")), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"})))
	if got, want := Must(pushed.Digest()), Must(Image("linux/arm64", "one").Digest()); got != want {
		t.Errorf("the mirror has %s, want %s", got, want)
	}
	p.run("lock", "--update", o.host+"/app").exits(0).says("2 changes")
	p.play("--bundle=b.tar", "--locked").exits(1).says("b.tar lacks", "app:1")

	o.Close()
	whole := p.read("b.tar")
	for file, text := range map[string]string{
		"cut.tar":     whole[:len(whole)/2],
		"altered.tar": strings.Replace(whole, "the first content", "the other content", 1),
		"newer.tar":   strings.Replace(whole, `"dev.muster.format":"bundle-2"`, `"dev.muster.format":"bundle-3"`, 1),
	} {
		p.write(file, text)
		p.play(append(secret, "--bundle", file)...).exits(4).says(file)
		p.run("bundle", "verify", file).exits(4).says(file)
	}
	p.play("--bundle=b.tar").exits(10).says("b.tar does not list it")
	p.has("begun", "")
	p.env = append(p.env, "XDG_CACHE_HOME="+t.TempDir())
	p.play(append(secret, "--bundle=b.tar")...).exits(0)
	p.has("got", "the first content")
	if info := Must(os.Stat(filepath.Join(p.dir, "b.tar"))); info.Mode().Perm() != 0o600 {
		t.Errorf("the bundle has mode %v", info.Mode())
	}
}
