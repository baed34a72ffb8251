package commands

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const exitDrift = 12

// drifting has the hosts a1 to a4, each with a folder of its name for `dir`.
func drifting(t *testing.T, book string, files map[string]string) *project {
	p := newProject(t, files)
	p.write("inventory", "a[1:4]\n[all:vars]\nansible_connection=local\ndir={{ playbook_dir }}/{{ inventory_hostname }}\n")
	p.write("site.yml", book)
	for i := range 4 {
		p.write(fmt.Sprintf("a%d/.keep", i+1), "")
	}
	return p
}

func (p *project) check(args ...string) result {
	p.t.Helper()
	return p.play(append([]string{"--check", "--fail-on-change"}, args...)...)
}

// summary leaves out what the run has printed before it.
func (r result) summary() result {
	r.t.Helper()
	before, after, found := strings.Cut(r.output, "\nDRIFT *")
	if !found {
		r.t.Fatalf("no summary in:\n%s", before)
	}
	_, r.output, _ = strings.Cut(after, "\n")
	return r
}

func (r result) reads(want string) {
	r.t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), r.output); diff != "" {
		r.t.Errorf("-want +got:\n%s", diff)
	}
}

type driftTask struct {
	Name   string
	Groups []struct {
		Hosts                    []string
		Status, Text, Diff, Item string
		Cause                    *struct {
			Name              string
			Unjudged, Guessed bool
		}
	}
}

type driftLine struct {
	Event                                 string
	Hosts                                 int
	Drifted, Unfinished                   []string
	Changes, Handlers, Failures, Unjudged []driftTask
}

// checkAsJSON also makes sure that all of standard output is JSON.
func (p *project) checkAsJSON(args ...string) (found driftLine) {
	p.t.Helper()
	output, _ := p.command(append([]string{"playbook", "-i", "inventory", "site.yml", "-C", "--fail-on-change", "--output=json"}, args...)...).Output()
	for line := range strings.Lines(string(output)) {
		if !json.Valid([]byte(line)) {
			p.t.Fatalf("no JSON: %s", line)
		}
		if strings.Contains(line, `"event":"drift"`) {
			if err := json.Unmarshal([]byte(line), &found); err != nil {
				p.t.Fatal(err)
			}
		}
	}
	return found
}

// causes returns each task's name, with that of its cause after a <, or a <~ if that is guessed.
func causes(tasks []driftTask) string {
	var all []string
	for _, task := range tasks {
		for _, g := range task.Groups {
			if g.Cause == nil {
				all = append(all, task.Name)
			} else {
				all = append(all, task.Name+map[bool]string{false: "<", true: "<~"}[g.Cause.Guessed]+g.Cause.Name)
			}
		}
	}
	return strings.Join(all, " ")
}

func TestDriftIsGroupedByChange(t *testing.T) {
	t.Parallel()
	const book = `- hosts: all
  gather_facts: false
  %s
  tasks:
    - include_tasks: settings.yml
  handlers:
    - {name: Reload, command: "false"}
`
	files := map[string]string{
		"settings.yml": `- {name: "Settings of {{ inventory_hostname }}", copy: {content: "port=80\nid={{ id }}\n", dest: "{{ dir }}/conf"}, notify: Reload}`,
		"a1/conf":      "port=81\nid=1\n", "a2/conf": "port=80\nid=2\n", "a3/conf": "port=81\nid=3\n", "a4/conf": "port=82\nid=4\n",
		"group_vars/all.yml": `id: "{{ inventory_hostname[1] }}"`,
	}
	for _, keyword := range []string{"", "serial: 1", "strategy: free"} {
		p := drifting(t, fmt.Sprintf(book, keyword), files)
		p.check("--diff").exits(exitDrift).summary().says(
			"  [Settings of {{ inventory_hostname }}] at settings.yml:1\n    2 hosts (a1, a3): a", "/conf: +1 -1 lines\n      As on a",
			"      -port=81\n      +port=80\n", "    1 host (a4): a4/conf: +1 -1 lines\n", "      -port=82\n",
			"Handlers that follow from them:\n  [Reload] at site.yml:7\n    3 hosts (a1, a3, a4): notified",
			"\nDrift on 3 of 4 hosts, in 1 task.\n").omits("a2", "judge")
		// Without --diff the groups are the same, and no line of a file is anywhere.
		p.check("-vvv", "--output=compact").exits(exitDrift).omits("port=81", "port=82").summary().says("2 hosts (a1, a3): ", "1 host (a4): ")
		p.check("--limit", "a2").exits(0).summary().reads("No drift on 1 host.\n")
		if got := p.read("a1/conf"); got != files["a1/conf"] {
			t.Errorf("the check has written %q", got)
		}
	}
}

