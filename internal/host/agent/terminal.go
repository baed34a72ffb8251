package agent

import (
	"context"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"muster/internal/host/module"
)

// quietLimit is how long a terminal is read after its command has ended, since a daemon may keep it open.
const quietLimit = 200 * time.Millisecond

// runOnTerminal does what `ssh -tt` does: both outputs go to a terminal, which is also the input unless there is another.
// Like sshd, it does without where no terminal can be had.
func runOnTerminal(ctx context.Context, h *module.Host, c module.Command) (module.Outcome, error) {
	terminal, device, err := openTerminal()
	if err != nil {
		return h.Run(ctx, c)
	}
	defer terminal.Close()
	// A command leads a session, so the first terminal that it opens becomes its own.
	attach := `exec 1<>"$0" 2>&1 && exec "$@"`
	if c.Stdin == nil {
		attach += " <&1"
	}
	c.Argv = append([]string{"/bin/sh", "-c", attach, device.Name()}, c.Argv...)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		// It ends in EIO once no process has the terminal.
		_, _ = io.Copy(c.Stdout, terminal)
		// Should the controller have gone, a full terminal would stop the command.
		_, _ = io.Copy(io.Discard, terminal)
	}()
	outcome, err := h.Run(ctx, c)
	device.Close()
	terminal.expectEnd()
	<-copied
	return outcome, err
}

// terminal is the end of a terminal that muster reads.
type terminal struct {
	file  *os.File
	ended atomic.Bool
}

func openTerminal() (_ *terminal, device *os.File, err error) {
	blocking, device, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	// Only a file that does not block from the start honours deadlines.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		device.Close()
		return nil, nil, err
	}
	_ = unix.SetNonblock(fd, true)
	return &terminal{file: os.NewFile(uintptr(fd), "terminal")}, device, nil
}

func (t *terminal) Read(p []byte) (int, error) {
	if t.ended.Load() {
		t.expectEnd()
	}
	return t.file.Read(p)
}

func (t *terminal) expectEnd() {
	t.ended.Store(true)
	_ = t.file.SetReadDeadline(time.Now().Add(quietLimit))
}

func (t *terminal) Close() { t.file.Close() }
