package commands

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

// runProgram runs any program in the project, and returns its standard output alone.
func (p *project) runProgram(path string, args ...string) result {
	p.t.Helper()
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	output, err := cmd.Output()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return result{p.t, cmd.ProcessState.ExitCode(), string(output)}
}

// useAnsible lets muster find an ansible-core.
func (p *project) useAnsible(bin string) {
	p.env = append(p.env, "MUSTER_ANSIBLE_PYTHON="+filepath.Join(bin, "python"))
}

func configured(t *testing.T) *project {
	p := newProject(t, map[string]string{
		"ansible.cfg": "[defaults]\nforks = 7\nroles_path = r:~/s\nremote_port = 2222\npipelining = yes\ninternal_poll_interval = 0.05\n" +
			"collections_paths = plural\nfact_caching_connection = facts\nlog_filter = a, b\ndisplay_ok_hosts = no\ninventory = one,two\n" +
			"[ssh_connection]\ntimeout = 4\nssh_args = -C\n[privilege_escalation]\nbecome_user = app\n",
		"other/more.cfg": "[defaults]\nlibrary = lib\n",
	})
	p.env = append(p.env, "ANSIBLE_FORKS=9", "ANSIBLE_HOST_KEY_CHECKING=false", "ANSIBLE_CALLBACKS_ENABLED=a,b")
	return p
}

func TestConfigDumpAgreesWithAnsible(t *testing.T) {
	for _, bin := range []string{testenv.Ansible(t), testenv.ClassicAnsible(t)} {
		p := configured(t)
		p.useAnsible(bin)
		links := testenv.Links(t)
		lines := func(bin string, args []string) []string {
			text := p.runProgram(bin+"/ansible-config", args...).exits(0).output
			return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
				return !strings.Contains(line, " = ") || strings.HasPrefix(line, "MUSTER_")
			})
		}
		for _, line := range []string{"", "-c other/more.cfg", "-t become sudo", "-t callback default"} {
			args := strings.Fields("dump --only-changed " + line)
			if got, want := lines(links, args), lines(bin, args); !slices.Equal(got, want) || len(want) == 0 {
				t.Errorf("%s %s:\n got %q\nwant %q", bin, line, got, want)
			}
		}
	}
}

func TestConfigDefaultsAreAnsibles(t *testing.T) {
	p := configured(t)
	type entry struct {
		Name, Origin string
		Value        any
	}
	read := func(bin string) (entries []entry) {
		if err := json.Unmarshal([]byte(p.runProgram(bin+"/ansible-config", "dump", "-f", "json").exits(0).output), &entries); err != nil {
			t.Fatal(err)
		}
		return entries
	}
	// Ansible makes a folder for each process, has "" for no flags, and has a prefix that its own cache plugin does not use.
	differing := []string{"DEFAULT_LOCAL_TMP", "DEFAULT_BECOME_FLAGS", "CACHE_PLUGIN_PREFIX"}
	own, compared := read(testenv.Links(t)), 0
	for _, want := range read(testenv.Ansible(t)) {
		if at := slices.IndexFunc(own, func(e entry) bool { return e.Name == want.Name }); at >= 0 && !slices.Contains(differing, want.Name) {
			if compared++; !reflect.DeepEqual(own[at], want) {
				t.Errorf("got %v, want %v", own[at], want)
			}
		}
	}
	if compared < 160 {
		t.Errorf("only %d settings have a name of Ansible's", compared)
	}
}

func TestConfigShowsPluginOptionsApart(t *testing.T) {
	p := configured(t)
	p.run("config", "dump").exits(0).says("DEFAULT_FORKS(env: ANSIBLE_FORKS) = 9\n", "DEFAULT_TIMEOUT(default) = 10\n").omits("-C")
	p.run("config", "dump", "--changed-only", "-t", "all").exits(0).
		says("DEFAULT_FORKS", "CONNECTION:", "ssh:", "ssh_args(ansible.cfg) = -C\n", "timeout(ansible.cfg) = 4\n").omits("(default)")
	p.run("config", "dump", "-t", "connection", "ansible.builtin.ssh", "-f", "yaml").exits(0).says("- ssh:", "- name: ssh_args", "value: -C")
}

func TestConfigListDescribesEverySetting(t *testing.T) {
	type definition struct{ Description string }
	p := configured(t)
	var base map[string]definition
	var all struct {
		Plugins map[string]map[string]map[string]definition
	}
	for into, args := range map[any]string{&base: "config list -f json", &all: "config list -f json -t all"} {
		if err := json.Unmarshal([]byte(p.run(strings.Fields(args)...).exits(0).output), into); err != nil {
			t.Fatal(err)
		}
	}
	delete(base, "GALAXY_SERVERS")
	for _, plugins := range all.Plugins {
		for plugin, options := range plugins {
			for name, option := range options {
				base[plugin+" "+name] = option
			}
		}
	}
	for name, setting := range base {
		if setting.Description == "" {
			t.Errorf("%s has no line in descriptions.txt", name)
		}
	}
	p.run("config", "list").says("DEFAULT_FORKS:\n  default: 5\n", "- name: ANSIBLE_FORKS", "- key: forks\n    section: defaults", "type: integer")
}

func TestConfigMasksSecrets(t *testing.T) {
	p := newProject(t, map[string]string{"ansible.cfg": `[defaults]
vault_password_file = /etc/pass
fact_caching_connection = localhost:6379:0:marker1
module_args = name=a password=marker2
[sudo_become_plugin]
password : marker3 marker4
  marker5
;password = marker6
[galaxy]
server_list = hub
[galaxy_server.hub]
token=marker7
url = https://me:marker8@hub.example/
[muster]
ara_server = http://me:marker9@localhost/
`})
	for _, line := range []string{"view", "dump -t all", "dump -t all -f json", "dump -t all -f yaml --only-changed"} {
		args := strings.Fields("config " + line)
		p.run(args...).exits(0).says("/etc/pass").says("hub.example").omits("marker1", "marker2", "marker3", "marker4", "marker5", "marker6", "marker7", "marker8", "marker9")
		p.run(append(args, "--show-secrets")...).exits(0).says("marker7")
	}
}

func TestConfigNamesWhatItLacks(t *testing.T) {
	p := newProject(t, map[string]string{"bad.cfg": "[defaults]\nfroks = 1\n[url_lookup]\nunix_socket = s\n[callback_junit]\n"})
	p.run("config", "view").exits(1).says("no config file")
	p.run("config", "dump", "-c", "absent.cfg").exits(5).says("absent.cfg")
	p.run("config", "dump", "-t", "nothing").exits(2)
	p.run("config", "list", "-f", "display").exits(2)
	p.run("config", "update").exits(2)
	p.run("config").exits(2)
	p.run("config", "init", "--disabled").exits(5).says("muster does not have `ansible-config init`, and ansible-core is not installed")
	p.run("config", "dump", "-t", "connection", "winrm").exits(5).says("winrm")

	p.useAnsible(testenv.Ansible(t))
	p.env = append(p.env, "ANSIBLE_CONFIG=bad.cfg", "ANSIBLE_RUNAS_PASS=marker1")
	p.run("config", "validate").exits(1).says("so ansible-core", "unknown key 'froks'")
	p.run("config", "dump", "-t", "become", "runas", "--only-changed").exits(0).says("runas:", "become_pass(env: ANSIBLE_RUNAS_PASS) = ********")
}
