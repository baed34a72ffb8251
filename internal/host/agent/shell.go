package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// Exec is a shell command line with its streams.
type Exec struct {
	// Shell is empty for the user's login shell.
	Shell, Line    string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal gives the command one, whose output goes to Stdout.
	Terminal bool
	// Bounded fails a command that prints more than module.MaxOutput.
	Bounded bool
}

// Request asks an agent to run the command. The result holds `rc`.
func (e Exec) Request() *module.Request {
	req := &module.Request{
		Module: serviceExec,
		Args: value.NewDict().Set("shell", value.String(e.Shell)).Set("line", value.String(e.Line)).Set("terminal", value.Bool(e.Terminal)).
			Set("bounded", value.Bool(e.Bounded)),
		Outputs: map[string]io.Writer{"stdout": e.Stdout, "stderr": e.Stderr},
	}
	if e.Stdin != nil {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(e.Stdin), nil }
		req.Inputs = map[string]module.Input{"stdin": {Open: open}}
	}
	return req
}

// execute lets the command finish even when its caller has gone.
func (a *agent) execute(ctx context.Context, req *module.Request) (*value.Dict, error) {
	a.mu.Lock()
	a.commands[req] = ctx
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.commands, req)
	}()
	return execute(context.WithoutCancel(ctx), req)
}

func execute(ctx context.Context, req *module.Request) (*value.Dict, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	h := module.NewHost(req)
	command := module.Command{
		Argv:   []string{cmp.Or(req.Args.Text("shell"), h.Getenv("SHELL"), "/bin/sh"), "-c", req.Args.Text("line")},
		Stdout: h.Output("stdout"), Stderr: h.Output("stderr"), StreamOnly: true,
	}
	meter := module.Meter{Stop: func() { cancel(nil) }}
	if req.Args.Flag("bounded") {
		command.Stdout, command.Stderr = meter.Limit(command.Stdout), meter.Limit(command.Stderr)
	}
	if h.HasInput("stdin") {
		ended := make(chan struct{})
		defer close(ended)
		stdin, err := pipeInput(ctx, h, cancel, ended)
		if err != nil {
			return nil, err
		}
		defer stdin.Close()
		command.Stdin = stdin
	}
	var outcome module.Outcome
	var err error
	if req.Args.Flag("terminal") {
		outcome, err = runOnTerminal(ctx, h, command)
	} else {
		outcome, err = h.Run(ctx, command)
	}
	if outcome.RC < 0 {
		outcome.RC = 128 - outcome.RC
	}
	return value.NewDict().Set("rc", value.Int(outcome.RC)), cmp.Or(meter.Err(outcome.RC), err)
}

// pipeInput stops the command when its input breaks off, so that it never takes a part for the whole.
func pipeInput(ctx context.Context, h *module.Host, cancel context.CancelCauseFunc, ended <-chan struct{}) (*os.File, error) {
	input, err := h.Open(ctx, "stdin")
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	go func() {
		defer input.Close()
		_, err := io.Copy(w, input)
		if _, unread := errors.AsType[*os.PathError](err); err != nil && !unread {
			cancel(err)
			<-ended
		}
		w.Close()
	}()
	return r, nil
}

// TempDirRequest asks for a private folder that lasts no longer than the agent. The result holds `path`.
func TempDirRequest() *module.Request { return &module.Request{Module: serviceTempDir} }

// RemoveTempDirRequest gives such a folder back.
func RemoveTempDirRequest(path string) *module.Request {
	return &module.Request{Module: serviceRemoveTemp, Args: value.NewDict().Set("path", value.String(path))}
}

func (a *agent) makeTempDir(context.Context, *module.Request) (*value.Dict, error) {
	dir, err := module.TempDirForPrograms("muster-tmp-", filepath.Dir(a.Path))
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tempDirs[dir] = true
	a.server.Untidy()
	return value.NewDict().Set("path", value.String(dir)), nil
}

func (a *agent) removeTempDir(_ context.Context, req *module.Request) (*value.Dict, error) {
	dir := req.Args.Text("path")
	a.mu.Lock()
	due := a.tempDirs[dir]
	// A command that was left running may still use the folder, which then goes with the agent.
	for _, call := range a.commands {
		due = due && call.Err() == nil
	}
	if due {
		delete(a.tempDirs, dir)
	}
	a.mu.Unlock()
	if !due {
		return value.NewDict(), nil
	}
	return value.NewDict(), os.RemoveAll(dir)
}
