// Package console joins a session to whoever started it: the standard streams, the prompts, and the bus whose events they show.
package console

import (
	"cmp"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"muster/internal/base/compat"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// Streams stand for the standard streams. Without one, nothing is read or what is written is dropped.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// UseTerminal asks for passwords, and puts ssh's questions, on the process's controlling terminal if it has one.
	UseTerminal bool
}

// Console serves one command. Until a session gives it a View, it shows only warnings and errors.
type Console struct {
	Streams
	Bus *event.Bus

	display display
	output  *checkedOutput
}

// New returns a console with a bus of its own, which knows no secret yet.
func New(streams Streams) *Console {
	c := &Console{Streams: Streams{
		Stdin:  cmp.Or[io.Reader](streams.Stdin, strings.NewReader("")),
		Stdout: cmp.Or(streams.Stdout, io.Discard), Stderr: cmp.Or(streams.Stderr, io.Discard), UseTerminal: streams.UseTerminal,
	}}
	// A terminal has to stay a file, to be known as one.
	if c.output = (&checkedOutput{Writer: c.Stdout}); !IsTerminal(c.Stdout) {
		c.Stdout = c.output
	}
	// The programs that a run starts write here too. A file takes care of that itself.
	if _, isFile := c.Stderr.(*os.File); !isFile {
		c.Stderr = &sharedWriter{writer: c.Stderr}
	}
	c.display.view = report.NewConsole(report.Options{Stdout: c.Stdout, Stderr: c.Stderr, Style: report.Problems, Profile: compat.Current()})
	c.Bus = event.NewBus(&c.display)
	return c
}

// View is a way of showing events.
type View interface {
	event.Sink
	event.Screen
	Flush()
}

// display is the bus's place for the view, which is replaced as the settings become known.
type display struct{ view View }

func (d *display) Handle(at time.Time, e event.Event)         { d.view.Handle(at, e) }
func (d *display) Show(at time.Time, kept, shown event.Event) { d.view.Show(at, kept, shown) }
func (d *display) Flush()                                     { d.view.Flush() }

// SetView must be called before other goroutines emit events.
func (c *Console) SetView(next View) {
	c.Bus.Flush()
	c.display.view = next
}

// View returns what shows the events now.
func (c *Console) View() View { return c.display.view }

// Print writes a command's own output, after the warnings so far.
func (c *Console) Print(text string) error {
	c.Bus.Flush()
	_, err := io.WriteString(c.Stdout, text)
	return err
}

// Note tells the user something on standard error.
func (c *Console) Note(text string) {
	c.Bus.Flush()
	_, _ = io.WriteString(c.Stderr, report.Inert(text)+"\n") // there is nowhere left to report a failure
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns the columns of a terminal, and zero for any other stream.
func Width(stream any) int {
	if !IsTerminal(stream) {
		return 0
	}
	width, _, _ := term.GetSize(int(stream.(*os.File).Fd()))
	return cmp.Or(max(width, 0), 80)
}
