package commands

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/record/history"
)

// recordedProject keeps its history open, so that the write-ahead log stays to be searched.
func recordedProject(t *testing.T, files map[string]string) *project {
	p := newProject(t, files)
	p.write("inventory", oneHost)
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history")
	p.holdHistory()
	return p
}

func (p *project) holdHistory() {
	store, err := history.Open(filepath.Join(p.dir, "history"))
	if err == nil {
		_, err = store.Runs(history.RunFilter{})
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { store.Close() })
}

// historyBytes reads the files in another process, since closing one here would drop the locks on it.
func (p *project) historyBytes() string {
	cmd := p.command()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "for file in history/* history/*/*; do [ ! -f $file ] || cat $file; done"}
	data, err := cmd.Output()
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

// keeps checks that the marks in the history's files, and in all that can be made of them, are just these.
func (p *project) keeps(want string) {
	p.t.Helper()
	for name, text := range map[string]string{
		"files":  p.historyBytes(),
		"export": p.run("runs", "export").exits(0).output + p.run("runs", "export", "--format=junit").output + p.run("runs", "show", "--format=json").output,
	} {
		var found []string
		for _, match := range regexp.MustCompile(`mark-([a-z]+)-`).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		slices.Sort(found)
		if got := strings.Join(slices.Compact(found), " "); got != want {
			p.t.Errorf("the history's %s hold\n%s, want\n%s", name, got, want)
		}
	}
}

func resultsProject(t *testing.T) *project {
	return recordedProject(t, map[string]string{
		"key": "mark-registered-\n", "conf": "mark-far-\n1\n2\n3\n4\n5\n6\n7\n8\nmark-before-\n", "new": "mark-far-\n1\n2\n3\n4\n5\n6\n7\n8\nmark-after-\n",
		"vars.yml": `{said: mark-debug-, fact: mark-fact-, failure: mark-failure-, skipped: mark-skipped-, argument: mark-argument-,
			people: [{name: mark-label-, pin: mark-item-}]}`,
		"site.yml": `
- hosts: all
  vars_files: [vars.yml]
  gather_subset: [min]
  tasks:
    - {command: cat key, register: key}
    - debug: {msg: "{{ said }}"}
    - debug: {msg: "{{ key.stdout }}", verbosity: 4}
    - set_fact: {architecture: "{{ fact }}", ansible_kernel: "{{ fact }}", cacheable: true}
    - {shell: "echo {{ failure }}; false", ignore_errors: true}
    - {command: "true {{ item.pin }}", loop: "{{ people }}", loop_control: {label: "{{ item.name }}"}}
    - {command: "{{ item.0 }} {{ item.1 }}", loop: [["true", "{{ argument }}"], ["false", ""]], loop_control: {label: x}, ignore_errors: true}
    - {ping: , loop: ["{{ skipped }}"], when: false}
    - copy: {src: new, dest: ./conf}
`})
}

func TestTheHistoryKeepsWhatTheConsoleShowed(t *testing.T) {
	const verbose = "argument debug fact failure item label registered skipped"
	for args, want := range map[string]string{
		"":                 "debug failure label skipped",
		"--output=json":    "debug failure label skipped",
		"--output=compact": "failure label",
		"--diff":           "after before debug failure label skipped",
		"--stream":         "debug failure label registered skipped",
		"-v":               verbose,
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			p := resultsProject(t)
			p.play(strings.Fields(args)...).exits(0)
			p.keeps(want)
		})
	}
	t.Run("full", func(t *testing.T) {
		p := resultsProject(t)
		p.env = append(p.env, "MUSTER_HISTORY_RESULTS=full")
		p.play().exits(0)
		p.keeps(verbose)
		p.run("runs", "show", "--details").says("Kept", "full results").omits("history_results")
	})
}