func TestWhatCountsAsDrift(t *testing.T) {
	t.Parallel()
	p := drifting(t, tasks(`
  - {name: Own name, copy: {content: "name {{ inventory_hostname }}\n", dest: "{{ dir }}/name"}}
  - {name: One name, copy: {content: "name a1\n", dest: shared}}
  - {name: Touch, file: {path: "{{ dir }}/.keep", state: touch}}
  - {name: Modes, file: {path: "{{ dir }}/{{ item }}", mode: "0600"}, loop: "{{ ['y', 'x'] if inventory_hostname == 'a1' else ['x', 'y'] }}"}
  - {name: Once, file: {path: once, state: directory}, run_once: true, delegate_to: localhost}
  - {name: Real, command: "true", check_mode: false, when: inventory_hostname == 'a2'}
  - {name: Said to, debug: , changed_when: inventory_hostname == 'a3'}
  - {name: Said not to, copy: {content: a, dest: other}, changed_when: false}
  - {name: Inventory, group_by: {key: some}}`), nil)
	for _, name := range strings.Fields("a1/x a1/y a2/x a2/y a3/x a3/y a4/x a4/y") {
		p.write(name, "")
		mode := map[string]os.FileMode{"a1/x": 0o640, "a2/x": 0o640, "a3/x": 0o666, "a1/y": 0o640}[name]
		if err := os.Chmod(filepath.Join(p.dir, name), mode|0o600); err != nil {
			t.Fatal(err)
		}
	}
	p.check().exits(exitDrift).summary().reads(`
Changes:
  [Own name] at site.yml:4
    4 hosts (a1, a2, a3, a4): a1/name: +1 -0 lines
      As on a1; the others differ only in their own names or in unchanged lines.
  [One name] at site.yml:5
    4 hosts (a1, a2, a3, a4): shared: +1 -0 lines
  [Touch] at site.yml:6
    4 hosts (a1, a2, a3, a4): a1/.keep: atime, mtime, state file -> touch
      As on a1; the others differ only in their own names or in unchanged lines.
  [Modes] at site.yml:7
    2 hosts (a1, a2): (item=x) a1/x: mode 0640 -> 0600
      As on a1; the others differ only in their own names or in unchanged lines.
    1 host (a1): (item=y) a1/y: mode 0640 -> 0600
    1 host (a3): (item=x) a3/x: mode 0666 -> 0600
  [Once] at site.yml:8
    1 host (a1): (on localhost) once: state absent -> directory
  [Real] at site.yml:9
    1 host (a2): changed
      This was done for real, under check_mode: false.
  [Said to] at site.yml:10
    1 host (a3): changed

Drift on 4 of 4 hosts, in 7 tasks. --diff adds the diffs.
`)
}

func TestTheSummaryKeepsSecrets(t *testing.T) {
	t.Parallel()
	files := map[string]string{"password": "sesame", "vault.yml": sealed(t, "login: mark-vault-value", "sesame")}
	for i := range 4 {
		for _, name := range []string{"vaulted", "hushed", "undiffed", "plain"} {
			files[fmt.Sprintf("a%d/%s", i+1, name)] = fmt.Sprintf("login = mark-%s-%d\n", name, i/2)
		}
	}
	p := drifting(t, tasks(`
  - {name: Vaulted, copy: {content: "login = {{ login }}\n", dest: "{{ dir }}/vaulted"}}
  - {name: Hushed, copy: {content: a, dest: "{{ dir }}/{{ item }}"}, loop: [hushed, mark-item-], no_log: true}
  - {name: Undiffed, copy: {content: a, dest: "{{ dir }}/undiffed"}, diff: false}
  - {name: Plain, lineinfile: {path: "{{ dir }}/plain", line: a}, register: plain}
  - debug: {var: plain.diff}
  - {name: Failed, slurp: {src: "/absent/{{ login }}"}, ignore_errors: true}
  - {name: Hushed failure, slurp: {src: "{{ dir }}/mark-item-"}, ignore_errors: true, no_log: true}`), files)
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history", "MUSTER_HISTORY_RESULTS=full", "ANSIBLE_LOG_PATH=log")
	p.holdHistory()
	vault := []string{"-e", "@vault.yml", "--vault-password-file", "password"}
	p.check(append(vault, "-v")...).exits(exitDrift).omits("mark-")
	p.check(append(vault, "-v", "--output=json")...).exits(exitDrift).omits("mark-")
	if log := p.read("log"); strings.Contains(log, "mark-") || !strings.Contains(log, "Drift on 4 of 4 hosts") {
		t.Errorf("the log has:\n%s", log)
	}
	p.keeps("")
	// The groups do not tell which hosts share a secret.
	p.check(append(vault, "--diff")...).exits(exitDrift).summary().omits("mark-vault", "mark-hushed", "mark-item", "mark-undiffed").says(
		"[Vaulted]", "4 hosts", "It may differ between these hosts: secrets are not compared.", "+login = ********\n",
		"[Hushed]", "4 hosts (a1, a2, a3, a4): hidden by no_log\n      It may differ", "[Undiffed]", "4 hosts", "the task has diff: false",
		"[Plain]", " login = mark-plain-0", "[Hushed failure]", "ignored: hidden by no_log\n      Follows from a change not made: [Hushed]")
}

