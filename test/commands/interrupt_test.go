package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/test/testenv"
)

// slow says that it has started, and waits for leave. It then prints more than a pipe holds, and says that it has finished.
const slow = `#!/bin/sh
set -e; cd "$WORK"; echo "$1" >>started
until [ -e go ]; do [ -e slow ]; sleep 0.02; done
head -c 200000 /dev/zero; echo last >&2; echo "$1" >>finished
`

// running is a playbook in progress, in a process group of its own as a shell's job is.
type running struct {
	*project
	cmd *exec.Cmd
}

func slowProject(t *testing.T, inventory, playbook string) *project {
	p := newProject(t, map[string]string{"inventory": inventory, "site.yml": playbook, "loopback": loopback, "slow": slow, "dpkg": slow})
	p.env = append(p.env, "WORK="+p.dir)
	return p
}

func (p *project) start(args ...string) running {
	p.t.Helper()
	output, err := os.Create(filepath.Join(p.dir, "output"))
	if err != nil {
		p.t.Fatal(err)
	}
	defer output.Close()
	cmd := p.command(append([]string{"playbook", "-i", "inventory", "site.yml"}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return running{p, cmd}
}

func (r running) signal(signal syscall.Signal) { _ = syscall.Kill(-r.cmd.Process.Pid, signal) }

func (r running) wait() result {
	defer time.AfterFunc(time.Minute, func() { r.signal(syscall.SIGKILL) }).Stop()
	_ = r.cmd.Wait()
	return result{r.t, r.cmd.ProcessState.ExitCode(), strings.Join(strings.Fields(r.read("output")), " ")}
}

// await returns once a file has the text so many times.
func (p *project) await(name, text string, times int) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); strings.Count(p.read(name), text) < times; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s has %q, and the output is:\n%s", name, p.read(name), p.read("output"))
		}
	}
}

func (p *project) holds(name, want string) {
	p.t.Helper()
	if got := p.read(name); got != want {
		p.t.Errorf("%s has %q, not %q", name, got, want)
	}
}

const farHost = "solo ansible_ssh_executable=./loopback\n"

func TestAnInterruptStartsNothingNew(t *testing.T) {
	for name, task := range map[string]string{
		"item":  `{command: "{{ playbook_dir }}/slow {{ item }}", loop: [1, 2, 3]}`,
		"retry": `{command: "{{ playbook_dir }}/slow 1", until: false, delay: 600}`,
		"task":  `{raw: "{{ playbook_dir }}/slow 1"}` + "\n  - command: '{{ playbook_dir }}/slow 2'",
	} {
		for _, inventory := range []string{oneHost, farHost} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r := slowProject(t, inventory, tasks("  - "+task)).start()
				r.await("started", "1", 1)
				r.signal(syscall.SIGINT)
				r.await("output", "In mid-task", 1)
				// The agent hears of it a moment after the user does.
				time.Sleep(500 * time.Millisecond)
				r.write("go", "")
				r.wait().exits(99).omits("FAILED", "fatal")
				r.holds("started", "1\n")
				r.holds("finished", "1\n")
			})
		}
	}
}

func TestAnInterruptNamesHostsAndHandlers(t *testing.T) {
	testenv.HeedHangup(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		r := slowProject(t, "h[1:7] ansible_connection=local\n", tasks(`
  - {debug: , changed_when: inventory_hostname in 'h2 h7', notify: Reload}
  - {name: Install, command: "{{ playbook_dir }}/slow {{ inventory_hostname }}", notify: restart}
  handlers:
  - {name: Reload, command: "{{ playbook_dir }}/slow handler"}
  - {name: "Restart {{ 'it' }}", listen: restart, command: "{{ playbook_dir }}/slow handler"}`)).start()
		r.await("started", "h", 5)
		r.signal(signal)
		r.await("output", "have not run", 1)
		r.write("go", "")
		ended := r.wait().exits(99)
		var busy []string
		for _, host := range strings.Fields("h1 h2 h3 h4 h5 h6 h7") {
			if strings.Contains(r.read("finished"), host) {
				busy = append(busy, host)
			}
		}
		list := strings.Join(busy, ", ")
		ended.says("In mid-task: 'Install' on "+list+".", "have not run: 'Reload' on h2, h7.", "changed: [", "'Reload' on h2, h7; 'Restart it' on "+list+".")
		if started := strings.Fields(r.read("started")); len(started) != 5 || len(busy) != 5 {
			t.Errorf("%q started, and %q finished", started, busy)
		}
	}
}

func TestACommandOutlastsMuster(t *testing.T) {
	for name, end := range map[string]func(running){
		"second interrupt": func(r running) {
			r.signal(syscall.SIGINT)
			r.await("output", "In mid-task", 1)
			r.signal(syscall.SIGINT)
			r.wait().exits(99)
		},
		"kill": func(r running) {
			r.signal(syscall.SIGKILL)
			r.wait()
		},
	} {
		for _, task := range []string{`{command: "{{ playbook_dir }}/slow {{ item }}", loop: [1, 2]}`, `raw: "{{ playbook_dir }}/slow 1"`, "script: slow 1"} {
			for _, inventory := range []string{oneHost, farHost} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					r := slowProject(t, inventory, tasks("  - "+task)).start()
					r.await("started", "1", 1)
					end(r)
					r.write("go", "")
					r.await("finished", "1", 1)
				})
			}
		}
	}
}

func TestATimeLimitSparesWhatMustFinish(t *testing.T) {
	for name, task := range map[string]string{
		"timeout": `{shell: "{{ playbook_dir }}/slow 1", timeout: 2}`,
		"async":   `{shell: "{{ playbook_dir }}/dpkg 1; true", async: 2, poll: 1}`,
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/proc/self"); err != nil {
				t.Skip("a package manager is recognised through /proc")
			}
			t.Parallel()
			p := slowProject(t, oneHost, tasks("  - "+task))
			p.play().exits(2)
			p.await("started", "1", 1)
			time.Sleep(time.Second)
			p.write("go", "")
			p.await("finished", "1", 1)
		})
	}
}

func TestAnInterruptDoesNotWaitForWhatOnlyWaits(t *testing.T) {
	for _, task := range []string{"wait_for: {timeout: 600}", "pause: {minutes: 10}", `{command: "{{ playbook_dir }}/slow 1", async: 600, poll: 1}`} {
		r := slowProject(t, oneHost, tasks("  - "+task)).start()
		r.await("output", "TASK", 1)
		r.signal(syscall.SIGINT)
		r.wait().exits(99)
	}
}
