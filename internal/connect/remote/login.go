package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"muster/internal/connect/transport"
	"muster/internal/host/agent/launch"
	"muster/internal/host/wire"
	"muster/internal/py/shellwords"
)

// dial may try again freely, since nothing has been asked of the host yet.
func (c *connection) dial() error {
	drops, retries := 0, 0
	for {
		began := time.Now()
		turn, err := c.pool.pacer.Wait(c.ctx, c.settings, drops)
		if err != nil {
			return err
		}
		progress, err := c.login()
		exit, ok := errors.AsType[*launch.ExitError](err)
		if ok && c.settings.Connection == transport.SSH && exit.Status > 0 && !c.settings.Failed(exit.Status) {
			err = &NoAgentError{Reason: exit.Error()}
		}
		var pause time.Duration
		switch {
		case err == nil || isNoAgent(err):
			turn.Succeeded(progress)
			return err
		case !ok:
			turn.End()
			return err
		case c.pool.prompter.AskedSince(began) && transport.TiredOfWaiting(exit.Said):
			// The server gave up while the user was busy with this question or an earlier one.
			turn.End()
			pause = time.Second
		case turn.Failed(c.ctx, progress):
			pause = (50*time.Millisecond + rand.N(100*time.Millisecond)) << drops
			drops++
		case retries < c.settings.Retries && !transport.Denied(exit.Said):
			pause = min(time.Second<<min(retries, 5)-time.Second, 30*time.Second)
			retries++
		default:
			exit.Said = progress.Explained()
			return unreachable(c.settings.Connection, exit.Error())
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

// login starts the agent. Its errors leave out ssh's steps.
func (c *connection) login() (progress transport.Progress, err error) {
	mode := launch.Cached
	if c.settings.BuildsImage() {
		mode = launch.Transient
	}
	var shell *launch.Process
	overSSH := c.settings.Connection == transport.SSH
	p, err := launch.Bootstrap(c.ctx, func(shortcut string) (_ *launch.Process, err error) {
		line := "exec " + shellwords.Quote(c.settings.Shell)
		// ssh passes on its input only a round trip after the command.
		if overSSH && shortcut != "" {
			line += " -c " + shellwords.Join([]string{shortcut, c.settings.Shell})
		}
		cmd := c.traced(c.commands.Login(line))
		if shell, err = c.start(cmd); err == nil && overSSH {
			shell.CopyStderr(transport.Hurry(cmd.Process))
		}
		return shell, err
	}, c.pool.options.Agents, mode)
	if exit, ok := errors.AsType[*launch.ExitError](err); ok {
		progress = c.settings.Progress(exit.Said)
		exit.Said = progress.Said
	} else if shell != nil {
		progress = c.settings.Progress(shell.Said())
	}
	if refusal, ok := errors.AsType[*NoAgentError](err); ok {
		err = &NoAgentError{Reason: c.settings.Progress(refusal.Reason).Said}
	}
	if err != nil {
		return progress, err
	}
	c.client = wire.NewClient(p.Stdout, p.Stdin)
	go func() {
		// Killing the transport could take the agent with it. It ends when the agent does.
		if <-c.client.Done(); c.client.Lingers() {
			p.Abandon()
		}
	}()
	if overSSH {
		c.hangUp = p.Terminate
	}
	c.stop = func() string {
		p.Stop()
		return c.settings.Progress(p.Said()).Said
	}
	return progress, nil
}
