//go:build integration

package galaxy

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/galaxy/hub"
	"muster/test/testenv"
)

var thorough = flag.Bool("thorough", false, "also put the slower half of the commands to ansible-galaxy")

// Each story is a list of commands for one home folder. A line that starts with "!" changes a file there instead.
// One with "=" must print the same too.
var stories = map[string][]string{
	"all sources": {
		"install -r all.yml",
		"= collection list",
		"= list",
		"! .ansible/collections/ansible_collections/acme/web/bin/tool",
		"= collection verify acme.web",
	},
	"versions": {
		"collection install acme.base:<2 acme.web",
		"collection install acme.web:1.0.0 acme.base:2.0.0",
		"collection install acme.web --upgrade",
		"= collection list --format json",
	},
}

var thoroughStories = map[string][]string{
	"installed versions": {
		"collection install acme.base:1.0.0", "collection install acme.web:1.0.0", "= collection install acme.web", "collection install acme.web:1.0.0 --force",
		"collection install acme.web:1.0.0 --force-with-deps", "collection install acme.web -U -n", "collection install acme.top --offline", "collection install acme.top",
		"collection install acme.base --pre -U", "= collection list acme.base --format yaml", "= collection list acme.none", "collection list none",
		"= collection verify acme.base --offline", "= collection verify acme.base acme.web", "= collection verify acme.base:1.0.0", "collection verify acme.none", "collection verify acme.none -i",
	},
	"order":        {"collection install acme.base acme.web:1.0.0", "collection install acme.base acme.edge --force", "collection install acme.base>=1.9,!=2.0.0 --force"},
	"other folder": {"collection install acme.web -p ~/.ansible/other", "= collection list -p ~/.ansible/other", "install -r all.yml -p ~/.ansible/more", "= role list -p ~/.ansible/more acme.app"},
	"roles": {
		"role install acme.app,1.2.0", "role install acme.app,1.9.0", "= role list", "install acme.app,1.9.0 --force", "install acme.app --force-with-deps", "install acme.app,7 -i",
		"role install acme.none", "role install acme.none acme.app,1.2.0,second -i -n", "= role list none", "role install -r old.yml", "role install -r all.yml plain", "= list",
	},
	"again": {"collection install -r all.yml", "collection install -r all.yml", "role install -r all.yml", "install -r all.yml --force"},
	"mistakes": {
		"list", "collection list", "install", "collection install", "collection install -r old.yml", "install -r none.yml", "collection install acme.none", "collection install no-name",
		"collection install acme.web -r all.yml", "collection install acme.web -n --force-with-deps", "collection list --format xml", "install --none", "collection", "install -r tool.tar.gz",
		"collection install acme.web:9", "collection verify tool.tar.gz",
	},
}

// TestAnsibleGalaxyAgrees gives both programs the same commands, on a network that has only the test's server.
func TestAnsibleGalaxyAgrees(t *testing.T) {
	t.Parallel()
	reference, links, fleet := testenv.Ansible(t), testenv.Links(t), testenv.Lab(t, "0")
	h := catalog()
	listener := fleet.Listen(t, 8000)
	go func() { _ = http.Serve(listener, h) }()
	const server = "http://127.0.0.1:8000"
	files := everySource(t, h, server)
	all := maps.Clone(stories)
	if *thorough {
		maps.Copy(all, thoroughStories)
	}
	for name, lines := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			with := func(bin string) *project {
				p := newProject(t, server, files)
				p.start = func(args ...string) *exec.Cmd { return fleet.Command(bin+"/ansible-galaxy", args...) }
				p.env = append(p.env, "PATH="+os.Getenv("PATH"), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false")
				return p
			}
			compare(t, with(reference), with(links), lines)
		})
	}
}

func compare(t *testing.T, theirs, ours *project, lines []string) {
	for _, line := range lines {
		if name, edits := strings.CutPrefix(line, "! "); edits {
			theirs.write(hub.Files{"~/" + name: "changed"})
			ours.write(hub.Files{"~/" + name: "changed"})
			continue
		}
		line, printsSame := strings.CutPrefix(line, "= ")
		want, got := theirs.try(line), ours.try(line)
		if got.code != want.code {
			t.Fatalf("%s: exit code %d, want %d:\n%s\nansible-galaxy says:\n%s", line, got.code, want.code, got.output, want.output)
		}
		if diff := cmp.Diff(printed(want), printed(got)); printsSame && diff != "" {
			t.Errorf("%s prints:\n%s", line, diff)
		}
		if diff := cmp.Diff(theirs.installed(), ours.installed()); diff != "" {
			t.Fatalf("%s installs:\n%s\n%s", line, diff, got.output)
		}
	}
}

