package forkserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
)

// quietLimit is how long output is awaited after a module has ended, since a daemon that it started
// may hold the pipes open for ever.
const quietLimit = time.Second

func (s *server) runPython(ctx context.Context, req *module.Request, job Job, tree string, params []byte) (module.Outcome, error) {
	startup, rest := splitEnv(req.Env)
	warm, err := s.interpreters.acquire(ctx, s.storeFor(job), launch{job.Interpreter, job.Python.Family, startup})
	if err != nil {
		if ctx.Err() != nil {
			return module.Outcome{}, context.Cause(ctx)
		}
		// The controller then runs the module as Ansible does, which suits an older Python or explains a missing one.
		return module.Outcome{}, module.UsePython(err.Error())
	}
	defer s.interpreters.release(warm)
	underWay(req)
	child, err := warm.Fork(ctx, struct {
		*Entry
		Tree string `json:"tree"`
	}{job.Python, tree})
	if err != nil {
		return module.Outcome{}, err
	}
	defer child.Close()
	// The zygote never sees the environment or the parameters, so no later child inherits a secret.
	setting, err := json.Marshal(map[string]any{"env": rest, "dir": req.Dir, "open_files": job.OpenFiles, "masked": maskedTexts(req.Log)})
	if err != nil {
		return module.Outcome{}, err
	}
	// A module such as dnf is itself the package manager.
	if module.IsPackageManager(fqcn.Last(job.Python.Name)) {
		ctx = context.WithoutCancel(ctx)
	}
	return communicate(ctx, child, bytes.Join([][]byte{setting, params}, []byte("\n")))
}

// maskedTexts returns what the module is to log in place of the arguments that hold a secret.
func maskedTexts(log *module.Log) map[string]string {
	texts := map[string]string{}
	if log != nil {
		for name, v := range log.Masked.Fields() {
			texts[name] = value.Text(v)
		}
	}
	return texts
}

func communicate(ctx context.Context, child *Child, input []byte) (module.Outcome, error) {
	kill := func() { _ = module.SignalGroup(child.pid, syscall.SIGKILL) }
	defer context.AfterFunc(ctx, kill)()
	var stdout, stderr module.Text
	meter := module.Meter{Stop: kill}
	var readers sync.WaitGroup
	readers.Go(func() { _, _ = io.Copy(meter.Limit(&stdout), child.Stdout) })
	readers.Go(func() { _, _ = io.Copy(meter.Limit(&stderr), child.Stderr) })
	// A child that died before reading is explained by its status and output.
	_, _ = child.Stdin.Write(input)
	child.Stdin.Close()
	status, err := child.Wait()
	for _, stream := range []*os.File{child.Stdout, child.Stderr} {
		_ = stream.SetReadDeadline(time.Now().Add(quietLimit))
	}
	readers.Wait()
	outcome, tooMuch := meter.Outcome(status, &stdout, &stderr)
	return outcome, errors.Join(context.Cause(ctx), err, tooMuch)
}
