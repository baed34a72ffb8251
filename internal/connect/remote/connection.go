package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os/exec"
	"sync"
	"time"

	"muster/internal/connect/transport"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/wire"
	"muster/internal/py/shellwords"
)

// maxTurnedAway is how often a login is tried again after a busy server has dropped it.
const maxTurnedAway = 5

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

	mu       sync.Mutex
	children map[Become]*child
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
		c.client.Close()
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
	c.stop = func() string {
		<-c.client.Done()
		if replies.Close(); !c.client.Lingers() {
			<-served
		}
		return ""
	}
}

// dial may try again freely, since nothing has been asked of the host yet.
func (c *connection) dial() error {
	turnedAway, retries := 0, 0
	for {
		began := time.Now()
		err := c.login()
		exit, ok := errors.AsType[*launch.ExitError](err)
		isSSH := c.settings.Connection == transport.SSH
		var pause time.Duration
		switch {
		case !ok:
			return err
		case isSSH && exit.Status > 0 && !c.settings.Failed(exit.Status):
			return &NoAgentError{Reason: exit.Error()}
		case c.pool.prompter.AskedSince(began) && transport.TiredOfWaiting(exit.Said):
			// The server gave up while the user was busy with this question or an earlier one.
			pause = time.Second
		case transport.TurnedAway(exit.Said) && turnedAway < maxTurnedAway:
			c.pool.pacer.SlowDown()
			pause = (50*time.Millisecond + rand.N(100*time.Millisecond)) << turnedAway
			turnedAway++
		case retries < c.settings.Retries && !transport.Denied(exit.Said):
			pause = min(time.Second<<min(retries, 5)-time.Second, 30*time.Second)
			retries++
		default:
			return unreachable(c.settings.Connection, exit.Error())
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

func (c *connection) login() error {
	done, err := c.awaitTurn(c.ctx)
	if err != nil {
		return err
	}
	defer done()
	mode := launch.Cached
	if c.settings.BuildsImage() {
		mode = launch.Transient
	}
	p, err := launch.Bootstrap(c.ctx, func() (*launch.Process, error) {
		return c.start("exec " + shellwords.Quote(c.settings.Shell))
	}, c.pool.options.Agents, mode)
	if err != nil {
		return err
	}
	c.client = wire.NewClient(p.Stdout, p.Stdin)
	go func() {
		// Killing the transport could take the agent with it. It ends when the agent does.
		if <-c.client.Done(); c.client.Lingers() {
			p.Abandon()
		}
	}()
	c.stop = func() string {
		p.Stop()
		return p.Said()
	}
	return nil
}

func (c *connection) awaitTurn(ctx context.Context) (done func(), err error) {
	if c.settings.Jumps() {
		c.pool.pacer.SlowDown()
	}
	return c.pool.pacer.Wait(ctx)
}

func (c *connection) start(line string) (*launch.Process, error) {
	p, err := launch.Start(c.command(line))
	if err != nil {
		return nil, unreachable(c.settings.Connection, err.Error())
	}
	return p, nil
}

func (c *connection) command(line string) *exec.Cmd {
	cmd := c.commands.Command(line)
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
