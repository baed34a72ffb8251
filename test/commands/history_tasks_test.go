package commands

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/record/history"
)

// shownRun is the answer of `runs show --format json`.
type shownRun struct {
	t *testing.T
	history.Shown
}

func (p *project) shown(run string) shownRun {
	p.t.Helper()
	shown := shownRun{t: p.t}
	if answer := p.run("runs", "show", run, "--format=json"); answer.code == 0 {
		if err := json.Unmarshal([]byte(answer.output), &shown.Shown); err != nil {
			p.t.Fatal(err)
		}
	}
	return shown
}

func (s shownRun) hasTasks(want ...string) {
	s.t.Helper()
	var got []string
	for _, task := range s.Tasks {
		got = append(got, task.Name+": "+task.Outcomes.String())
	}
	if !slices.Equal(got, want) || s.Run.Totals.Tasks != len(want) || s.Run.Totals.Plays != 1 {
		s.t.Errorf("the totals are %+v, and the tasks\n%s", s.Run.Totals, strings.Join(got, "\n"))
	}
}

func (s shownRun) midTask() (hosts []string) {
	for _, m := range s.MidTask {
		hosts = append(hosts, m.Host+" "+m.Status+" "+m.TaskName)
	}
	return hosts
}

// awaitRun asks for the last run until it is as wanted.
func (p *project) awaitRun(wanted func(shownRun) bool) shownRun {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if shown := p.shown("last"); wanted(shown) {
			return shown
		} else if time.Now().After(deadline) {
			p.t.Fatalf("the run is %+v, and the output is:\n%s", shown.Shown, p.read("output"))
		}
	}
}

func (p *project) finds(words string, want ...int64) {
	p.t.Helper()
	var runs []history.Run
	if err := json.Unmarshal([]byte(p.run(append([]string{"runs", "list", "--format=json"}, strings.Fields(words)...)...).output), &runs); err != nil {
		p.t.Fatal(err)
	}
	if !slices.EqualFunc(runs, want, func(run history.Run, id int64) bool { return run.ID == id }) {
		p.t.Errorf("%q finds %+v, want %v", words, runs, want)
	}
}

const threeLocalHosts = "web[1:3] ansible_connection=local\n"

func TestATaskHasOneRowWhateverTheStrategy(t *testing.T) {
	t.Parallel()
	p := recordedProject(t, map[string]string{
		"site.yml": `
- hosts: all
  gather_facts: false
  strategy: "{{ how }}"
  serial: "{{ size }}"
  tasks:
    - {name: "Greet {{ inventory_hostname }}", debug: {}, changed_when: true, notify: Restart}
    - {name: "Install {{ package | d('nginx') }}", debug: {}}
    - {name: Each, include_tasks: part.yml, loop: [1, 2]}
    - {name: Both, include_tasks: "{{ item }}/main.yml", loop: [a, b]}
  handlers: [{name: Restart, debug: {}}]
`,
		"part.yml":   `[{name: "Add {{ item }}", debug: {}, changed_when: true, notify: Restart}, {meta: flush_handlers}]`,
		"a/main.yml": `[{name: Own, debug: {}}]`, "b/main.yml": `[{name: Own, debug: {}}]`,
	})
	p.write("inventory", threeLocalHosts)
	for i, vars := range []string{"how=linear size=3", "how=free size=3", "how=host_pinned size=2", "how=linear size=1"} {
		p.play("-e", vars).exits(0)
		shown := p.shown("last")
		shown.Tasks = slices.DeleteFunc(shown.Tasks, func(t history.Task) bool { return t.Action == "meta" })
		shown.Run.Totals.Tasks--
		shown.hasTasks("Greet {{ inventory_hostname }}: changed=3", "Install nginx: ok=3", "Each: ok=3", "Add {{ item }}: changed=6",
			"Restart: ok=6", "Both: ok=3", "Own: ok=3", "Own: ok=3")
		p.run("runs", "show", "--host=web2").says("web2  Greet web2", "web2  Add 1", "web2  Add 2").omits("Greet web1", "Greet web3")
		if i > 0 {
			p.run("runs", "diff").says("No differences")
		}
	}
	p.run("runs", "export", "--format=junit").says(`"[web2] Greet web2"`, `"[web1] Restart"`, `"[web1] Restart (2)"`).omits("[web2] Greet web1")
	p.play("-e", "how=linear size=3 package=caddy").exits(0)
	p.run("runs", "diff").says(`named "Install nginx", then "Install caddy"`).omits("No differences")
}

func TestAHostsOwnNameForATaskShowsNoSecret(t *testing.T) {
	t.Parallel()
	p := recordedProject(t, map[string]string{
		"password": "sesame", "host_vars/web1": "word: mark-first-", "host_vars/web2": "word: mark-second-",
		"site.yml": tasks(`
    - {name: "Vaulted {{ word | upper | lower }}", debug: {}}
    - {name: "Quiet {{ 'kram' | reverse }}-{{ 'third' if inventory_hostname == 'web2' }}-", debug: {}, no_log: true}
    - {name: "Effect {{ lookup('pipe', 'echo x >>effects; echo ' + inventory_hostname) }}", debug: {}}`),
	})
	p.write("inventory", "web[1:2] ansible_connection=local\n")
	p.run("vault", "encrypt", "--vault-password-file=password", "host_vars/web1", "host_vars/web2").exits(0)
	p.play("--vault-password-file=password").exits(0)
	p.keeps("")
	p.holds("effects", "x\n")
	p.run("runs", "show", "--host=web2").says("web2  Vaulted", "web2  Quiet {{", "web2  Effect {{")
}

