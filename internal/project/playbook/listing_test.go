package playbook_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/test/testenv/sample"
)

// checkListing compares the tasks that a filter selects, and their tags, as --list-tasks has them.
func checkListing(t *testing.T, p *sample.Project, filter playbook.TagFilter, want string) {
	t.Helper()
	var listed []string
	for _, play := range p.Plays() {
		for task := range playbook.Tasks(play.Steps()) {
			var tags []string
			for _, tag := range task.Tags {
				tags = append(tags, value.Text(tag))
			}
			if slices.Sort(tags); filter.Selects(tags) {
				listed = append(listed, task.Title(task.Name.S)+"["+strings.Join(slices.Compact(tags), ", ")+"]")
			}
		}
	}
	equal(t, strings.ReplaceAll(strings.Join(listed, " "), "[]", ""), want)

	args := []string{"--list-tasks"}
	for _, tag := range filter.Only {
		args = append(args, "--tags", tag)
	}
	for _, tag := range filter.Skip {
		args = append(args, "--skip-tags", tag)
	}
	if output, asked := p.Ansible(args...); asked {
		listed = nil
		for _, line := range regexp.MustCompile(`(?m)^      (.*)\tTAGS: (.*)$`).FindAllStringSubmatch(output, -1) {
			listed = append(listed, line[1]+line[2])
		}
		if got := strings.ReplaceAll(strings.Join(listed, " "), "[]", ""); got != want {
			t.Errorf("Ansible lists %q:\n%s", got, output)
		}
	}
}

func TestTagSelection(t *testing.T) {
	const site = onePlay + `
  tasks:
    - {name: plain, ping: }
    - {name: a, ping: , tags: a}
    - {name: ab, ping: , tags: [a, b]}
    - {name: always, ping: , tags: [always, b]}
    - {name: never, ping: , tags: [never, c]}`
	const a, ab, always, never = "a[a]", "ab[a, b]", "always[always, b]", "never[c, never]"
	for _, tc := range []struct {
		only, skip string
		want       []string
	}{
		{"", "", []string{"plain", a, ab, always}},
		{"all", "", []string{"plain", a, ab, always}},
		{"a", "", []string{a, ab, always}},
		{"c", "", []string{always, never}},
		{"all never", "", []string{"plain", a, ab, always, never}},
		{"tagged", "", []string{a, ab, always}},
		{"untagged", "", []string{"plain", always}},
		{"a", "b", []string{a}},
		{"a", "always", []string{a, ab}},
		{"", "tagged", []string{"plain"}},
		{"", "untagged", []string{a, ab, always}},
		{"", "all", []string{always}},
		{"", "all always", nil},
	} {
		t.Run("only "+tc.only+" skip "+tc.skip, func(t *testing.T) {
			filter := playbook.TagFilter{Only: strings.Fields(tc.only), Skip: strings.Fields(tc.skip)}
			checkListing(t, current(t, site), filter, strings.Join(tc.want, " "))
		})
	}
}

func TestOrderAndTagsOfTasks(t *testing.T) {
	const roles = `
-- roles/base/tasks/main.yml --
- {name: b, ping: }
-- roles/web/meta/main.yml --
dependencies: [{role: base, tags: needed}]
-- roles/web/tasks/main.yml --
- {name: w, ping: }
-- roles/web/tasks/other.yaml --
- import_tasks: part.yml
-- roles/web/tasks/part.yml --
- {name: own-part, ping: }
-- part.yml --
- {name: part, ping: }`
	for _, tc := range []struct{ name, site, want string }{
		{"sections run in a fixed order", onePlay + `
  post_tasks: [{name: post, ping: }]
  tasks: [ping: ]
  roles: [base]
  pre_tasks: [{name: pre, ping: }]`, "pre base : b ping post"},
		{"tags add up", onePlay + `
  tags: play
  tasks: [{tags: "x, y", block: [{name: t, ping: , tags: [z]}]}]`, "t[play, x, y, z]"},
		{"an import hands its tags on", onePlay + "  tasks: [{import_tasks: part.yml, tags: x}]", "part[x]"},
		{"an include stays one task", onePlay + "  tasks: [{include_tasks: part.yml, tags: x}]", "include_tasks[x]"},
		{"dependencies come first, with the role's tags", onePlay + "  roles: [{role: web, tags: x}]", "base : b[needed, x] web : w[x]"},
		{"tasks_from finds any ending, and a role's own file wins", onePlay + "  tasks: [import_role: {name: web, tasks_from: other}]",
			"base : b[needed] web : own-part"},
		{"an import looks beside the file that has it", onePlay + `
  tasks: [import_tasks: sub/outer.yml]
-- sub/outer.yml --
- import_tasks: part.yml
-- sub/part.yml --
- {name: beside, ping: }`, "beside"},
		{"an import's name may use play and extra variables", onePlay + `
  vars: {stem: wrong, ending: yml}
  tasks: [import_tasks: "{{ stem }}.{{ ending }}"]
-- extra.yml --
stem: part`, "part"},
		{"one file may be imported twice", onePlay + "  tasks: [import_tasks: part.yml, import_tasks: part.yml]", "part part"},
		{"import_playbook hands its tags on, and its plays have their own folder", `
- {import_playbook: sub/plays.yml, tags: x}
- {hosts: all, tasks: [import_tasks: part.yml]}
-- sub/plays.yml --
- {hosts: all, tasks: [import_tasks: part.yml]}
-- sub/part.yml --
- {name: beside, ping: }`, "beside[x] part"},
		{"an argument spec is checked first, whatever the tags", onePlay + `
  roles: [base]
-- roles/base/meta/argument_specs.yml --
argument_specs: {main: {short_description: Base, options: {port: {type: int}}}}`,
			"base : Validating arguments against arg spec 'main' - Base[always] base : b"},
	} {
		t.Run(tc.name, func(t *testing.T) { checkListing(t, current(t, tc.site+roles), playbook.TagFilter{}, tc.want) })
	}
}
