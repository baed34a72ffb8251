package playbook_test

import (
	"errors"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/project/playbook"
)

// oneTask starts a task, whose first key is on line 3, column 7.
const oneTask = onePlay + "  tasks:\n    - "

func TestErrors(t *testing.T) {
	// The cause is the part of the message that muster and Ansible have in common.
	for _, tc := range []struct{ site, at, cause, help string }{
		{"hosts: all", "site.yml:1:1", "A playbook must be a list of plays", "Start each play"},
		{"- tasks: []", "site.yml:1:3", "The field 'hosts' is required", "hosts: all"},
		{"- hosts: []", "site.yml:1:3", "Hosts list cannot be empty", ""},
		{onePlay + "  task: []", "site.yml:2:3", "'task' is not a valid attribute for a Play", "tasks"},
		{onePlay + "  when: a", "site.yml:2:3", "'when' is not a valid attribute for a Play", ""},
		{onePlay + "  vars: {a-b: 1}", "site.yml:2:10", "Invalid variable name 'a-b'", "letters"},
		{onePlay + "  tasks: {ping: }", "site.yml:2:10", "A malformed block was encountered while loading tasks", "Start each task"},
		{onePlay + "  module_defaults: {nosuch: {}}", "site.yml:2:21", "Could not resolve action", ""},
		{onePlay + "  roles: [nosuch]", "site.yml:2:11", "role 'nosuch' was not found", ""},
		{onePlay + "  roles: [a]\n-- roles/a/meta/main.yml --\ndependencies: [b]\n-- roles/b/meta/main.yml --\ndependencies: [a]",
			"roles/b/meta/main.yml:1:16", "A recursion loop was detected", "dependencies"},
		{onePlay + "  handlers: [include_role: {name: a}]", "site.yml:2:14", "Using 'include_role' as a handler is not supported", ""},
		{oneTask + "name: nothing", "site.yml:3:7", "no module/action detected in task", "indentation"},
		{oneTask + "coppy: {}", "site.yml:3:7", "couldn't resolve module/action 'coppy'", "copy"},
		{oneTask + "acme.tools.saw: {}", "site.yml:3:7", "couldn't resolve module/action 'acme.tools.saw'", "install acme.tools"},
		{oneTask + "ping:\n      regster: r", "site.yml:4:7", "conflicting action statements: ping, regster", "register"},
		{oneTask + "{action: ping, local_action: ping}", "site.yml:3:7", "action and local_action are mutually exclusive", ""},
		{oneTask + "ping: [a]", "site.yml:3:7", "unexpected parameter type in action", "mapping"},
		{oneTask + "ping:\n      register: a b", "site.yml:4:17", "Invalid variable name 'a b'", "letters"},
		{oneTask + "ping:\n      loop: [1]\n      with_items: [2]", "site.yml:5:7", "duplicate loop in task", "Keep one"},
		{oneTask + "ping:\n      loop_control: {lable: a}", "site.yml:4:22", "'lable' is not a valid attribute for a LoopControl", "label"},
		{oneTask + "ping:\n      tags: {a: b}", "site.yml:4:7", "tags must be specified as a list", ""},
		{oneTask + "rescue: [ping: ]", "site.yml:3:7", "'rescue' keyword cannot be used without 'block'", ""},
		{oneTask + "block: [ping: ]\n      loop: [1]", "site.yml:4:7", "'loop' is not a valid attribute for a Block", ""},
		{oneTask + "meta: end_role", "site.yml:3:7", "Cannot execute 'end_role' from outside of a role", ""},
		{oneTask + "import_tasks: a.yml\n      loop: [1]", "site.yml:3:7", "You cannot use loops on 'import_tasks' statements", ""},
		{oneTask + "import_tasks: {file: a.yml, apply: {tags: a}}", "site.yml:3:35", "Invalid options for import_tasks: apply", ""},
		{oneTask + "import_tasks: nosuch.yml", "site.yml:3:7", "nosuch.yml", "Check the name"},
		{oneTask + "import_tasks: '{{ inventory_hostname }}.yml'", "site.yml:3:21", "Error when evaluating variable in import path", "include_tasks"},
		{oneTask + "import_tasks: a.yml\n-- a.yml --\n- ping:\n- coppy:", "a.yml:2:3", "couldn't resolve module/action 'coppy'", ""},
		{oneTask + "include_tasks: a.yml\n      become: true", "site.yml:4:7", "'become' is not a valid attribute for a TaskInclude", "apply"},
		{oneTask + "include_role: {}", "site.yml:3:7", "'name' is a required field for include_role", ""},
		{oneTask + "import_role: {name: a, tasks_from: b}\n-- roles/a/tasks/main.yml --\n[]", "site.yml:3:7", "Could not find specified file in role: tasks/b", ""},
	} {
		t.Run(tc.cause, func(t *testing.T) {
			p := current(t, tc.site)
			_, err := p.Load()
			if err == nil {
				t.Fatal("it loads")
			}
			if diag.PosOf(err).String() != p.Dir+"/"+tc.at || !strings.Contains(err.Error(), tc.cause) || !strings.Contains(diag.HelpOf(err), tc.help) {
				t.Errorf("want %q at %s, and %q in the next step; got\n%s", tc.cause, tc.at, tc.help, diag.Render(err))
			}
			if output, asked := p.Ansible("--syntax-check"); asked && !strings.Contains(output, tc.cause) {
				t.Errorf("Ansible says:\n%s", output)
			}
		})
	}
}

