// Package forkserver runs Ansible's own modules on a host: Python ones in forks of a warm interpreter,
// and scripts and binaries as programs.
package forkserver

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// Name is the module that the controller calls.
const Name = "muster.internal.forkserver"

// The inputs of a call.
const (
	// InputJob is a Job as JSON.
	InputJob = "job"
	// InputParams is what the module reads as its arguments.
	InputParams = "params"
	// InputPayload is the zip that Job.Payload names. It is read only by a host that lacks it.
	InputPayload = "payload"
)

// Job says what to run.
type Job struct {
	// Payload is a hash of the module's files. Without one, the parameters are themselves the program.
	Payload string
	// Interpreter is shell text, and empty for a binary.
	Interpreter string
	// Program is the script or binary in the payload, which is given the path of a file of parameters.
	Program string
	Python  *Entry
	// Transient leaves nothing on the host, which is to become an image.
	Transient bool
	// OpenFiles is the soft limit that a Python module gets, and 0 for the usual one.
	OpenFiles int
}

// Entry says how to start a Python module.
type Entry struct {
	// Name is the module's import name.
	Name string `json:"name"`
	// Profile is the serialization profile, and empty before ansible-core 2.19.
	Profile string `json:"profile"`
	// Preload lists what the warm interpreter imports once for all calls.
	Preload []string `json:"preload"`
	// Family is the same for payloads whose preloaded files are, which can therefore share an interpreter.
	Family string `json:"family"`
}

// Module returns the forkserver as a row of the module table.
func Module() *module.Module {
	s := &server{transient: Store{Transient: true}}
	return module.DefineRaw(Name, s.serve, s.close).Forked()
}

type server struct {
	kept, transient Store
	interpreters    interpreters
}

func (s *server) close() {
	s.interpreters.close()
	s.kept.Close()
	s.transient.Close()
}

func (s *server) storeFor(job Job) *Store {
	if job.Transient {
		return &s.transient
	}
	return &s.kept
}

func (s *server) serve(ctx context.Context, h *module.Host, req *module.Request) (*value.Dict, error) {
	var job Job
	encoded, err := readInput(ctx, h, InputJob)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &job); err != nil {
		return nil, err
	}
	params, err := readInput(ctx, h, InputParams)
	if err != nil {
		return nil, err
	}
	tree, err := s.tree(ctx, h, job)
	if err != nil {
		return nil, err
	}
	var outcome module.Outcome
	if job.Python != nil {
		outcome, err = s.runPython(ctx, req, job, tree, params)
	} else {
		underWay(req)
		outcome, err = runProgram(ctx, h, job, tree, params)
	}
	if err != nil {
		return nil, err
	}
	result := parseResult(outcome, job.Interpreter, h.Compat.RawCrashes)
	if req.Async != nil && outcome.Stderr != "" {
		result.Set("stderr", value.String(outcome.Stderr))
	}
	return result, nil
}

func (s *server) tree(ctx context.Context, h *module.Host, job Job) (string, error) {
	if job.Payload == "" {
		return "", nil
	}
	return s.storeFor(job).Tree(job.Payload, func() (fs.FS, error) {
		data, err := readInput(ctx, h, InputPayload)
		if err != nil {
			return nil, err
		}
		return zip.NewReader(bytes.NewReader(data), int64(len(data)))
	})
}

// underWay tells a background job that the call can no longer be declined.
func underWay(req *module.Request) {
	if req.Planned != nil {
		req.Planned()
	}
}

func readInput(ctx context.Context, h *module.Host, name string) ([]byte, error) {
	input, err := h.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return io.ReadAll(input)
}

func runProgram(ctx context.Context, h *module.Host, job Job, tree string, params []byte) (module.Outcome, error) {
	dir, err := os.MkdirTemp("", "muster-args-")
	if err != nil {
		return module.Outcome{}, err
	}
	defer os.RemoveAll(dir)
	words := []string{filepath.Join(dir, "args")}
	if err := os.WriteFile(words[0], params, 0o600); err != nil {
		return module.Outcome{}, err
	}
	if tree != "" {
		words = []string{filepath.Join(tree, job.Program), words[0]}
	}
	return h.Exec(ctx, "/bin/sh", "-c", job.Interpreter+" "+shellwords.Join(words))
}
