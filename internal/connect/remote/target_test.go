package remote_test

import (
	"fmt"
	"os/user"
	"strings"
	"testing"

	"muster/internal/connect/remote"
)

func TestResolve(t *testing.T) {
	me, err := user.Current()
	check(t, err)
	task := remote.Keywords{RemoteUser: "task", Port: 2200, Become: true, BecomeUser: "app"}
	for _, tc := range []struct {
		name     string
		keywords remote.Keywords
		vars     vars
		want     string
	}{
		{"defaults", remote.Keywords{}, nil, "ssh @web1:0 :"},
		{"keywords", task, nil, "ssh task@web1:2200 sudo:app"},
		{"variables win", task, vars{"ansible_user": "u", "ansible_port": "22", "ansible_host": "h", "ansible_become": "no"}, "ssh u@h:22 :"},
		{"the plugin's names win", task, vars{
			"ansible_user": "u", "ansible_ssh_user": "v", "ansible_host": "h", "ansible_ssh_host": "i",
			"ansible_become_method": "su", "ansible_become_user": "a", "ansible_su_user": "b", "ansible_sudo_user": "c",
		}, "ssh v@i:2200 su:b"},
		{"already that user", task, vars{"ansible_user": "app"}, "ssh app@web1:2200 :"},
		{"local", task, vars{"ansible_connection": "ansible.builtin.local", "ansible_become_user": me.Username}, "local @:0 :"},
		{"collections", task, vars{
			"ansible_connection": "containers.podman.podman", "ansible_podman_host": "c", "ansible_become_method": "community.general.doas",
		}, "podman task@c:0 doas:app"},
		{"windows", task, vars{"ansible_connection": "winrm"}, "the connection plugin 'winrm' is not supported: muster does not manage Windows hosts"},
		{"windows by ssh", task, vars{"ansible_shell_type": "powershell"}, "the shell type 'powershell' is not supported: muster does not manage Windows hosts"},
		{"router", task, vars{"ansible_connection": "ansible.netcommon.netconf"}, "the connection plugin 'ansible.netcommon.netconf' is not supported: muster does not manage network devices"},
		{"method", task, vars{"ansible_become_method": "pbrun"}, "muster has no native version of the become plugin 'pbrun'"},
		{"port", task, vars{"ansible_port": "ssh"}, "ansible_port must be a whole number, not 'ssh'"},
	} {
		got, err := resolve(tc.keywords, tc.vars)
		text := fmt.Sprintf("%s %s@%s:%d %s:%s", got.Connection, got.User, got.Host, got.Port, got.Become.Method, got.Become.User)
		if err != nil {
			text = err.Error()
		}
		equal(t, tc.name, text, tc.want)
	}
}

func TestSSHCommandLine(t *testing.T) {
	commands, err := target(t, vars{"ansible_password": "hunter2", "ansible_ssh_common_args": "-o 'ProxyCommand=ssh -W %h:%p gate'"}).Commands(false)
	check(t, err)
	line := strings.Join(commands.Command("true").Args, "|")
	equal(t, "the user's words are kept", strings.Contains(line, "|-o|ProxyCommand=ssh -W %h:%p gate|"), true)
	equal(t, "the password is an argument", strings.Contains(line, "hunter2"), false)
	equal(t, "host key checking is changed", strings.Contains(line, "StrictHostKeyChecking"), false)

	_, err = target(t, vars{"ansible_host": "-v"}).Commands(false)
	failsWith(t, err, "would be taken for an option")
	_, err = target(t, vars{"ansible_ssh_args": "-o 'open"}).Commands(false)
	failsWith(t, err, "ssh_args: ")
}