func TestTheHistorySaysWhatItLacks(t *testing.T) {
	p := resultsProject(t)
	p.play().exits(0)
	p.run("runs", "show", "--details").says("what the console showed", "results without details", "history_results = full")
	p.run("runs", "show", "--format=json", "--task=2").says(`"kept": "shown"`, `"kept": "outcome"`)
	p.run("runs", "export").says("vars.yml", "text not kept", "only the outcome was kept", "Only what the console showed was kept")
	p.run("runs", "export", "--format=junit").says(`<property name="kept" value="outcomes, failures and what the console showed">`)

	store, err := history.Open(filepath.Join(p.dir, "history"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var facts map[string]any
	if found, err := store.Facts("solo", 1); err != nil || found == nil || json.Unmarshal(found.Data, &facts) != nil {
		t.Fatalf("the facts are %+v, %v", found, err)
	}
	if facts["ansible_architecture"] == nil || facts["ansible_hostname"] != nil || facts["ansible_user_dir"] != nil {
		t.Errorf("the facts are %v", facts)
	}
}

func TestAnAdHocCommandKeepsItsOutput(t *testing.T) {
	p := recordedProject(t, map[string]string{"key": "mark-printed-"})
	p.run("adhoc", "-i", "inventory", "all", "-a", "cat key").exits(0).says("mark-printed-")
	p.keeps("printed")
}

func TestTheHistoryKeepsNoTextThatNoLogCovers(t *testing.T) {
	quiet := func(mark string) string { return "- {command: 'true mark-" + mark + "-', when: false}\n" }
	p := recordedProject(t, map[string]string{
		"site.yml": `
- hosts: all
  gather_facts: false
  vars_files: [vars.yml]
  vars:
    hide: true
    shared: &shared true mark-aliased-
    rendered: "{{ lookup('template', 'looked-up.j2') }}"
  roles:
    - {role: quiet, no_log: true, word: mark-parameter-}
    - plain
  tasks:
    - command: true mark-task-  # mark-comment-
      no_log: true
      tags: a
      tags: b
    - {command: *shared, no_log: "{{ hide }}"}
    - {command: true mark-unreached-, no_log: yes, tags: never}
    - no_log: true
      block:
        - command: true mark-block-
        - import_tasks: imported.yml
        - include_role: {name: included}
    - include_tasks: twice.yml
    - template: {src: both.j2, dest: ./out}
    - command: sleep 0.3
    - include_tasks: {file: twice.yml, apply: {no_log: true}}
      vars: {word: mark-applied-}
    - {include_tasks: own.yml, no_log: true}
    - {template: {src: both.j2, dest: ./out}, no_log: true}
    - {copy: {content: "{{ rendered }}{{ lookup('file', 'file') }}", dest: ./out}, no_log: true}
    - {debug: , with_template: [looped.j2], no_log: true}
    - template: {src: plain.j2, dest: ./out}
    - {command: true mark-playbook-, no_log: false}
  handlers:
    - {name: restart, command: true mark-handler-, no_log: true}
- hosts: all
  gather_facts: false
  no_log: true
  tasks: [command: true mark-play-]
`,
		"roles/quiet/tasks/main.yml": quiet("role"), "roles/quiet/handlers/main.yml": quiet("rolehandler"),
		"roles/quiet/meta/main.yml": "dependencies: [needed]", "roles/needed/tasks/main.yml": quiet("dependency"),
		"roles/included/tasks/main.yml": quiet("includedrole"),
		"roles/plain/tasks/main.yml":    quiet("tasks"), "roles/plain/handlers/main.yml": quiet("handlers"),
		"roles/plain/defaults/main.yml": "a: mark-defaults-", "group_vars/all": "b: mark-group-",
		"imported.yml": quiet("imported"), "twice.yml": quiet("twice"), "own.yml": quiet("own"),
		"both.j2": "mark-both- {% include 'inner.j2' %}", "inner.j2": "mark-inner-", "looked-up.j2": "mark-lookup-", "looped.j2": "mark-looped-",
		"plain.j2": "mark-template- {{ lookup('file', 'other') }}", "file": "mark-file-", "other": "mark-other-",
		"vars.yml": "c: mark-vars-\nc: again\n", "extra.yml": "d: mark-extra-",
	})
	p.write("inventory", "solo ansible_connection=local e=mark-inventory-\n")
	p.play("-e", "@extra.yml").exits(0)
	p.keeps("handlers playbook tasks template")

	store, err := history.Open(filepath.Join(p.dir, "history"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	text, err := store.Source(1, filepath.Join(p.dir, "site.yml"))
	lines := strings.Split(text, "\n")
	for i, line := range strings.Split(p.read("site.yml"), "\n") {
		if err != nil || strings.Contains(line, "mark-playbook-") && lines[i] != line {
			t.Fatalf("line %d has moved, or %v:\n%s", i+1, err, text)
		}
	}
}

func TestTheSettingNoLogAndABrokenPlaybookLeaveNoText(t *testing.T) {
	p := recordedProject(t, map[string]string{"site.yml": tasks("    - command: true mark-task-\n      no_log: true\n     [")})
	p.play().exits(4)
	p.keeps("")
	p.write("site.yml", tasks("    - command: true mark-task-"))
	p.env = append(p.env, "ANSIBLE_NO_LOG=true")
	p.play().exits(0)
	p.run("adhoc", "-i", "inventory", "all", "-a", "true mark-command-").exits(0)
	p.keeps("")
}

func TestAComparisonTellsThatAFileChangedAndNoMore(t *testing.T) {
	play := func(word string) string { return tasks("    - {command: true " + word + ", no_log: true}") }
	p := recordedProject(t, map[string]string{"site.yml": play("one"), "pin.yml": "pin: 1234\n"})
	twice := func() result {
		p.play("-e", "@pin.yml").exits(0)
		return p.run("runs", "diff").exits(0)
	}
	p.play("-e", "@pin.yml").exits(0)
	twice().says("No differences", "Not compared")

	p.write("pin.yml", "pin: 4321\n")
	p.write("site.yml", play("two"))
	twice().says("pin.yml", "changed", "its text was not kept", "site.yml", "changed", "in text that was not kept").omits("No differences", "inventory")
	sum := sha256.Sum256([]byte(p.read("pin.yml")))
	if kept := p.historyBytes(); strings.Contains(kept, hex.EncodeToString(sum[:8])) || strings.Contains(kept, string(sum[:8])) {
		t.Error("the history holds a plain hash of a variable file")
	}

	if err := os.Remove(filepath.Join(p.dir, "history/history.key")); err != nil {
		t.Fatal(err)
	}
	twice().says("pin.yml", "unknown").omits("No differences")
}

func TestExportsArePrivate(t *testing.T) {
	p := recordedProject(t, map[string]string{"site.yml": tasks("    - ping:"), "old.html": "", "old.xml": "", "redirected": ""})
	p.play().exits(0)
	redirected, err := os.OpenFile(filepath.Join(p.dir, "redirected"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer redirected.Close()
	cmd := p.command("runs", "export")
	if cmd.Stdout = redirected; cmd.Run() != nil {
		t.Error("the export to standard output failed")
	}
	for _, name := range []string{"new.html", "new.xml", "old.html", "old.xml", "redirected"} {
		if name != "redirected" {
			p.run("runs", "export", "-o", name).exits(0)
		}
		if info, err := os.Stat(filepath.Join(p.dir, name)); err != nil || info.Mode() != 0o600 || info.Size() == 0 {
			t.Errorf("%s is %+v, %v", name, info, err)
		}
	}
}

func TestPruningErasesAnOldHistory(t *testing.T) {
	p := firstRelease(t, "MUSTER_HISTORY_DIR=history")
	p.holdHistory()
	if !strings.Contains(p.historyBytes(), "a note") {
		t.Fatal("the sample lacks the text to erase")
	}
	p.run("runs", "prune", "--keep", "0").exits(0).says("Deleted 1 run")
	if kept := p.historyBytes(); strings.Contains(kept, "a note") || strings.Contains(kept, "Fetch the tool") {
		t.Error("the text of a deleted run is still in the history's files")
	}
}

func TestAComparisonPairsTasksByTheirAddresses(t *testing.T) {
	p := recordedProject(t, map[string]string{
		"site.yml": `
- hosts: all
  gather_facts: false
  strategy: "{{ how }}"
  serial: "{{ size }}"
  tasks:
    - {name: Look, debug: {}, when: "inventory_hostname == 'a'"}
    - {name: Look, include_tasks: part.yml, loop: [1, 2]}
`,
		"part.yml": `[{name: Look, debug: {}, changed_when: "item == changes and inventory_hostname == 'b'"}]`,
	})
	p.write("inventory", "a ansible_connection=local\nb ansible_connection=local\n")
	p.play("-e", `{how: linear, size: 2, changes: 0}`).exits(0)
	p.play("-e", `{how: free, size: 2, changes: 0}`).exits(0)
	p.run("runs", "diff").says("No differences")
	p.play("-e", `{how: linear, size: 1, changes: 0}`).exits(0)
	p.run("runs", "diff").says("No differences")
	p.play("-e", `{how: linear, size: 2, changes: 2}`).exits(0)
	p.run("runs", "diff").says("all / Look (3)", "ok=4", "changed=1 ok=3").omits("Look (2)", "added", "removed")
}
