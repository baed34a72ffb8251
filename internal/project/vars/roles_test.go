package vars_test

import "testing"

func TestWhatRolesShare(t *testing.T) {
	all := show("{{ d | default('-') }} {{ v | default('-') }} {{ p | default('-') }}")
	roles := `
-- roles/quiet/defaults/main.yml --
d: quiet
-- roles/quiet/vars/main.yml --
v: quiet
-- roles/own/defaults/main.yml --
d: own
-- roles/own/vars/main.yml --
v: own
-- roles/own/tasks/main.yml --
- ` + all + `
-- roles/bare/tasks/main.yml --
- ` + all + `
-- roles/parent/defaults/main.yml --
d: parent
-- roles/parent/vars/main.yml --
v: parent
-- roles/parent/meta/main.yml --
dependencies: [bare, own]
-- roles/outer/tasks/main.yml --
- include_role: {name: inner}
-- roles/inner/tasks/main.yml --
- ` + show("{{ role_name }} {{ role_path | basename }} {{ ansible_parent_role_names | join(',') }}")
	for _, tc := range []struct{ name, play, want string }{
		{"a listed role's defaults and vars are there from the start, and its parameters never",
			"pre_tasks: [" + all + "]\n  roles: [{role: quiet, p: given}]", "quiet quiet -"},
		{"a role sees its own before a later role's, and the play sees the last", "roles: [own, quiet]\n  tasks: [" + all + "]", "own own - | quiet quiet -"},
		{"a role sees what a later role defines", "roles: [bare, quiet]", "quiet quiet -"},
		{"play vars beat defaults and lose to role vars", "vars: {d: play, v: play}\n  roles: [own]", "play own -"},
		{"parameters do not reach the next use", "roles: [{role: own, p: given}, own]", "own own given | own own -"},
		{"an entry's vars beat the role's and do not leak", "roles: [{role: own, vars: {v: given}}]\n  tasks: [" + all + "]", "own given - | own own -"},
		{"set_fact beats an entry's vars but not its parameters",
			"pre_tasks: [set_fact: {v: set, p: set}]\n  roles: [{role: own, p: given, vars: {v: given}}]", "own set given"},
		{"a dependency sees its parent's, behind its own", "roles: [{role: parent, p: given}]", "parent parent given | own own given"},
		{"import_role is public from the start", "tasks: [" + all + ", import_role: {name: quiet}]", "quiet quiet -"},
		{"include_role is private", "tasks: [include_role: {name: own}, " + all + "]", "own own - | - - -"},
		{"a public include_role counts from there on", "tasks: [" + all + ", include_role: {name: quiet, public: true}, " + all + "]", "- - - | quiet quiet -"},
		{"private_role_vars keeps listed roles apart", "roles: [own, bare]\n-- ansible.cfg --\n[defaults]\nprivate_role_vars = true", "own own - | - - -"},
		{"roles end with their play", "roles: [quiet]" + play("solo") + "  tasks: [" + all + "]", "- - -"},
		{"a role knows its name and who included it", "roles: [outer]", "inner inner outer"},
		{"a play knows its roles", "roles: [quiet, parent]\n  pre_tasks: [" +
			show("{{ ansible_play_role_names | join(',') }} {{ ansible_dependent_role_names | sort | join(',') }} {{ role_name is defined }}") + "]",
			"quiet,parent bare,own False | parent parent - | own own -"},
	} {
		t.Run(tc.name, func(t *testing.T) { checkShown(t, open(t, play("solo")+"  "+tc.play+roles), tc.want) })
	}
}
