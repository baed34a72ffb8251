package commands

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/test/testenv"
)

// hangs is a command that logs its item, and for the second waits until there is a file `go`.
const hangs = `shell: "echo {{ item }} >>log-{{ inventory_hostname }}; {% if item == 2 %}touch begun; until test -e go; do sleep 0.02; done; touch ended{% endif %}"`

func (p resumable) await(name string) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(p.dir, name)); err == nil {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("there is no %s", name)
		}
	}
}

// startHanging returns once host a is within the second item.
func startHanging(t *testing.T) (resumable, *exec.Cmd) {
	p := newResumable(t, `
- hosts: a
  tasks:
    - {NOTE(before), notify: Restart}
    - {name: Hang, `+hangs+`, loop: [1, 2, 3], register: all}
    - NOTE({{ all.results[1].rc }})
  handlers: [{name: Restart, NOTE(restart)}]`)
	cmd := p.command("playbook", "-i", "inventory", "site.yml")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.write("go", "") })
	p.await("begun")
	return p, cmd
}

func TestACommandUnderWayAtAKillNeedsConsent(t *testing.T) {
	for consent, want := range map[string]string{"done": "before 1 2 3 0 restart", "1=run": "before 1 2 2 3 0 restart"} {
		t.Run(consent, func(t *testing.T) {
			p, cmd := startHanging(t)
			p.resume().exits(5).says("it is still running")
			_, _ = cmd.Process.Kill(), cmd.Wait()
			p.write("go", "")
			p.await("ended")
			p.play("--check").says("left handlers due: 'Restart' on a")
			p.resume().exits(5).says("uncertain", "1. 'Hang' (site.yml:5:7) on a, item 2 of its loop", "--uncertain=run").omits("2. ")
			p.resume("--uncertain", "b=run").exits(5).says("neither the number nor the host")
			p.logged("before 1 2", "")
			p.resume("--uncertain", consent).exits(0).omits("item=1")
			p.logged(want, "")
		})
	}
}

func TestACommandWhoseLinkWentIsUncertain(t *testing.T) {
	p := newResumable(t, tasks(`
  - {name: Cut, shell: "echo cut >>{{ playbook_dir }}/log-b; kill -9 $PPID", when: inventory_hostname == 'b'}
  - {NOTE(after), args: {chdir: "{{ playbook_dir }}"}}`))
	p.env = append(p.env, "PATH=/usr/bin:/bin")
	p.edit("inventory", "ansible_connection=local", "ansible_ssh_executable="+testenv.FakeSSH(t))
	p.play().exits(4).says("It is uncertain whether these commands ran", "'Cut' (site.yml:4:5) on b", "To finish this run")
	p.resume().exits(5).says("1. 'Cut' (site.yml:4:5) on b")
	p.resume("--uncertain", "b=done").exits(0).says("changed: [b]")
	p.logged("after", "cut after", "after")
}

func TestAnInterruptLeavesNothingUncertain(t *testing.T) {
	p, cmd := startHanging(t)
	_ = cmd.Process.Signal(syscall.SIGINT)
	p.write("go", "")
	// The signal may come too late to stop the run.
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 0 {
		p.resume().exits(0)
	}
	p.logged("before 1 2 3 0 restart", "")
}

const withSecrets = `
- hosts: a
  tasks:
    - {shell: "echo made-$$-{{ lookup('password', 'generated length=20 chars=ascii_letters') }}", register: token, no_log: true}
    - GATE(gate)
    - {command: "echo {{ token.stdout }}"}
    - {copy: {content: "{{ token.stdout }}", dest: token}}`

func (p resumable) stateHas(text string) (found bool) {
	_ = filepath.WalkDir(p.dir+"/state", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		found = found || bytes.Contains(content, []byte(text))
		return nil
	})
	return found
}

func TestTheJournalOpensOnlyWithItsKey(t *testing.T) {
	for name, c := range map[string]struct {
		first, wrong, right []string
		help                string
	}{
		"the runtime folder": {wrong: []string{"XDG_RUNTIME_DIR=DIR/other"}, help: "runtime folder"},
		"a key file": {
			first: []string{"MUSTER_JOURNAL_KEY_FILE=one"}, wrong: []string{"MUSTER_JOURNAL_KEY_FILE=two"},
			right: []string{"MUSTER_JOURNAL_KEY_FILE=one-as-windows-saves-it", "XDG_RUNTIME_DIR=DIR/other"}, help: "MUSTER_JOURNAL_KEY_FILE",
		},
		"all the vault passwords": {
			first: []string{"ANSIBLE_VAULT_IDENTITY_LIST=one,two"}, wrong: []string{"ANSIBLE_VAULT_IDENTITY_LIST=one"},
			right: []string{"ANSIBLE_VAULT_IDENTITY_LIST=three,two,one", "XDG_RUNTIME_DIR=DIR/other"}, help: "vault passwords",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newResumable(t, withSecrets, "a-gate")
			for _, name := range []string{"one", "two", "three", "other/file"} {
				p.write(name, "the key that is called "+name+"\n")
			}
			p.write("one-as-windows-saves-it", "\ufeffthe key that is called one\r\n")
			base := append(p.env[:len(p.env):len(p.env)], "MUSTER_HISTORY=true")
			with := func(env []string) resumable {
				p.env = base[:len(base):len(base)]
				for _, entry := range env {
					p.env = append(p.env, strings.ReplaceAll(entry, "DIR/", p.dir+"/"))
				}
				return p
			}
			with(c.first).play().exits(2)
			generated := strings.TrimSpace(p.read("generated"))
			if p.stateHas(generated) {
				t.Error("a secret is on the disk in clear")
			}
			p.open("a-gate")
			with(c.wrong).resume().exits(5).says("the key does not fit", c.help)
			// That the text is a secret was known only to a task that does not run again.
			with(c.right).resume("-v").exits(0).says("made-").omits(generated)
			if !strings.HasSuffix(p.read("token"), generated) || p.stateHas(generated) {
				t.Errorf("the registered value came back as %q, or is in the history", p.read("token"))
			}
		})
	}
}

