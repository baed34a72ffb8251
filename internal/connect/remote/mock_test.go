package remote_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/base/platform"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
)

// mockHost stands in for ssh or a container tool with a script that runs the command on this machine.
type mockHost struct {
	home string
	vars vars
}

// newMockHost runs prelude at each login.
func newMockHost(t *testing.T, prelude string) *mockHost {
	home := t.TempDir()
	program := script(t, "export HOME="+home+" SHELL=/bin/sh; cd; echo \"$*\" >>logins\n"+prelude+"\nfor last; do :; done; exec /bin/sh -c \"$last\"")
	return &mockHost{home: home, vars: vars{"ansible_ssh_executable": program, "ansible_docker_executable": program}}
}

func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "program")
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o755))
	return path
}

func (h *mockHost) logins(t *testing.T) []string {
	log, err := os.ReadFile(h.home + "/logins")
	check(t, err)
	return strings.Split(strings.TrimSpace(string(log)), "\n")
}

// mockSudo asks for the password "open sesame" as sudo does, and runs the command as the same user.
const mockSudo = `
while [ "$1" != -u ]; do
  case $1 in -n) echo 'sudo: a password is required' >&2; exit 1;; -p) prompt=$2; shift;; esac; shift
done
shift 2
until printf %s "$prompt" >&2; read -r answer || exit 1; [ "$answer" = 'open sesame' ]; do echo 'Sorry, try again.' >&2; done
exec "$@"`

func becomeVars(t *testing.T, password string) vars {
	return vars{"ansible_become": "yes", "ansible_become_exe": script(t, mockSudo), "ansible_become_password": password}
}

func TestLocal(t *testing.T) {
	dir := t.TempDir()
	session := open(t, newPool(t, remote.Options{LocalDir: dir}), vars{"ansible_connection": "local"})
	contract(t, session)
	equal(t, "the working folder is LocalDir", filepath.Base(sh(t, session, "pwd")), filepath.Base(dir))
}

func TestCommandTransports(t *testing.T) {
	host := newMockHost(t, "printf 'Welcome\\nwithout a final newline'")
	pool := newPool(t, remote.Options{})
	t.Run("ssh", func(t *testing.T) { contract(t, open(t, pool, host.vars)) })
	t.Run("become", func(t *testing.T) { contract(t, open(t, pool, host.vars, becomeVars(t, "open sesame"))) })
	t.Run("docker", func(t *testing.T) {
		contract(t, open(t, pool, host.vars, vars{
			"ansible_connection": "community.docker.docker", "ansible_docker_extra_args": "--context 'a b'", "ansible_user": "app",
		}))
	})
	logins := host.logins(t)
	equal(t, "logins", len(logins), 2)
	equal(t, "docker's command", logins[1], "--context a b exec -i --user app web1 /bin/sh -c exec /bin/sh")

	for password, message := range map[string]string{"": "Missing sudo password", "guess": "Incorrect sudo password"} {
		_, err := pool.Session(t.Context(), target(t, host.vars, becomeVars(t, password)))
		equal(t, "error", fmt.Sprint(err), message)
	}
}

func TestDamagedAgentIsReplaced(t *testing.T) {
	host := newMockHost(t, "")
	connect := func() {
		pool := remote.NewPool(remote.Options{})
		defer pool.Close()
		ping(t, open(t, pool, host.vars))
	}
	connect()
	paths, _ := filepath.Glob(host.home + "/.ansible/muster/agent-*")
	equal(t, "cached agents", len(paths), 1)
	path := paths[0]
	sound, err := os.ReadFile(path)
	check(t, err)
	installed, err := os.Stat(path)
	check(t, err)
	connect()
	kept, _ := os.Stat(path)
	equal(t, "a sound agent is kept", os.SameFile(installed, kept), true)

	for name, damage := range map[string]struct {
		content  string
		keepTime bool
	}{
		"overwritten":      {"#!/bin/sh\ntouch " + host.home + "/ran\n", false},
		"silently emptied": {"", true},
		"silently changed": {string(sound) + "x", true},
	} {
		check(t, os.WriteFile(path, []byte(damage.content), 0o700))
		if damage.keepTime {
			check(t, os.Chtimes(path, time.Time{}, installed.ModTime()))
		}
		connect()
		repaired, _ := os.ReadFile(path)
		equal(t, name+" is repaired", string(repaired) == string(sound), true)
	}
	_, err = os.Stat(host.home + "/ran")
	equal(t, "the overwritten agent never ran", errors.Is(err, os.ErrNotExist), true)
}

