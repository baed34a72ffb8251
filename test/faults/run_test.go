//go:build integration

package faults_test

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"muster/test/testenv"
)

// hangLimit is far above every time-out in use, so that only a real hang reaches it on a busy machine.
const hangLimit = 2 * time.Minute

// controller starts muster against a fleet, with a history of its own.
type controller struct {
	*testenv.Fleet
	binary, state, runtime string
	env                    []string
}

func newController(t *testing.T, hosts string) *controller {
	return &controller{binary: testenv.Muster(t), Fleet: testenv.Lab(t, hosts), state: t.TempDir(), runtime: t.TempDir()}
}

func (c *controller) muster(args ...string) *exec.Cmd {
	cmd := c.Command(c.binary, args...)
	cmd.Env = append(append(cmd.Env, "XDG_STATE_HOME="+c.state, "XDG_RUNTIME_DIR="+c.runtime), c.env...)
	return cmd
}

// run is a playbook in progress.
type run struct {
	cmd *exec.Cmd
	// progress gets a value for each event, and is closed after the last.
	progress       chan struct{}
	stdout, stderr strings.Builder
	recap          map[string]struct{ OK, Changed, Failed, Unreachable int }
	exit           func() (code int, hung bool)
}

func (c *controller) start(t *testing.T, args ...string) *run {
	t.Helper()
	r := &run{progress: make(chan struct{}, 1000)}
	r.cmd = c.muster(append([]string{"playbook", "--output=json", "-i", c.Inventory}, args...)...)
	r.cmd.Stderr, r.cmd.SysProcAttr = &r.stderr, &syscall.SysProcAttr{Setpgid: true}
	stdout, err := r.cmd.StdoutPipe()
	check(t, err)
	check(t, r.cmd.Start())
	watchdog := time.AfterFunc(hangLimit, func() { r.signalGroup(syscall.SIGKILL) })
	go r.read(bufio.NewReader(stdout))
	r.exit = sync.OnceValues(func() (int, bool) {
		for range r.progress {
		}
		_ = r.cmd.Wait()
		return r.cmd.ProcessState.ExitCode(), !watchdog.Stop()
	})
	return r
}

func (r *run) read(events *bufio.Reader) {
	defer close(r.progress)
	for {
		line, err := events.ReadString('\n')
		if err != nil {
			return
		}
		r.stdout.WriteString(line[:min(len(line)-1, 400)] + "\n")
		if strings.Contains(line, `"event":"recap"`) {
			_ = json.Unmarshal([]byte(line), &struct{ Hosts any }{&r.recap}) // an empty recap fails the test
		}
		r.progress <- struct{}{}
	}
}

// signalGroup reaches muster and its ssh processes, as a terminal does.
func (r *run) signalGroup(signal syscall.Signal) { _ = syscall.Kill(-r.cmd.Process.Pid, signal) }

// wait returns the exit code, which is -1 after a kill.
func (r *run) wait(t *testing.T) int {
	t.Helper()
	code, hung := r.exit()
	if hung || strings.Contains(r.stderr.String(), "goroutine ") {
		t.Fatalf("muster hung or crashed:\n%s", r)
	}
	return code
}

func (r *run) expect(t *testing.T, code int) {
	t.Helper()
	if got := r.wait(t); got != code {
		t.Fatalf("the exit code is %d, not %d:\n%s", got, code, r)
	}
}

func (r *run) String() string { return r.stdout.String() + r.stderr.String() }

// await runs a script on a host until it succeeds, and ends the test if it never does.
func (c *controller) await(t *testing.T, host, script string) {
	t.Helper()
	c.Sh(t, host, "for try in $(seq 1500); do if "+script+"; then exit; fi; sleep 0.02; done; ps -ef; exit 1")
}

// awaitIdle waits until a host runs no login, agent or command.
func (c *controller) awaitIdle(t *testing.T, host string) {
	t.Helper()
	c.await(t, host, `! pgrep -r D,R,S,T -f '[m]uster-agent|[s]shd: deploy|^sleep [1-9]' >/dev/null`)
}

// statuses returns those of the runs in the history, the newest first.
func (c *controller) statuses(t *testing.T) []string {
	t.Helper()
	out, err := c.muster("runs", "list", "--format=json").CombinedOutput()
	var runs []struct{ Status string }
	if err != nil || json.Unmarshal(out, &runs) != nil {
		t.Fatalf("the history does not open: %v\n%s", err, out)
	}
	var statuses []string
	for _, run := range runs {
		statuses = append(statuses, run.Status)
	}
	return statuses
}
