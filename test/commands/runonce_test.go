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
		"a1.txt":      "amd64", "a2.txt": "amd64", "b1.txt": "arm64",
		"cpu.j2":           "for {{ ansible_architecture }}\n",
		"x86_64-tasks.yml": "[]",
	}
	for host, cpu := range map[string]string{"a1": "x86_64", "a2": "x86_64", "b1": "aarch64"} {
		files["facts/s1_"+host] = fmt.Sprintf(`{"ansible_architecture": %q, "ansible_distribution": "Debian", "ansible_hostname": %q, "ansible_kernel": "6.1.%[2]s"}`, cpu, host)
	}
	return newProject(t, files)
}

func TestWhatCountsAsAVariant(t *testing.T) {
	for _, c := range []struct {
		name, tasks string
		variants    int
	}{
		{"a platform fact", `
  - {command: "true {{ ansible_architecture }}", run_once: true}`, 2},
		{"through ansible_facts and a variable", `
  - {command: "true {{ cpu }}", run_once: true, vars: {cpu: "{{ ansible_facts.architecture[:3] }}"}}`, 2},
		{"through the host's own hostvars", `
  - {command: "true {{ hostvars[inventory_hostname].ansible_architecture }}", run_once: true}`, 2},
		{"through a boolean from set_fact", `
  - set_fact: {arm: "{{ ansible_architecture == 'aarch64' }}"}
  - set_fact: {bits: "{{ 1 if arm else 2 }}"}
  - {command: "true {{ bits }}", run_once: true}`, 2},
		{"through a set_fact that the first host skipped", `
  - {set_fact: {suffix: arm}, when: ansible_architecture == 'aarch64'}
  - {command: "true {{ suffix | default('') }}", run_once: true}`, 2},
		{"through register", `
  - {command: "cat {{ inventory_hostname }}.txt", register: said}
  - {command: "true {{ said.stdout }}", run_once: true}`, 2},
		{"through include_vars", `
  - include_vars: "{{ ansible_architecture }}.yml"
  - {command: "true {{ flavour }}", run_once: true}`, 2},
		{"a version by host name, in set_fact", `
  - set_fact: {version: "{{ {'a1': 1, 'a2': 2, 'b1': 1}[inventory_hostname] }}"}
  - {command: "true {{ version }}", run_once: true}`, 2},
		{"a version from the host's own hostvars, in set_fact", `
  - set_fact: {version: "{{ hostvars[inventory_hostname].mirror }}"}
  - {command: "true {{ version }}", run_once: true}`, 2},
		{"another variable", `
  - {command: "true {{ mirror }}", run_once: true}`, 2},
		{"a condition that is false on the first host", `
  - {command: "true", when: ansible_architecture == 'aarch64', run_once: true}`, 2},
		{"the same, by a variable", `
  - {command: "true", when: mirror == 'west', run_once: true}`, 2},
		{"the same, by name", `
  - {command: "true", when: inventory_hostname == 'b1', run_once: true}`, 2},
		{"the loop", `
  - {command: "true", with_items: ["{{ ansible_architecture }}"], run_once: true}`, 2},
		{"beside a lookup", `
  - {command: "true {{ lookup('pipe', 'true') }}{{ ansible_architecture }}", run_once: true}`, 2},
		{"the environment", `
  - {command: "true", environment: {GOARCH: "{{ ansible_architecture }}"}, run_once: true}`, 2},
		{"a template's file", `
  - {template: {src: cpu.j2, dest: out}, run_once: true}`, 2},
		{"the file of an include", `
  - {include_tasks: "{{ ansible_architecture }}-tasks.yml", run_once: true}`, 2},
		{"any difference in a download", `
  - {get_url: {url: "file:///{{ mirror }}", dest: out}, run_once: true, ignore_errors: true}`, 2},

		{"debug", `
  - {debug: {msg: "{{ ansible_architecture }}"}, run_once: true}`, 1},
		{"the host's name", `
  - {command: "echo migrate {{ inventory_hostname }} {{ ansible_host }} {{ ansible_hostname }} a2", run_once: true}`, 1},
		{"the name beside a fact that all share", `
  - set_fact: {label: "{{ inventory_hostname }}-{{ ansible_distribution }}"}
  - {command: "true {{ label }} {{ inventory_hostname }} {{ ansible_distribution }}", run_once: true}`, 1},
		{"the name in a condition", `
  - {command: "true", when: "inventory_hostname == 'a1' and ansible_architecture is defined", run_once: true}`, 1},
		{"the name in a download", `
  - set_fact: {place: "out-{{ ansible_host }}"}
  - {get_url: {url: "file:///none", dest: "{{ place }}{{ inventory_hostname }}"}, run_once: true, ignore_errors: true}`, 1},
		{"a variable that only the first host has", `
  - {set_fact: {leader: 1}, when: inventory_hostname == 'a1'}
  - {command: "true {{ leader }}", run_once: true}`, 1},
		{"a task that no host runs", `
  - {command: "true {{ ansible_architecture }}", when: false, run_once: true}`, 1},
		{"a survey of all hosts", `
  - {command: "true {{ ansible_play_hosts | map('extract', hostvars, 'ansible_architecture') }}", run_once: true}`, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := mixedFleet(t, c.tasks).play("--run-once=warn").exits(0)
			if c.variants == 1 {
				r.omits("variants")
			} else {
				r.says(fmt.Sprintf("has %d variants", c.variants), "site.yml:", "muster_run_once")
			}
		})
	}
}

