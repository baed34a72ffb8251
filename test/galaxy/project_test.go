//go:build integration

// Package galaxy tests `muster galaxy`, and the roles and collections of lock files and bundles, against a stand-in for Galaxy.
package galaxy

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/test/galaxy/hub"
	"muster/test/testenv"
)

// project is a working directory with a home folder of its own, whose only Galaxy server is the test's.
type project struct {
	t         *testing.T
	dir, home string
	env       []string
	// start makes the command that stands for muster.
	start func(args ...string) *exec.Cmd
}

func newProject(t *testing.T, server string, files hub.Files) *project {
	p := &project{t: t, dir: t.TempDir(), home: t.TempDir()}
	muster := testenv.Muster(t)
	p.start = func(args ...string) *exec.Cmd { return exec.Command(muster, args...) }
	tools := t.TempDir()
	for _, name := range []string{"git", "sh"} {
		check(t, os.Symlink(testenv.NeedProgram(t, name), filepath.Join(tools, name)))
	}
	p.env = []string{
		"PATH=" + tools, "HOME=" + p.home, "LC_ALL=C.UTF-8", "MUSTER_HISTORY=false", "ANSIBLE_GALAXY_SERVER=" + server,
		"ANSIBLE_COLLECTIONS_PATH=~/.ansible/collections", "ANSIBLE_ROLES_PATH=~/.ansible/roles", testenv.WatchRaces(t),
	}
	p.write(files)
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// elsewhere returns the project as another machine has it: the same files, and an empty home folder.
func (p *project) elsewhere() *project {
	other := *p
	other.home = p.t.TempDir()
	other.env = append(slices.Clone(p.env), "HOME="+other.home)
	return &other
}

// path takes a name within the project, or with ~/ within the home folder.
func (p *project) path(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(p.home, rest)
	}
	return filepath.Join(p.dir, name)
}

func (p *project) write(files hub.Files) {
	for name, text := range files {
		writeFile(p.t, p.path(name), text)
	}
}

func writeFile(t *testing.T, path, text string) {
	if target, isLink := strings.CutPrefix(text, "-> "); isLink {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.Symlink(target, path))
	} else {
		testenv.WriteFile(t, path, text)
	}
}

// read returns "" for a file that does not exist.
func (p *project) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

const (
	roles       = "~/.ansible/roles/"
	collections = "~/.ansible/collections/ansible_collections/"
)

// has checks the installed versions, given as "acme.web 1.0.0".
func (p *project) has(versions ...string) {
	p.t.Helper()
	for _, want := range versions {
		name, _, _ := strings.Cut(want, " ")
		if got := strings.TrimSpace(p.read(collections + strings.Replace(name, ".", "/", 1) + "/README.md")); got != want {
			p.t.Errorf("%q is installed, want %q", got, want)
		}
	}
}

// files returns the paths of all but the folders below one.
func (p *project) files(name string) (paths []string) {
	_ = filepath.WalkDir(p.path(name), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func (p *project) command(line string) *exec.Cmd {
	cmd := p.start(strings.Fields(line)...)
	cmd.Dir, cmd.Env = p.dir, append(cmd.Env, p.env...)
	return cmd
}

type result struct {
	t              *testing.T
	line           string
	code           int
	stdout, output string
}

func (p *project) try(line string) result {
	p.t.Helper()
	var stdout, stderr strings.Builder
	cmd := p.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	short := strings.NewReplacer(p.dir+"/", "", p.home, "~").Replace
	return result{p.t, line, cmd.ProcessState.ExitCode(), short(stdout.String()), short(stdout.String() + stderr.String())}
}

// run is try for a command that has to succeed.
func (p *project) run(line string) result {
	p.t.Helper()
	return p.try(line).exits(0)
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("%s: exit code %d, want %d:\n%s", r.line, r.code, code, r.output)
	}
	return r
}

func (r result) says(texts ...string) result {
	r.t.Helper()
	holds(r.t, r.output, texts...)
	return r
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// commit adds files to the repository in a folder, which it makes if need be, and tags the result.
func commit(t *testing.T, dir, tag string, files hub.Files) {
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
	cmd := exec.Command("sh", "-ec", `git init -qb main; git add -A; git -c user.name=lab -c user.email=lab@example.com commit -qm "$0"; git tag -f "$0"; git update-server-info`, tag)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func role(says string, dependencies ...string) hub.Files {
	return hub.Files{
		"meta/main.yml":  "galaxy_info: {author: lab}\ndependencies: [" + strings.Join(dependencies, ", ") + "]\n",
		"tasks/main.yml": "- debug: {msg: " + says + "}\n",
	}
}

// under returns the files within a folder.
func under(dir string, files hub.Files) hub.Files {
	moved := hub.Files{}
	for name, text := range files {
		moved[dir+"/"+name] = text
	}
	return moved
}

func source(name, version, more string) hub.Files {
	namespace, short, _ := strings.Cut(name, ".")
	return hub.Files{
		"galaxy.yml": "namespace: " + namespace + "\nname: " + short + "\nversion: " + version + "\nreadme: README.md\nauthors: lab\n" + more,
		"README.md":  name + " " + version + "\n",
	}
}

type needs = map[string]string

// catalog returns a hub on which acme.web needs acme.base, and the role acme.app needs the role acme.common.
func catalog() *hub.Hub {
	h := hub.New()
	h.PageSize = 2
	for _, version := range []string{"1.0.0", "1.10.0", "1.9.0", "2.0.0", "3.0.0-rc1"} {
		h.Publish(hub.Collection{Name: "acme.base", Version: version, Files: hub.Files{"roles/say/tasks/main.yml": "- debug: {msg: base-" + version + "}\n"}})
	}
	files := hub.Files{
		"bin/tool": "#!/bin/sh\n", "docs/README.md": "-> ../README.md", "docs/copy": "=> bin/tool", "empty/": "",
		"roles/site/tasks/main.yml": "- import_role: {name: acme.base.say}\n",
	}
	h.Publish(hub.Collection{Name: "acme.web", Version: "1.0.0", Dependencies: needs{"acme.base": ">=1.0,<2"}, Files: files})
	h.Publish(hub.Collection{Name: "acme.web", Version: "2.0.0", Dependencies: needs{"acme.base": ">=2.0.0"}, Files: files})
	h.Publish(hub.Collection{Name: "acme.top", Version: "1.0.0", Dependencies: needs{"acme.web": "2.0.0"}})
	h.Publish(hub.Collection{Name: "acme.edge", Version: "0.1.0-beta", Dependencies: needs{"acme.base": "==3.0.0-rc1"}})
	for _, version := range []string{"1.2.0", "1.10.0", "1.9.0"} {
		app := role("app-"+version, "acme.common")
		app["files/run"], app["files/link"], app["empty/"] = "#!/bin/sh\n", "-> run", ""
		h.PublishRole("acme.app", version, under("app-"+version, app).Archive())
	}
	h.PublishRole("acme.common", "v1", under("common-1", role("common")).Archive())
	return h
}