func TestTasksThatCheckModeCannotJudge(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"current", "classic", "next"} {
		p := drifting(t, `- hosts: a1
  gather_facts: false
  ignore_errors: true
  vars: {indirect: "{{ out.stdout }}"}
  tasks:
    - {name: command, command: echo yes, register: out}
    - {name: raw, raw: "true"}
    - {name: tempfile, tempfile: , register: temp}
    - {name: guarded, command: {cmd: "true", creates: site.yml}}
    - {name: guardedScript, script: {cmd: site.yml, creates: /}}
    - {name: ordinary, command: "true", when: false}
    - {name: quiet, debug: {verbosity: 3}}
    - {name: real, command: echo no, check_mode: false, changed_when: false, register: real}
    - {name: byReal, ping: , when: real.stdout == 'yes'}
    - {name: when, ping: , when: indirect == 'yes', register: second}
    - {name: chain, ping: , when: second is not skipped}
    - {name: falseAnyway, ping: , when: [out.stdout == 'yes', 1 == 2]}
    - {name: falseInOne, ping: , when: out.stdout == 'yes' and inventory_hostname == 'a2'}
    - set_fact: {answer: "{{ out.stdout }}", other: plain}
    - {name: fact, ping: , when: answer == 'yes'}
    - {name: otherFact, ping: , when: other == 'yes'}
    - {name: loop, ping: , loop: "{{ out.stdout_lines }}"}
    - {name: emptyLoop, ping: , loop: []}
    - {name: commands, command: "echo {{ item }}", loop: [1, 2], register: outs}
    - {name: items, ping: , loop: "{{ outs.results }}", when: item.stdout == '1'}
    - {name: mode, ping: , when: not ansible_check_mode}
    - {name: modeAndMore, ping: , when: [not ansible_check_mode, 1 == 2]}
    - {name: key, file: {path: "{{ temp.path }}"}}
    - {name: assert, assert: {that: out.stdout == 'yes'}}
    - {name: fail, fail: , when: out.stdout != 'yes'}
    - {name: assertOther, assert: {that: [out.rc == 0, 1 == 2]}}
    - {name: undefined, copy: {content: "{{ out.stdout }}", dest: "{{ absent }}"}}
    - {name: noFile, lineinfile: {path: /absent/file, line: "a{{ out.stdout }}"}, when: out.rc == 0}
    - {name: same, copy: {content: "{{ out.stdout }}", dest: a1/.keep}}
    - {name: differs, copy: {content: "a{{ out.stdout }}", dest: a1/.keep}}
    - {name: anew, ping: , register: out}
    - {name: afterwards, ping: , when: out is failed}
`, nil)
		found := p.checkAsJSON("--compat", profile)
		for name, c := range map[string][2]string{
			"not judged": {causes(found.Unjudged), "command raw tempfile when<command chain<command fact<command loop<command commands items<commands mode " +
				"key<tempfile assert<command fail<command same<command"},
			"failures": {causes(found.Failures), "key<tempfile assert<command fail<command assertOther undefined noFile"},
			"changes":  {causes(found.Changes), "differs<command"},
		} {
			if c[0] != c[1] {
				t.Errorf("%s: %s are\n%s, want\n%s", profile, name, c[0], c[1])
			}
		}
	}
	drifting(t, tasks("  - {name: Look, command: 'true'}"), nil).check().exits(0).summary().reads(`
Not judged:
  [Look] at site.yml:4
    4 hosts (a1, a2, a3, a4): it does not run in check mode

No change was found on 4 hosts, but not everything was checked.
Check mode could not judge 1 task.
`)
}

