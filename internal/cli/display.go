package cli

import (
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"muster/internal/record/report"
	"muster/internal/run/event"
)

// display is the bus's place for the console, which is replaced as settings and flags become known.
type display struct{ console console }

type console interface {
	event.Sink
	event.Screen
	Flush()
}

func (d *display) Handle(at time.Time, e event.Event)         { d.console.Handle(at, e) }
func (d *display) Show(at time.Time, kept, shown event.Event) { d.console.Show(at, kept, shown) }
func (d *display) Flush()                                     { d.console.Flush() }

// setConsole must be called before other goroutines emit events.
func (a *app) setConsole(next console) {
	if a.display.console != nil {
		a.bus.Flush()
	}
	a.display.console = next
}

// problemOptions are those of a console that leaves standard output to the command, apart from what -v adds.
func (w *workspace) problemOptions() report.Options {
	return report.Options{
		Stdout: w.stdout, Stderr: w.stderr, Style: report.Problems, Profile: w.profile,
		Verbosity: w.verbosity, VerboseToStderr: w.config.VerboseToStderr,
		HideDeprecations: !w.config.DeprecationWarnings, HideModuleWarnings: !w.config.ActionWarnings,
	}
}

// print writes a command's own output, after the warnings so far.
func (a *app) print(text string) error {
	a.bus.Flush()
	_, err := io.WriteString(a.stdout, text)
	return err
}

// note tells the user something on standard error.
func (a *app) note(text string) {
	a.bus.Flush()
	_, _ = io.WriteString(a.stderr, report.Inert(text)+"\n") // there is nowhere left to report a failure
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
