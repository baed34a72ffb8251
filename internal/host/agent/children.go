package agent

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/wire"
	"muster/internal/py/shellwords"
)

// child is an agent that runs as another user, behind this one.
type child struct {
	*launch.Process
	relayed <-chan struct{}
}

func (c *child) stop() {
	c.Stop()
	<-c.relayed
}

// BecomeRequest asks the login agent to start a child at route. A result with `no_agent`
// says that the other user was reached, but cannot run an agent. One with `refused` and `status` stands for a launch.BecomeError.
func BecomeRequest(route wire.Route, b launch.Become) *module.Request {
	args := value.From(b).(*value.Dict).Set("route", value.Int(route))
	return &module.Request{Module: serviceBecome, Args: args}
}

// DismissRequest asks the login agent to end the child at route, and is answered once it has gone.
func DismissRequest(route wire.Route) *module.Request {
	return &module.Request{Module: serviceDismiss, Args: value.NewDict().Set("route", value.Int(route))}
}

func (a *agent) become(ctx context.Context, req *module.Request) (*value.Dict, error) {
	args := req.Args
	p, err := a.startChild(ctx, launch.Become{
		Method: args.Text("method"), User: args.Text("user"), Exe: args.Text("exe"), Flags: args.Text("flags"),
		Dir: args.Text("dir"), Password: args.Text("password"), Shell: args.Text("shell"),
		Timeout: time.Duration(Int(args, "timeout")),
	})
	route := wire.Route(Int(args, "route"))
	if err != nil {
		a.server.Discard(route)
	}
	if refusal, ok := errors.AsType[*launch.NoAgentError](err); ok {
		return value.NewDict().Set("no_agent", value.String(refusal.Reason)), nil
	} else if failure, ok := errors.AsType[*launch.BecomeError](err); ok && failure.Refused {
		return value.NewDict().Set("refused", value.String(failure.Msg)).Set("status", value.Int(failure.Status)), nil
	} else if err != nil {
		return nil, err
	}
	c := &child{Process: p, relayed: a.server.Relay(route, p.Stdout, p.Stdin, p.Abandon)}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.children[route] = c
	return value.NewDict(), nil
}

// startChild lets root run this agent's own file. Others cannot read it, so they keep a copy of their own,
// as root must too when the file has gone or lies on a network share.
func (a *agent) startChild(ctx context.Context, b launch.Become) (*launch.Process, error) {
	run, script := a.shell(b), "exec "+shellwords.Quote(b.Shell)
	newShell := func(string) (*launch.Process, error) { return b.StartHere(ctx, run, script) }
	switch {
	case b.Method == launch.SameUser && a.Folder == "":
		return launch.StartChild(ctx, b, run, a.Path)
	case b.Method == launch.SameUser:
		newShell = func(string) (*launch.Process, error) { return launch.Start(run(script)) }
	case b.ToRoot() && a.Mode != launch.Transient:
		p, err := launch.StartChild(ctx, b, run, a.Path)
		if _, exited := errors.AsType[*launch.ExitError](err); !exited {
			return p, err
		}
	}
	return launch.Bootstrap(ctx, newShell, a.Agents, a.Mode)
}

// shell starts children as sshd would start a new command, once that differs from what they would inherit.
// A new login would not do: it would have other groups, and a task may have made it impossible.
func (a *agent) shell(b launch.Become) func(line string) *exec.Cmd {
	if !a.session.login().Changed() {
		return launch.InShell(b.Shell)
	}
	return func(line string) *exec.Cmd {
		cmd := launch.InShell(cmp.Or(a.LoginShell, b.Shell))("exec " + shellwords.Join([]string{b.Shell, "-c", line}))
		if cmd.Dir = a.Folder; unix.Access(a.Folder, unix.X_OK) != nil {
			cmd.Dir = "/"
		}
		// Bash reads its files only in the outermost shell.
		cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SHLVL=") })
		return cmd
	}
}

func (a *agent) dismiss(_ context.Context, req *module.Request) (*value.Dict, error) {
	route := wire.Route(Int(req.Args, "route"))
	a.mu.Lock()
	c := a.children[route]
	delete(a.children, route)
	a.mu.Unlock()
	if c != nil {
		c.stop()
	}
	return value.NewDict(), nil
}
