package agent_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// The test binary is also the file that children and background jobs run.
func TestMain(m *testing.M) {
	if agent.Invoked(os.Args) {
		os.Exit(agent.Main(os.Args))
	}
	os.Exit(m.Run())
}

// controller is the other end of an agent that runs in this process.
type controller struct {
	*wire.Client
	t *testing.T
	// dir is the agent's working folder.
	dir string
	// left is closed when the agent has cleaned up.
	left chan struct{}
}

func connect(t *testing.T) *controller {
	self, err := os.Executable()
	check(t, err)
	calls, callWriter := io.Pipe()
	replies, replyWriter := io.Pipe()
	c := &controller{Client: wire.NewClient(replies, callWriter), t: t, dir: t.TempDir(), left: make(chan struct{})}
	go func() {
		defer close(c.left)
		defer replyWriter.Close()
		if err := agent.Serve(calls, replyWriter, agent.Options{Path: self, Mode: launch.Cached, Dir: c.dir}); err != nil {
			t.Error(err)
		}
	}()
	// Like a real controller, it closes its end when it has stopped reading.
	go func() {
		<-c.Done()
		replies.Close()
	}()
	t.Cleanup(c.leave)
	return c
}

// leave closes the connection, and waits for the agent to end.
func (c *controller) leave() {
	c.Close()
	<-c.left
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func request(name string, args map[string]any) *module.Request {
	return &module.Request{Module: "ansible.builtin." + name, Args: value.From(args).(*value.Dict)}
}

func shell(line string) *module.Request {
	return request("command", map[string]any{"argv": []string{"sh", "-c", line}})
}

func (c *controller) call(route wire.Route, req *module.Request) *value.Dict {
	c.t.Helper()
	response, err := c.CallOne(c.t.Context(), route, req)
	check(c.t, err)
	return response.Result
}

// start makes a call in the background. The channel gives its error, or its failure's message as one.
func (c *controller) start(ctx context.Context, route wire.Route, req *module.Request) <-chan error {
	done := make(chan error, 1)
	go func() {
		response, err := c.CallOne(ctx, route, req)
		if err == nil && response.Result.Flag("failed") {
			err = errors.New(response.Result.Text("msg"))
		}
		done <- err
	}()
	return done
}

// gate makes a named pipe at which `cat NAME` waits, so that no test depends on time.
// reached returns once a command waits there, with the function that lets it go on.
func (c *controller) gate(name string) (reached func() (open func())) {
	path := filepath.Join(c.dir, name)
	check(c.t, syscall.Mkfifo(path, 0o600))
	return func() func() {
		pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(c.t, err)
		c.t.Cleanup(func() { pipe.Close() })
		return func() { pipe.Close() }
	}
}

func (c *controller) has(name string) bool { return exists(filepath.Join(c.dir, name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