func TestAnImportThatReachesItselfIsRefused(t *testing.T) {
	for _, site := range []string{
		"- import_playbook: a.yml\n-- a.yml --\n- import_playbook: site.yml",
		oneTask + "import_tasks: a.yml\n-- a.yml --\n- import_tasks: b.yml\n-- b.yml --\n- import_tasks: a.yml",
		oneTask + "import_role: {name: a}\n-- roles/a/tasks/main.yml --\n- import_role: {name: a}",
	} {
		if _, err := current(t, site).Load(); err == nil || !strings.Contains(err.Error(), "imports itself") {
			t.Errorf("%s\ngives %v", site, err)
		}
	}
}

func TestAnIncludeMayReachItselfUpToTheLimit(t *testing.T) {
	p := current(t, oneTask+"{name: again, include_tasks: a.yml}\n-- a.yml --\n- {name: again, include_tasks: a.yml}")
	play := p.Plays()[0]
	steps := play.Steps()
	for depth := range playbook.MaxIncludeDepth + 1 {
		task := named(t, steps, "again")
		included, err := p.Loader.Include(play, task, task.Args, nil)
		if steps = included.Steps; (err != nil) != (depth == playbook.MaxIncludeDepth) {
			t.Fatalf("at depth %d: %v", depth, err)
		}
	}
}

// A missing file fails the hosts that reach the include, while a wrong one ends the run.
func TestAMissingIncludeIsToldFromAWrongOne(t *testing.T) {
	for include, missing := range map[string]bool{
		"include_tasks: nosuch.yml":    true,
		"include_role: {name: nosuch}": true,
		"include_tasks: wrong.yml":     false,
	} {
		p := current(t, oneTask+"{name: include, "+include+"}\n-- wrong.yml --\n- coppy:")
		play := p.Plays()[0]
		task := named(t, play.Steps(), "include")
		_, err := p.Loader.Include(play, task, task.Args, nil)
		if _, notFound := errors.AsType[playbook.NotFoundError](err); err == nil || notFound != missing {
			t.Errorf("%s gives %#v", include, err)
		}
	}
}

func TestOnProblemHearsEveryErrorAndLoadingGoesOn(t *testing.T) {
	p := current(t, onePlay+"  roles: [nosuch]\n  tasks:\n    - coppy:\n    - {name: probe, ping: }\n- tasks: []")
	var lines []int32
	p.Loader.OnProblem = func(err error) { lines = append(lines, diag.PosOf(err).Line) }
	probe(t, p)
	equal(t, lines, []int32{2, 4, 6})
}
