package module

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/slack"
)

// stopLimit is how long a cancelled command has to end before it is killed.
const stopLimit = 500 * time.Millisecond

// Command is a program to run.
type Command struct {
	// Argv[0] is searched for in PATH when it has no slash.
	Argv []string
	// Dir is the working folder; empty means the call's.
	Dir string
	// Env holds NAME=value entries, laid over the call's environment.
	Env   []string
	Stdin io.Reader
	// Umask is in octal; empty means the agent's.
	Umask string
	// Stdout and Stderr, when set, get a copy of the output as it comes.
	Stdout, Stderr io.Writer
	// StreamOnly leaves the output out of the Outcome, so that its size costs no memory.
	StreamOnly bool
	// Query marks one of the system's own programs, asked something that it answers by reading.
	Query bool
}

// Outcome is how a command ended. RC is minus the signal's number when a signal ended it.
type Outcome struct {
	RC     int    `key:"rc"`
	Stdout string `key:"stdout"`
	Stderr string `key:"stderr"`
}

// When returns words if condition holds, for building a command line with slices.Concat.
func When(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

// LookPath finds a program in dirs, in PATH or in the sbin folders.
func (h *Host) LookPath(name string, dirs ...string) (string, error) {
	dirs = slices.Concat(dirs, filepath.SplitList(h.Getenv("PATH")))
	for _, dir := range []string{"/sbin", "/usr/sbin", "/usr/local/sbin"} {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if path, ok := findProgram(name, dirs); ok {
		return path, nil
	}
	return "", fmt.Errorf(`Failed to find required executable "%s" in paths: %s`, name, strings.Join(dirs, ":"))
}

func findProgram(name string, dirs []string) (string, bool) {
	for _, dir := range dirs {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		if info, err := os.Stat(path); dir != "" && err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}

// Exec is Run for a command that is only its words.
func (h *Host) Exec(ctx context.Context, argv ...string) (Outcome, error) {
	return h.Run(ctx, Command{Argv: argv})
}

// MustRun is Run with a non-zero exit status as a failure, whose msg is the command's stderr.
func (h *Host) MustRun(ctx context.Context, c Command) (Outcome, error) {
	out, err := h.Run(ctx, c)
	if err == nil && out.RC != 0 {
		err = Failf("%s", strings.TrimRight(out.Stderr, " \t\r\n")).With(out).Set("cmd", c.shown())
	}
	return out, err
}

// Run runs a command in a process group of its own, which is killed when ctx ends, as SignalGroup allows.
// A non-zero exit status is not an error; a command that cannot start is, and one that prints more than MaxOutput.
func (h *Host) Run(ctx context.Context, c Command) (Outcome, error) {
	if err := h.admit(c); err != nil {
		return Outcome{}, err
	}
	out, err := h.run(ctx, c)
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, errTooMuchOutput) {
		return out, h.startFailure(c, err)
	}
	return out, err
}

func (h *Host) run(ctx context.Context, c Command) (Outcome, error) {
	cmd, err := h.prepare(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	var readers sync.WaitGroup
	var stdout, stderr Text
	meter := Meter{Stop: func() { _ = SignalGroup(cmd.Process.Pid, syscall.SIGKILL) }}
	captures := [2]capture{{live: c.Stdout}, {live: c.Stderr}}
	if !c.StreamOnly {
		captures[0].kept, captures[1].kept = meter.Limit(&stdout), meter.Limit(&stderr)
	}
	for i := range captures {
		if err := captures[i].open(); err != nil {
			return Outcome{}, err
		}
		defer captures[i].close()
	}
	cmd.Stdout, cmd.Stderr = captures[0].writer, captures[1].writer
	if err := slack.Start(cmd); err != nil {
		return Outcome{}, err
	}
	for i := range captures {
		readers.Go(captures[i].drain)
	}
	waitErr := cmd.Wait()
	// The leader may have ended while others of its group still run.
	stopWatching := context.AfterFunc(ctx, func() { _ = SignalGroup(cmd.Process.Pid, syscall.SIGKILL) })
	defer stopWatching()
	if ctx.Err() != nil {
		_ = SignalGroup(cmd.Process.Pid, syscall.SIGKILL)
		return Outcome{}, ctx.Err()
	}
	for i := range captures {
		captures[i].commandEnded()
	}
	readers.Wait()
	if cmd.ProcessState == nil {
		return Outcome{}, waitErr
	}
	return meter.Outcome(exitCode(cmd.ProcessState), &stdout, &stderr)
}

func (h *Host) prepare(ctx context.Context, c Command) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("no command given")
	}
	dir := h.req.Dir
	if c.Dir != "" {
		dir = h.Abs(c.Dir)
	}
	program, err := h.locate(c, dir)
	if err != nil {
		return nil, err
	}
	if c.Umask != "" {
		// A umask belongs to the whole process, so a shell sets it between the fork and the program.
		program, c.Argv = "/bin/sh", slices.Concat([]string{"/bin/sh", "-c", `umask "$0" && exec "$@"`, c.Umask}, c.Argv)
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Stdin, cmd.Dir = c.Argv, c.Stdin, dir
	cmd.Env = append(h.Environ(), c.Env...)
	// A session of its own keeps the terminal, and its signals, away from the command.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return SignalGroup(cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopLimit
	return cmd, nil
}

func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
