// Package async keeps the result files of background jobs, in the form that Ansible's modules read and write.
package async

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"muster/internal/base/atomicfile"
	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/host/module"
)

// DefaultDir is where jobs are kept unless async_dir says otherwise.
const DefaultDir = "~/.ansible_async"

// File is the result file of the job that this process runs.
type File struct{ id, path string }

// Create records that a job has started.
func Create(h *module.Host, dir string) (*File, error) {
	dir = h.Expand(cmp.Or(dir, DefaultDir))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("could not create directory: %s - %w", dir, err)
	}
	id := fmt.Sprintf("j%d.%d", rand.Int64N(1e12), os.Getpid())
	f := &File{id: id, path: filepath.Join(dir, id)}
	return f, f.write(f.running())
}

func (f *File) running() *value.Dict {
	return value.NewDict().Set("started", value.Bool(true)).Set("finished", value.Bool(false)).Set("ansible_job_id", value.String(f.id))
}

// Started returns the result of the task that started the job.
func (f *File) Started(switches compat.Modules) *value.Dict {
	numeric := switches.NumericJobFlags
	result := f.running().Set("results_file", value.String(f.path)).Set("failed", flag(false, numeric))
	return withProgress(result, false, numeric).Set("changed", value.Bool(true))
}

// Finish records the module's result or, failing that, why it could not be recorded.
func (f *File) Finish(result *value.Dict) {
	if err := f.write(result); err != nil {
		_ = f.write(module.FailedResult(fmt.Errorf("cannot record the job's result: %w", err)))
	}
}

// Discard removes the file of a job that did nothing.
func (f *File) Discard() { os.Remove(f.path) }

// write never lets a reader see half a result.
func (f *File) write(content *value.Dict) error {
	return atomicfile.Fill(f.path, atomicfile.Options{}, func(draft *os.File) error {
		out := bufio.NewWriter(draft)
		// Flush reports a write that failed.
		err := value.WriteJSON(content, value.JSONOptions{ASCII: true}, func(piece []byte) { _, _ = out.Write(piece) })
		return cmp.Or(err, out.Flush())
	})
}

func withProgress(result *value.Dict, finished, numeric bool) *value.Dict {
	return result.Set("started", flag(true, numeric)).Set("finished", flag(finished, numeric))
}

// flag is a boolean, or 0 or 1 when numeric.
func flag(set, numeric bool) value.Value {
	switch {
	case !numeric:
		return value.Bool(set)
	case set:
		return value.Int(1)
	}
	return value.Int(0)
}
