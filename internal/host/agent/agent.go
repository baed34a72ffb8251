// Package agent is what runs on a host: it serves module calls from a pipe, and leaves when the pipe closes.
package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"muster/internal/base/value"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
	"muster/internal/host/module/hostlog"
	"muster/internal/host/wire"
)

// Options describe an agent's own binary, which its children and its background jobs run.
type Options struct {
	// Path is a file that acts as the agent when it is given launch.Flag.
	Path string
	// Agents is installed for users who cannot read Path.
	Agents launch.Agents
	// Mode is how it is installed for them: launch.Cached or launch.Transient.
	Mode string
	// Dir is the working folder of requests that name none.
	Dir string
	// Folder is where the agent's process started, and LoginShell is the shell in which sshd started it.
	// Both are empty within the controller.
	Folder, LoginShell string
}

type agent struct {
	Options
	server  *wire.Server
	session session
	// ranModule spares an agent that only relays from setting the modules up to close them.
	ranModule atomic.Bool

	mu       sync.Mutex
	children map[wire.Route]*child
	tempDirs map[string]bool
	// commands holds the context of the call for each shell command that is running.
	commands map[*module.Request]context.Context
}

// Serve answers calls until r ends. It then lets what has begun finish, and removes what it made.
func Serve(r io.Reader, w io.Writer, options Options) error {
	a := &agent{Options: options, children: map[wire.Route]*child{}, tempDirs: map[string]bool{}, commands: map[*module.Request]context.Context{}}
	a.session = newSession(options)
	a.server = wire.NewServer(w, a)
	defer a.cleanUp()
	return a.server.Serve(r)
}

func (a *agent) cleanUp() {
	a.mu.Lock()
	children := a.children
	a.children = map[wire.Route]*child{}
	a.mu.Unlock()
	var stopping sync.WaitGroup
	for _, c := range children {
		stopping.Go(c.stop)
	}
	stopping.Wait()
	a.server.Linger()
	if a.ranModule.Load() {
		closeModules()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for dir := range a.tempDirs {
		os.RemoveAll(dir)
	}
}

func closeModules() {
	for _, m := range builtin.Table() {
		m.Close()
	}
	hostlog.System().Flush()
}

// Outdated implements wire.Handler. An outdated login agent still looks after its children and its folders.
func (a *agent) Outdated(next wire.Next) bool {
	var m *module.Module
	if a.service(next.Module) == nil {
		m = builtin.Table()[next.Module]
	}
	switch {
	// Most loops are too quick for a look at each item, and change nothing that their later items use.
	case !next.First && (m == nil || !m.Traits.RunsCommand):
		return false
	case next.Child:
		return a.session.become().Changed()
	}
	return a.session.login().Changed() && (m != nil || next.Module == serviceExec)
}

// Handle implements wire.Handler.
func (a *agent) Handle(ctx context.Context, req *module.Request) *module.Response {
	if req.Dir == "" {
		req.Dir = a.Dir
	}
	if service := a.service(req.Module); service != nil {
		result, err := service(ctx, req)
		if err != nil {
			return failure(err)
		}
		return &module.Response{Result: result}
	}
	a.ranModule.Store(true)
	if req.Async != nil {
		return a.startJob(ctx, req)
	}
	if !req.Ahead && !Traits(req).Stoppable {
		ctx = context.WithoutCancel(ctx)
	}
	response := runModule(ctx, req)
	if m := builtin.Table()[req.Module]; m != nil && m.KeepsState() || hostlog.System().Behind() {
		a.server.Untidy()
	}
	return response
}

// Traits returns those of a call: it is Stoppable if all its modules are, and has each other trait if any has.
func Traits(requests ...*module.Request) module.Traits {
	all := module.Traits{Stoppable: true}
	for _, req := range requests {
		if m := builtin.Table()[req.Module]; m != nil {
			all.Forked, all.Downloads = all.Forked || m.Traits.Forked, all.Downloads || m.Traits.Downloads
			all.Stoppable = all.Stoppable && m.Traits.Stoppable
		}
	}
	return all
}

// The names of the agent's own services, which no module can have.
const (
	serviceBecome     = "agent:become"
	serviceDismiss    = "agent:dismiss"
	serviceExec       = "agent:exec"
	serviceTempDir    = "agent:tempdir"
	serviceRemoveTemp = "agent:remove-tempdir"
)

func (a *agent) service(name string) func(context.Context, *module.Request) (*value.Dict, error) {
	switch name {
	case serviceBecome:
		return a.become
	case serviceDismiss:
		return a.dismiss
	case serviceExec:
		return a.execute
	case serviceTempDir:
		return a.makeTempDir
	case serviceRemoveTemp:
		return a.removeTempDir
	}
	return nil
}

func runModule(ctx context.Context, req *module.Request) *module.Response {
	m := builtin.Table()[req.Module]
	if m == nil {
		return failure(fmt.Errorf("the agent has no module %s", req.Module))
	}
	return module.Run(ctx, m, req)
}

func failure(err error) *module.Response { return &module.Response{Result: module.FailedResult(err)} }

// Int reads a number of a service's arguments or result. Anything else is 0.
func Int(dict *value.Dict, name string) int64 {
	v, _ := dict.Get(name)
	n, _ := v.(value.Int)
	return int64(n)
}
