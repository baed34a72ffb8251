package commands

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster/test/testenv"
)

// resumable is a project of three hosts. In its files NOTE(x) is a command that logs x for the host, and GATE(x) one that
// does so too, but fails while there is a file shut-HOST-x.
type resumable struct{ *project }

var shorthand = regexp.MustCompile(`(NOTE|GATE)\(((?:[^()]|\([^()]*\))*)\)`)

func newResumable(t *testing.T, site string, shut ...string) resumable {
	t.Parallel()
	p := resumable{newProject(t, map[string]string{"inventory": "a\nb\nc\n[all:vars]\nansible_connection=local\n"})}
	p.env = append(p.env, "XDG_STATE_HOME="+p.dir+"/state", "XDG_RUNTIME_DIR="+t.TempDir(), "ANSIBLE_GATHERING=explicit")
	p.write("site.yml", site)
	for _, gate := range shut {
		p.write("shut-"+gate, "")
	}
	return p
}

func (p resumable) write(name, text string) {
	p.project.write(name, shorthand.ReplaceAllStringFunc(text, func(call string) string {
		parts := shorthand.FindStringSubmatch(call)
		line := "echo " + parts[2] + " >>log-{{ inventory_hostname }}"
		if parts[1] == "GATE" {
			line = "test ! -e shut-{{ inventory_hostname }}-" + parts[2] + " && " + line
		}
		return `shell: "` + line + `"`
	}))
}

func (p resumable) edit(name, old, now string) {
	p.t.Helper()
	if !strings.Contains(p.read(name), old) {
		p.t.Fatalf("no %q in %s", old, name)
	}
	p.write(name, strings.Replace(p.read(name), old, now, 1))
}