func TestFailuresThatFollowFromAChangeNotMade(t *testing.T) {
	t.Parallel()
	p := drifting(t, `- hosts: a1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: early, slurp: {src: "{{ dir }}/new/in/my conf"}}
    - {name: folder, file: {path: "{{ dir }}/new/in", state: directory}}
    - {name: copy, copy: {content: a, dest: "{{ dir }}/new/in/my conf"}, register: copied}
    - {name: edit, lineinfile: {path: "{{ dir }}/new/in/my conf", line: b}}
    - {name: link, file: {src: "{{ dir }}/new/in/my conf", dest: "{{ dir }}/link", state: link}}
    - {name: hard, file: {src: "{{ dir }}/new/in/my conf", dest: "{{ dir }}/hard", state: hard}}
    - {name: neverMade, lineinfile: {path: "{{ dir }}/new/in/other", line: b}}
    - {name: longerName, slurp: {src: "{{ dir }}/new/in/my conf.old"}}
    - {name: badOption, lineinfile: {path: "{{ dir }}/new/in/my conf", state: odd}}
    - {name: chdir, command: {cmd: ls, chdir: "{{ dir }}/new"}}
    - {name: download, get_url: {url: "file://{{ dir }}/.keep", dest: "{{ dir }}/new/a.tgz"}}
    - {name: unpack, unarchive: {src: "{{ dir }}/new/a.tgz", dest: "{{ dir }}/new/in", remote_src: true}}
    - {name: member, slurp: {src: "{{ dir }}/new/in/member"}}
    - {name: build, command: {cmd: "true", creates: "{{ dir }}/built"}, delegate_to: localhost}
    - {name: send, copy: {src: "{{ dir }}/built", dest: "{{ dir }}/sent"}}
    - {name: relative, copy: {content: a, dest: a1/near}, changed_when: false}
    - {name: editRelative, replace: {path: a1/near, regexp: a}}
    - {name: key, debug: {msg: "{{ copied.dest }}"}}
    - {stat: {path: "{{ dir }}/new"}, register: look}
    - {name: assert, assert: {that: look.stat.exists}}
    - {name: clear, file: {path: "{{ dir }}/.keep", state: absent}}
    - {name: replace, file: {path: "{{ dir }}/.keep", state: directory}}
    - {name: fail, fail: {msg: Something else}}
`, nil)
	want := "early edit<copy link<copy hard<copy neverMade longerName badOption chdir<folder download<folder unpack<folder member<~unpack " +
		"send<build editRelative<relative key<copy assert<folder replace<clear fail"
	for _, profile := range []string{"current", "classic", "next"} {
		if got := causes(p.checkAsJSON("--compat", profile).Failures); got != want {
			t.Errorf("%s: got\n%s, want\n%s", profile, got, want)
		}
	}
}

