package report

import (
	"bufio"
	"io"
	"time"

	"muster/internal/run/event"
)

// Console is the sink that people read.
type Console struct {
	screen
	layout    layout
	streams   map[streamKey]string
	transfers transfers
	timings   timings
	trips     trips
	errors    map[string]bool
	// explained is set once the user has been told how to silence deprecations.
	explained bool
}

// layout is the part of a Console that depends on its Style.
type layout interface {
	handle(e event.Event)
	// introduce names the task that the next line belongs to, unless that is already clear.
	introduce(task *event.Task)
	// progress returns what a terminal shows below the output.
	progress() []string
}

// NewConsole returns a console. It has written everything once it has handled RunEnded, or after Flush.
func NewConsole(options Options) *Console {
	c := &Console{streams: map[streamKey]string{}, errors: map[string]bool{}}
	c.Options, c.out = options, bufio.NewWriterSize(options.Stdout, 32<<10)
	switch options.Style {
	case Minimal, Oneline:
		c.layout = adhoc{c}
	case Compact:
		c.layout = newCompact(c)
	case Problems:
		c.Terminal = 0
	case JSON:
		c.out = bufio.NewWriter(options.Stderr)
		c.Terminal = 0
	default:
		c.layout = &full{Console: c}
	}
	return c
}

// NewLog returns the sink for log_path, which gets the lines of a console with these options, and never its secrets.
func NewLog(file io.Writer, options Options) event.Sink {
	options.Log, options.Stdout, options.Stderr, options.Terminal, options.Colors, options.Tree = file, io.Discard, io.Discard, 0, nil, ""
	return struct{ event.Sink }{NewConsole(options)}
}

// Handle shows an event.
func (c *Console) Handle(at time.Time, e event.Event) { c.Show(at, e, e) }

// Show implements event.Screen.
func (c *Console) Show(at time.Time, kept, e event.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Style == Problems {
		c.unmasked(kept, e)
	}
	if c.Slowest {
		c.timings.handle(e)
	}
	if c.Trips {
		c.trips.handle(e)
	}
	if c.layout != nil {
		c.live(at, e)
		c.layout.handle(e)
	}
	switch e := e.(type) {
	case event.Message:
		c.message(e)
	case event.Warning:
		c.warning(e.Warning)
	case event.Error:
		c.fatal(e.Err)
	case event.Result:
		c.writeTree(kept.(event.Result))
	case event.Drift:
		c.drift(e)
	case event.RunEnded:
		c.trips.print(&c.screen)
		c.timings.print(&c.screen)
		c.erase()
		c.flush()
		return
	}
	c.flushSoon(c.refresh)
}

// unmasked prints what `debug` makes of a generated password, which the callback plugin that has the console never gets.
func (c *Console) unmasked(kept, shown event.Event) {
	resultOf := func(e event.Event) event.Result {
		if item, ok := e.(event.ItemResult); ok {
			return item.Result
		}
		result, _ := e.(event.Result)
		return result
	}
	if r := resultOf(shown); r.Data != resultOf(kept).Data {
		c.errorLine(toneOK, r.Host+" => "+c.dump(r))
	}
}

// live shows what every style has between its own lines.
func (c *Console) live(at time.Time, e event.Event) {
	switch e := e.(type) {
	case event.Output:
		c.stream(e)
	case event.Transfer:
		c.transfers.update(&c.screen, at, e)
	case event.Result:
		c.endStreams(e)
	case event.ItemResult:
		c.endStreams(e.Result)
	case event.Retry:
		c.endStreams(e.Result)
	}
}

func (c *Console) message(m event.Message) {
	switch {
	case c.Style == JSON:
	case m.Verbosity == 0:
		c.line(plain, m.Text)
	case m.Verbosity <= c.Verbosity && c.VerboseToStderr:
		c.errorLine(toneVerbose, m.Text)
	case m.Verbosity <= c.Verbosity:
		c.line(toneVerbose, m.Text)
	case m.Verbosity <= c.LogVerbosity:
		c.log(toneVerbose, Inert(m.Text))
	}
}

func (c *Console) refresh() {
	if c.Terminal > 0 {
		c.draw(append(c.transfers.bars(), c.layout.progress()...))
	}
	c.flush()
}

// Flush writes all output and takes the progress lines away, so that a prompt can follow.
func (c *Console) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.flush()
}
