package agent_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/wire"
	"muster/test/testenv"
)

// become starts a child behind a stand-in for sudo, which wants the password `right` and only sets a variable.
func (c *controller) become(password string) (wire.Route, *value.Dict) {
	testenv.WriteFile(c.t, c.dir+"/sudo", `#!/bin/sh
while [ "$1" != -p ]; do shift; done
until printf %s "$2" >&2 && read -r answer || exit 1; [ "$answer" = right ]; do echo 'Sorry, try again.' >&2; done
shift 4
BECAME=yes exec "$@"`)
	route := c.NewRoute()
	return route, c.call(wire.Login, agent.BecomeRequest(route, launch.Become{
		Method: "sudo", User: "root", Exe: "exec sh ./sudo", Dir: c.dir, Password: password, Shell: "/bin/sh", Timeout: time.Minute,
	}))
}

// child returns the route and the process of a new child.
func (c *controller) child() (wire.Route, int) {
	route, result := c.become("right")
	if result.Flag("failed") {
		c.t.Fatal(result.Text("msg"))
	}
	pid, _ := value.ParseJSON(c.call(route, shell("echo $PPID")).Text("stdout"))
	return route, int(pid.(value.Int))
}

func running(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestARouteDecidesWhoRunsACall(t *testing.T) {
	c := connect(t)
	route, _ := c.child()
	for route, want := range map[wire.Route]string{wire.Login: "", route: "yes"} {
		if got := c.call(route, shell(`echo "$BECAME"`)).Text("stdout"); got != want {
			t.Errorf("route %d gives %q", route, got)
		}
	}
	var out strings.Builder
	if c.call(route, agent.Exec{Shell: "sh", Line: "cat", Stdin: strings.NewReader("through"), Stdout: &out, Stderr: &out}.Request()); out.String() != "through" {
		t.Errorf("the child's streams give %q", out.String())
	}
}

func TestCommandsDoNotInheritTheAgentsTimerSlack(t *testing.T) {
	c := connect(t)
	route, _ := c.child()
	show := func(route wire.Route) string {
		return c.call(route, shell("cat /proc/self/timerslack_ns")).Text("stdout")
	}
	// The login agent is this process, which leaves its own slack alone.
	if own, childs := show(wire.Login), show(route); own != childs {
		t.Errorf("a command has a slack of %s ns, not %s", childs, own)
	}
}

func TestARefusalIsTheCallsFailure(t *testing.T) {
	c := connect(t)
	for password, want := range map[string]string{"": "Missing sudo password", "wrong": "Incorrect sudo password"} {
		if _, result := c.become(password); !result.Flag("failed") || result.Text("msg") != want {
			t.Errorf("the password %q gives %s", password, value.Repr(result))
		}
	}
}

func TestChildrenEndWhenDismissedOrWithTheAgent(t *testing.T) {
	c := connect(t)
	route, dismissed := c.child()
	_, kept := c.child()
	if c.call(wire.Login, agent.DismissRequest(route)); running(dismissed) || !running(kept) {
		t.Error("dismissing one child did not end that one alone")
	}
	if _, err := c.CallOne(t.Context(), route, request("ping", nil)); !errors.Is(err, wire.ErrNotSent) {
		t.Errorf("a call to the dismissed child gives %v", err)
	}
	if c.leave(); running(kept) {
		t.Error("a child outlasts the agent")
	}
}

func TestAChildThatDiesLosesOnlyItsOwnCalls(t *testing.T) {
	c := connect(t)
	route, pid := c.child()
	ownReached, childsReached := c.gate("own"), c.gate("childs")
	own, childs := c.start(t.Context(), wire.Login, shell("cat own")), c.start(t.Context(), route, shell("cat childs"))
	openOwn, openChilds := ownReached(), childsReached()
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	if err := <-childs; !errors.Is(err, wire.ErrLost) {
		t.Errorf("the child's call ends in %v", err)
	}
	openChilds()
	openOwn()
	check(t, <-own)
}
