package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"muster/internal/host/agent"
	"muster/internal/host/module"
	"muster/internal/host/wire"
)

func TestCallsRunSideBySide(t *testing.T) {
	c := connect(t)
	var calls []<-chan error
	var gates []func()
	for i := range 8 {
		name := fmt.Sprint("gate", i)
		reached := c.gate(name)
		calls = append(calls, c.start(t.Context(), wire.Login, shell("cat "+name)))
		gates = append(gates, reached())
	}
	for i := len(calls) - 1; i >= 0; i-- {
		gates[i]()
		check(t, <-calls[i])
	}
}

func TestABadCallFailsOnlyItself(t *testing.T) {
	c := connect(t)
	for want, req := range map[string]*module.Request{
		"the agent has no module": request("nosuch", nil),
		"Unsupported parameters":  request("ping", map[string]any{"nosuch": 1}),
	} {
		if result := c.call(wire.Login, req); !result.Flag("failed") || !strings.Contains(result.Text("msg"), want) {
			t.Errorf("%s gives %q", req.Module, result.Text("msg"))
		}
		if got := c.call(wire.Login, request("ping", nil)).Text("ping"); got != "pong" {
			t.Errorf("the next call gives %q", got)
		}
	}
}

func TestARequestsFolderAndEnvironmentAreItsOwn(t *testing.T) {
	c := connect(t)
	elsewhere := shell(`echo "$(pwd -P) $WORD"`)
	elsewhere.Dir, elsewhere.Env = "/", []string{"WORD=given"}
	if got := c.call(wire.Login, elsewhere).Text("stdout"); got != "/ given" {
		t.Errorf("got %q", got)
	}
	if c.call(wire.Login, shell(`touch "here$WORD"`)); !c.has("here") {
		t.Error("the next request did not run in the agent's folder and environment")
	}
}

// ending is a way in which a caller stops waiting.
type ending struct {
	name string
	end  func(*controller, context.CancelFunc)
	want error
}

func endings() []ending {
	return []ending{
		{"cancelled", func(_ *controller, cancel context.CancelFunc) { cancel() }, context.Canceled},
		{"the controller goes away", func(c *controller, _ context.CancelFunc) { c.Close() }, wire.ErrLost},
	}
}

func TestWorkThatChangesAHostIsNeverCutShort(t *testing.T) {
	const line = "cat gate && touch finished"
	for _, e := range endings() {
		for kind, req := range map[string]*module.Request{
			"module": shell(line),
			"raw":    agent.Exec{Shell: "sh", Line: line, Stdout: io.Discard, Stderr: io.Discard}.Request(),
		} {
			t.Run(e.name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				c := connect(t)
				reached := c.gate("gate")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := c.start(ctx, wire.Login, req)
				open := reached()
				e.end(c, cancel)
				if err := <-done; !errors.Is(err, e.want) {
					t.Errorf("the call ends in %v", err)
				}
				c.Close()
				if <-c.Done(); !c.Lingers() {
					t.Error("the agent did not say that it stays")
				}
				open()
				if c.leave(); !c.has("finished") {
					t.Error("the command did not finish")
				}
			})
		}
	}
}

func TestAWaitIsStopped(t *testing.T) {
	for _, e := range endings() {
		t.Run(e.name, func(t *testing.T) {
			c := connect(t)
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			defer silent.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c.start(ctx, wire.Login, request("wait_for", map[string]any{"port": silent.Addr().(*net.TCPAddr).Port, "search_regex": "never", "timeout": 3600}))
			waiting, err := silent.Accept()
			check(t, err)
			defer waiting.Close()
			e.end(c, cancel)
			// A wait that went on would hold both the socket and the agent for its hour.
			_, err = io.ReadAll(waiting)
			check(t, err)
			c.leave()
		})
	}
}

func TestTemporaryFolders(t *testing.T) {
	c := connect(t)
	newDir := func() string { return c.call(wire.Login, agent.TempDirRequest()).Text("path") }
	returned, inUse, forgotten := newDir(), newDir(), newDir()
	if c.call(wire.Login, agent.RemoveTempDirRequest(returned)); exists(returned) || !exists(inUse) {
		t.Error("giving one folder back did not remove that one alone")
	}
	if c.call(wire.Login, agent.RemoveTempDirRequest(c.dir)); !exists(c.dir) {
		t.Error("the agent removed a folder that it had not made")
	}

	reached := c.gate("gate")
	ctx, cancel := context.WithCancel(t.Context())
	done := c.start(ctx, wire.Login, agent.Exec{Shell: "sh", Line: "cat gate", Stdout: io.Discard, Stderr: io.Discard}.Request())
	open := reached()
	cancel()
	<-done
	if c.call(wire.Login, agent.RemoveTempDirRequest(inUse)); !exists(inUse) {
		t.Error("a folder was removed under a command that was left running")
	}
	open()
	if c.leave(); exists(inUse) || exists(forgotten) {
		t.Error("a folder outlasts the agent")
	}
}
