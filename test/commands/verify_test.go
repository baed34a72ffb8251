package commands

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

// The variable `planted` is true only under muster, which the lookup's shell has as its parent.
const verifyInventory = `solo ansible_connection=local ansible_python_interpreter=/usr/bin/python3
[all:vars]
planted="{{ 'muster' in lookup('pipe', 'cat /proc/$PPID/comm') }}"
`

func besideAnsible(t *testing.T, bin string, files map[string]string) *project {
	t.Helper()
	p := newProject(t, files)
	p.write("inventory", verifyInventory)
	p.env = append(p.env, "PATH=/usr/bin:/bin", "MUSTER_ANSIBLE_PYTHON="+bin+"/python", "ANSIBLE_REMOTE_TMP="+t.TempDir())
	return p
}

func (p *project) verify(args ...string) result {
	p.t.Helper()
	return p.run(append([]string{"verify", "-i", "inventory", "site.yml"}, args...)...)
}

func TestVerifyAgreesWithEachRelease(t *testing.T) {
	t.Parallel()
	for name, bin := range map[string]string{"current": testenv.Ansible(t), "classic": testenv.ClassicAnsible(t), "debian": testenv.DebianAnsible(t), "next": testenv.NextAnsible(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := besideAnsible(t, bin, map[string]string{
				"roles/r/meta/main.yml":  "argument_specs: {main: {options: {x: {type: int}}}}\n",
				"roles/r/tasks/main.yml": "- assert: {that: 'x == 4'}\n",
				"inc.yml":                "- debug: msg={{ item }}\n",
				"site.yml": `- hosts: all
  gather_facts: false
  module_defaults: {copy: {mode: "0600"}}
  roles: [{role: r, x: 4}]
  tasks:
  - copy: {dest: out, content: "{{ ['b', 'a', 'c'] | union([given, 'y']) | join }}", owner: "{{ omit }}"}
    notify: tell
  - {include_tasks: inc.yml, loop: [1, 2], when: item == 2}
  - {group_by: key=new}
  - set_fact: {"{{ given }}_name": "{{ ansible_check_mode }}"}
  - {fail: , tags: unwanted}
  handlers: [{name: tell, debug: }]
`,
			})
			p.verify("-e", "given=z", "--skip-tags", "unwanted").exits(0).says("Compared 8 results of 8 tasks on 1 host.", "took", "The engines agree.")
			if p.read("out") != "" {
				t.Error("a file was written")
			}
		})
	}
}