func (p resumable) open(gates ...string) {
	for _, gate := range gates {
		if err := os.Remove(filepath.Join(p.dir, "shut-"+gate)); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p resumable) resume(args ...string) result {
	p.t.Helper()
	return p.play(append(args, "--resume", "last")...)
}

// logged takes what a, b and c are to have logged, or one text for all.
func (p resumable) logged(want ...string) {
	p.t.Helper()
	for i, host := range []string{"a", "b", "c"} {
		if got := strings.Join(strings.Fields(p.read("log-"+host)), " "); got != want[min(i, len(want)-1)] {
			p.t.Errorf("%s has run %q, not %q", host, got, want[min(i, len(want)-1)])
		}
	}
}

func (p resumable) journals() []string {
	found, _ := filepath.Glob(p.dir + "/state/muster/journals/*")
	return found
}

// TestResumingEndsAsAnUndisturbedRun fails a run at gates, which are opened one after another.
func TestResumingEndsAsAnUndisturbedRun(t *testing.T) {
	for name, c := range map[string]struct {
		site, more string
		shut, want []string
	}{
		"registered values, facts and a handler": {site: `
- hosts: all
  tasks:
    - {setup: {gather_subset: min}}
    - {shell: "echo $$", register: pid, notify: Restart}
    - set_fact: {copy: "{{ pid.stdout }}"}
    - GATE(one)
    - GATE(two)
    - NOTE({{ copy == pid.stdout_lines[0] and ansible_facts.system is defined }})
  handlers:
    - {name: Restart, NOTE(restart)}`, shut: []string{"b-one", "b-two", "c-two"}, want: []string{"one two True restart"}},

		"the items of a loop": {site: tasks(`
  - {GATE({{ item }}), loop: [1, 2, 2, 3], register: all}
  - NOTE({{ all.results | map(attribute='item') | join }}{{ all.results | map(attribute='rc') | sum }})`),
			shut: []string{"a-3", "b-2"}, want: []string{"1 2 2 3 12230", "1 3 2 2 12230", "1 2 2 3 12230"}},

		"a looped include": {site: tasks(`  - {include_tasks: more.yml, loop: [x, y, z]}`), more: "- NOTE({{ item }})\n- GATE({{ item }}2)",
			shut: []string{"a-y2", "c-x2"}, want: []string{"x x2 y y2 z z2"}},

		"serial batches in a drawn order": {site: `
- hosts: all
  serial: 1
  order: shuffle
  tasks: [{NOTE(first), notify: Restart}, {GATE(second)}]
  handlers: [{name: Restart, NOTE(restart)}]
- hosts: all
  tasks: [{NOTE(next)}]`, shut: []string{"b-second"}, want: []string{"first second restart next"}},

		"added hosts and groups": {site: `
- hosts: a
  tasks: [{NOTE(make)}, {add_host: {name: b, groups: made, mark: "{{ 99999 | random }}"}}, {set_fact: {mark: "{{ hostvars.b.mark }}"}}, {NOTE(made)}]
- hosts: made:c
  tasks: [{GATE(gate)}, {group_by: {key: through}}]
- hosts: through
  tasks: [{NOTE({{ mark | d == hostvars.a.mark }})}]`, shut: []string{"b-gate"}, want: []string{"make made", "gate True", "gate False"}},

		"run_once after its first host was lost": {site: tasks(`
  - GATE(gate)
  - {shell: "echo once >>log-c; echo $$", run_once: true, register: once}
  - NOTE({{ once.stdout == hostvars.b.once.stdout }})`), shut: []string{"a-gate"}, want: []string{"gate True", "gate True", "gate once True"}},

		"a run_once task that fails": {site: tasks("  - NOTE(before)\n  - {GATE(once), run_once: true}\n  - NOTE(after)"),
			shut: []string{"a-once"}, want: []string{"before once after", "before after"}},

		"any_errors_fatal": {site: "- hosts: all\n  any_errors_fatal: true\n  tasks: [{NOTE(one)}, {GATE(two)}, {NOTE(three)}]",
			shut: []string{"b-two"}, want: []string{"one two three"}},

		"max_fail_percentage": {site: "- hosts: all\n  serial: 2\n  max_fail_percentage: 0\n  tasks: [{GATE(one)}, {NOTE(two)}]",
			shut: []string{"b-one"}, want: []string{"one two"}},

		"the free strategy": {site: "- hosts: all\n  strategy: free\n  tasks: [{NOTE(one), notify: H}, {GATE(two)}, {GATE(three)}]\n  handlers: [{name: H, NOTE(h)}]",
			shut: []string{"a-two", "c-three"}, want: []string{"one two three h"}},

		"a handler that fails": {site: `
- hosts: all
  tasks: [{NOTE(task), notify: [One, Two, Three]}]
  handlers: [{name: One, NOTE(one)}, {name: Two, GATE(two)}, {name: Three, NOTE(three)}]`, shut: []string{"b-two"}, want: []string{"task one two three"}},

		"forced handlers run again only for a later change": {site: `
- hosts: all
  force_handlers: true
  tasks: [{NOTE(task), notify: [One, Two]}, {GATE(gate), notify: Two}]
  handlers: [{name: One, NOTE(one)}, {name: Two, NOTE(two)}]`, shut: []string{"b-gate"},
			want: []string{"task gate one two", "task one two gate two", "task gate one two"}},

		"ignored and rescued failures stay behind": {site: tasks(`
  - {shell: "echo ignored >>log-{{ inventory_hostname }}; false", ignore_errors: true, register: ignored}
  - block: [{shell: "echo body >>log-{{ inventory_hostname }}; exit 7"}]
    rescue: [{GATE(rescue{{ ansible_failed_result.rc }})}]
  - NOTE({{ ignored is failed }})`), shut: []string{"b-rescue7"}, want: []string{"ignored body rescue7 True"}},

		"a rescue that only reports": {site: tasks(`
  - block: [{NOTE(one)}, {GATE(two)}, {NOTE(three)}]
    rescue: [{debug: {msg: Look}}, {fail: {msg: Broken}}]`), shut: []string{"b-two"}, want: []string{"one two three"}},

		"an always section": {site: tasks(`
  - block: [{GATE(one)}, {copy: {content: x, dest: "tmp-{{ inventory_hostname }}"}}]
    always: [{NOTE(always)}, {file: {path: "tmp-{{ inventory_hostname }}", state: absent}}]
  - {stat: {path: "tmp-{{ inventory_hostname }}"}, register: tmp}
  - NOTE({{ tmp.stat.exists }})`), shut: []string{"b-one"}, want: []string{"one always False", "always one False", "one always False"}},

		"what was drawn or looked up": {site: tasks(`
  - set_fact: {drawn: "{{ 999999 | random }}", piped: "{{ lookup('pipe', 'echo pipe >>log-' ~ inventory_hostname) }}"}
  - {copy: {content: "{{ drawn }}", dest: "drawn-{{ inventory_hostname }}"}}
  - {shell: "true {{ now }}", vars: {now: "{{ lookup('pipe', 'echo $$') }}"}}
  - {GATE({{ item[0] }}), with_lines: "echo lines >>log-{{ inventory_hostname }}; echo x$$; echo y$$"}
  - NOTE({{ drawn | string == lookup('file', 'drawn-' ~ inventory_hostname) }})`), shut: []string{"b-y"}, want: []string{"pipe lines x y True"}},

		"a change that came with a failure": {site: `
- hosts: all
  tasks: [{copy: {content: x, dest: "file-{{ inventory_hostname }}"}, failed_when: "('shut-' ~ inventory_hostname ~ '-x') is exists", notify: H}]
  handlers: [{name: H, NOTE(handler)}]`, shut: []string{"b-x"}, want: []string{"handler"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newResumable(t, c.site, c.shut...)
			p.write("more.yml", c.more)
			p.play().exits(2).says("To finish this run", "playbook -i inventory site.yml --resume j")
			for _, gate := range c.shut {
				p.resume().exits(2)
				p.open(gate)
			}
			p.resume().exits(0).omits("To finish")
			p.logged(c.want...)
			if left := p.journals(); left != nil {
				t.Errorf("a completed run has left %q", left)
			}
			p.resume().exits(5).says("no unfinished run")
		})
	}
}

const mendable = `
- hosts: all
  vars_files: [vars.yml]
  tasks:
    - {name: First, NOTE({{ first }})}
    - {name: Settings, template: {src: settings.j2, dest: "settings-{{ inventory_hostname }}"}}
    - {name: Data, copy: {src: data, dest: "data-{{ inventory_hostname }}"}}
    - {name: Never, NOTE(never), when: rare}
    - {name: Derive, set_fact: {derived: "{{ gate }}"}}
    - {name: Broken, GATE({{ item }}), loop: ["{{ 'x' }}", "{{ derived }}"]}
    - {name: Last, NOTE(last)}
`

func newMendable(t *testing.T) resumable {
	p := newResumable(t, mendable, "b-y")
	p.write("vars.yml", "first: one\ngate: 'y'\nrare: false\napp: {port: 80, unused: 1}\n")
	p.write("settings.j2", "{{ app.port }}\n")
	p.write("data", "data\n")
	p.play().exits(2)
	return p
}

func TestWhatHasNotRunMayBeMended(t *testing.T) {
	for name, c := range map[string]struct{ file, old, now, want string }{
		"a variable":            {"vars.yml", "gate: 'y'", "gate: z", "one x z last"},
		"the failed task":       {"site.yml", `Broken, shell: "test !`, `Broken, shell: "true || test !`, "one x y last"},
		"its name and its text": {"site.yml", `Broken, shell: "test !`, `Mended, shell: "true || test !`, "one x y last"},
		"its loop":              {"site.yml", `["{{ 'x' }}", "{{ derived }}"]`, "[w, x]", "one x w last"},
		"a task before it":      {"site.yml", "- {name: Broken", "- shell: rm shut-b-y; echo new >>log-b\n    - {name: Broken", "one x new y last"},
		"its removal":           {"site.yml", "- {name: Broken", "# {name: Broken", "one x last"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newMendable(t)
			p.edit(c.file, c.old, c.now)
			// Neither these nor the lines on which the tasks stand are any part of what has run.
			p.edit("vars.yml", "unused: 1", "unused: 2")
			p.edit("site.yml", "name: First", "name: Renamed, tags: [new]")
			p.resume().exits(0).says("Resuming run j", "'Broken' (site.yml:10:7) on b", "on a, c: it", "PLAY RECAP").omits("TASK [Renamed]", "TASK [Derive]")
			p.logged("one x y last", c.want, "one x y last")
		})
	}
}

