package content

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/project/config"
)

const coreRouting = `
plugin_routing:
  modules:
    moved: {redirect: acme.tools.saw}
    elsewhere: {redirect: other.things.elsewhere}
  action:
    include: {tombstone: {removal_date: "2023-05-16", warning_text: Use include_tasks.}}
action_groups:
  shop: [{metadata: {extend_group: acme.tools.wood}}, ping]
`

const toolsRouting = `
plugin_routing:
  modules:
    handsaw: {redirect: acme.tools.saw, deprecation: {removal_version: 3.0.0, warning_text: Use saw.}}
    adze: {tombstone: {removal_version: 2.0.0}}
    hen: {redirect: acme.tools.egg}
    egg: {redirect: acme.tools.hen}
    vague: {redirect: saw}
    plane: {action_plugin: acme.tools.bench}
action_groups:
  wood: [saw, handsaw, adze, {metadata: {extend_group: [ansible.builtin.shop, no.such.group]}}]
`

const (
	site  = "env/lib/python3.12/site-packages/"
	tools = site + "ansible_collections/acme/tools/"
)

func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func project(t *testing.T) (f *Finder, root string) {
	t.Helper()
	files := map[string]string{
		site + "ansible/release.py":                         "# header\n__version__ = '2.17.6'\n",
		site + "ansible/config/ansible_builtin_runtime.yml": coreRouting,
		tools + "meta/runtime.yml":                          toolsRouting,
	}
	for _, name := range []string{
		"env/bin/python3.12", "env/pyvenv.cfg",
		site + "ansible/modules/ping.py", site + "ansible/modules/copy.py", site + "ansible/plugins/action/copy.py",
		tools + "plugins/modules/saw.ps1", tools + "plugins/modules/saw.py", tools + "plugins/modules/plane.py",
		tools + "plugins/modules/power/drill.py", tools + "plugins/action/bench.py",
		tools + "roles/shed/tasks/main.yml", tools + "playbooks/tidy.yml",
		"play/library/ping.py", "play/library/script.md", "play/library/script.sh", "play/library/_old.py",
		"play/action_plugins/stitch.py", "play/roles/web/tasks/main.yml", "play/roles/web/library/vice",
		"common/modules/cloud/deep.py", "common/roles/web/tasks/main.yml", "common/roles/db/tasks/main.yml",
	} {
		files[name] = ""
	}
	root = writeTree(t, files)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(root, "cache"))
	core, err := DetectCore(environment(PythonVariable, root+"/env/bin/python3.12"), "")
	if err != nil {
		t.Fatal(err)
	}
	cfg := &config.Config{Paths: config.Paths{
		Library: []string{root + "/common/modules"}, RolesPath: []string{root + "/common/roles"}, CollectionsScanSysPath: true,
	}}
	f = New(cfg, core, root+"/play")
	f.native = []string{"ansible.builtin.ping", "ansible.posix.sysctl"}
	return f, root + "/"
}

func environment(name, text string) func(string) string {
	return func(asked string) string { return map[string]string{name: text}[asked] }
}