// A namespace of its own gives the test a user keyring that goes with it.
func TestTheKeyringServesWithoutARuntimeFolder(t *testing.T) {
	p := newResumable(t, tasks("  - NOTE(one)\n  - GATE(two)"), "b-two")
	unshare := testenv.NeedProgram(t, "unshare")
	testenv.Need(t, exec.Command(unshare, "--user", "--map-root-user", "true").Run() == nil, "needs user namespaces")
	play := testenv.Muster(t) + " playbook -i inventory site.yml"
	cmd := exec.Command(unshare, "--user", "--map-root-user", "sh", "-c", fmt.Sprintf("%s; cat state/*/journals/*.notes; rm shut-b-two; %[1]s --resume last", play))
	cmd.Dir, cmd.Env = p.dir, append(p.env, "XDG_RUNTIME_DIR=/nowhere")
	output, _ := cmd.CombinedOutput()
	r := result{t, cmd.ProcessState.ExitCode(), string(output)}
	if strings.Contains(r.output, "runtime folder or keyring") {
		// A container may deny the system calls.
		r.says("This run cannot be resumed", "MUSTER_JOURNAL_KEY_FILE")
		return
	}
	r.exits(0).says(`"key":"keyring"`)
	p.logged("one two")
}

func TestAnUnfitKeyFileIsRefused(t *testing.T) {
	p := newResumable(t, tasks("  - NOTE(one)"))
	p.write("short", "1234\n")
	p.write("state/muster/key", "long enough, but in the wrong place\n")
	for file, cause := range map[string]string{"short": "fewer than 16", "state/muster/key": "beside the journals", "absent": "no such file"} {
		p.env = append(p.env, "MUSTER_JOURNAL_KEY_FILE="+file)
		p.play().exits(5).says(cause, "openssl rand")
	}
	p.logged("")
}

func TestADamagedJournalIsRefusedAndATornOneIsNot(t *testing.T) {
	p := newResumable(t, tasks("  - NOTE(one)\n  - GATE(two)"), "b-two")
	p.play().exits(2)
	p.open("b-two")
	name, _ := filepath.Rel(p.dir, p.journals()[0])
	whole := p.read(name)
	p.project.write(name, whole[:len(whole)-1]+string([]byte{^whole[len(whole)-1]}))
	p.resume().exits(5).says("it is damaged", "from its start")
	p.project.write(name, whole+"\x40\x00\x00\x00\x00\x00\x00\x00half a frame")
	p.resume().exits(0)
	p.logged("one two")
}

func TestAJournalIsDeletedAfterAWeek(t *testing.T) {
	p := newResumable(t, tasks("  - GATE(gate)"), "b-gate")
	p.play().exits(2)
	for _, path := range p.journals() {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-7*24*time.Hour-time.Minute)); err != nil {
			t.Fatal(err)
		}
	}
	p.resume().exits(5).says("no unfinished run")
	if left := p.journals(); left != nil {
		t.Errorf("%q is left", left)
	}
}

func TestARunWithoutAJournalSaysWhy(t *testing.T) {
	p := newResumable(t, tasks("  - GATE(gate)"), "b-gate")
	p.write("state", "in the way")
	p.play().exits(2).says("PLAY RECAP", "This run cannot be resumed")
	p.env = append(p.env, "MUSTER_JOURNAL=false")
	p.play().exits(2).omits("resume")
}

func TestPromptsAreNotAskedAgain(t *testing.T) {
	p := newResumable(t, "- hosts: a\n  vars_prompt: [{name: word, prompt: Word}]\n  tasks: [{NOTE({{ word }})}, {GATE(gate)}, {NOTE({{ word }})}]", "a-gate")
	testenv.TypeAt(t, p.command("playbook", "-i", "inventory", "site.yml"), "Word: ", "typed\n")
	p.open("a-gate")
	p.resume().exits(0).omits("Word")
	p.logged("typed gate typed", "")
}

func TestPruningARunDeletesItsJournal(t *testing.T) {
	p := newResumable(t, tasks("  - GATE(gate)"), "b-gate")
	p.env = append(p.env, "MUSTER_HISTORY=true")
	p.play().exits(2)
	p.play().exits(2)
	p.run("runs", "prune", "2").exits(0)
	p.play("--resume", "2").exits(5).says("Run 2 has no journal")
	p.open("b-gate")
	p.play("--resume", "last~0").exits(0).says("Resuming run 1")
}