const perPlatform = `
  - shell: "echo {{ ansible_architecture }} >>runs; echo built for {{ ansible_architecture }}"
    run_once: true
    register: build
    vars: {%s}
  - copy: {content: "{{ build.stdout }}", dest: "{{ inventory_hostname }}.out"}`

func TestACommandRepeatsOnlyIfItAsks(t *testing.T) {
	const once, twice, asks = "x86_64\n", "x86_64\naarch64\n", "muster_run_once: per-variant"
	for _, c := range []struct {
		vars             string
		args             []string
		code             int
		runs, third, say string
	}{
		{"", nil, 0, once, "built for x86_64", "on a1, a2:"},
		{"", []string{"--run-once=warn"}, 0, once, "built for x86_64", "on a1, a2:"},
		{"", []string{"--run-once=per-variant"}, 0, once, "built for x86_64", "on a1, a2:"},
		{"", []string{"-e", "muster_run_once=per-variant"}, 0, once, "built for x86_64", "on a1, a2:"},
		{asks, nil, 0, twice, "built for aarch64", "changed: [b1]"},
		{asks, []string{"--run-once=strict"}, 0, twice, "built for aarch64", "changed: [b1]"},
		{asks, []string{"-e", "muster_run_once=warn"}, 0, once, "built for x86_64", "on b1:"},
		{"", []string{"--run-once=strict"}, 2, "", "", "on b1:"},
		{"", []string{"-e", "muster_run_once=twice"}, 1, "", "", "Use warn, per-variant or strict."},
	} {
		p := mixedFleet(t, fmt.Sprintf(perPlatform, c.vars))
		p.play(c.args...).exits(c.code).says(c.say)
		if runs, third := p.read("runs"), p.read("b1.out"); runs != c.runs || third != c.third {
			t.Errorf("%q %v: ran for %q and gave b1 %q, want %q and %q", c.vars, c.args, runs, third, c.runs, c.third)
		}
	}
}

func TestStrictLetsOtherDifferencesPass(t *testing.T) {
	mixedFleet(t, `
  - {command: "true {{ mirror }}", run_once: true}`).play("--run-once=strict").exits(0).says("has 2 variants")
}

// gives checks what the hosts a1, a2 and b1 have been given. "" stands for nothing.
func (p *project) gives(want ...string) {
	p.t.Helper()
	for i, host := range []string{"a1", "a2", "b1"} {
		if got := strings.TrimSpace(p.read(host + ".out")); got != want[i] {
			p.t.Errorf("%s has %q, want %q", host, got, want[i])
		}
	}
}