func TestALaterTaskIsMendedOnlyForTheHostsThatGoOn(t *testing.T) {
	p := newMendable(t)
	p.open("b-y")
	p.edit("site.yml", "echo last", "echo final")
	p.resume().exits(0).says("[WARNING]: 'Last' (site.yml:11:7) on a, c: it has been edited")
	p.logged("one x y last", "one x y final", "one x y last")
}

func TestAChangeToWhatHasRunIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ file, old, now, says string }{
		"a task":                   {"site.yml", "echo {{ first }}", "echo  {{ first }}", "'First' (site.yml:5:7) on b: it has been edited"},
		"a variable":               {"vars.yml", "first: one", "first: uno", "'First' (site.yml:5:7) on b: its arguments"},
		"a variable that is gone":  {"vars.yml", "first: one", "", "'First' (site.yml:5:7) on b: it needs a variable"},
		"a variable of a template": {"vars.yml", "port: 80", "port: 81", "'Settings' (site.yml:6:7) on b: its arguments or its template"},
		"a template":               {"settings.j2", "{{", "port={{", "settings.j2 has changed"},
		"a copied file":            {"data", "data", "DATA", "'Data' (site.yml:7:7) on b: data has changed"},
		"a condition":              {"vars.yml", "rare: false", "rare: true", "'Never' (site.yml:8:7) on b: it was skipped"},
		"a set_fact":               {"site.yml", "{derived:", "{more: 1, derived:", "'Derive' (site.yml:9:7) on b: it has been edited"},
		"a new task":               {"site.yml", "- {name: Data", "- {name: New, NOTE(new)}\n    - {name: Data", "'New' (site.yml:7:7) on b: it is new"},
		"a removed task":           {"site.yml", "- {name: Data", "# {name: Data", "'Data' (site.yml:7:7) on b: it has been removed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newMendable(t)
			p.edit(c.file, c.old, c.now)
			p.resume().exits(5).says("cannot be resumed, because what it has already run has changed", c.says).omits("PLAY [")
			// Once it has been accepted, it is in the way no more.
			p.resume("--accept-changes").exits(2).says("[WARNING]", c.says)
			p.open("b-y")
			p.resume().exits(0)
			p.logged("one x y last")
		})
	}
}

