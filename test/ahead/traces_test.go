package ahead_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

// ending is a task that cannot be foreseen, and after which none runs.
const ending = `
		- ping:
		- {` + look + `, register: r}
		- {meta: end_host, when: r.stat.exists}`

func TestNoSecretIsSentForATaskThatDoesNotRun(t *testing.T) {
	p := tasks(t, testenv.FakeSSH(t), "h1", `
		- {set_fact: {opened: "{{ inline | upper }}"}}`+ending+`
		- {stat: {path: "/{{ inline }}/1"}}
		- {stat: {path: "/{{ opened }}/2"}}
		- {stat: {path: "/{{ from_file }}/3"}}
		- {stat: {path: "/{{ db_password }}/4"}}
		- {stat: {path: /hidden-5}, no_log: true}
		- {stat: {path: /hidden-6}, environment: {API_TOKEN: t0k3n}}
		- {copy: {dest: /hidden-7, content: "{{ inline }}"}}
		- {template: {dest: /hidden-8, src: secret.j2}}
		- {copy: {dest: /hidden-9, src: vaulted.yml}}
		- {user: {name: hidden-10, password: $6$salt$hash}}
		- {lineinfile: {path: /hidden-11, line: "url = https://me:pw0rd@db/"}}
		- {stat: {path: "/{{ users[0].password }}/12"}}
		- {copy: {dest: /hidden-13, content: "{{ item.password }}"}, loop: "{{ users }}"}
		- {copy: {dest: /hidden-14, content: "{{ users | to_json }}"}}
		- {copy: {dest: "/{{ item.name }}", content: the-content}, loop: "{{ users }}"}`)
	p.write("key", "sesame")
	p.write("secret.j2", "{{ from_file }}")
	p.write("vaulted.yml", "from_file: hidden-in-a-file\n")
	inline, err := p.command("vault", "encrypt_string", "--vault-password-file=key", "--name=inline", "hidden-inline").Output()
	if err == nil {
		err = p.command("vault", "encrypt", "--vault-password-file=key", "vaulted.yml").Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	p.write("group_vars/all.yml", "db_password: hidden-by-name\nusers: [{name: plain, password: hidden-by-key}]\n"+string(inline))
	p.run(true, "--vault-password-file=key", "-e@vaulted.yml")
	sent := p.read("sent")
	if !strings.Contains(sent, "/plain") {
		t.Error("the last task was not asked about, so nothing is proved")
	}
	if leaks := regexp.MustCompile(`(?i)hidden-(\d+|in\w*|by)|t0k3n|pw0rd|the-content`).FindAllString(sent, -1); leaks != nil {
		t.Errorf("the host was sent %q", leaks)
	}
}

func TestATaskThatDoesNotRunLeavesNoTrace(t *testing.T) {
	p := tasks(t, testenv.FakeSSH(t), "h1", ending+`
		- {stat: {path: "{{ lookup('pipe', 'touch ' ~ d ~ '/piped') }}"}}
		- {stat: {path: "{{ lookup('password', d ~ '/password') }}"}}
		- {stat: {path: "{{ lookup('file', 'fifo') }}"}}
		- {stat: {path: "{{ 1 | mine }}"}}
		- {stat: {path: "{{ hostvars.h2.twice }}"}}
		- {stat: {path: "/{{ list.append(2) }}"}}
		- {set_fact: {list: [3]}}
		- include_tasks: unseen.yml
		- include_role: {name: unseen, public: true}
		- {stat: {path: /the-end}}
- hosts: h1
  gather_facts: false
  tasks:
		- debug: {msg: "{{ list }} {{ from_role | default('none') }}"}
		- {ping: }`)
	p.write("host_vars/h1.yml", "list: [1]\n")
	p.write("host_vars/h2.yml", "twice: 1\ntwice: 2\n")
	p.write("unseen.yml", "- {ping: {data: a, data: b}}\n")
	p.write("roles/unseen/defaults/main.yml", "from_role: some\n")
	p.write("roles/unseen/tasks/main.yml", "- stat: {path: /in-the-role}\n")
	p.write("roles/unseen/library/ping.sh", "#!/bin/sh\necho '{\"failed\": true}'\n")
	p.write("filter_plugins/mine.py", "open('state/python', 'w')\n")
	if err := syscall.Mkfifo(filepath.Join(p.dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	events := func(lookAhead bool) []string {
		varying := regexp.MustCompile(`"(time|started|duration|[acm]time|run)":("[^"]*"|[-+e\d.]+)`)
		return strings.Split(varying.ReplaceAllString(p.run(lookAhead, "--output=json"), ""), "\n")
	}
	if diff := cmp.Diff(events(false), events(true)); diff != "" {
		t.Errorf("-off +on:\n%s", diff)
	}
	if sent := p.read("sent"); !strings.Contains(sent, "/in-the-role") || !strings.Contains(sent, "/the-end") {
		t.Error("the look has not come to the end, so nothing is proved")
	}
	if left, _ := filepath.Glob(p.dir + "/state/*"); len(left) != 1 {
		t.Errorf("looking ahead has left %q", left)
	}
}

func TestTheTraceOfCallsIsTheSame(t *testing.T) {
	p := tasks(t, testenv.FakeSSH(t), "h1", `
		- ping:
		- {ping: {data: "{{ item }}"}, loop: [a, b]}
		- {slurp: {src: "{{ d }}/missing"}, ignore_errors: true}
		- {copy: {dest: "{{ d }}/kept", content: "new\n"}, check_mode: true, diff: true}`)
	p.run(false)
	trace := func(lookAhead bool) []string {
		return strings.Split(regexp.MustCompile(`_token=\w+`).ReplaceAllString(p.run(lookAhead, "-vvv"), ""), "\n")
	}
	if diff := cmp.Diff(trace(false), trace(true)); diff != "" {
		t.Errorf("-off +on:\n%s", diff)
	}
}
