// Package process holds what a run takes from the process that it is in: the working directory and the environment.
// Runs that share a process each have their own.
package process

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Environment is a working directory with environment variables. The zero value is the process's own.
type Environment struct {
	// Dir is absolute, or "" for the process's working directory.
	Dir string
	// Variables are NAME=VALUE, and are set over the process's own. Of two with one name, the later counts.
	Variables []string
	// Bare leaves out the process's own variables.
	Bare bool
}

// Lookup is os.LookupEnv.
func (e Environment) Lookup(name string) (string, bool) {
	for _, variable := range slices.Backward(e.Variables) {
		if text, found := strings.CutPrefix(variable, name+"="); found {
			return text, true
		}
	}
	if e.Bare {
		return "", false
	}
	return os.LookupEnv(name)
}

// Get is os.Getenv.
func (e Environment) Get(name string) string {
	text, _ := e.Lookup(name)
	return text
}

// With returns all the variables and some more, for a child process.
func (e Environment) With(more ...string) []string {
	if e.Bare {
		return slices.Concat(e.Variables, more)
	}
	return slices.Concat(os.Environ(), e.Variables, more)
}

// Path returns a path that the os package finds the file by. It is as the user wrote it wherever that works,
// since messages quote it.
func (e Environment) Path(path string) string {
	if e.Dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir, path)
}

// Abs is filepath.Abs.
func (e Environment) Abs(path string) (string, error) { return filepath.Abs(e.Path(path)) }

// Command is exec.CommandContext. It finds the program in this environment's PATH, and starts it here.
func (e Environment) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = e.Dir
	if e.Variables == nil {
		return cmd
	}
	cmd.Env = e.With()
	if !strings.Contains(program, "/") {
		cmd.Path, cmd.Err = e.find(program)
	}
	return cmd
}

func (e Environment) find(program string) (string, error) {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		// Like os/exec, it runs nothing from a relative folder.
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return program, &exec.Error{Name: program, Err: exec.ErrNotFound}
}
