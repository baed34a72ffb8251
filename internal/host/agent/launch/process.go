// Package launch turns a command that gives a shell into a running agent, as the login user or as another.
// The controller uses it for connections, and an agent for its privileged children.
package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/slack"
	"muster/internal/py/shellwords"
)

const (
	// exitLimit is how long a process has to end once its input is closed.
	exitLimit = 5 * time.Second
	// quietLimit is how long stderr is awaited after the exit, since a process left behind may hold it open.
	quietLimit = 200 * time.Millisecond
	// maxLine bounds what is kept of a line that may be a marker.
	maxLine = 4 << 10
)

// ErrTimeout says that a process did not answer in time.
var ErrTimeout = errors.New("timed out")

// Process is a command with pipes to its standard streams.
type Process struct {
	Stdin  *os.File
	Stdout *bufio.Reader

	cmd            *exec.Cmd
	stdout, stderr *os.File
	terminal       terminal
	talk           *dialog
	stderrRead     chan struct{}
	// abandoned ends a while after Kill, which a privileged child may survive.
	abandoned context.Context
	abandon   context.CancelFunc
	waited    sync.Once
	status    int
}

// terminal is the end of a process's terminal that sees its prompts.
type terminal = io.ReadWriteCloser

func hangUp(t terminal) {
	if t != nil {
		t.Close()
	}
}

// Start starts cmd, whose standard streams must be unset.
func Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, &dialog{}) }

// StartPastBanners runs script in shell, and drops what the login prints before it.
// run makes a command that gives a shell command line to the login user.
func StartPastBanners(ctx context.Context, run func(line string) *exec.Cmd, shell, script string) (*Process, error) {
	marker := rand.Text()
	p, err := Start(run(shellwords.Join([]string{shell, "-c", "echo " + marker + " ; " + script})))
	if err != nil {
		return nil, err
	}
	if _, err := p.await(ctx, marker, loginLimit); err != nil {
		p.Kill()
		return nil, cmp.Or[error](context.Cause(ctx), &ExitError{Status: p.Wait(), Said: p.Said()})
	}
	return p, nil
}

func start(cmd *exec.Cmd, talk *dialog) (*Process, error) {
	var readers, writers [3]*os.File
	var err error
	for i := 0; i < len(readers) && err == nil; i++ {
		readers[i], writers[i], err = os.Pipe()
	}
	defer closeAll(readers[0], writers[1], writers[2])
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = readers[0], writers[1], writers[2]
		err = slack.Start(cmd)
	}
	if err != nil {
		closeAll(writers[0], readers[1], readers[2])
		return nil, err
	}
	p := &Process{Stdin: writers[0], stdout: readers[1], stderr: readers[2], cmd: cmd, talk: talk, stderrRead: make(chan struct{})}
	p.Stdout = bufio.NewReaderSize(p.stdout, 8<<10)
	p.abandoned, p.abandon = context.WithCancel(context.Background())
	talk.interrupt = p.interrupt
	go func() {
		defer close(p.stderrRead)
		talk.listen(p.stderr, p.Stdin)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}

// Said returns the end of what the process has written outside the protocol, such as banners and errors.
func (p *Process) Said() string { return p.talk.transcript() }

// CopyStderr sends stderr, from its start, to w.
func (p *Process) CopyStderr(w io.Writer) { p.talk.redirect(w) }

// Stop closes the input and calls Wait. A process that lingers is killed.
func (p *Process) Stop() int {
	p.Stdin.Close()
	overdue := time.AfterFunc(exitLimit, p.Kill)
	defer overdue.Stop()
	return p.Wait()
}

// Wait closes the pipes after the exit, and returns its status, which is -1 for a killed process.
func (p *Process) Wait() int {
	p.waited.Do(func() {
		exited := make(chan int, 1)
		go func() {
			_ = p.cmd.Wait()
			exited <- p.cmd.ProcessState.ExitCode()
		}()
		select {
		case p.status = <-exited:
		case <-p.abandoned.Done():
			p.status = -1
		}
		_ = p.stderr.SetReadDeadline(time.Now().Add(quietLimit))
		<-p.stderrRead
		closeAll(p.Stdin, p.stdout, p.stderr)
		hangUp(p.terminal)
	})
	return p.status
}

// Release closes the pipes and leaves the process running, in place of Stop.
func (p *Process) Release() {
	closeAll(p.Stdin, p.stdout, p.stderr)
	go func() { _ = p.cmd.Wait() }()
}

// Abandon makes Stop and Wait return without the exit, for a process that is to finish by itself.
func (p *Process) Abandon() { p.abandon() }

// Terminate asks the process to end, and gives up its output. Wait must still be called.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	p.stderr.Close()
}

// Kill ends the process at once. Wait must still be called.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	time.AfterFunc(time.Second, p.abandon)
	closeAll(p.Stdin, p.stdout)
	hangUp(p.terminal)
}

func (p *Process) interrupt() {
	_ = p.stdout.SetReadDeadline(time.Unix(1, 0))
	_ = p.Stdin.SetWriteDeadline(time.Unix(1, 0))
}

// await skips output up to a line that holds marker, and returns the rest of that line.
func (p *Process) await(ctx context.Context, marker string, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, ErrTimeout)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, p.interrupt)
	rest, err := p.scan([]byte(marker))
	if !stopWatching() {
		return "", context.Cause(ctx)
	}
	return rest, err
}

func (p *Process) scan(marker []byte) (string, error) {
	var line []byte
	for {
		b, err := p.Stdout.ReadByte()
		if err != nil {
			p.talk.note(line)
			return "", err
		}
		line = append(line, b)
		if b != '\n' && len(line) < 2*maxLine {
			if p.Stdout.Buffered() == 0 {
				p.talk.answerPrompt(string(line), p.Stdin)
			}
			continue
		}
		if _, rest, found := bytes.Cut(line, marker); found && b == '\n' {
			return string(bytes.TrimSpace(rest)), nil
		}
		noise := line
		if b != '\n' {
			noise = line[:maxLine]
		}
		p.talk.note(noise)
		line = append(line[:0], line[len(noise):]...)
	}
}
