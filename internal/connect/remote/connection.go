package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/connect/transport"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/wire"
	"muster/internal/py/shellwords"
)

// connection is one login, with the agents behind it.
type connection struct {
	pool     *Pool
	settings transport.Settings
	ctx      context.Context
	close    context.CancelFunc
	// users is guarded by the pool's lock.
	users int

	// dialled is closed once the fields below it are set.
	dialled   chan struct{}
	dialledAt time.Time
	err       error
	commands  *transport.Commands
	client    *wire.Client
	// stop waits for the other end to finish, and returns its last words.
	stop func() string
	// hangUp, when set, ends the connection without waiting for the other end.
	hangUp func()

	mu       sync.Mutex
	children map[Become]*child
	// loginOutdated says that the login user's tasks need a child too, since a new shell would differ from the first.
	loginOutdated bool

	// becomeNeedsTerminal spares a host without an agent one refused login for each command.
	becomeNeedsTerminal atomic.Bool
}

func newConnection(p *Pool, settings transport.Settings) *connection {
	c := &connection{pool: p, settings: settings, dialled: make(chan struct{}), children: map[Become]*child{}}
	c.ctx, c.close = context.WithCancel(p.ctx)
	return c
}

// run is the connection's whole life.
func (c *connection) run(newLogin bool) {
	if c.commands, c.err = c.settings.Commands(newLogin); c.err == nil {
		c.commands.Prompter, c.commands.Process = c.pool.prompter, c.pool.options.Process
		if c.settings.Connection == transport.Local {
			c.serveInProcess()
		} else {
			c.err = c.dial()
		}
	}
	c.dialledAt = time.Now()
	close(c.dialled)
	if c.err == nil {
		_ = await(c.ctx, c.client.Done())
		// Waiting would take a round trip. A connection that is being replaced keeps nobody waiting.
		idle := c.client.Settled() && c.pool.ctx.Err() != nil && c.hangUp != nil
		if idle && c.pool.exiting.Load() {
			return
		}
		if c.client.Close(); idle {
			c.hangUp()
		}
		c.stop()
	}
}

// spent reports whether a new connection should take this one's place.
func (c *connection) spent() bool {
	switch {
	case !isClosed(c.dialled) || isNoAgent(c.err):
		return false
	case c.err != nil:
		return time.Since(c.dialledAt) > failureMemory
	}
	return !c.client.Alive(wire.Login)
}

func (c *connection) serveInProcess() {
	calls, callWriter := io.Pipe()
	replies, replyWriter := io.Pipe()
	options := agent.Options{Path: c.pool.self, Agents: c.pool.options.Agents, Mode: launch.Cached, Dir: c.pool.options.LocalDir}
	served := make(chan struct{})
	go func() {
		defer close(served)
		replyWriter.CloseWithError(agent.Serve(calls, replyWriter, options))
	}()
	c.client = wire.NewClient(replies, callWriter)
	c.client.InProcess = true
	c.stop = func() string {
		<-c.client.Done()
		if replies.Close(); !c.client.Lingers() {
			<-served
		}
		return ""
	}
}

func (c *connection) start(cmd *exec.Cmd) (*launch.Process, error) {
	p, err := launch.Start(cmd)
	if err != nil {
		return nil, unreachable(c.settings.Connection, err.Error())
	}
	return p, nil
}

func (c *connection) command(line string) *exec.Cmd { return c.traced(c.commands.Command(line)) }

func (c *connection) traced(cmd *exec.Cmd) *exec.Cmd {
	verb := "EXEC"
	if c.settings.Connection == transport.SSH {
		verb = "SSH: EXEC"
	}
	c.trace(verb, shellwords.Join(cmd.Args))
	return cmd
}

// trace words a step as Ansible does at -vvv.
func (c *connection) trace(verb, what string) {
	if c.pool.options.Trace != nil {
		c.pool.options.Trace("<" + cmp.Or(c.settings.Host, "localhost") + "> " + verb + " " + what)
	}
}

// explain turns the loss of an agent into an UnreachableError.
func (c *connection) explain(ctx context.Context, err error) error {
	if !errors.Is(err, wire.ErrLost) && !errors.Is(err, wire.ErrNotSent) {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case c.pool.ctx.Err() != nil:
		return errClosed
	}
	said := err.Error()
	if !c.client.Alive(wire.Login) {
		if last := c.stop(); last != "" {
			said += ": " + last
		}
	}
	return unreachable(c.settings.Connection, said)
}
