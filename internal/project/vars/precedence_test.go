package vars_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
)

// ladder has a place for variables at each step of precedence, written $STEP.
const ladder = `
- import_playbook: plays/site.yml
-- plays/site.yml --
- hosts: solo
  gather_facts: false
  vars: $play_vars
  vars_files: [file.yml]
  pre_tasks:
    - facts: $facts
    - include_vars: {file: included.yml}
    - set_fact: $set_fact
  roles: [{role: app, <<: $role_params}]
-- inventory --
all:
  vars: $inventory_all
  children: {web: {vars: $inventory_group, hosts: {solo: $inventory_host}}}
-- group_vars/all.yml --
$all_beside_inventory
-- plays/group_vars/all.yml --
$all_beside_playbook
-- group_vars/web.yml --
$group_beside_inventory
-- plays/group_vars/web.yml --
$group_beside_playbook
-- host_vars/solo.yml --
$host_beside_inventory
-- plays/host_vars/solo.yml --
$host_beside_playbook
-- plays/file.yml --
$vars_files
-- plays/included.yml --
$include_vars
-- plays/roles/app/defaults/main.yml --
$role_defaults
-- plays/roles/app/vars/main.yml --
$role_vars
-- plays/roles/app/tasks/main.yml --
- {include_tasks: inner.yml, vars: $include_params}
-- plays/roles/app/tasks/inner.yml --
- {vars: $block_vars, block: [{vars: $task_vars, debug: {msg: "<SHOWN>"}}]}
-- extra.yml --
$extra_vars
-- ansible.cfg --
[defaults]
library = library`

func TestEachStepBeatsAllBeforeIt(t *testing.T) {
	steps := strings.Fields(`role_defaults inventory_all inventory_group all_beside_inventory all_beside_playbook
		group_beside_inventory group_beside_playbook inventory_host host_beside_inventory host_beside_playbook facts play_vars
		vars_files role_vars block_vars task_vars include_vars set_fact role_params include_params extra_vars`)
	// Step i defines vi and every later variable, so vi must come from step i.
	text, shown := ladder, make([]string, len(steps))
	for i, step := range steps {
		var defined []string
		for later := i; later < len(steps); later++ {
			defined = append(defined, fmt.Sprintf("v%d: %s", later, step))
		}
		text = strings.Replace(text, "$"+step, "{"+strings.Join(defined, ", ")+"}", 1)
		shown[i] = fmt.Sprintf("{{ v%d }}", i)
	}
	checkShown(t, open(t, strings.Replace(text, "SHOWN", strings.Join(shown, " "), 1)), strings.Join(steps, " "))
}