func TestVerifyCatchesPlantedDifferences(t *testing.T) {
	t.Parallel()
	p := besideAnsible(t, testenv.Ansible(t), map[string]string{
		"conf.j2": "made {{ now().timestamp() }}\nport {{ 80 if planted else 8080 }}\n",
		"site.yml": tasks(`
  - {debug: {msg: {deep: "{{ [1, planted] }}"}}}
  - {debug: , when: planted}
  - {template: {src: conf.j2, dest: conf}}
  - {debug: {msg: "{{ 1000000000000 | random }}"}}
  - {debug: {msg: same}}
  - {debug: {msg: "{{ item }}"}, loop: "{{ [1, 2, planted] }}"}
  - {fail: {msg: "stop \e[2J"}, when: not planted}
  - {debug: {msg: last}}`),
	})
	cmd := p.command("verify", "-i", "inventory", "site.yml", "--output", "json")
	output, _ := cmd.Output()
	type finding struct {
		File, What, Ansible, Muster, Reason string
		Line                                int
	}
	var report struct {
		Result          string
		Ansible, Muster struct{ Seconds float64 }
		Differences     []finding
		NotCompared     []finding `json:"not_compared"`
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range slices.Concat(report.Differences, report.NotCompared) {
		got = append(got, fmt.Sprintf("%s:%d %s|%s|%s|%s", f.File, f.Line, f.What, f.Ansible, f.Muster, f.Reason))
	}
	want := []string{
		"site.yml:4 args.msg.deep[1]|false|true|",
		"site.yml:5 status|skipped|ok|",
		`site.yml:6 diff.after, line 2|"port 8080\n"|"port 80\n"|`,
		"site.yml:9 item 3, args.msg|false|true|",
		"site.yml:10 status|failed: stop \x1b[2J|skipped|",
		"site.yml:11 status|not reached|ok|",
		":0 exit code|2|0|",
		"site.yml:6 diff.after, line 1|||varies",
		"site.yml:7 args.msg|||varies",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if cmd.ProcessState.ExitCode() != 10 || report.Result != "differ" || report.Ansible.Seconds <= 0 || report.Muster.Seconds <= 0 {
		t.Errorf("exit code %d with %s", cmd.ProcessState.ExitCode(), output)
	}
}

func TestVerifyShowsNoSecret(t *testing.T) {
	t.Parallel()
	p := besideAnsible(t, testenv.Ansible(t), map[string]string{
		"password": "open-sesame\n", "vault.yml": "word: zebrafish\n", "theirs.txt": "walrus-tusk",
		"site.yml": tasks(`
  - include_vars: vault.yml
  - {debug: {msg: "{{ word | upper }} {{ planted }}"}}
  - {debug: {msg: "plain-hush {{ planted }}"}, no_log: true}
  - {debug: {msg: "{{ 'ours' if planted else lookup('file', 'theirs.txt') }}"}}
  - {fail: {msg: "\e[2J"}, when: planted}`),
	})
	p.run("vault", "encrypt", "--vault-password-file", "password", "vault.yml", "theirs.txt").exits(0)
	// A pipe gives its password only once.
	p.runWith("open-sesame\n", "verify", "-i", "inventory", "site.yml", "--vault-password-file", "/dev/stdin").exits(10).
		says("site.yml:5", "args.msg", "may hold a secret", "site.yml:6", "no_log", "site.yml:7", `"ours"`, "site.yml:8", "differ on 4 tasks").
		omits("ZEBRAFISH", "plain-hush", "walrus-tusk", "open-sesame", "\x1b")
}

func TestVerifyNeedsConsent(t *testing.T) {
	t.Parallel()
	p := besideAnsible(t, testenv.Ansible(t), map[string]string{
		"name.txt": "late", "late.yml": "- {name: Late, shell: echo >>late, check_mode: false}\n",
		"site.yml": tasks(`
  - {name: Early, shell: echo >>early, check_mode: false, tags: early}
  - {name: Harmless, set_fact: {a: 1}, check_mode: false}
  - {name: Never, shell: echo >>never, check_mode: false, when: false}
  - {slurp: {src: name.txt}, register: which}
  - include_tasks: "{{ which.content | b64decode }}.yml"`),
	})
	runs := func(want string) {
		t.Helper()
		if got := fmt.Sprint(len(p.read("early")), len(p.read("late")), len(p.read("never"))); got != want {
			t.Errorf("the tasks ran %s times, want %s", got, want)
		}
	}
	p.verify().exits(5).says("really run", "site.yml:4  Early", "--yes").omits("Harmless", "Never", "Running")
	runs("0 0 0")

	p.verify("--skip-tags", "early").exits(5).says("Running muster", "late.yml:1  Late", "--yes").omits("Running ansible")
	runs("0 0 0")

	p.verify("--yes").exits(0).says("site.yml:4  Early", "Running muster", "The engines agree.")
	runs("2 2 0")
}

func TestVerifyHoldsAnsibleToTheConsent(t *testing.T) {
	t.Parallel()
	p := besideAnsible(t, testenv.Ansible(t), map[string]string{
		"ours.yml": "- debug:\n", "theirs.yml": "- {shell: echo >>theirs, check_mode: false}\n",
		"site.yml": `- hosts: all
  gather_facts: false
  vars_prompt: [{name: who, private: false}]
  tasks:
  - {shell: "echo {{ who }} >>named", check_mode: false}
  - include_tasks: "{{ 'ours' if planted else 'theirs' }}.yml"
`,
	})
	cmd := p.command("verify", "-i", "inventory", "site.yml")
	shown := testenv.TypeAt(t, cmd, "who: ", "me\n", "[y/N] ", "y\n")
	result{t, cmd.ProcessState.ExitCode(), shown}.exits(10).says("Not compared", "theirs.yml:1", "needs --yes")
	if got := p.read("named") + p.read("theirs"); got != "me\nme\nme\n" {
		t.Errorf("the tasks wrote %q", got)
	}
}

func TestVerifyProvesNothingOfAnUnreachableHost(t *testing.T) {
	t.Parallel()
	p := besideAnsible(t, testenv.Ansible(t), map[string]string{
		"ssh":         "#!/bin/sh\necho no route >&2\nexit 255\n",
		"ansible.cfg": "[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = ./facts\n",
		"site.yml":    "- hosts: all\n  gather_subset: ['!all', '!min']\n  tasks: [{fail: }]\n",
	})
	p.write("inventory", "far ansible_ssh_executable=./ssh\n"+verifyInventory)
	p.verify().exits(11).says("Not compared", "[far]", "unreachable", "[solo]", "fails under both", "not all could be compared").omits("again")
	if cached, _ := os.ReadDir(filepath.Join(p.dir, "facts")); len(cached) > 0 {
		t.Error("the runs shared the user's fact cache")
	}
}

func TestVerifyRefuses(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks("  - ping:")})
	p.verify().exits(1).says("no Ansible to compare with", "MUSTER_ANSIBLE_PYTHON")
	p.verify("--step").exits(2).says("--step", "--tags")
	p.verify("--list-tasks").exits(0).says("ping")
}

func TestVerifyGivesBothEnginesTheFlags(t *testing.T) {
	t.Parallel()
	// Not 2.20, which can miss the task to start at.
	p := besideAnsible(t, testenv.ClassicAnsible(t), map[string]string{
		"site.yml": tasks(`
  - {name: Before, fail: }
  - {name: Start, debug: {msg: "{{ [ansible_play_hosts, ansible_forks, ansible_verbosity, ansible_user] }}"}}`),
	})
	p.write("inventory", "[all]\nh[1:4]\n[all:vars]\nansible_connection=local\nansible_python_interpreter=/usr/bin/python3\n")
	p.verify("--slice", "1/2", "--forks", "all", "--start-at-task", "Start", "-u", "someone", "-v").exits(0).
		says("TASK [Start]", "Compared 2 results of 1 task on 2 hosts", "The engines agree.")
}
