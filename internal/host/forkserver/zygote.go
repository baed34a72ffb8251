package forkserver

import (
	"bufio"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"muster/internal/base/slack"
	"muster/internal/host/module"
)

// Python holds the package muster_host.
//
//go:embed python/muster_host/*.py
var Python embed.FS

// Zygote is a warm Python that forks a child for each job; zygote.py is its other end.
//
// Its stdin is a socket. It sends one line of JSON when it is ready, and then receives, for each job,
// a byte with four descriptors: a channel and the child's standard streams. On the channel it reads one line
// of JSON, and answers with a line for the child's process ID and another for its exit status.
type Zygote struct {
	control *os.File
	output  Tail
	ended   chan struct{}
}

// StartZygote starts cmd and reads its greeting.
func StartZygote(ctx context.Context, cmd *exec.Cmd, greeting any) (*Zygote, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	z := &Zygote{control: ours, ended: make(chan struct{})}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, &z.output, &z.output
	// A session of its own keeps Ctrl-C, and the terminal, away from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = quietLimit
	err = slack.Start(cmd)
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(z.ended)
	}()
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	defer context.AfterFunc(ctx, kill)()
	if err := json.NewDecoder(ours).Decode(greeting); err != nil {
		kill()
		z.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, fmt.Errorf("Python did not start: %s", z.output.String())
	}
	return z, nil
}

// Alive reports whether the process is still there.
func (z *Zygote) Alive() bool {
	select {
	case <-z.ended:
		return false
	default:
		return true
	}
}

// Close ends the zygote.
func (z *Zygote) Close() {
	z.control.Close()
	<-z.ended
}

// Child is a forked job, which leads a process group.
type Child struct {
	Stdin          io.WriteCloser
	Stdout, Stderr *os.File

	zygote  *Zygote
	pid     int
	channel *os.File
	replies *bufio.Reader
}

// Fork starts the job that header describes. The caller must Close the child.
func (z *Zygote) Fork(ctx context.Context, header any) (*Child, error) {
	channel, theirChannel, channelErr := socketPair()
	// Pipes, because a socket cannot be opened again as /dev/stdout.
	theirStdin, stdin, stdinErr := os.Pipe()
	stdout, theirStdout, stdoutErr := os.Pipe()
	stderr, theirStderr, stderrErr := os.Pipe()
	child := &Child{Stdin: stdin, Stdout: stdout, Stderr: stderr, zygote: z, channel: channel, replies: bufio.NewReaderSize(channel, 16)}
	theirs := []*os.File{theirChannel, theirStdin, theirStdout, theirStderr}
	err := errors.Join(channelErr, stdinErr, stdoutErr, stderrErr)
	if err == nil {
		err = z.send(theirs)
	}
	for _, file := range theirs {
		file.Close()
	}
	if err == nil {
		err = json.NewEncoder(channel).Encode(header)
	}
	if err == nil {
		// A child that is forked after all finds its stdin closed, and ends.
		defer context.AfterFunc(ctx, child.Close)()
		_, err = fmt.Fscanln(child.replies, &child.pid)
	}
	if err != nil {
		child.Close()
		return nil, fmt.Errorf("Python could not fork: %s", strings.TrimSpace(err.Error()+"\n"+z.output.String()))
	}
	return child, nil
}

func (z *Zygote) send(files []*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	control, err := z.control.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = control.Write(func(fd uintptr) bool {
		sendErr = syscall.Sendmsg(int(fd), []byte{0}, syscall.UnixRights(fds...), nil, 0)
		return !errors.Is(sendErr, syscall.EAGAIN)
	})
	return errors.Join(err, sendErr)
}

// Wait returns the exit status, or minus the signal that ended the child. It must come before Close.
func (c *Child) Wait() (status int, err error) {
	if _, err := fmt.Fscanln(c.replies, &status); err != nil {
		c.Signal(syscall.SIGKILL)
		// Waiting keeps the next call from taking it for alive.
		<-c.zygote.ended
		return 0, errors.New("the Python that forked it has ended")
	}
	return status, nil
}

// Signal signals the child and what it has started, or the child alone if that includes a package manager.
func (c *Child) Signal(signal syscall.Signal) {
	target := -c.pid
	if module.RunsPackageManager(c.pid) {
		target = c.pid
	}
	_ = syscall.Kill(target, signal)
}

// Close releases the child's streams.
func (c *Child) Close() {
	for _, stream := range []io.Closer{c.Stdin, c.Stdout, c.Stderr, c.channel} {
		stream.Close()
	}
}

// socketPair returns two connected ends; reading ours can be interrupted by closing it.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "zygote"), os.NewFile(uintptr(fds[1]), "zygote"), err
}

const tailSize = 4 << 10

// Tail keeps the end of what is written to it, to explain a process's death.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.data))
}

// Reset forgets what has been written.
func (t *Tail) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
}
