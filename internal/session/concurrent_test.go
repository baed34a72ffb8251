package session

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/test/testenv"
)

func (d *desk) pipes(names ...string) {
	for _, name := range names {
		if err := syscall.Mkfifo(d.path(name), 0o600); err != nil {
			d.Fatal(err)
		}
	}
}

// together runs two desks' playbooks. Each has `meet` in a variable: a command that ends only when both have got to it.
func together(t *testing.T, one, other *desk) {
	one.pipes("meeting")
	one.ExtraVars = append(one.ExtraVars, "meet='cat "+one.path("meeting")+"'")
	other.ExtraVars = append(other.ExtraVars, "meet=': > "+one.path("meeting")+"'")
	var running sync.WaitGroup
	for _, d := range []*desk{one, other} {
		running.Go(func() {
			if _, err := d.play(t.Context()); err != nil {
				t.Errorf("%v\n%s%s", err, &d.stdout, &d.stderr)
				// The other is not left to wait.
				if meeting, err := os.OpenFile(one.path("meeting"), os.O_RDWR, 0); err == nil {
					_ = os.Remove(meeting.Name())
					meeting.Close()
				}
			}
		})
	}
	running.Wait()
}

func TestSessionsInOneProcessKeepApart(t *testing.T) {
	build := func(who string) *desk {
		sealed, err := vault.Encrypt([]byte("vaulted: "+who+"-vaulted"), vault.Secret{Password: "key-of-" + who}, "")
		if err != nil {
			t.Fatal(err)
		}
		d := newDesk(t, map[string]string{
			"ansible.cfg":           "[defaults]\ninventory=hosts.sh\nvault_password_file=key.sh\n",
			"hosts.sh":              "#!/bin/sh\necho '{\"all\": [\"'$WHO'\", \"left-out\"], \"_meta\": {\"hostvars\": {}}}' | sed \"s/$WHO/&-$(cat name)/\"\n",
			"key.sh":                "#!/bin/sh\necho key-of-$WHO\n",
			"name":                  who,
			"limit":                 who + "-" + who,
			"vault.yml":             string(sealed),
			"bin/ssh":               "#!/bin/sh\necho \"$WHO cannot log in from $(cat name)\" >&2; exit 255\n",
			"shared/tasks/main.yml": "- set_fact: {from_role: " + who + "}",
			"site.yml": tasks(
				`shell: "{{ meet }}"`,
				`include_role: {name: shared}`,
				`{shell: 'echo $WHO $(cat name)', register: local}`,
				`{ping: , vars: {ansible_connection: ssh}, ignore_unreachable: true, register: remote}`,
				`set_fact: {piped: "{{ lookup('pipe', 'echo $WHO; echo $WHO complains >&2') }}"}`,
				`assert: {that: [
           "inventory_hostname == who ~ '-' ~ who", "lookup('env', 'WHO') == who", "piped == who", "from_role == who",
           "vaulted == who ~ '-vaulted'", "local.stdout == who ~ ' ' ~ who", "who ~ ' cannot log in from ' ~ who in remote.msg"]}`,
				`debug: {msg: "Zq81xT0pone and Zq81xT0ptwo"}`,
			),
		})
		d.setenv("WHO="+who, "PATH="+d.path("bin")+":"+os.Getenv("PATH"))
		d.Inventory, d.Limit, d.ExtraVars = nil, "@limit", []string{"who=" + who, "@vault.yml"}
		d.SecretVariables = value.NewDict().Set("password", value.String("Zq81xT0p"+who))
		return d
	}
	one, two := build("one"), build("two")
	together(t, one, two)
	for d, want := range map[*desk][2]string{
		one: {"******** and Zq81xT0ptwo", "one complains\n"}, two: {"Zq81xT0pone and ********", "two complains\n"},
	} {
		if !strings.Contains(d.stdout.String(), want[0]) || d.stderr.String() != want[1] {
			t.Errorf("got %s%s, want %q", &d.stdout, &d.stderr, want)
		}
		if run := d.lastRun(); run.ID != 1 {
			t.Errorf("the history has %+v", run)
		}
	}
}

func TestEachSessionHasItsOwnPython(t *testing.T) {
	python := testenv.Ansible(t) + "/python3"
	build := func(who string) *desk {
		d := newDesk(t, map[string]string{
			"name":                  who,
			"filter_plugins/who.py": "import os\nclass FilterModule:\n  def filters(self): return {'who': lambda name: os.environ['WHO'] + open(name).read()}\n",
			"site.yml":              tasks(`set_fact: {got: "{{ 'name' | who }}"}`, `shell: "{{ meet }}"`, `assert: {that: "got == who * 2"}`),
		})
		d.setenv("WHO="+who, "MUSTER_ANSIBLE_PYTHON="+python)
		d.Inventory, d.ExtraVars = []string{"a,"}, []string{"who=" + who}
		return d
	}
	together(t, build("one"), build("two"))
}
