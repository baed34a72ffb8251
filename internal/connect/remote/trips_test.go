package remote_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"muster/internal/connect/remote"
	"muster/internal/host/module"
)

// These tests count round trips without a clock: the host holds back each answer until it has what should not wait for it.

// primedHost has the agent in its cache. Its later logins run link, which may use $last for ssh's command.
func primedHost(t *testing.T, link string) *mockHost {
	host := newMockHost(t, "if [ -e primed ]; then for last; do :; done; "+link+"\nexit; fi; touch primed")
	pool := remote.NewPool(remote.Options{})
	defer pool.Close()
	ping(t, open(t, pool, host.vars))
	return host
}

func (h *mockHost) read(name string) string {
	text, _ := os.ReadFile(h.home + "/" + name)
	return string(text)
}

func firstCall(t *testing.T, pool *remote.Pool, req *module.Request, layers ...vars) (*module.Response, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return pool.LazySession(target(t, layers...)).Call(ctx, req)
}

func TestStartTakesOneTripAfterTheLogin(t *testing.T) {
	t.Parallel()
	host := primedHost(t, `{ until grep -qs :ready output; do sleep 0.02; done; tee input; } | /bin/sh -c "$last" | tee output`)
	pool := newPool(t, remote.Options{})
	// This sudo notes each line that it is given, and goes on only when the call has reached the host.
	sudo := func(password, data string) vars {
		noting := strings.Replace(mockSudo, "|| exit 1;", `|| exit 1; echo "$answer" >>given;`, 1)
		return vars{
			"ansible_become": "yes", "ansible_become_password": password, "ansible_timeout": "60",
			"ansible_become_exe": script(t, "echo >>sudos; until grep -qa "+data+" input; do sleep 0.02; done"+noting),
		}
	}
	response, err := firstCall(t, pool, request("ping", vars{"data": "first\nline\n"}), host.vars, sudo("open sesame", "first"))
	check(t, err)
	equal(t, "the answer", response.Result.Text("ping"), "first\nline\n")
	_, err = firstCall(t, pool, request("ping", vars{"data": "second\nline\n"}), host.vars, sudo("guess", "second"))
	equal(t, "a refusal", fmt.Sprint(err), "Incorrect sudo password")
	_, err = firstCall(t, pool, request("ping", vars{"data": "third\nline\n"}), host.vars, sudo("", "third"))
	equal(t, "no password", fmt.Sprint(err), "Missing sudo password")
	equal(t, "what sudo was given", host.read("given"), "open sesame\nguess\n")
	equal(t, "runs of sudo", len(host.read("sudos")), 3)
}

func TestACallThatActsWaitsForBecome(t *testing.T) {
	t.Parallel()
	host := primedHost(t, `tee input | /bin/sh -c "$last"`)
	pool := remote.NewPool(remote.Options{})
	_, err := firstCall(t, pool, request("file", vars{"path": "unsent", "state": "touch"}), host.vars, becomeVars(t, "guess"))
	equal(t, "the error", fmt.Sprint(err), "Incorrect sudo password")
	pool.Close()
	equal(t, "the call was sent", strings.Contains(host.read("input"), "unsent"), false)
}

func TestAnEarlyCallToAUserWithoutAgent(t *testing.T) {
	t.Parallel()
	host, pool := newMockHost(t, ""), newPool(t, remote.Options{})
	become := vars{
		"ansible_become": "yes", "ansible_become_user": "app",
		"ansible_become_exe": script(t, `echo >>sudos; for last; do :; done; PATH=/nowhere exec /bin/sh -c "$last"`),
	}
	for range 2 {
		_, err := firstCall(t, pool, request("ping", nil), host.vars, become)
		failsWith(t, err, "muster's agent cannot run on this host: as app")
	}
	equal(t, "runs of sudo", len(host.read("sudos")), 1)
}

func TestTheShortcutSuitsAnyLogin(t *testing.T) {
	t.Parallel()
	// As under ForceCommand, the command is shown and a shell runs in its place.
	host := primedHost(t, `printf %s "$last" | tee command; echo; exec /bin/sh`)
	ping(t, open(t, newPool(t, remote.Options{}), host.vars))
	if line := host.read("command"); !regexp.MustCompile(`^exec /bin/sh -c '([^'\\\n!]|! )+' /bin/sh$`).MatchString(line) {
		t.Errorf("csh or fish would misread %s", line)
	}
}

func TestTheEndIsAwaitedOnlyToCleanUp(t *testing.T) {
	t.Parallel()
	// While the file `slow` is there, the end of the input does not arrive.
	host := primedHost(t, `trap 'echo >>hangups; rm slow; exit 255' TERM; exec 3<&0
		{ cat <&3; while [ -e slow ]; do sleep 0.02; done; } | /bin/sh -c "$last" & wait`)
	pool := remote.NewPool(remote.Options{})
	sh(t, open(t, pool, host.vars), "touch slow")
	ping(t, open(t, pool, host.vars, becomeVars(t, "open sesame")))
	pool.Close()
	equal(t, "hang-ups of an idle connection", len(host.read("hangups")), 1)

	pool = remote.NewPool(remote.Options{})
	session := open(t, pool, host.vars, becomeVars(t, "open sesame"))
	dir, _, err := session.TempDir(t.Context())
	check(t, err)
	ping(t, session)
	pool.Close()
	equal(t, "hang-ups after one with a temporary folder", len(host.read("hangups")), 1)
	eventually(t, "the folder has gone", func() bool {
		_, err := os.Stat(dir)
		return err != nil
	})
}