func TestEveryFailureSaysWhy(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{`command: echo ERROR, register: r, failed_when: ["'ERROR' in r.stdout", r.rc == 0]`, "failed_when was true: 'ERROR' in r.stdout and r.rc == 0"},
		{`shell: "echo oops >&2", failed_when: true`, "failed_when was true: True; oops"},
		{`debug: {msg: fine}, failed_when: 1 == 1`, "failed_when was true: 1 == 1; fine"},
		{`debug: {msg: fine}, failed_when: absent`, "'absent' is undefined"},
		{`ping: , changed_when: absent`, "'absent' is undefined"},
		{`command: "true", register: r, until: r.rc == 1, retries: 1, delay: 0`, "until was still false: r.rc == 1"},
		{`assert: {that: [1 == 1, 1 == 2]}`, "Assertion failed: 1 == 2"},
		{`ping: , loop: [a, b, c], failed_when: item != 'a'`, "item b, the first of 2 items that failed: failed_when was true: item != 'a'"},
		{`fail: {msg: "no {{ item.n }}"}, loop: [{n: 1, pin: 2}], loop_control: {label: one}`, "item one: no 1"},
		{`fail: {msg: ""}`, "gave no reason"},
		{`command: "true", failed_when: "'mark-condition-' != ''", no_log: true`, "failed_when was true; the output has been hidden"},
		{`command: "false", loop: [mark-item-], no_log: true`, "the output has been hidden"},
	}
	var list string
	for _, c := range cases {
		list += "\n    - {ignore_errors: true, " + c[0] + "}"
	}
	for _, kept := range []string{"shown", "full"} {
		p := recordedProject(t, map[string]string{"site.yml": tasks(list + "\n    - include_tasks: absent.yml")})
		p.env = append(p.env, "MUSTER_HISTORY_RESULTS="+kept)
		p.play().exits(2)
		p.keeps("")
		results := p.shown("last").Results
		for i, c := range cases {
			if !strings.Contains(results[i].Message, c[1]) {
				t.Errorf("%s, %s: the message is %q", kept, c[0], results[i].Message)
			}
		}
		if last := results[len(results)-1]; last.Status != "failed" || !strings.Contains(last.Message, "absent.yml") {
			t.Errorf("%s: a missing include gives %+v", kept, last)
		}
	}
}

// heldRun starts a run in which web1 gets through a task that holds the other hosts.
func heldRun(t *testing.T, inventory string, args ...string) running {
	// A held command writes nothing once it has started, and ends when the project is removed.
	p := newProject(t, map[string]string{"inventory": inventory, "site.yml": tasks(`
    - name: Hold {{ inventory_hostname }}
      shell: "[ {{ inventory_hostname }} = web1 ] || { echo x >>started; while [ -e site.yml -a ! -e go ]; do sleep 0.05; done; }"`)})
	p.env = append(p.env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history")
	return p.start(args...)
}

func TestARunThatIsStoppedShowsWhoWasInMidTask(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(running){
		"killed": func(r running) { r.signal(syscall.SIGKILL) },
		"interrupted": func(r running) {
			r.signal(syscall.SIGINT)
			r.await("output", "Interrupted", 1)
			r.signal(syscall.SIGINT)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := heldRun(t, threeLocalHosts)
			r.await("started", "x", 2)
			live := r.awaitRun(func(s shownRun) bool {
				return slices.Equal(s.midTask(), []string{"web2 running Hold web2", "web3 running Hold web3"}) && s.Tasks[0].Duration > 0.3
			})
			r.run("runs", "show").says("changed=1 running", "IN MID-TASK", "running", "web2", "Hold web2")
			r.awaitRecorder()
			stop(r)
			r.wait()
			dead := r.awaitRun(func(s shownRun) bool { return s.Run.Status == "interrupted" })
			if want := []string{"web2 interrupted Hold web2", "web3 interrupted Hold web3"}; !slices.Equal(dead.midTask(), want) {
				t.Errorf("in mid-task: %q", dead.midTask())
			}
			if task := dead.Tasks[0]; dead.Run.Duration < live.Run.Duration || task.Duration <= 0.3 || task.Unfinished != "interrupted" {
				t.Errorf("the run took %s, after %s while it ran, and the task is %+v", dead.Run.Duration, live.Run.Duration, task)
			}
			if again := r.shown("last"); again.Run.Duration != dead.Run.Duration || again.Tasks[0].Duration != dead.Tasks[0].Duration {
				t.Error("the run still grows")
			}
			r.run("runs", "export", "--format=junit").says(`errors="2"`, "[web2] Hold web2", "which is interrupted")
		})
	}
}

// awaitRecorder returns once all that has happened is in the history. A run touches its lock before each write.
func (p *project) awaitRecorder() {
	for range 2 {
		now := time.Now()
		p.awaitRun(func(shownRun) bool {
			locks, _ := filepath.Glob(filepath.Join(p.dir, "history/running-*"))
			info, err := os.Stat(strings.Join(locks, ""))
			return err == nil && info.ModTime().After(now)
		})
	}
}

func TestAHostThatWaitsForAForkIsNotInMidTask(t *testing.T) {
	t.Parallel()
	r := heldRun(t, "web[2:9] ansible_connection=local\n", "--output=json")
	r.await("started", "x", 5)
	r.await("output", "host_started", 8)
	r.awaitRecorder()
	r.awaitRun(func(s shownRun) bool { return len(s.MidTask) == 5 })
	r.signal(syscall.SIGINT)
	r.await("output", "Interrupted", 1)
	r.write("go", "")
	r.wait()
	if shown := r.shown("last"); len(shown.MidTask) != 0 || shown.Tasks[0].Outcomes.String() != "changed=5" || shown.Tasks[0].Unfinished != "" {
		t.Errorf("after the hosts have finished: %+v", shown.Shown)
	}
}