type noAgents struct{}

func (noAgents) Build() (string, error) { return "none", nil }

func (noAgents) For(p platform.Platform) (launch.Image, error) {
	return launch.Image{}, launch.NoImageError(p)
}

func TestHostWithoutAgent(t *testing.T) {
	host := newMockHost(t, "")
	pool := newPool(t, remote.Options{Agents: noAgents{}})
	for name, become := range map[string]vars{"login": nil, "become": becomeVars(t, "open sesame")} {
		t.Run(name, func(t *testing.T) {
			session := open(t, pool, host.vars, become)
			_, err := session.Call(t.Context(), request("ping", nil))
			_, typed := errors.AsType[*remote.NoAgentError](err)
			equal(t, "a NoAgentError", typed, true)
			shellContract(t, session)
		})
	}
}

func TestLoginFailures(t *testing.T) {
	for _, tc := range []struct {
		name, says, retries string
		logins              int
		connects            bool
	}{
		{"dead host", "ssh: connect to host web1 port 22: Connection refused", "0", 1, false},
		{"with retries", "ssh: connect to host web1 port 22: Connection refused", "1", 2, true},
		{"busy bastion", "kex_exchange_identification: read: Connection reset by peer", "0", 2, true},
		{"busy server, newer words", "Connection closed by 192.0.2.1 port 22", "0", 2, true},
		{"too many keys", "Received disconnect from 192.0.2.1 port 22:2: Too many authentication failures", "3", 1, false},
		{"wrong key", "web1: Permission denied (publickey).", "3", 1, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			host := newMockHost(t, "[ -e tried ] || { touch tried; echo '"+tc.says+"' >&2; exit 255; }")
			_, err := newPool(t, remote.Options{Agents: noAgents{}}).Session(t.Context(), target(t, host.vars, vars{"ansible_ssh_retries": tc.retries}))
			if tc.connects {
				check(t, err)
			} else {
				isUnreachable(t, err, "Failed to connect to the host via ssh: "+tc.says)
			}
			equal(t, "logins", len(host.logins(t)), tc.logins)
		})
	}
}

func isUnreachable(t *testing.T, err error, text string) {
	t.Helper()
	_, typed := errors.AsType[*remote.UnreachableError](err)
	equal(t, "an UnreachableError", typed, true)
	failsWith(t, err, text)
}

func TestLifeOfAConnection(t *testing.T) {
	host := newMockHost(t, "")
	pool := newPool(t, remote.Options{MaxConnections: 1})
	session := open(t, pool, host.vars)

	for _, s := range []*remote.Session{session, open(t, pool, host.vars, becomeVars(t, "open sesame"))} {
		_, err := s.Exec(t.Context(), "echo once >>count; kill -KILL $PPID", nil)
		isUnreachable(t, err, "the connection was lost")
		equal(t, "a lost call is not repeated", sh(t, s, "cat count; rm count"), "once")
	}

	before := sh(t, session, "echo $PPID")
	pool.Reset(session.Target())
	equal(t, "Reset gives a new agent", sh(t, session, "echo $PPID") != before, true)

	ping(t, open(t, pool, host.vars, vars{"ansible_host": "another"}))
	equal(t, "logins when the pool is full", len(host.logins(t)), 4)

	dir, _, err := session.TempDir(t.Context())
	check(t, err)
	gate := t.TempDir()
	go session.Exec(context.Background(), "echo $$ >pid; "+awaitFile(gate+"/go")+"; echo out; ls -d "+dir+" >"+gate+"/seen", nil) //nolint:errcheck // Close ends it
	var pid string
	eventually(t, "the command runs", func() bool {
		pid = sh(t, session, "cat pid || true")
		return pid != ""
	})
	pool.Close()
	local := open(t, newPool(t, remote.Options{}), vars{"ansible_connection": "local"})
	sh(t, local, "touch "+gate+"/go")
	eventually(t, "nothing is left", func() bool { return sh(t, local, running(pid)+"; ls -d "+dir+" || true") == "" })
	equal(t, "what the command saw after Close", sh(t, local, "cat "+gate+"/seen"), dir)
}

