package commands

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	. "muster/internal/artifact/imagetest"
)

const twoFilesAndAnImage = `
  - copy: {content: begun, dest: "{{ playbook_dir }}/begun"}
  - get_url: {url: "{{ web }}/{{ item }}", dest: "{{ playbook_dir }}/{{ item }}"}
    loop: [stays, changes]
  - {muster.builtin.image: {name: "{{ reg }}/app:1", platform: linux/amd64}, tags: never}`

func TestBundlesOfWhatIsNew(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, map[string]string{"/stays": "content that stays", "/changes": "first"})
	p := o.project(t, oneHost, tasks(twoFilesAndAnImage))
	release := func(content string, layers ...string) {
		o.publish("/changes", content)
		Must(0, remote.Write(Must(name.ParseReference(o.host+"/app:1")), Image("linux/amd64", layers...)))
		p.lock("--tags=all,never", "--update").exits(0)
	}
	hasLayers := func(file string, want int) {
		t.Helper()
		if text := p.read(file); len(text)/LayerSize != want || strings.Contains(text, "content that stays") {
			t.Errorf("%s has %d bytes, or the old file; want %d layers", file, len(text), want)
		}
	}
	release("first", "base", "one")
	p.run("bundle", "create", "1.tar").exits(0)
	p.write("1.lock", p.read("muster.lock"))
	release("second", "base", "two")
	p.run("bundle", "create", "1.tar", "--since=./1.tar").exits(1).says("would replace ./1.tar")
	p.run("bundle", "create", "2.tar", "--since=1.tar").exits(0).says("2 artifacts", "since 1.tar")
	hasLayers("2.tar", 1)
	p.run("bundle", "create", "whole.tar").exits(0)

	// Another machine has neither the old bundle nor its content.
	p.env = append(p.env, "XDG_CACHE_HOME="+t.TempDir())
	p.run("bundle", "create", "by-lock.tar", "--since=1.lock").exits(0).omits("WARNING")
	hasLayers("by-lock.tar", 1)
	release("third", "base", "two")
	p.run("bundle", "create", "3.tar", "--since=2.tar").exits(0).says("1 artifact")
	hasLayers("3.tar", 0)
	p.run("bundle", "create", "same.tar", "--since=3.tar").exits(0).says("0 artifacts")
	release("fourth", "base", "two", "three")
	p.env = append(p.env, "XDG_CACHE_HOME="+t.TempDir())
	p.run("bundle", "create", "4.tar", "--since=3.tar").exits(0)
	hasLayers("4.tar", 1)
	release("first", "base", "one")
	p.run("bundle", "create", "back.tar", "--since=2.tar").exits(0)
	o.Close()

	p.env = append(p.env, "XDG_CACHE_HOME="+t.TempDir())
	deploy := func(files ...string) result {
		return p.play(strings.Fields("--bundle " + strings.Join(files, " --bundle "))...)
	}
	mirror := newOrigin(t, nil)
	p.write("bad.tar", strings.Replace(p.read("1.tar"), "content that stays", "content that strays"[:18], 1))
	for files, want := range map[string][]string{
		"2.tar":                   {"2.tar holds only what is new since \"1.tar\""},
		"1.tar 3.tar":             {"3.tar holds only what is new since \"2.tar\"", "1.tar has the contents"},
		"3.tar 2.tar":             {"2.tar holds only what is new since \"1.tar\""},
		"2.tar whole.tar":         {"2.tar holds only what is new since \"1.tar\"", "whole.tar has the contents"},
		"2.tar back.tar":          {"2.tar holds only what is new"},
		"1.tar whole.tar":         {"not of one chain"},
		"1.tar 2.tar by-lock.tar": {"by-lock.tar and 2.tar are not of one chain"},
		"2.tar bad.tar":           {"bad.tar is damaged", "/stays"},
	} {
		words := strings.Fields(files)
		deploy(words...).exits(4).says(want...)
		p.run(slices.Concat([]string{"bundle", "verify"}, words)...).exits(4).says(want...)
	}
	p.run("bundle", "push", mirror.host, "2.tar").exits(4).says(`since "1.tar"`)
	p.has("begun", "")

	for files, want := range map[string]string{
		"1.tar by-lock.tar":          "second",
		"3.tar 1.tar same.tar 2.tar": "third",
		"3.tar whole.tar":            "third",
		"back.tar 2.tar 1.tar":       "first",
	} {
		deploy(strings.Fields(files)...).exits(0)
		p.has("changes", want)
		p.has("stays", "content that stays")
	}
	p.run("bundle", "verify", "2.tar", "1.tar").exits(0).says("1.tar: contents", `2.tar: contents`, `since "1.tar"`, "3 artifacts")
	p.run("bundle", "push", mirror.host, "4.tar", "2.tar", "1.tar", "3.tar").exits(0)
	pushed := Must(remote.Image(Must(name.ParseReference(mirror.host + "/app:1"))))
	if err := validate.Image(pushed); err != nil || Must(pushed.Digest()) != Must(Image("linux/amd64", "base", "two", "three").Digest()) {
		t.Errorf("the mirror has another image, or a part of it: %v", err)
	}
}

func TestABundleBuildsOnOneOfTheFirstFormat(t *testing.T) {
	t.Parallel()
	p := firstRelease(t)
	p.run("bundle", "create", "new.tar", "--since=bundle.tar").exits(0).says("0 artifacts")
	p.play("--bundle=new.tar", "--bundle=bundle.tar").exits(0)
	p.has("tool", "the stored file\n")
	p.run("bundle", "sbom", "bundle.tar").exits(0).says(`"bomFormat":"CycloneDX"`, "pkg:generic/", "pkg:oci/app@")
}