func TestResolveAction(t *testing.T) {
	f, root := project(t)
	f.AddPluginRoot(root + "play/roles/web")
	for _, c := range []struct{ name, collection, want, module, action, err string }{
		{name: "ping", want: "ansible.legacy.ping", module: "play/library/ping.py"},
		{name: "ansible.builtin.ping", want: "ansible.builtin.ping", module: site + "ansible/modules/ping.py"},
		{name: "ping", collection: "ansible.builtin", want: "ansible.builtin.ping", module: site + "ansible/modules/ping.py"},
		{name: "ansible.legacy.copy", want: "ansible.builtin.copy", module: site + "ansible/modules/copy.py", action: site + "ansible/plugins/action/copy.py"},
		{name: "script", want: "ansible.legacy.script", module: "play/library/script.sh"},
		{name: "old", want: "ansible.legacy.old", module: "play/library/_old.py"},
		{name: "vice", want: "ansible.legacy.vice", module: "play/roles/web/library/vice"},
		{name: "deep", want: "ansible.legacy.deep", module: "common/modules/cloud/deep.py"},
		{name: "stitch", want: "ansible.legacy.stitch", action: "play/action_plugins/stitch.py"},
		{name: "moved", want: "acme.tools.saw", module: tools + "plugins/modules/saw.py"},
		{name: "saw", collection: "acme.tools", want: "acme.tools.saw", module: tools + "plugins/modules/saw.py"},
		{name: "acme.tools.power.drill", want: "acme.tools.power.drill", module: tools + "plugins/modules/power/drill.py"},
		{name: "acme.tools.plane", want: "acme.tools.plane", module: tools + "plugins/modules/plane.py", action: tools + "plugins/action/bench.py"},
		{name: "sysctl", want: "ansible.posix.sysctl"},
		{name: "saw"},
		{name: "elsewhere"},
		{name: "../library/ping"},
		{name: "acme.tools.adze", err: "The 'acme.tools.adze' module has been removed. This feature was removed from collection 'acme.tools' version 2.0.0."},
		{name: "include", err: "has been removed. Use include_tasks."},
		{name: "acme.tools.hen", err: "redirect loop"},
		{name: "acme.tools.vague", err: "not a fully qualified name"},
	} {
		got, found, err := f.ResolveAction(c.name, strings.Fields(c.collection))
		if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: error %v, want %q", c.name, err, c.err)
		}
		if found != (c.want != "") || got.Name != c.want || got.Local != strings.HasPrefix(c.want, fqcn.Legacy) ||
			strings.TrimPrefix(got.ModulePath, root) != c.module || strings.TrimPrefix(got.ActionPath, root) != c.action {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c)
		}
	}
	if got := f.MissingCollection(Modules, "elsewhere"); got != "other.things" {
		t.Errorf("missing collection %q", got)
	}
}