func TestMoreHostsThanConnections(t *testing.T) {
	host := newMockHost(t, "")
	pool := newPool(t, remote.Options{MaxConnections: 3})
	ping(t, open(t, pool, host.vars))
	var hosts sync.WaitGroup
	for i := range 12 {
		one := target(t, host.vars, vars{"ansible_host": fmt.Sprint("host", i)})
		hosts.Go(func() {
			session, err := pool.Session(t.Context(), one)
			if err == nil {
				_, err = session.Call(t.Context(), request("ping", nil))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	hosts.Wait()
}

func TestAsync(t *testing.T) {
	testAsync(t, remote.Options{}, t.TempDir(), vars{"ansible_connection": "local"})
}

// testAsync closes the connection under its jobs.
func testAsync(t *testing.T, options remote.Options, jobs string, host ...vars) {
	pool := remote.NewPool(options)
	start := func(line string, limit time.Duration) string {
		req := request("command", vars{"_raw_params": line, "_uses_shell": "yes"})
		req.Async = &module.Async{Limit: limit, Dir: jobs}
		started := call(t, open(t, pool, host...), req)
		equal(t, "results_file", started.Text("results_file"), jobs+"/"+started.Text("ansible_job_id"))
		return started.Text("ansible_job_id")
	}
	patient := start("until [ -e "+jobs+"/go ]; do sleep 0.05; done; echo done", time.Minute)
	overdue := start("sleep 600", 50*time.Millisecond)
	pool.Close()

	session := open(t, newPool(t, options), host...)
	status := func(id, mode string) *value.Dict {
		return call(t, session, request("async_status", vars{"jid": id, "mode": mode, "_async_dir": jobs}))
	}
	equal(t, "finished early", status(patient, "status").Flag("finished"), false)
	sh(t, session, "touch "+jobs+"/go")
	eventually(t, "both have finished", func() bool {
		return status(patient, "status").Flag("finished") && status(overdue, "status").Flag("finished")
	})
	equal(t, "stdout", status(patient, "status").Text("stdout"), "done")
	equal(t, "overdue", status(overdue, "status").Text("msg"), "Timeout exceeded")
	equal(t, "erased", status(patient, "cleanup").Text("erased"), jobs+"/"+patient)
	equal(t, "after cleanup", status(patient, "status").Text("msg"), "could not find job")
}

func TestPasswordOnTerminal(t *testing.T) {
	doas := script(t, `printf 'doas (me@here) password: ' >/dev/tty; read -r answer </dev/tty
		[ "$answer" = 'open sesame' ] || { echo 'doas: Authentication failed' >&2; exit 1; }; exec "$@"`)
	become := vars{
		"ansible_connection": "local", "ansible_become": "yes", "ansible_become_method": "doas", "ansible_become_exe": doas,
		"ansible_become_user": "", "ansible_doas_pass": "open sesame",
	}
	pool := newPool(t, remote.Options{})
	ping(t, open(t, pool, become))
	_, err := pool.Session(t.Context(), target(t, become, vars{"ansible_doas_pass": "guess"}))
	equal(t, "error", fmt.Sprint(err), "Incorrect doas password")
}
