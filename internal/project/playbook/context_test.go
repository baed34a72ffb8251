package playbook_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/test/testenv/sample"
)

// inherited lists a task's keywords. `a < b` is a value with the one that it overrides.
func inherited(task *playbook.Task) string {
	var parts []string
	for k := range playbook.Keywords {
		var chain []string
		for setting := task.Setting(k); setting != nil; setting = setting.Outer {
			chain = append(chain, value.Text(setting.Value))
		}
		if chain != nil {
			parts = append(parts, fmt.Sprintf("%s: %s", k, strings.Join(chain, " < ")))
		}
	}
	if len(task.When) > 0 {
		parts = append(parts, "when: "+reprs(task.When))
	}
	if task.Environment != nil {
		parts = append(parts, "environment: "+reprs(task.Environment))
	}
	if task.Collections != nil {
		parts = append(parts, fmt.Sprint("collections: ", task.Collections))
	}
	return strings.Join(parts, "; ")
}

func TestKeywordInheritance(t *testing.T) {
	const files = `
-- part.yml --
- {name: probe, ping: }
-- roles/web/tasks/main.yml --
- {name: probe, ping: }
-- roles/app/meta/main.yml --
dependencies: [{role: web, when: dependency, become_user: dependency}]
-- plays.yml --
- {hosts: all, tasks: [{name: probe, ping: , when: own}]}`
	for _, tc := range []struct{ name, site, want string }{
		{"the nearest value wins", onePlay + `
  become_user: play
  port: 22
  tasks: [{become_user: block, block: [{name: probe, ping: , become_user: task}]}]`,
			"become_user: task < block < play; port: 22"},
		{"a sibling passes nothing on", onePlay + `
  tasks: [{ping: , become: true, when: a}, {block: [ping: ], no_log: true}, {name: probe, ping: }]`, ""},
		{"siblings do not share a list", onePlay + `
  tasks: [{when: a, block: [{when: [b, c], block: [{when: d, block: [{name: probe, ping: , when: first}, {ping: , when: second}]}]}]}]`,
			"when: ['a', 'b', 'c', 'd', 'first']"},
		{"rescue inherits from its block", onePlay + `
  tasks: [{when: a, delegate_to: other, block: [ping: ], rescue: [{name: probe, ping: }]}]`, "delegate_to: other; when: ['a']"},
		{"environments add up, outermost first", onePlay + `
  environment: {A: play}
  tasks: [{name: probe, ping: , environment: [{A: task}, {B: task}]}]`, "environment: [{'A': 'play'}, {'A': 'task'}, {'B': 'task'}]"},
		{"import_tasks passes its keywords on", onePlay + `
  tasks: [{import_tasks: part.yml, when: a, ignore_errors: true}]`, "ignore_errors: True; when: ['a']"},
		{"include_tasks keeps its keywords", onePlay + `
  tasks: [{include_tasks: part.yml, when: a, ignore_errors: true}]`, ""},
		{"include_tasks passes on its block's and apply's", onePlay + `
  tasks: [{when: a, block: [{include_tasks: {file: part.yml, apply: {become: true, when: c}}, when: b}]}]`, "become: True; when: ['a', 'c']"},
		{"import_role passes its keywords on", onePlay + `
  tasks: [{import_role: {name: web}, when: a, run_once: true}]`, "run_once: True; when: ['a']"},
		{"include_role keeps its keywords", onePlay + `
  tasks: [{include_role: {name: web}, when: a, run_once: true}]`, ""},
		{"a dependency inherits from the role that needs it", onePlay + `
  roles: [{role: app, when: entry, become_user: entry}]`, "become_user: dependency < entry; when: ['entry', 'dependency']"},
		{"import_playbook passes its condition on", "- {import_playbook: plays.yml, when: outer}", "when: ['outer', 'own']"},
		{"user is remote_user", onePlay + `
  user: deploy
  tasks: [import_tasks: part.yml]`, "remote_user: deploy"},
		{"collections end with ansible.legacy", onePlay + `
  collections: [acme.tools]
  tasks: [import_tasks: part.yml]`, "collections: [acme.tools ansible.legacy]"},
		{"a role does not take the play's collections", onePlay + `
  collections: [acme.tools]
  roles: [web]`, ""},
	} {
		t.Run(tc.name, func(t *testing.T) { equal(t, inherited(probe(t, current(t, tc.site+files))), tc.want) })
	}
}

func TestRemovedKeywordsLoadOnlyInClassic(t *testing.T) {
	for _, tc := range []struct{ task, want string }{
		{"{name: probe, ping: , sudo: true}", "become: True; become_method: sudo"},
		{"{name: probe, ping: , su_user: db}", "become_method: su; become_user: db"},
		{"{name: probe, ping: , always_run: true}", "check_mode: False"},
		{"{include: part.yml, become: true, when: a}", "become: True; when: ['a']"},
		{"{include: part.yml, become: true, when: a, loop: [1]}", "become: True"},
	} {
		t.Run(tc.task, func(t *testing.T) {
			text := onePlay + "  tasks: [" + tc.task + "]\n-- part.yml --\n- {name: probe, ping: }"
			classic := sample.New(t, text, compat.Classic())
			equal(t, inherited(probe(t, classic)), tc.want)
			equal(t, len(classic.Warnings), 1)
			if _, err := current(t, text).Load(); err == nil || !strings.Contains(err.Error(), "has been removed from Ansible") {
				t.Errorf("the current profile gives %v", err)
			}
		})
	}
}

func TestUnderNoLogErrsTowardsYes(t *testing.T) {
	for task, want := range map[string]bool{
		"{name: probe, ping: }":                                         false,
		"{name: probe, ping: , no_log: false}":                          false,
		"{name: probe, ping: , no_log: '{{ hide }}'}":                   true,
		"{no_log: true, block: [{name: probe, ping: , no_log: false}]}": true,
		"{no_log: true, include_tasks: part.yml}":                       true,
	} {
		t.Run(task, func(t *testing.T) {
			equal(t, probe(t, current(t, onePlay+"  tasks: ["+task+"]\n-- part.yml --\n- {name: probe, ping: }")).UnderNoLog(), want)
		})
	}
}
