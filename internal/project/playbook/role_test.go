package playbook_test

import (
	"regexp"
	"strings"
	"testing"

	"muster/internal/project/playbook"
)

func TestWhichUsesOfARoleRun(t *testing.T) {
	const roles = `
-- roles/base/tasks/main.yml --
- debug:
-- roles/again/tasks/main.yml --
- debug:
-- roles/again/meta/main.yml --
allow_duplicates: true
-- roles/web/meta/main.yml --
dependencies: [base]
-- roles/db/meta/main.yml --
dependencies: [base]`
	for uses, want := range map[string]int{
		"roles: [base, base]":         1,
		"roles: [base, {role: base}]": 1,
		"roles: [web, db, base]":      1,
		"roles: [again, again]":       2,
		"roles: [{role: base, a: 1, b: 2}, {role: base, b: 2, a: 1}]":                           1,
		"roles: [{role: base, a: 1}, {role: base, a: 2}]":                                       2,
		"roles: [{role: base, vars: {a: 1}}, {role: base, vars: {a: 2}}]":                       2,
		"roles: [base, {role: base, tags: x}]":                                                  2,
		"roles: [base, {role: base, when: true}]":                                               2,
		"roles: [base, {role: base, ignore_errors: true}]":                                      1,
		"tasks: [import_role: {name: base}, import_role: {name: base}]":                         2,
		"tasks: [import_role: &once {name: base, allow_duplicates: false}, import_role: *once]": 1,
	} {
		t.Run(uses, func(t *testing.T) {
			p := current(t, onePlay+"  gather_facts: false\n  "+uses+roles)
			runs, seen := 0, map[int]bool{}
			for task := range playbook.Tasks(p.Plays()[0].Steps()) {
				if task.Role.AllowDuplicates || !seen[task.Role.ID] {
					runs++
				}
				seen[task.Role.ID] = true
			}
			equal(t, runs, want)
			if output, asked := p.Ansible(); asked {
				equal(t, strings.Count(output, "TASK ["), want)
			}
		})
	}
}

func TestOrderOfHandlers(t *testing.T) {
	p := current(t, onePlay+`
  gather_facts: false
  handlers:
    - {name: own, debug: , listen: all}
    - import_tasks: more.yml
  tasks:
    - include_role: {name: included}
    - import_role: {name: imported}
    - {debug: , changed_when: true, notify: all}
  roles: [web]
-- more.yml --
- {name: more, debug: , listen: all}
-- roles/web/meta/main.yml --
dependencies: [base]
-- roles/web/handlers/main.yml --
- {name: w, debug: , listen: all}
-- roles/base/handlers/main.yml --
- {name: b, debug: , listen: all}
-- roles/imported/handlers/main.yml --
- {name: static, debug: , listen: all}
-- roles/included/handlers/main.yml --
- {name: dynamic, debug: , listen: all}`)
	titles := func(play *playbook.Play) (all []string) {
		for _, group := range play.Roles().Handlers {
			for _, handler := range group {
				all = append(all, handler.Title(handler.Name.S))
			}
		}
		return all
	}
	want := []string{"base : b", "web : w", "own", "more", "imported : static", "included : dynamic"}
	loaded := p.Plays()[0]
	running := loaded.Fork()
	withIncludes(t, p, running, running.Steps())
	equal(t, titles(running), want)
	equal(t, titles(loaded), want[:len(want)-1])

	if output, asked := p.Ansible(); asked {
		var ran []string
		for _, banner := range regexp.MustCompile(`RUNNING HANDLER \[(.*)\]`).FindAllStringSubmatch(output, -1) {
			ran = append(ran, banner[1])
		}
		equal(t, ran, want)
	}
}

func TestARolesHandlerAnswersToTheRolesNameToo(t *testing.T) {
	handler := current(t, onePlay+`
  roles: [acme.tools.web]
-- collections/ansible_collections/acme/tools/roles/web/handlers/main.yml --
- {name: restart, debug: , listen: changed}`).Plays()[0].Roles().Handlers[0][0]
	equal(t, handler.Aliases("restart"), []string{"restart", "web : restart", "acme.tools.web : restart"})
	equal(t, handler.Listen, []string{"changed", "web : changed", "acme.tools.web : changed"})
}

func TestFilesAreLookedForInTheInnermostRoleFirst(t *testing.T) {
	p := current(t, onePlay+`
  roles: [outer]
-- roles/outer/tasks/main.yml --
- include_role: {name: inner}
-- roles/inner/tasks/main.yml --
- {name: probe, ping: }`)
	equal(t, probe(t, p).SearchPath(p.Dir), []string{p.Dir + "/roles/inner", p.Dir + "/roles/outer", p.Dir + "/roles/inner/tasks", p.Dir})
}
