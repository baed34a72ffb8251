package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/module/async"
	"muster/internal/host/wire"
)

const (
	// planningLimit is how long the start of a job waits to learn whether the module declines.
	planningLimit = time.Second
	// overdueLimit is how long a job's module has to stop once its time is up.
	overdueLimit = 3 * time.Second
)

// startJob hands a request to a detached copy of the agent, which speaks the same protocol for one call.
func (a *agent) startJob(ctx context.Context, req *module.Request) *module.Response {
	detached := *req
	detached.Outputs = nil
	p, err := launch.Start(launch.Detached(a.Path, launch.Flag, "job"))
	if err != nil {
		return failure(fmt.Errorf("cannot start the background job: %w", err))
	}
	defer p.Release()
	client := wire.NewClient(p.Stdout, p.Stdin)
	defer client.Close()
	response, err := client.CallOne(ctx, wire.Login, &detached)
	if err != nil {
		return failure(fmt.Errorf("cannot start the background job: %w: %s", err, p.Said()))
	}
	return response
}

// job is the detached process. It answers as soon as its module is under way.
type job struct{ running sync.WaitGroup }

func runJob() error {
	in, out, err := takeStandardStreams()
	if err != nil {
		return err
	}
	defer closeModules()
	j := &job{}
	err = wire.NewServer(out, j).Serve(in)
	j.running.Wait()
	return err
}

func (*job) Outdated(wire.Next) bool { return false }

func (j *job) Handle(ctx context.Context, req *module.Request) *module.Response {
	// The controller is out of reach once the job has started.
	if err := loadInputs(ctx, req); err != nil {
		return failure(err)
	}
	file, err := async.Create(module.NewHost(req), req.Async.Dir)
	if err != nil {
		return failure(err)
	}
	underWay, answered := make(chan struct{}), make(chan struct{})
	declined := make(chan *module.Response)
	defer close(answered)
	req.Planned = sync.OnceFunc(func() { close(underWay) })
	j.running.Go(func() {
		response := j.runWithin(req.Async.Limit, req)
		if response.Declined != "" {
			select {
			case declined <- response:
				return
			case <-answered:
				response = failure(errors.New("the native module declined after the job had started (" + response.Declined + "); run with --modules=python"))
			}
		}
		file.Finish(response.Result)
		req.Planned()
	})
	select {
	case response := <-declined:
		file.Discard()
		return response
	case <-underWay:
	case <-time.After(planningLimit):
	}
	return &module.Response{Result: file.Started(req.Compat)}
}

// runWithin answers when the limit has passed, though the process stays for a module that is sparing a package manager.
func (j *job) runWithin(limit time.Duration, req *module.Request) *module.Response {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	done := make(chan *module.Response, 1)
	j.running.Go(func() { done <- runModule(ctx, req) })
	select {
	case response := <-done:
		if ctx.Err() == nil {
			return response
		}
	case <-time.After(limit + overdueLimit):
	}
	return &module.Response{Result: value.NewDict().
		Set("msg", value.String("Timeout exceeded")).Set("failed", value.Bool(true)).Set("child_pid", value.Int(os.Getpid()))}
}

func loadInputs(ctx context.Context, req *module.Request) error {
	h := module.NewHost(req)
	for name := range req.Inputs {
		content, err := h.Open(ctx, name)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(content)
		content.Close()
		if err != nil {
			return err
		}
		req.Inputs[name] = module.Input{Data: data}
	}
	return nil
}