func TestRoutingIsReadOnlyWhenNeededAndThenCached(t *testing.T) {
	f, root := project(t)
	digests := func() []string {
		found, _ := filepath.Glob(root + "cache/muster/routing-v2/*")
		return found
	}
	for _, name := range []string{"ansible.builtin.ping", "copy", "set_fact", "sysctl", "ansible.posix.sysctl"} {
		if _, found, err := f.ResolveAction(name, nil); !found || err != nil || digests() != nil {
			t.Fatalf("%s: found %v, error %v, digests %v", name, found, err, digests())
		}
	}
	if _, _, _ = f.ResolveAction("elsewhere", nil); len(digests()) != 1 {
		t.Fatalf("digests %v", digests())
	}
	if err := os.WriteFile(digests()[0], []byte("{torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	f.memory = &memory{}
	if _, found, err := f.ResolveAction("moved", nil); !found {
		t.Errorf("a damaged digest was not replaced: %v", err)
	}
}

func TestDeprecationsAndGroups(t *testing.T) {
	f, _ := project(t)
	var warnings []string
	f.Warn = func(w diag.Warning) { warnings = append(warnings, w.Msg) }
	members, err := f.ActionGroup("shop")
	if want := []string{"acme.tools.saw", "ansible.builtin.ping"}; err != nil || !slices.Equal(members, want) || warnings != nil {
		t.Errorf("members %v, error %v, warnings %v", members, err, warnings)
	}
	if _, err := f.ActionGroup("acme.tools.metal"); err == nil {
		t.Error("an unknown group resolved")
	}
	_, _, _ = f.ResolveAction("acme.tools.handsaw", nil)
	want := "acme.tools.handsaw has been deprecated. Use saw. This feature will be removed from collection 'acme.tools' version 3.0.0."
	if !slices.Equal(warnings, []string{want}) {
		t.Errorf("warnings %q", warnings)
	}
}

func TestWithoutAnsible(t *testing.T) {
	f := New(&config.Config{}, nil, t.TempDir())
	for name, want := range map[string]string{"template": "ansible.builtin.template", "yum": "ansible.builtin.dnf", "nothing": "", "apt apt_key": ""} {
		if got, _, err := f.ResolveAction(name, nil); got.Name != want || err != nil {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestFindRoleAndPlaybook(t *testing.T) {
	f, root := project(t)
	for _, c := range []struct {
		name, collection string
		want             RoleLocation
	}{
		{"web", "", RoleLocation{"web", "", root + "play/roles/web"}},
		{"db", "acme.tools", RoleLocation{"db", "", root + "common/roles/db"}},
		{"shed", "acme.tools", RoleLocation{"shed", "acme.tools", root + tools + "roles/shed"}},
		{"acme.tools.shed", "", RoleLocation{"shed", "acme.tools", root + tools + "roles/shed"}},
		{"../common/roles/web", "", RoleLocation{"../common/roles/web", "", root + "common/roles/web"}},
		{"shed", "", RoleLocation{}},
		{"", "", RoleLocation{}},
	} {
		if got, err := f.FindRole(c.name, strings.Fields(c.collection), nil); got != c.want || (err == nil) != (c.want.Path != "") {
			t.Errorf("%q: %+v, %v", c.name, got, err)
		}
	}
	for _, name := range []string{"acme.tools.tidy", "acme.tools.tidy.yml"} {
		if path, collection, _ := f.FindPlaybook(name); path != root+tools+"playbooks/tidy.yml" || f.CollectionOf(path) != collection {
			t.Errorf("%s: %s in %s", name, path, collection)
		}
	}
}

func TestFindFile(t *testing.T) {
	root := writeTree(t, map[string]string{"role/files/a": "", "role/a": "", "role/b": "", "files/b": "", "files/dir/c": ""})
	search := []string{root + "/role", root}
	for name, want := range map[string]string{"a": "/role/files/a", "b": "/role/b", "dir/": "/files/dir/", root + "/files/b": "/files/b"} {
		if got, err := FindFile(search, "files", name); got != root+want {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
	if _, err := FindFile(search, "files", "z"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), root+"/role/files/z") {
		t.Errorf("error %v", err)
	}
}

func TestDetectCore(t *testing.T) {
	_, root := project(t)
	bin := writeTree(t, map[string]string{
		"script/ansible-config": "#!" + root + "env/bin/python3.12 -sP\n",
		"shim/ansible-config": "#!/bin/sh\necho asked >>\"$0.log\"\necho '  ansible python module location = " + root + site + "ansible'\n" +
			"echo '  python version = 3.12.1 (main) [GCC] (" + root + "env/bin/python3.12)'\n",
		"broken/ansible-config":  "#!/bin/sh\nexit 1\n",
		"wrapper/ansible-config": "#!/bin/sh\n[ -n \"$" + askingVariable + "\" ] && printf 'muster 1\\n  behaviour profile = current\\n'\n",
		"links/muster":           "#!/bin/sh\nexit 1\n",
	})
	if err := os.Symlink("muster", bin+"/links/ansible-config"); err != nil {
		t.Fatal(err)
	}
	if core, err := DetectCore(environment("PATH", bin+"/links:"+bin+"/wrapper:"+bin+"/script"), ""); core == nil || err != nil {
		t.Errorf("behind muster's own names it found %+v, %v", core, err)
	}
	for _, dir := range []string{"script", "shim", "shim"} {
		core, err := DetectCore(environment("PATH", bin+"/"+dir), root+"cache")
		if err != nil || core == nil || core.Version != "2.17.6" || core.Minor != 17 || core.Python != root+"env/bin/python3.12" {
			t.Errorf("%s: %+v, %v", dir, core, err)
		}
	}
	if log, _ := os.ReadFile(bin + "/shim/ansible-config.log"); string(log) != "asked\n" {
		t.Errorf("the shim was run %q", log)
	}
	if core, err := DetectCore(environment("PATH", bin+"/broken"), ""); core != nil || err != nil {
		t.Errorf("a broken installation gave %+v, %v", core, err)
	}
	if _, err := DetectCore(environment(PythonVariable, bin+"/broken/ansible-config"), ""); err == nil {
		t.Error("a Python without ansible-core was accepted")
	}
}