func TestARenamedPlayIsRefused(t *testing.T) {
	p := newMendable(t)
	p.edit("site.yml", "- hosts: all", "- name: New\n  hosts: all")
	p.resume().exits(5).says("'First'", "its play has been removed or renamed")
	p.logged("one x y last", "one x", "one x y last")
}

func TestThePrintedCommandResumesWithoutShowingVariables(t *testing.T) {
	p := newResumable(t, tasks("  - {NOTE({{ word }}), tags: t}\n  - {GATE(gate), tags: t}\n  - NOTE(untagged)"), "b-gate")
	p.env = append(p.env, "MUSTER_HISTORY=true")
	_, command, _ := strings.Cut(p.play("-e", "word=zebrafish", "-l", "a,b", "--tags=t", "-vD").exits(2).output, "has done:\n")
	result{t, 0, command}.says("--keep-extra-vars", "--resume 1").omits("zebrafish")
	p.play("--resume", "1").exits(5).says("needs a variable that is no longer defined")
	p.play("--resume", "1", "--tags", "other").exits(5).says("--tags is not what run 1 had")
	p.play("--resume", "2", "--tags", "other").exits(5).says("--tags is not what run 1 had")
	p.open("b-gate")
	// The first run's choice of hosts and tasks holds even if it is left out.
	p.play("--resume", "1", "--keep-extra-vars", "--check").exits(0).says("TASK [shell]").omits("[a]", "[c]")
	p.run(strings.Fields(command)[1:]...).exits(0)
	p.logged("zebrafish gate", "zebrafish gate", "")
	p.run("runs", "show", "last", "--format=json").says(`"resumes": 1`)
}

func TestALimitResumesSomeHostsAndKeepsTheRest(t *testing.T) {
	p := newResumable(t, "- hosts: all\n  tasks: [{NOTE(one)}, {GATE(two)}]\n- hosts: all\n  tasks: [{NOTE(three), run_once: true}, {NOTE(four)}]", "a-two", "b-two", "c-two")
	p.play().exits(2)
	p.open("a-two", "b-two", "c-two")
	p.resume("--limit", "b").exits(0).says("To finish this run").omits("--limit", "-l ")
	p.logged("one", "one two three four", "one")
	p.resume().exits(0).omits("To finish")
	p.logged("one two four", "one two three four", "one two four")
}