func TestWhichVariablesAreSetForEachVariant(t *testing.T) {
	const deliver = `
  - copy: {content: "{{ it | default('unset') }}", dest: "{{ inventory_hostname }}.out"}`
	for _, c := range []struct {
		name, tasks string
		warns       bool
		want        []string
	}{
		{"the architecture", `
  - {set_fact: {it: "{{ ansible_architecture }}"}, run_once: true}`, false, []string{"x86_64", "x86_64", "aarch64"}},
		{"what uname printed", `
  - {command: "cat {{ inventory_hostname }}.txt", register: uname}
  - set_fact: {lean: "{{ uname.stdout == 'arm64' }}"}
  - {set_fact: {it: "{{ 'lean' if lean else 'wide' }}"}, run_once: true}`, false, []string{"wide", "wide", "lean"}},
		{"a table by host name", `
  - {set_fact: {it: "{{ {'a1': 'amd64', 'a2': 'amd64', 'b1': 'arm64'}[inventory_hostname] }}"}, run_once: true}`, false, []string{"amd64", "amd64", "arm64"}},
		{"one task for each platform", `
  - {set_fact: {it: lean}, when: ansible_architecture == 'aarch64', run_once: true}
  - {set_fact: {it: wide}, when: ansible_architecture == 'x86_64', run_once: true}`, false, []string{"wide", "wide", "lean"}},
		{"include_vars", `
  - {include_vars: "{{ ansible_architecture }}.yml", run_once: true}
  - set_fact: {it: "{{ flavour }}"}`, false, []string{"wide", "wide", "lean"}},
		{"the first host's version", `
  - {set_fact: {it: "{{ mirror }}"}, run_once: true}`, true, []string{"east", "east", "east"}},
		{"the first host's name beside the architecture", `
  - {set_fact: {leader: "{{ inventory_hostname }}", cpu: "{{ ansible_architecture }}"}, run_once: true}
  - set_fact: {it: "{{ leader }} {{ cpu }}"}`, false, []string{"a1 x86_64", "a1 x86_64", "a1 aarch64"}},
		{"a command's lookup beside the architecture", `
  - {set_fact: {count: "{{ lookup('pipe', 'echo x >>fired; cat fired') }}", cpu: "{{ ansible_architecture }}"}, run_once: true}
  - set_fact: {it: "{{ count }} {{ cpu }}"}`, false, []string{"x x86_64", "x x86_64", "x aarch64"}},
		{"the variables of a delegate", `
  - {set_fact: {cpu: "{{ ansible_architecture }}"}, run_once: true, delegate_to: localhost, delegate_facts: true}
  - set_fact: {it: "{{ hostvars.localhost.cpu }}"}`, true, []string{"x86_64", "x86_64", "x86_64"}},
		{"a token that was made under a condition on the system", `
  - {command: "echo {{ mirror }}", register: token, when: ansible_distribution == 'Debian'}
  - {set_fact: {copied: "{{ token.stdout }}"}, when: ansible_distribution == 'Debian'}
  - {set_fact: {it: "{{ token.stdout }} {{ copied }}"}, run_once: true}`, true, []string{"east east", "east east", "east east"}},
		{"the kernel, through a variable", `
  - set_fact: {headers: "headers-{{ ansible_kernel }}"}
  - {set_fact: {it: "{{ headers }}"}, run_once: true}`, false, []string{"headers-6.1.a1", "headers-6.1.a2", "headers-6.1.b1"}},
		{"a random value with the architecture in it", `
  - {set_fact: {it: "{{ [ansible_architecture] | random }}"}, run_once: true}`, true, []string{"x86_64", "x86_64", "x86_64"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := mixedFleet(t, c.tasks+deliver)
			if r := p.play().exits(0); strings.Contains(r.output, "variants") != c.warns {
				t.Errorf("want a warning: %v\n%s", c.warns, r.output)
			}
			p.gives(c.want...)
		})
	}
}

func TestAnAssertionWithNoDownloadAroundItRunsOnce(t *testing.T) {
	mixedFleet(t, `
  - {assert: {that: "ansible_architecture == 'x86_64'"}, run_once: true}`).play().exits(0)
}

func TestACheckDoesNotFollowTheConditionOfADownload(t *testing.T) {
	mixedFleet(t, `
  - {get_url: {url: "file://{{ playbook_dir }}/a1.txt", dest: out}, when: mirror == 'west', run_once: true}
  - {fail: {msg: west}, when: mirror == 'west', run_once: true}`).play().exits(0)
}

func TestLookingForVariantsFiresNoLookup(t *testing.T) {
	p := mixedFleet(t, `
  - {command: "true {{ lookup('pipe', 'echo x >>fired') }} {{ ansible_architecture }}", run_once: true}`)
	p.play().exits(0)
	if fired := p.read("fired"); fired != "x\n" {
		t.Errorf("the lookup left %q", fired)
	}
}

func TestVariantsAreReportedOnceAndKeepNoLog(t *testing.T) {
	p := mixedFleet(t, `
  - {include_tasks: inner.yml, loop: [1, 2]}`)
	p.write("inner.yml", `- {command: "true hush {{ ansible_architecture }} {{ item }}", run_once: true, no_log: true}`)
	if r := p.play().exits(0).omits("hush x86", "hush aarch"); strings.Count(r.output, "has 2 variants") != 1 {
		t.Errorf("want one warning:\n%s", r.output)
	}
}

func TestTheWarningNamesVariablesAndQuotesOnlyPlatformsAndVersions(t *testing.T) {
	mixedFleet(t, `
  - set_fact: {licence: "hush-{{ mirror }}", release: "{{ '1.2' if mirror == 'east' else '1.3' }}"}
    no_log: true
  - {command: "true {{ licence }} {{ release }} {{ ansible_architecture }}", run_once: true}`).play().exits(0).
		says("on a2:", "arguments: from licence, release=1.3, ansible_architecture=x86_64").omits("hush-east", "hush-west")
}

func TestLookingForVariantsFindsNoPassword(t *testing.T) {
	p := mixedFleet(t, `
  - command: "true {{ ansible_user | default('') }} {{ inventory_hostname }}"
    run_once: true
    vars: {ansible_become_pass: "{{ lookup('pipe', 'echo x >>asked-' + inventory_hostname) }}"}`)
	if p.play().exits(0); p.read("asked-a2") != "" {
		t.Error("the lookup ran for a host that does not run the task")
	}
}
