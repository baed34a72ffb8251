package commands

import (
	"fmt"
	"strings"
	"testing"
)

func TestFaultsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		name, tasks string
		files       map[string]string
		code        int
		says        []string
	}{
		{"broken YAML", `  - debug: msg: a: b`, nil, 4, []string{"site.yml:4:", "4   - debug: msg: a: b", "^ column"}},
		{"undefined variable", `  - {debug: {msg: "{{ http_prot }}"}, vars: {http_port: 80}}`, nil, 2,
			[]string{"'http_prot' is undefined", "site.yml:4:19", "^ column 19", "Did you mean 'http_port'?"}},
		{"unknown module", `  - coppy: {dest: x}`, nil, 4, []string{"couldn't resolve module/action 'coppy'", "site.yml:4:5", "4   - coppy", "Did you mean 'copy'?"}},
		{"unknown option", "  - file:\n      path: x\n      stat: touch", nil, 2,
			[]string{"Unsupported parameters for (file) module: stat", "site.yml:6:7", "6       stat: touch", "Did you mean 'state'?"}},
		{"unknown option of an action", "  - copy:\n      content: x\n      dest: x\n      ownr: me", nil, 2, []string{"ownr", "site.yml:7:7", "Did you mean 'owner'?"}},
		{"missing program", `  - command: nosuch`, nil, 2, []string{"Error executing command: [Errno 2] No such file or directory: b'nosuch'", "site.yml:4:5"}},
		{"program without a mode", `  - shell: {cmd: ls, executable: ./site.yml}`, nil, 2, []string{"[Errno 13] Permission denied: b'./site.yml'"}},
		{"missing folder", `  - command: ls chdir=/no/such`, nil, 2, []string{"before execution: [Errno 2] No such file or directory: b'/no/such'"}},
		{"misspelt keyword", `  - {debug: {}, whne: true}`, nil, 4, []string{"conflicting action statements: debug, whne", "site.yml:4:17", "Did you mean 'when'?"}},
		{"recursive variable", `  - {debug: {msg: "{{ a }}"}, vars: {a: "{{ b }}", b: "{{ a }}"}}`, nil, 2, []string{"ecursive", "site.yml:4:", "^ column"}},
		{"missing handler", `  - {command: "true", notify: restrat}` + "\n  handlers: [{name: restart, debug: {}}]", nil, 1, []string{"site.yml:4:", "Did you mean 'restart'?"}},
		{"removed syntax", `  - include: a.yml`, nil, 4, []string{"has been removed from Ansible", "site.yml:4:5", "--compat=classic"}},
		{"import cycle", `  - import_tasks: a.yml`, map[string]string{"a.yml": "- import_tasks: b.yml", "b.yml": "- import_tasks: a.yml"}, 4,
			[]string{"a.yml imports itself", "b.yml:1:3"}},
		{"include cycle", `  - include_tasks: a.yml`, map[string]string{"a.yml": "- include_tasks: a.yml"}, 4, []string{"nested more than 300 deep", "a.yml:1:3"}},
		{"role cycle", `  - import_role: {name: a}`, map[string]string{"roles/a/meta/main.yml": "dependencies: [b]", "roles/b/meta/main.yml": "dependencies: [a]"}, 1,
			[]string{"recursion loop", "roles/b/meta/main.yml:1:"}},
		{"playbook cycle", "  - debug:\n- import_playbook: site.yml", nil, 4, []string{"site.yml imports itself", "site.yml:5:3"}},
		{"import bomb", `  - import_tasks: 0.yml`, doublingImports(30), 4, []string{"more than 10000 imports", ".yml:"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.files)
			p.write("inventory", oneHost)
			p.write("site.yml", tasks(c.tasks))
			p.play().exits(c.code).says(c.says...)
		})
	}
}

func doublingImports(depth int) map[string]string {
	files := map[string]string{fmt.Sprintf("%d.yml", depth): "- debug:"}
	for i := range depth {
		files[fmt.Sprintf("%d.yml", i)] = strings.Repeat(fmt.Sprintf("- import_tasks: %d.yml\n", i+1), 2)
	}
	return files
}

func TestUnreachableHostIsReportedAndTheRestGoOn(t *testing.T) {
	newProject(t, map[string]string{
		"inventory": oneHost + "gone ansible_ssh_executable=./refuse\n",
		"refuse":    "#!/bin/sh\necho 'Connection refused' >&2; exit 255\n",
		"site.yml":  tasks("  - ping:\n  - debug: {msg: later}"),
	}).play().exits(4).says("fatal: [gone]: UNREACHABLE!", "Connection refused", "later", "unreachable=1", "ok=2")
}

func TestClassicAcceptsWhatAnsibleRemoved(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory": "a\nb\n[all:vars]\nansible_connection=local\n",
		"inner.yml": `- shell: "echo {{ word }} {{ inventory_hostname }} >>log warn=no"` + "\n  register: said\n- {debug: {msg: fine}, when: said|succeeded}",
		"site.yml": tasks(`
  - {include: inner.yml word=static, run_once: true, sudo: no}
  - {include: inner.yml word=never, when: false}
  - {include: "inner.yml word={{ item }}", with_items: [looped], when: inventory_hostname == 'b'}`),
	})
	r := p.play("--compat=classic").exits(0).says("'sudo' has been removed")
	if log := p.read("log"); log != "static a\nlooped b\n" || strings.Count(r.output, "'include' action has been removed") != 1 {
		t.Errorf("log is %q, after:\n%s", log, r.output)
	}
}
