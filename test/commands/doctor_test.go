package commands

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestDoctor(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory":                  "box ansible_ssh_executable=./trap\nwin ansible_connection=winrm\n",
		"trap":                       "#!/bin/sh\necho called >called\n",
		"library/tiny":               "#!/bin/sh\necho '{}'\n",
		"roles/app/tasks/main.yml":   "- include_tasks: '{{ ansible_os_family }}.yml'\n",
		"roles/app/tasks/Debian.yml": "- {file: {path: x, stat: touch}, sudo: true}\n- nosuch.things.thing:\n- file: {path: x, stat: touch}\n",
		"roles/app/templates/a.j2":   "{{ x | to_json }}\n{{ x | frobnicate }}\n",
		"site.yml":                   tasks("  - {ping: , when: r | succeeded}\n  - tiny:\n  - include_role: {name: app}"),
		"good.yml":                   tasks("  - ping:\n  - tiny:"),
	})
	var report struct {
		CanRun   bool `json:"can_run"`
		Findings []struct {
			Status, Kind string
			Places       []struct {
				File string
				Line int
			}
		}
	}
	if err := json.Unmarshal([]byte(p.run("doctor", "-i", "inventory", "site.yml", "--format=json").exits(1).output), &report); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprintf("%s %s %s:%d", f.Status, f.Kind, f.Places[0].File, f.Places[0].Line))
	}
	for _, want := range []string{
		"native module site.yml:4", "bridged module site.yml:5", "removed syntax site.yml:4", "removed syntax roles/app/tasks/Debian.yml:1",
		"unsupported module roles/app/tasks/Debian.yml:2", "unsupported option roles/app/tasks/Debian.yml:3", "unsupported connection inventory:2",
		"native filter roles/app/templates/a.j2:1", "unsupported filter roles/app/templates/a.j2:2",
	} {
		if !slices.Contains(found, want) {
			t.Errorf("no %q in %q", want, found)
		}
	}
	if report.CanRun || p.read("called") != "" {
		t.Errorf("can_run is %v, and ssh left %q", report.CanRun, p.read("called"))
	}
	p.run("doctor", "-i", "inventory", "-l", "box", "good.yml", "--all").exits(0).says("Native", "ansible.builtin.ping", "Bridged", "tiny", "can run")
	p.run("doctor", "-i", "inventory", "site.yml").exits(1).
		says("Cannot run", "frobnicate", "Removed", "Native  ", " modules", "Bridged       1 module\n", "cannot run").omits("ansible.builtin.ping")
}

func TestDoctorFollowsTheFlagsOfPlaybook(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": "a\nb\n", "site.yml": `
- hosts: a
  tasks:
    - {name: Broken, debug: {msg: "{{ 1 | frobnicate }}"}, tags: broken}
    - {name: Sound, ping: , tags: sound}
- hosts: b
  tasks:
    - ping:
    - {debug: {msg: "{{ 1 | twiddle }}"}, tags: [never, rare]}
`})
	doctor := func(flags string) result { return p.run(strings.Fields("doctor -i inventory site.yml " + flags)...) }
	doctor("-b -K -k -u me -f 9 -CD --step").exits(1).says("frobnicate").omits("twiddle", "password")
	for _, flags := range []string{"-t sound", "--skip-tags broken", "-l b", "--start-at-task Sound", "--syntax-check"} {
		doctor(flags).exits(0).says("Left out")
	}
	doctor("-t rare").exits(1).says("twiddle").omits("frobnicate")
	doctor("-l b --all").exits(0).says("Not checked", "twiddle", "tagged never")
	doctor("-l b -c winrm").exits(1).says("connection winrm")
	doctor("-l b -b --become-method nosuch").exits(1).says("become     nosuch")
	doctor("-l b --modules python").exits(1).says("ansible.builtin.ping", "needs ansible-core")
	doctor("-l b --start-at-task Absent").says("No task has this name")
	doctor("-l b --locked").exits(1).says("lock file")
	doctor("-l b --output json").exits(0).says(`"can_run": true`)
}

func TestAnOmittedOptionStopsNothing(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(`
    - ping: {direct: "{{ absent | d(omit) }}", indirect: "{{ outer }}"}
      vars: {outer: "{{ inner }}", inner: "{{ omit }}"}
    - command: {cmd: "true", warn: "{{ warns | d(omit) }}"}`),
		"bad.yml": tasks(`    - ping: {omitted: "{{ omit }}", given: "{{ committed }}"}`),
	})
	p.play().exits(0)
	p.play("-e", "warns=no").exits(2).says("Unsupported parameters", "warn")
	p.run("doctor", "-i", "inventory", "site.yml", "--all").exits(0).says("Not checked", "ping: direct", "ping: indirect")
	p.run("doctor", "-i", "inventory", "bad.yml").exits(1).says("Cannot run", "ping: given").omits("omitted")
}

func TestDoctorLoadsThePlugins(t *testing.T) {
	const broken = "import no_such_library\n"
	p := newProject(t, map[string]string{
		"inventory":                 oneHost,
		"ansible.cfg":               "[defaults]\ncallbacks_enabled = absent, profile_tasks\n",
		"filter_plugins/good.py":    "class FilterModule:\n    def filters(self): return {'twice': lambda x: 2 * x}\n",
		"filter_plugins/bad.py":     broken + "# thrice\n",
		"lookup_plugins/seek.py":    broken,
		"action_plugins/act.py":     broken,
		"callback_plugins/watch.py": "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n    CALLBACK_VERSION = 2.0\n",
		"vars_plugins/more.py":      "from ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n    def get_vars(self, *args, **named): return {}\n",
		"good.yml":                  tasks(`    - debug: {msg: "{{ 1 | twice }}"}`),
		"site.yml":                  tasks(`    - act: {a: "{{ 1 | thrice }} {{ lookup('seek') }}"}`),
	})
	for _, bin := range []string{testenv.Ansible(t), testenv.ClassicAnsible(t)} {
		p.useAnsible(bin)
		p.run("doctor", "-i", "inventory", "good.yml").exits(0).
			says("Ignored", "callback   absent", "ansible.cfg:2", "Callbacks", "watch (bridged)", "profile_tasks (native)", "Vars plugins  more (bridged)")
		p.run("doctor", "-i", "inventory", "site.yml").exits(1).
			says("Cannot run", "thrice", "lookup     seek", "no_such_library", "ansible.legacy.act", "no_such_library", "Ignored", "bad.py", "no_such_library")
	}
}

func TestDoctorStartsPythonOnlyWhereItIsNeeded(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory":      oneHost,
		"env/bin/python": "#!/bin/sh\necho 'ImportError: planted' >&2; exit 1\n",
		"env/lib/python3.12/site-packages/ansible/release.py": "\n__version__ = '2.20.3'\n",
		"library/own.py":         "from ansible.module_utils.basic import AnsibleModule\n",
		"lookup_plugins/seek.py": "",
		"native.yml":             tasks("    - ping:"),
		"site.yml":               tasks("    - own: {a: \"{{ lookup('seek') }}\"}"),
	})
	p.useAnsible(p.dir + "/env/bin")
	p.run("doctor", "-i", "inventory", "native.yml").exits(0)
	p.run("doctor", "-i", "inventory", "site.yml").exits(1).says("Cannot run\n  python     ansible-core 2.20.3", "planted", "site.yml:4", "Bridged       1 lookup, 1 module")
}