func TestTheExitCodeOfACheck(t *testing.T) {
	t.Parallel()
	const (
		change   = "  - {name: Write, copy: {content: a, dest: '{{ dir }}/new'}}\n"
		follows  = "  - {slurp: {src: '{{ dir }}/new'}, when: inventory_hostname == 'a1'}\n"
		fails    = "  - {fail: , when: inventory_hostname == 'a2'}\n"
		unjudged = "  - {command: echo, register: out}\n  - assert: {that: out.stdout == 'a'}\n"
		far      = "  - {ping: , vars: {ansible_connection: ssh, ansible_ssh_executable: ./ssh}, when: inventory_hostname == 'a3'%s}\n"
		later    = "- {hosts: a4, gather_facts: false, tasks: [ping: ]}\n"
	)
	for _, c := range []struct {
		book string
		code int
		says []string
	}{
		{tasks(change + follows), exitDrift, []string{"failed: File not found", "Follows from a change not made: [Write] at site.yml:4", "Not checked to the end: 1 host (a1)."}},
		{tasks(change + follows + fails), 2, []string{"Drift on 4 of 4", "2 hosts (a1, a2)."}},
		{tasks("  - slurp: {src: '{{ dir }}/absent'}"), 2, []string{"4 hosts (a1, a2, a3, a4): failed:", "As on a1; the others differ only in their own names.\n"}},
		{tasks(fails), 2, []string{"but not everything was checked"}},
		{tasks(change + follows + "  - include_tasks: absent.yml"), 2, []string{"4 hosts (a1, a2, a3, a4)."}},
		{tasks(change + "  - {block: [fail: ], rescue: [ping: ]}"), exitDrift, []string{"rescued: Failed as requested"}},
		{tasks("  - {fail: , ignore_errors: true}"), 0, []string{"ignored: Failed as requested", "but not everything was checked"}},
		{tasks(unjudged), 2, []string{"Follows from a task that check mode does not run", "could not judge 2 tasks"}},
		{tasks(change + unjudged), exitDrift, nil},
		{tasks(change + fmt.Sprintf(far, "")), 4, []string{"1 host (a3): unreachable:", "Not checked to the end: 1 host (a3)."}},
		{tasks(fmt.Sprintf(far, ", ignore_unreachable: true")), 0, []string{"but not everything was checked"}},
		{tasks(change+follows) + "  serial: 1\n" + later, exitDrift, []string{"to the end: 4 hosts (a1, a2, a3, a4).", "The run ended early"}},
		{tasks(change+follows) + "  any_errors_fatal: true\n", exitDrift, []string{"to the end: 4 hosts"}},
		{tasks(change + "  - {ping: , changed_when: true, notify: absent}"), 1, []string{"Drift on", "The run ended early"}},
		{"- {hosts: a1, tasks: [{ping: , tags: never}]}", 1, []string{"No host was checked."}},
		{"- {hosts: nobody, tasks: [ping: ]}", 1, []string{"No host was checked.", "Check the inventory"}},
	} {
		drifting(t, c.book, map[string]string{"ssh": "#!/bin/sh\nexit 255\n"}).check().exits(c.code).summary().says(c.says...).omits("No drift")
	}
}

func TestWhereFailOnChangeApplies(t *testing.T) {
	t.Parallel()
	p := drifting(t, tasks("  - copy: {content: a, dest: new}"), nil)
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history")
	p.play("--fail-on-change").exits(5).says("--fail-on-change needs --check")
	p.play("--check").exits(0).omits("DRIFT")
	p.run("adhoc", "all", "-i", "inventory", "-m", "copy", "-a", "content=a dest=new", "-C", "--fail-on-change").exits(exitDrift).says("4 hosts (a1, a2, a3, a4): new: +1 -0")
	p.run("runs", "list", "--label", "drift", "--status", "completed", "--format", "json").says(`"exit_code": 12`).omits(`"exit_code": 0`)
	if p.read("new") != "" {
		t.Error("the file was written")
	}
	p.completes("playbook --fa", "--fail-on-change")

	pull := newPulling(t, t.TempDir())
	flags := []string{"pull", "-d", "work", "-U", "file://" + pull.dir + "/origin", "--check", "--fail-on-change"}
	pull.run(flags...).exits(exitDrift).says("Drift on 1 of 1 host")
	pull.run(append(flags, "-o")...).exits(5).says("--only-if-changed")
}

func TestALargeOrHostileDriftStaysReadable(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"inventory": "a[10:39] ansible_connection=local\n", "long": strings.Repeat("line\n", 500), "odd": "\x1b]0;title\a\r" + strings.Repeat("é", 1000) + "\n",
		"site.yml": tasks(`
  - {name: "Odd\e[2J\nname", copy: {content: "", dest: "{{ item }}"}, loop: [long, odd]}
  - {name: Own, copy: {content: "{{ inventory_hostname[1:] }}", dest: own}}`),
	}
	p := newProject(t, files)
	summary := p.check("--diff").exits(exitDrift).summary().omits("\x1b", "\a", "\r", "\ufffd").says(`[Odd\u001b[2J name]`,
		"30 hosts (a10, a11, a12, a13, a14, a15, a16, a17, a18, a19 and 20 more): (item=long) long: +0 -500 lines", "[403 more lines]",
		`-\u001b]0;title`, "é...\n", "1 host (a29)", "and 10 more on 10 hosts (a30, ")
	if lines := strings.Count(summary.output, "\n"); lines > 300 {
		t.Errorf("the summary has %d lines", lines)
	}
	if got := regexp.MustCompile(`1 host \(`).FindAllString(p.check("-v").summary().says("a38, a39): (item=long)").output, -1); len(got) != 30 {
		t.Errorf("-v lists %d groups", len(got))
	}
	if found := p.checkAsJSON(); found.Hosts != 30 || len(found.Drifted) != 30 || len(found.Changes[1].Groups) != 30 {
		t.Errorf("the JSON has %+v", found)
	}
}