func TestATaskThatRanWithoutALostHostIsNamed(t *testing.T) {
	p := newResumable(t, tasks("  - GATE(gate)\n  - {name: Count, NOTE({{ ansible_play_hosts | length }})}\n  - GATE(end)\n"+
		"  - {name: Keep, set_fact: {left: '{{ ansible_play_hosts }}'}}"), "b-gate", "b-end")
	p.play().exits(2)
	p.open("b-gate")
	p.resume().exits(2).says("'Count' (site.yml:5:5) on a, c: it ran while other hosts were out of the run")
	p.open("b-end")
	p.resume().exits(0).says("'Keep' (site.yml:7:5) on a, c", "it would set other values").omits("'Count'")
	p.logged("gate 2 end", "gate 3 end", "gate 2 end")
}

func TestAnotherInventoryMustHaveTheSameMachines(t *testing.T) {
	p := newResumable(t, strings.ReplaceAll(tasks("  - {NOTE(one), HERE}\n  - {GATE(two), HERE}"), "HERE", `args: {chdir: "{{ playbook_dir }}"}`), "b-two")
	p.env = append(p.env, "PATH=/usr/bin:/bin")
	p.edit("inventory", "ansible_connection=local", "ansible_ssh_executable="+testenv.FakeSSH(t))
	p.play().exits(2)
	p.open("b-two")
	p.write("production", p.read("inventory")+"ansible_host=127.0.0.2\n")
	p.run("playbook", "-i", "production", "site.yml", "--resume", "last").exits(5).says("cannot be resumed with this inventory")
	p.write("mended", p.read("inventory"))
	p.run("playbook", "-i", "mended", "site.yml", "--resume", "last").exits(0)
	p.logged("one two")
}

func TestCachedFactsAreThoseThatTheRunBeganWith(t *testing.T) {
	p := newResumable(t, `
- hosts: all
  gather_facts: true
  gather_subset: min
  tasks:
    - {NOTE(first), when: seen is undefined}
    - {set_fact: {seen: true, cacheable: true}}
    - GATE(gate)`, "b-gate")
	p.env = append(p.env, "ANSIBLE_GATHERING=smart", "ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=facts")
	p.play().exits(2)
	p.open("b-gate")
	p.resume().exits(0).omits("WARNING")
	p.logged("first gate")
}

func TestEachHostGetsItsOwnVariantAfterResuming(t *testing.T) {
	t.Parallel()
	p, _ := stagingFleet(t, downloadShared+`
  - {assert: {that: "'shut' is not exists"}}
  - {copy: {src: "STAGE/tool", dest: "OUT"}}`)
	p.env = append(p.env, "XDG_RUNTIME_DIR="+t.TempDir())
	p.write("shut", "")
	p.play().exits(2)
	if err := os.Remove(filepath.Join(p.dir, "shut")); err != nil {
		t.Fatal(err)
	}
	p.play("--resume", "last").exits(0).omits("TASK [get_url]")
	p.gives(byCPU...)
}

func TestAPlainRerunWarnsOfHandlersLeftDue(t *testing.T) {
	p := newResumable(t, `
- hosts: all
  tasks: [{copy: {content: x, dest: "file-{{ inventory_hostname }}"}, notify: web}, {GATE(gate)}]
  handlers: [{name: Restart, listen: web, NOTE(restart)}]`, "b-gate", "c-gate")
	p.play().exits(2)
	p.open("b-gate", "c-gate")
	p.play("--limit", "a").exits(0).omits("WARNING")
	p.play("--check").exits(0).says("left handlers due: 'Restart' on b, c")
	p.play().exits(0).says("[WARNING]: Run j", "left handlers due: 'Restart' on b, c", "--resume j")
	p.play().exits(0).omits("WARNING")
	p.resume().exits(5).says("The last run of site.yml has completed", "--resume j")
}

func TestTheFlagsOfResumingAreChecked(t *testing.T) {
	p := newResumable(t, tasks("  - NOTE(one)"))
	p.play("--accept-changes").exits(2).says("only for a run with --resume")
	p.play("--resume", "7").exits(5).says("Run 7 has no journal")
	p.resume("--uncertain", "maybe").exits(2).says("run or done")
	p.resume("--step").exits(2).says("cannot go with --step")
	p.logged("")
	p.play("--u", "nobody").exits(0)
}

