package module

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// MaxOutput is how much a command may print, on its two streams together, for a result to hold it.
	MaxOutput = 256 << 20
	// endlessOutput is where a command is taken to be one that never ends. Below that it may finish its work.
	endlessOutput = 4 * MaxOutput
	// largeText is the size from which memory that a text has outgrown is given back at once.
	largeText = 16 << 20

	// quietLimit is how long output is awaited after a command has ended, since a daemon that it started
	// may hold the pipes open for ever.
	quietLimit = time.Second
)

// Meter counts what one command prints. Its zero value is ready for use.
type Meter struct {
	// Stop, if set, is started once, in a goroutine of its own, when the output seems endless.
	Stop  func()
	total atomic.Int64
}

// Limit returns a writer that passes output on to w until there is too much. It never fails, so the command is never held up.
func (m *Meter) Limit(w io.Writer) io.Writer { return metered{m, w} }

type metered struct {
	*Meter
	w io.Writer
}

func (m metered) Write(data []byte) (int, error) {
	switch total := m.total.Add(int64(len(data))); {
	case total <= MaxOutput:
		_, _ = m.w.Write(data) // a reader that has gone is no reason to stop the command
	case total > endlessOutput && total-int64(len(data)) <= endlessOutput && m.Stop != nil:
		go m.Stop()
	}
	return len(data), nil
}

// Err returns the failure of a command that has printed too much and ended with rc, or else nil.
func (m *Meter) Err(rc int) error {
	total := m.total.Load()
	if total <= MaxOutput {
		return nil
	}
	ending := fmt.Sprintf("It ran to its end, with exit status %d.", rc)
	if total > endlessOutput {
		ending = fmt.Sprintf("It was stopped after %d MiB.", endlessOutput>>20)
	}
	return fmt.Errorf("%w %s %s", errTooMuchOutput, ending, outputAdvice)
}

// Outcome returns how a command ended, or Err and none of its output.
func (m *Meter) Outcome(rc int, stdout, stderr *Text) (Outcome, error) {
	if err := m.Err(rc); err != nil {
		*stdout, *stderr = Text{}, Text{}
		debug.FreeOSMemory()
		return Outcome{RC: rc}, err
	}
	return Outcome{RC: rc, Stdout: stdout.String(), Stderr: stderr.String()}, nil
}

var errTooMuchOutput = fmt.Errorf("The command printed more than %d MiB, which is the most that a task can return.", MaxOutput>>20)

const outputAdvice = "Send its output to a file, and get that with `fetch`."

// Text collects up to MaxOutput bytes, in little more memory than they take.
type Text struct{ held *strings.Builder }

func (t *Text) Write(data []byte) (int, error) {
	size := len(t.String()) + len(data)
	if size > MaxOutput {
		return 0, fmt.Errorf("%w %s", errTooMuchOutput, outputAdvice)
	}
	if len(data) == 0 {
		return 0, nil
	}
	if t.held == nil || size > t.held.Cap() {
		// Large steps leave little behind, and room costs nothing until it is written to.
		room := MaxOutput
		for room/4 >= size {
			room /= 4
		}
		larger := &strings.Builder{}
		larger.Grow(room)
		larger.WriteString(t.String())
		if t.held = larger; size > largeText {
			debug.FreeOSMemory()
		}
	}
	return t.held.Write(data)
}

func (t *Text) String() string {
	if t.held == nil {
		return ""
	}
	return t.held.String()
}

// capture reads one output stream of a command.
type capture struct {
	reader, writer *os.File
	// kept and live get the output, if they are set.
	kept, live io.Writer
	ended      atomic.Bool
}

func (c *capture) open() (err error) {
	c.reader, c.writer, err = os.Pipe()
	return err
}

func (c *capture) close() {
	c.reader.Close()
	c.writer.Close()
}

func (c *capture) drain() {
	c.writer.Close()
	chunk := make([]byte, 16<<10)
	for {
		if c.ended.Load() {
			c.commandEnded()
		}
		n, err := c.reader.Read(chunk)
		for _, w := range [...]io.Writer{c.kept, c.live} {
			if w != nil && n > 0 {
				// The command goes on when its watcher has gone.
				_, _ = w.Write(chunk[:n])
			}
		}
		if err != nil {
			return
		}
	}
}

func (c *capture) commandEnded() {
	c.ended.Store(true)
	_ = c.reader.SetReadDeadline(time.Now().Add(quietLimit))
}
