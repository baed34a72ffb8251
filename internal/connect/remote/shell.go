package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/connect/remote/ahead"
	"muster/internal/connect/remote/turn"
	"muster/internal/connect/transport"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/wire"
	"muster/internal/py/shellwords"
)

// cleanUpLimit bounds the removal of a temporary folder or a child agent, which outlasts a cancelled task.
const cleanUpLimit = 10 * time.Second

// ExecResult is how a command ended.
type ExecResult struct {
	Stdout, Stderr string
	RC             int
}

// Exec runs a command line, and needs no agent. Over ssh the login shell runs it, unless the target becomes
// another user. stdin may be nil. The output may be as large as module.MaxOutput.
func (s *Session) Exec(ctx context.Context, command string, stdin io.Reader) (ExecResult, error) {
	return s.collect(ctx, agent.Exec{Line: command, Stdin: stdin})
}

// ExecOnTerminal is Exec for the user's own commands, to which Ansible gives a terminal over ssh:
// their lines then end in \r\n, and their stderr is part of their stdout. A host without an agent gives none.
// It waits for a fork.
func (s *Session) ExecOnTerminal(ctx context.Context, command string, stdin io.Reader) (ExecResult, error) {
	if err := turn.Of(ctx).TakeFork(ctx); err != nil {
		return ExecResult{}, err
	}
	return s.collect(ctx, agent.Exec{Line: command, Stdin: stdin, Terminal: s.target.Terminal})
}

func (s *Session) collect(ctx context.Context, e agent.Exec) (ExecResult, error) {
	var stdout, stderr module.Text
	e.Stdout, e.Stderr, e.Bounded = &stdout, &stderr, true
	rc, err := s.run(ctx, e)
	return ExecResult{Stdout: stdout.String(), Stderr: stderr.String(), RC: rc}, err
}

// Put writes content to a file on the host, in place and in constant memory.
func (s *Session) Put(ctx context.Context, path string, content io.Reader) error {
	return s.mustRun(ctx, "failed to transfer file to "+path, "cat > "+shellwords.Quote(path), content, io.Discard)
}

// Get writes a file of the host to w, in constant memory.
func (s *Session) Get(ctx context.Context, path string, w io.Writer) error {
	return s.mustRun(ctx, "failed to transfer file from "+path, "cat < "+shellwords.Quote(path), nil, w)
}

// TempDir makes a private folder on the host. The caller calls remove when it is done;
// an agent also removes the folder when the connection ends.
func (s *Session) TempDir(ctx context.Context) (dir string, remove func(), err error) {
	var discard func(context.Context)
	err = s.detached().withLease(ctx, func(l *lease) error {
		if l.noAgent != nil {
			return l.noAgent
		}
		result, err := l.service(ctx, agent.TempDirRequest())
		if err != nil {
			return err
		}
		dir = result.Text("path")
		// The folder ends with its agent, so the agent is kept.
		l.extend()
		discard = func(ctx context.Context) {
			defer l.release()
			_, _ = l.service(ctx, agent.RemoveTempDirRequest(dir))
		}
		return nil
	})
	if isNoAgent(err) {
		dir, err = s.plainTempDir(ctx)
		discard = func(ctx context.Context) { _, _ = s.Exec(ctx, "rm -rf -- "+shellwords.Quote(dir), nil) }
	}
	if err != nil {
		return "", nil, err
	}
	return dir, sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
		defer cancel()
		discard(ctx)
	}), nil
}

func (s *Session) plainTempDir(ctx context.Context) (string, error) {
	var out module.Text
	err := s.mustRun(ctx, "failed to create a temporary folder", "mktemp -d /tmp/muster-tmp-XXXXXXXXXX", nil, &out)
	return strings.TrimSpace(out.String()), err
}

// mustRun runs one of our own commands, whose output must be free of what login scripts print.
func (s *Session) mustRun(ctx context.Context, failure, line string, stdin io.Reader, stdout io.Writer) error {
	var stderr module.Text
	rc, err := s.run(ctx, agent.Exec{Shell: s.target.Shell, Line: line, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	if err == nil && rc != 0 {
		return fmt.Errorf("%s: %s", failure, strings.TrimSpace(stderr.String()))
	}
	return err
}

func (s *Session) run(ctx context.Context, e agent.Exec) (rc int, err error) {
	if s.target.Connection != transport.SSH || s.target.Becomes() {
		e.Shell = s.target.Shell
	}
	err = s.detached().withLease(ctx, func(l *lease) (err error) {
		own := turn.Of(ctx)
		end, err := own.Begin(turn.Working)
		if err != nil {
			return err
		}
		defer end()
		defer s.pool.effects.Note(ahead.Command)
		own.Sending()
		defer func() { noteNotRun(own, err, nil) }()
		if l.noAgent != nil {
			rc, err = l.runPlain(ctx, s.target, e)
			return err
		}
		result, err := l.service(wire.WithWindDown(ctx, own.Run()), e.Request())
		rc = int(agent.Int(result, "rc"))
		return err
	})
	return rc, err
}

// runPlain gives the command a login of its own.
func (c *connection) runPlain(ctx context.Context, target Target, e agent.Exec) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.ctx, func() { cancel(errClosed) })()
	// The login is not made again if it fails, since the command may have run.
	login, err := c.pool.pacer.Wait(ctx, c.settings, 0)
	if err != nil {
		return 0, err
	}
	defer login.End()
	p, err := c.startPlain(ctx, target, e)
	if exit, ok := errors.AsType[*launch.ExitError](err); ok {
		return 0, unreachable(c.settings.Connection, exit.Error())
	} else if refusal, ok := errors.AsType[*launch.BecomeError](err); ok && c.settings.Failed(refusal.Status) {
		return 0, unreachable(c.settings.Connection, refusal.Msg)
	} else if err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	p.CopyStderr(e.Stderr)
	go feed(p, e.Stdin, cancel)
	if _, err := io.Copy(e.Stdout, p.Stdout); err != nil {
		cancel(err)
	}
	status := p.Wait()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if c.settings.Failed(status) {
		return 0, unreachable(c.settings.Connection, p.Said())
	}
	return status, nil
}

func (c *connection) startPlain(ctx context.Context, target Target, e agent.Exec) (*launch.Process, error) {
	switch {
	case target.Become.Method != "":
		return c.becomePlain(ctx, target, e.Line)
	case e.Shell != "":
		return launch.StartPastBanners(ctx, c.command, e.Shell, e.Line)
	}
	return c.start(c.command(e.Line))
}

// becomePlain asks ssh for a terminal once the method has demanded one.
func (c *connection) becomePlain(ctx context.Context, target Target, line string) (*launch.Process, error) {
	b := target.Become
	if !target.Terminal || !b.AsksOnTerminal() && !c.becomeNeedsTerminal.Load() {
		p, err := b.Start(ctx, c.command, line)
		if !target.Terminal || !launch.NeedsTerminal(err) {
			return p, err
		}
		c.becomeNeedsTerminal.Store(true)
	}
	return b.StartOnTerminal(ctx, c.command, func(line string) *exec.Cmd { return c.traced(c.commands.OnTerminal(line)) }, line)
}

func feed(p *launch.Process, stdin io.Reader, fail context.CancelCauseFunc) {
	if stdin != nil {
		if _, err := io.Copy(p.Stdin, stdin); err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			fail(err)
			return
		}
	}
	p.Stdin.Close()
}
