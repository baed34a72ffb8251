package commands

import (
	"fmt"
	"strings"
	"testing"
)

// mixedFleet has two Debian hosts on amd64 and one on arm64, whose facts come from the cache.
func mixedFleet(t *testing.T, list string) *project {
	files := map[string]string{
		"inventory":   "a1 ansible_host=127.0.0.11 mirror=east\na2 ansible_host=127.0.0.12 mirror=west\nb1 ansible_host=127.0.0.13 mirror=east\n[all:vars]\nansible_connection=local\n",
		"ansible.cfg": "[defaults]\nfact_caching=jsonfile\nfact_caching_connection=facts\n",
		"site.yml":    tasks(list),
		"x86_64.yml":  "flavour: wide\n",
		"aarch64.yml": "flavour: lean\n",
	}
	for host, cpu := range map[string]string{"a1": "x86_64", "a2": "x86_64", "b1": "aarch64"} {
		files["facts/s1_"+host] = fmt.Sprintf(`{"ansible_architecture": %q, "ansible_distribution": "Debian", "ansible_hostname": %q}`, cpu, host)
	}
	return newProject(t, files)
}

func TestWhatCountsAsAVariant(t *testing.T) {
	for _, c := range []struct {
		name, tasks string
		variants    int
	}{
		{"a platform fact", `
  - {debug: {msg: "{{ ansible_architecture }}"}, run_once: true}`, 2},
		{"through ansible_facts and a variable", `
  - {debug: {msg: "{{ cpu }}"}, run_once: true, vars: {cpu: "{{ ansible_facts.architecture[:3] }}"}}`, 2},
		{"through the host's own hostvars", `
  - {debug: {msg: "{{ hostvars[inventory_hostname].ansible_architecture }}"}, run_once: true}`, 2},
		{"through a boolean from set_fact", `
  - set_fact: {arm: "{{ ansible_architecture == 'aarch64' }}"}
  - set_fact: {bits: "{{ 1 if arm else 2 }}"}
  - {debug: {msg: "{{ bits }}"}, run_once: true}`, 2},
		{"through a set_fact that the first host skipped", `
  - {set_fact: {suffix: arm}, when: ansible_architecture == 'aarch64'}
  - {debug: {msg: "{{ suffix | default('') }}"}, run_once: true}`, 2},
		{"through register", `
  - {command: "echo {{ ansible_architecture }}", register: said}
  - {debug: {msg: "{{ said.stdout }}"}, run_once: true}`, 2},
		{"through include_vars", `
  - include_vars: "{{ ansible_architecture }}.yml"
  - {debug: {msg: "{{ flavour }}"}, run_once: true}`, 2},
		{"the condition", `
  - {debug: {msg: x}, when: ansible_architecture == 'aarch64', run_once: true}`, 2},
		{"the loop", `
  - {debug: {msg: x}, with_items: ["{{ ansible_architecture }}"], run_once: true}`, 2},
		{"beside a lookup", `
  - {debug: {msg: "{{ lookup('pipe', 'true') }}{{ ansible_architecture }}"}, run_once: true}`, 2},
		{"any difference in a download", `
  - {get_url: {url: "file:///{{ mirror }}", dest: out}, run_once: true, ignore_errors: true}`, 2},

		{"the host's name", `
  - {command: "echo migrate {{ inventory_hostname }} {{ ansible_host }} {{ ansible_hostname }}", run_once: true}`, 1},
		{"the name beside a fact that all share", `
  - set_fact: {label: "{{ inventory_hostname }}-{{ ansible_distribution }}"}
  - {debug: {msg: "{{ label }} {{ inventory_hostname }} {{ ansible_distribution }}"}, run_once: true}`, 1},
		{"the name in a condition", `
  - {debug: {msg: x}, when: "inventory_hostname == 'a1' and ansible_architecture is defined", run_once: true}`, 1},
		{"the name in a download", `
  - set_fact: {place: "out-{{ ansible_host }}"}
  - {get_url: {url: "file:///none", dest: "{{ place }}{{ inventory_hostname }}"}, run_once: true, ignore_errors: true}`, 1},
		{"another variable", `
  - {debug: {msg: "{{ mirror }}"}, run_once: true}`, 1},
		{"a survey of all hosts", `
  - {debug: {msg: "{{ ansible_play_hosts | map('extract', hostvars, 'ansible_architecture') }}"}, run_once: true}`, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := mixedFleet(t, c.tasks).play().exits(0)
			if c.variants == 1 {
				r.omits("variants")
			} else {
				r.says(fmt.Sprintf("has %d variants", c.variants), "site.yml:", "--run-once=per-variant")
			}
		})
	}
}

const perPlatform = `
  - shell: "echo {{ ansible_architecture }} >>runs; echo built for {{ ansible_architecture }}"
    run_once: true
    register: build
  - copy: {content: "{{ build.stdout }}", dest: "{{ inventory_hostname }}.out"}`

func TestRunOnceModes(t *testing.T) {
	for _, c := range []struct {
		args             []string
		code             int
		runs, third, say string
	}{
		{nil, 0, "x86_64\n", "built for x86_64", "on a1, a2:"},
		{[]string{"--run-once=per-variant"}, 0, "x86_64\naarch64\n", "built for aarch64", "changed: [b1]"},
		{[]string{"--run-once=strict", "-e", "muster_run_once=per-variant"}, 0, "x86_64\naarch64\n", "built for aarch64", "changed: [b1]"},
		{[]string{"--run-once=strict"}, 2, "", "", "on b1:"},
		{[]string{"-e", "muster_run_once=twice"}, 1, "", "", "Use warn, per-variant or strict."},
	} {
		p := mixedFleet(t, perPlatform)
		p.play(c.args...).exits(c.code).says(c.say)
		if runs, third := p.read("runs"), p.read("b1.out"); runs != c.runs || third != c.third {
			t.Errorf("%v: ran for %q and gave b1 %q, want %q and %q", c.args, runs, third, c.runs, c.third)
		}
	}
}

func TestLookingForVariantsFiresNoLookup(t *testing.T) {
	p := mixedFleet(t, `
  - {debug: {msg: "{{ lookup('pipe', 'echo x >>fired') }} {{ ansible_architecture }}"}, run_once: true}`)
	p.play().exits(0)
	if fired := p.read("fired"); fired != "x\n" {
		t.Errorf("the lookup left %q", fired)
	}
}

func TestVariantsAreReportedOnceAndKeepNoLog(t *testing.T) {
	p := mixedFleet(t, `
  - {include_tasks: inner.yml, loop: [1, 2]}`)
	p.write("inner.yml", `- {debug: {msg: "hush {{ ansible_architecture }} {{ item }}"}, run_once: true, no_log: true}`)
	if r := p.play().exits(0).omits("hush x86", "hush aarch"); strings.Count(r.output, "has 2 variants") != 1 {
		t.Errorf("want one warning:\n%s", r.output)
	}
}
