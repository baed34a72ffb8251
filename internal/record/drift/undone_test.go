package drift

import (
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/run/action/catalog"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	parsed, err := value.ParseJSON("{" + text + "}")
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Dict)
}

func TestWhatAChangeWouldHaveBrought(t *testing.T) {
	const noService = "Could not find the requested service "
	for _, c := range []struct {
		module, args, result, failure string
		want                          fit
	}{
		{"apt", `"name": "openssh-server"`, "", noService + "sshd: host", probably},
		{"apt", `"name": "php-fpm=2:8.2"`, "", noService + "php8.2-fpm.service: host", probably},
		{"apt", `"name": "mariadb-server"`, `"stdout": "Inst mysql-common (5.8 Debian)"`, noService + "mysql: host", probably},
		{"apt", `"name": ["nginx", "redis"]`, `"stdout": "Inst nginx (1.2 Debian)\nInst redis [1] (2 Debian)"`, noService + "redis: host", misses},
		{"apt", `"name": "nginx"`, "", noService + "nginxx: host", misses},
		{"apt", `"name": "nginx", "state": "absent"`, "", noService + "nginx: host", misses},
		{"apt", `"name": "redis-server"`, "", noService + "server: host", misses},
		{"apt", `"name": "curl"`, `"stdout": "Inst libssl3 (3 Debian)"`, "Source /etc/libssl/key not found", misses},
		{"apt", `"deb": "/tmp/grafana_11_amd64.deb"`, "", "Destination /etc/grafana/grafana.ini does not exist !", probably},
		{"apt", `"name": "nginx"`, "", "Destination /tmp/nginx/a does not exist !", misses},
		{"apt", `"name": "nginx"`, "", "Destination /etc/nginx is not writable", misses},
		{"dnf", `"name": "@web"`, `"results": ["Installed: httpd-2.4.57-5.el9.x86_64"]`, "Path /etc/httpd/conf/httpd.conf does not exist !", probably},
		{"package", `"name": "postgresql"`, "", "sudo: unknown user postgres", probably},
		{"package", `"name": "docker-ce"`, "", "Group docker does not exist", probably},
		{"package", `"name": "ufw"`, "", `Failed to find required executable "ufw" in paths: /usr/bin`, probably},
		{"package", `"name": "apache2"`, "", "Neither of apache2ctl nor apachectl found.", probably},
		{"package", `"name": "python3-pip"`, "", "Unable to find any of pip3 to use.", probably},
		{"pip", `"name": "passlib>=1.7"`, "", "Failed to import the required Python library (passlib) on h1's Python", probably},
		{"dnf", `"name": "epel-release"`, "", "No package htop available.", probably},
		{"apt_repository", `"repo": "deb file:/r ./"`, "", "No package matching 'a' is available", probably},
		{"apt_repository", `"repo": "deb file:/r ./", "state": "absent"`, "", "No package matching 'a' is available", misses},
		{"deb822_repository", `"name": "a"`, "", "no available installation candidate for a=2", probably},
		{"yum_repository", `"name": "a"`, "", "No package a available.", probably},
		{"community.general.zypper_repository", `"name": "a"`, "", "No provider of 'a' found.", probably},
		{"template", `"src": "a.j2", "dest": "/etc/apt/sources.list.d/a.list"`, "", "No package matching 'a' is available", probably},
		{"copy", `"src": "units/a.timer", "dest": "/etc/systemd/system/"`, "", noService + "a.timer: host", surely},
		{"copy", `"src": "a.timer", "dest": "/etc/systemd/system/"`, "", noService + "a: host", misses},
		{"copy", `"src": "a", "dest": "/srv/a.service"`, "", noService + "a: host", misses},
		{"copy", `"src": "a", "dest": "/etc/init.d/a", "backup": true`, "", noService + "a: ", surely},
		{"get_url", `"url": "file:///x/tool?v=1", "dest": "/usr/local/bin"`, "", "[Errno 2] No such file or directory: b'tool'", surely},
		{"git", `"repo": "/r", "dest": "/srv/app"`, "", "Source /srv/app/a not found", probably},
		{"git", `"repo": "/r", "dest": "/srv/app"`, "", "Source /srv/apps/a not found", misses},
		{"file", `"path": "/srv/a", "state": "directory"`, "", "No such file or directory: '/srv/a/.ansible_tmpx1'", surely},
		{"user", `"name": "a", "group": "b"`, "", "chgrp failed: failed to look up group a", misses},
		{"user", `"name": "a", "create_home": false`, "", "dest '/home/a' must be an existing dir", misses},
		{"user", `"name": "a", "home": "/srv/x/a"`, "", "Destination /srv/x does not exist", surely},
		{"community.crypto.openssl_privatekey", `"path": "/k.pem"`, "", "The private key file /k.pem does not exist", surely},
	} {
		name := c.module
		if !strings.Contains(name, ".") {
			name = "ansible.builtin." + name
		}
		u, step := newUndone(), &executor.Step{Event: &event.Task{Name: "a"}}
		u.add("web", step, false, made(catalog.Traits(name), dict(t, c.args), dict(t, c.result).Set("changed", value.Bool(true))))
		wanted, got := needs{things: missingIn(c.failure, nil)}, misses
		if cause := u.explain("web", wanted); cause != nil {
			got = map[bool]fit{true: probably, false: surely}[cause.Guessed]
		}
		if got != c.want || u.explain("db", wanted) != nil {
			t.Errorf("%+v: got %d, or a cause on another host", c, got)
		}
	}
}

func TestAHostsOwnName(t *testing.T) {
	for _, c := range [][3]string{
		{"web1 web10 aweb1 web1-b", "web1", "@name web10 aweb1 @name-b"},
		{"a.example.com a ab", "a.example.com", "@name @short ab"},
		{"10.0.0.1 10 10.0.0.12", "10.0.0.1", "@name 10 10.0.0.12"},
		{"a", ".b", "a"},
	} {
		if got := strings.ReplaceAll(withoutName(c[0], c[1]), "\x00", "@"); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestNoiseInADiff(t *testing.T) {
	essence := func(diff string) string { return readDiffs(dict(t, `"diff": {`+diff+`}`), false).essence.String() }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`"before": "a\n", "after": "b\n", "after_header": "/tmp/1"`, `"before": "x\na\n", "after": "x\nb\n", "after_header": "/tmp/2"`, true},
		{`"before": "@@ a\n", "after": ""`, `"before": "@@ b\n", "after": ""`, false},
		{`"before": "", "after": "b\n"`, `"before": "a\n", "after": "a\nb\n"`, false},
		{`"before": "a", "after": "a\n"`, `"before": "a\n", "after": "a"`, false},
		{`"before": {"mtime": 1}, "after": {"mtime": 5}`, `"before": {"mtime": 2}, "after": {"mtime": 6}`, true},
		{`"prepared": "1 to remove and 3 not upgraded."`, `"prepared": "1 to remove and 4 not upgraded."`, true},
		{`"prepared": "1 to remove"`, `"prepared": "2 to remove"`, false},
	} {
		if a, b := essence(c.a), essence(c.b); (a == b) != c.same || a == "" {
			t.Errorf("%+v: got %q and %q", c, a, b)
		}
	}
}