func TestRules(t *testing.T) {
	const merge = "\n-- ansible.cfg --\n[defaults]\nhash_behaviour = merge"
	twoDicts := play("solo") + "  vars: {d: {a: play, b: play}}\n  tasks: [set_fact: {d: {b: set}}, " + show("{{ d | dictsort | flatten | join(' ') }}") + "]"
	for _, tc := range []struct{ name, project, want string }{
		{"a dict is replaced whole", twoDicts, "b set"},
		{"hash_behaviour merges dicts", twoDicts + merge, "a play b set"},
		{"a template sees the winner where it is used", play("solo") + `
  vars: {url: "to {{ port }}", port: play}
  tasks: [` + show("{{ url }}") + `, {vars: {port: block}, block: [` + show("{{ url }}") + `]}]`, "to play | to block"},
		{"set_fact outlasts its play, and play vars do not", play("solo") + `
  vars: {a: play}
  tasks: [set_fact: {b: set}]` + play("solo") + "  tasks: [" + show("{{ a | default('-') }} {{ b }}") + "]", "- set"},
		{"a child group beats its parent, and a later name an earlier", play("solo") + "  tasks: [" + show("{{ a }} {{ b }}") + `]
-- inventory --
all: {children: {z: {vars: {a: z}, children: {c2: {vars: {b: c2}, hosts: {solo: }}, c1: {vars: {a: c1, b: c1}, hosts: {solo: }}}}}}`, "c1 c2"},
		{"a later file of vars_files wins, and may be named by an earlier one", play("solo") + `
  vars_files: [one.yml, "{{ next }}.yml"]
  tasks: [` + show("{{ a }}") + "]\n-- one.yml --\n{a: one, next: two}\n-- vars/two.yml --\na: two", "two"},
		{"a list in vars_files gives the first that exists", play("solo") + `
  vars_files: [[absent.yml, one.yml, two.yml]]
  tasks: [` + show("{{ a }}") + "]\n-- one.yml --\na: one\n-- two.yml --\na: two", "one"},
		{"vars_files follow a fact once it is known", play("solo") + `
  vars_files: ["{{ family }}.yml"]
  tasks: [` + show("{{ a | default('-') }}") + ", facts: {family: one}, " + show("{{ a }}") + "]\n-- one.yml --\na: one", "- | one"},
		{"import_playbook's vars beat the play's", "- {import_playbook: plays.yml, vars: {a: import}}\n-- plays.yml --" + play("solo") + `
  vars: {a: play}
  tasks: [` + show("{{ a }}") + "]", "import"},
		{"an import's vars are task vars, and an include's are parameters", play("solo") + `
  tasks: [set_fact: {a: set}, {import_tasks: part.yml, vars: {a: import}}, {include_tasks: part.yml, vars: {a: include}}]
-- part.yml --
- ` + show("{{ a }}"), "set | include"},
		{"a magic variable cannot be replaced", play("solo") + `
  vars: {groups: mine, playbook_dir: mine}
  tasks: [` + show("{{ groups.all[0] }} {{ playbook_dir[0] }}") + "]", "solo /"},
	} {
		t.Run(tc.name, func(t *testing.T) { checkShown(t, open(t, tc.project), tc.want) })
	}
}

func TestDefinitionsListTheWinnerFirst(t *testing.T) {
	p := open(t, play("solo")+`
  vars: {port: 2, other: 0}
  roles: [app]
  tasks: [{debug: , vars: {port: 3}}]
-- roles/app/defaults/main.yml --
port: 1`)
	loaded := p.Plays()[0]
	task := slices.Collect(playbook.Tasks(loaded.Steps()))[0]
	var labels []string
	for _, layer := range must(p.Vars.Scope(t.Context(), vars.NewPlay(loaded), task, p.Vars.Host("solo"))).Definitions("port") {
		labels = append(labels, layer.Label)
	}
	if want := []string{"task vars", "play vars", "defaults of role app"}; !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
}

func TestASieveAgreesWithLookUps(t *testing.T) {
	p := open(t, play("solo")+`
  vars: {ansible_play: 1, plain: 1}
  roles: [app]
  tasks: [{debug: , vars: {ansible_task: 1}}]
-- roles/app/defaults/main.yml --
ansible_default: 1`)
	loaded, host, facts := p.Plays()[0], p.Vars.Host("solo"), value.NewDict()
	for i := range 100 {
		facts.Set(fmt.Sprint("ansible_fact", i), value.None)
	}
	host.AddFacts(facts)
	task := slices.Collect(playbook.Tasks(loaded.Steps()))[0]
	scope := &vars.Overlay{
		Vars:  value.NewDict().Set("ansible_item", value.None),
		Under: must(p.Vars.Scope(t.Context(), vars.NewPlay(loaded), task, host)),
	}
	sieve := vars.NewSieve(scope)
	for _, name := range strings.Fields("ansible_play ansible_task ansible_default ansible_fact99 ansible_item ansible_role_names plain ansible_absent") {
		if _, _, found := scope.Lookup(name); sieve.Lacks(name) == found || found == (name == "ansible_absent") {
			t.Errorf("%s: found is %v, and the sieve's Lacks %v", name, found, sieve.Lacks(name))
		}
	}
}
