package find

import (
	"strings"
	"testing"

	"muster/internal/base/compat"
)

func TestWhatAMergeCannotRemoveStaysCertain(t *testing.T) {
	const (
		known = "set_fact: {files: {a: {at: a}, b: {at: b}}, names: [a, b], more: '{{ answer.stdout | from_json }}'}\n"
		rest  = "/{{ ? }}: unknown until run after ask"
		both  = "/a; /b; " + rest
	)
	fetch := func(field, keywords string) string {
		return known + `{get_url: {url: "{{ web }}/{{ ` + field + ` }}", dest: f}, ` + keywords + "}"
	}
	loop := func(field, items string) string { return fetch(field, `loop: "{{ `+items+` }}"`) }
	after := func(tasks, last string) string { return strings.Replace(last, known, known+tasks+"\n", 1) }
	cases := []findCase{
		{loop("item.value.at", "files | combine(more) | dict2items"), both},
		{loop("item.value.at", "[more, files] | ansible.builtin.combine(more, recursive=true) | dict2items"), both},
		{loop("item.at", "(files | combine(more)).values() | list"), both},
		{loop("item.0", "files | combine(more) | dictsort"), both},
		{loop("item.key", "query('dict', files | combine(more))"), both},
		{loop("item", "more + names + more"), both},
		{loop("item", "(names + more) | default([]) | unique | sort"), both},
		{loop("item", "names | union(more)"), both},
		{loop("item", "[names, more] | flatten"), both},
		{loop("item", "(names + more) | reject('eq', 'a') | map('upper') | list"), "/B; " + rest},
		{loop("item.at", "[{'at': 'a', 'on': true}, {'at': 'b', 'on': more}] | selectattr('on')"), "/a; " + rest},
		{fetch("item.value.at", `with_dict: "{{ files | combine(more) }}"`), both},
		{fetch("item.key", `with_dict: {a: "{{ more }}"}`), "/a"},
		{fetch("item", `with_items: "{{ names + more }}"`), both},
		{fetch("item", `with_items: ["{{ names }}", "{{ more }}"]`), both},
		{fetch("item", `with_flattened: [a, [[b, "{{ more }}"]]]`), both},
		{fetch("item", `with_list: "{{ names + more }}"`), both},
		{fetch("item", `loop: "{{ names + more }}", when: "item != 'a'"`), "/b; " + rest},
		{fetch("item", `loop: "{{ all }}", vars: {all: "{{ names + more }}"}`), both},
		{after(`set_fact: {files: "{{ files | combine(more) }}"}`, loop("item.key", "files | dict2items")), both},
		{after(`{set_fact: {names: "{{ names + [item] }}"}, loop: "{{ more }}"}`, loop("item", "names")), "/a; /b; " + rest + "; " + rest},
		{after(`{set_fact: {names: [b, c]}, when: more}`, loop("item", "names")), "/b; /c after ask; " + rest},
		{after(`{set_fact: {files: "{{ files | combine({'a': {'at': 'c'} }) }}"}, when: more}`, loop("item.value.at", "files | dict2items")), "/b; /c after ask; " + rest},
		{fetch("item", `loop: "{{ all }}", vars: {all: "{{ names + more }}"}, when: [all is defined, all | length > 0, "all != []", "'a' in all"]`), both},
		{fetch("item", `loop: "{{ all }}", vars: {all: "{{ names + more }}"}, when: all | length == 0`), ""},

		// What can take entries away, or goes by their places, leaves nothing certain.
		{fetch("'a'", `when: "'c' in names + more"`), "/a after ask"},
		{fetch("'a'", `when: (names + more) | length > 2`), "/a after ask"},
		{loop("item", "(names + more)[1:]"), rest},
		{loop("item", "(names + more)[0]"), rest},
		{loop("item", "(names + more) | first"), rest},
		{loop("item", "(names + more) | batch(2)"), rest},
		{loop("item", "(names + more) | map('length') | max"), rest},
		{loop("item", "names | difference(more)"), rest},
		{loop("item", "names | reject('in', ['c'] + more)"), rest},
		{loop("item", "(names + more) and more"), rest},
		{loop("item", "names if (names + more)[3] else []"), rest},
		{loop("item", "(files | combine(more)).a"), rest},
		{fetch("item", `loop: "{% set l = names + more %}{% set _ = l.remove('a') %}{{ l }}"`), rest},
		{fetch("item", `loop: "{{ names + more }}", loop_control: {index_var: i}, when: i == 0`), "/a after ask; /b after ask; " + rest},
		{fetch("(files.a | combine(more)).at", "when: true"), "/{{ ? }}: unknown until run"},
		{after(`{set_fact: {names: "{{ more }}"}, when: names + more}`, loop("item", "names")), "/a after ask; /b after ask; " + rest},
	}
	for _, profile := range []string{compat.Current().Name, compat.Classic().Name} {
		t.Run(profile, func(t *testing.T) {
			expect(t, cases, map[string]string{"ansible.cfg": "[muster]\ncompat = " + profile + "\n"})
		})
	}
}