// printed sorts the lines of a list of roles, which ansible-galaxy gives in the order of the folder.
func printed(r result) []string {
	lines := slices.DeleteFunc(strings.Split(r.stdout, "\n"), func(line string) bool { return strings.HasPrefix(line, "Downloading ") })
	if strings.HasPrefix(r.stdout, "# ") {
		slices.Sort(lines)
	}
	return lines
}

// installed describes all that is in ~/.ansible, less what differs between any two installs.
func (p *project) installed() map[string]string {
	found := map[string]string{}
	varying := regexp.MustCompile(`install_date: \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}\n|("name": "FILES.json",[^}]*)`)
	_ = fs.WalkDir(os.DirFS(p.path("~/.ansible")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "tmp" || strings.HasPrefix(name, "galaxy_") {
			return map[bool]error{true: fs.SkipDir}[err != nil || entry.IsDir()]
		}
		info, err := entry.Info()
		check(p.t, err)
		path := p.path("~/.ansible/" + name)
		text, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			text = varying.ReplaceAllString(p.read("~/.ansible/"+name), "")
		}
		if entry.Name() == "FILES.json" {
			text = sortedList(p.t, text)
		}
		if !entry.IsDir() || strings.Count(name, "/") > 1 {
			found[name] = fmt.Sprint(info.Mode(), " ", text)
		}
		return nil
	})
	return found
}

// sortedList undoes the order of a FILES.json, which for ansible-galaxy is that of the folder.
func sortedList(t *testing.T, text string) string {
	var list struct{ Files []json.RawMessage }
	check(t, json.Unmarshal([]byte(text), &list))
	var files []string
	for _, file := range list.Files {
		files = append(files, string(file))
	}
	slices.Sort(files)
	return fmt.Sprint(len(text), files)
}

// everySource returns a project whose all.yml takes roles and collections from each kind of place.
func everySource(t *testing.T, h *hub.Hub, server string) hub.Files {
	repos := t.TempDir()
	plain := role("first", "acme.common", "local")
	plain["files/run"], plain["files/link"], plain["hidden"], plain[".gitattributes"] = "#!/bin/sh\n", "-> ./../tasks/", "x", "hidden export-ignore\n"
	plain["meta/requirements.yml"] = "- {src: acme.app, version: 1.2.0, name: acme.older}\n"
	commit(t, repos+"/plain", "1.0", plain)
	commit(t, repos+"/plain", "v2", role("second"))
	several := under("set/one", source("git.one", "1.0.0", "description: Café\ndependencies: {acme.base: '*'}\nlicense: MIT\nbuild_ignore: ['*.bak', notes]\n"))
	maps.Copy(several, under("set/two", source("git.two", "0.2.0", "tags: [a, b]\n")))
	maps.Copy(several, under("set/one", hub.Files{
		"plugins/modules/run.py": "#!/usr/bin/python\n", "plugins/modules/run.bak": "x", "plugins/modules/run.pyc": "x", "notes/a": "x", "tests/output/a": "x", "tests/unit/a": "x",
		"docs/README.md": "-> ../README.md", "modules": "-> plugins/modules", "sibling": "-> ../two", ".github/a": "x", "plugins/.tox/a": "x",
	}))
	commit(t, repos+"/several", "v1", several)
	commit(t, repos+"/single", "v1", source("git.single", "1.0.0", ""))
	commit(t, repos+"/single", "v2", source("git.single", "2.0.0", ""))
	h.Put("/files/zipped.tar.gz", under("./zipped-1", role("zipped")).Archive())
	h.Put("/files/url.tar.gz", hub.Collection{Name: "web.url", Version: "1.0.0"}.Archive())
	tool := hub.Collection{Name: "local.tool", Version: "1.0.0"}.Built()
	tool["unlisted/file"] = "x"
	files := hub.Files{
		"tool.tar.gz": string(tool.Archive()), "flat.tar.gz": string(role("flat").Archive()),
		"old.yml": "- include: included.yml\n- " + server + "/files/zipped.tar.gz\n", "included.yml": "- git+file://" + repos + "/plain,v2,newer\n",
		"all.yml": strings.NewReplacer("REPOS", "file://"+repos, "SERVER", server).Replace(`roles:
  - name: acme.app
  - {src: "REPOS/plain", scm: git, version: "1.0"}
  - {src: "SERVER/files/zipped.tar.gz", name: renamed}
  - {src: flat.tar.gz, name: flat}
  - include: included.yml
collections:
  - {name: acme.web, version: "<2"}
  - {name: "REPOS/several#/set/", type: git}
  - git+REPOS/single,v1
  - {source: SERVER/files/url.tar.gz, type: url}
  - tool.tar.gz
  - {source: src/folder, type: dir}
  - {source: namespace, type: subdirs}
`),
	}
	maps.Copy(files, under("src/folder", source("local.folder", "1.0.0", "")))
	maps.Copy(files, under("namespace/inner", source("local.inner", "1.0.0", "")))
	return files
}