func TestTheNameOfAHandlerMayBeMended(t *testing.T) {
	p := newResumable(t, "- hosts: all\n  tasks: [{NOTE(task), notify: Restrat}]\n  handlers: [{name: Restart, NOTE(restart)}]")
	p.play().exits(1).says("was not found", "To finish this run")
	p.edit("site.yml", "Restrat", "Restart")
	p.resume().exits(0)
	p.logged("task restart")
}

func TestAHostThatRanATaskForAllMustStay(t *testing.T) {
	p := newResumable(t, tasks("  - {name: Migrate, NOTE(once), run_once: true}\n  - GATE(gate)"), "a-gate", "b-gate")
	p.play().exits(2)
	p.open("b-gate")
	p.edit("inventory", "a\n", "\n")
	p.resume("--accept-changes").exits(5).says("ran these tasks for all", "'Migrate' (site.yml:4:5) on a", "--limit '!HOST'")
	p.edit("inventory", "\n", "a\n")
	p.resume("--limit", "!a").exits(0)
	p.logged("once", "gate")
}

// Each profile registers in a form of its own.
func TestRegisteredResultsComeBackAsTheyWere(t *testing.T) {
	for _, profile := range []string{"classic", "current", "next"} {
		t.Run(profile, func(t *testing.T) {
			p := newResumable(t, tasks(`
  - {command: "echo {{ item }}", loop: [1, {a: b}], register: loop, changed_when: item == 1, failed_when: false}
  - {command: "false", register: failed, ignore_errors: true, until: false, retries: 1, delay: 0}
  - {command: "true", register: skipped, when: false}
  - {command: "true", register: empty, loop: []}
  - {stat: {path: /}, register: delegated, delegate_to: localhost}
  - {set_fact: {drawn: "{{ drawn | d([]) + [99 | random, now(), 1.5, 2 ** 70, none] }}"}, loop: [1, 2]}
  - {copy: {content: &all "{{ [loop, failed, skipped, empty, delegated, drawn] | string }}", dest: "before-{{ inventory_hostname }}"}}
  - GATE(gate)
  - {copy: {content: *all, dest: "after-{{ inventory_hostname }}"}}`), "b-gate")
			p.play("--compat", profile).exits(2)
			p.open("b-gate")
			p.resume("--compat", profile).exits(0).omits("WARNING")
			if before, after := p.read("before-b"), p.read("after-b"); before != after || !strings.Contains(before, "datetime") {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

func TestABlockThatWasRolledBackIsNotTakenUpInItsMiddle(t *testing.T) {
	p := newResumable(t, tasks("  - block: [{NOTE(deploy)}, {GATE(check)}]\n    rescue: [{NOTE(rollback)}, {fail: {msg: Rolled back}}]"), "b-check")
	p.play().exits(2)
	p.open("b-check")
	p.resume().exits(2).says("'fail' (site.yml:5:", "on b: its rescue section has changed the host", "Rolled back")
	p.logged("deploy check", "deploy rollback", "deploy check")
}

func TestALoopInARenamedIncludeIsNotStartedOver(t *testing.T) {
	p := newResumable(t, tasks("  - {name: Old, include_tasks: more.yml}"), "a-2", "b-2", "c-2")
	p.write("more.yml", "- {name: Loop, GATE({{ item }}), loop: [1, 2]}")
	p.play().exits(2)
	p.edit("site.yml", "Old", "New")
	p.resume().exits(5).says("'Loop' (more.yml:1:3) on a, b, c: it is partly done")
	p.logged("1")
}

func TestAHandlerThatManyRunsLeftDueIsNamedOnce(t *testing.T) {
	p := newResumable(t, "- hosts: all\n  tasks: [{NOTE(task), notify: Restart}, {GATE(gate)}]\n  handlers: [{name: Restart, NOTE(restart)}]", "b-gate")
	p.play().exits(2)
	p.play().exits(2)
	p.open("b-gate")
	if output := p.play().exits(0).output; strings.Count(output, "left handlers due") != 1 {
		t.Error(output)
	}
	p.play().exits(0).omits("WARNING")
}
