// Package keep decides what of a run outlives it. It stands between the bus and every recorder,
// so that what was not shown, or what no_log covers, reaches neither a disk nor a server.
package keep

import (
	"errors"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/datafile"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// Amount says how much was kept of a run's results, or of one.
type Amount string

// The amounts.
const (
	Full Amount = "full"
	// Shown is what the console printed.
	Shown Amount = "shown"
	// Outcome is all that is left of a result of which the console printed no more.
	Outcome Amount = "outcome"
)

// RunStarted stands in for event.RunStarted, and says how much of the results will follow.
type RunStarted struct {
	event.RunStarted
	Kept Amount
}

// Result stands in for event.Result.
type Result struct {
	event.Result
	Kept Amount
	// Message is the inert line that stands for the result in a list. A failure always has one.
	Message string
}

// Console tells what the user saw.
type Console interface {
	Showing(r event.Result, item bool) report.Showing
}

// Options configure a Sieve.
type Options struct {
	// Console is nil to keep results and facts in full.
	Console Console
	// NoLog is the setting that makes every task no_log.
	NoLog bool
	// Reading finds a file that a SourceRead named.
	Reading func(path string) (datafile.Reading, bool)
	// Inputs has the files that were used without being loaded. It may be nil.
	Inputs *datafile.Inputs
	// Mask takes known secrets out of a file's text.
	Mask func(string) string
}

// Sieve is the sink that passes on what may be kept. Its own sinks get RunStarted, Result and File
// in place of the events that those embed.
type Sieve struct {
	Options
	sinks []event.Sink

	underWay map[hostTask]*progress
	// platforms holds, by host, the facts that have been passed on while not all are.
	platforms map[string]*value.Dict
	// unsettled holds the files whose text may yet be kept.
	unsettled map[string]bool
}

// NewSieve returns a sieve that feeds the sinks.
func NewSieve(options Options, sinks ...event.Sink) *Sieve {
	return &Sieve{
		Options: options, sinks: sinks,
		underWay: map[hostTask]*progress{}, platforms: map[string]*value.Dict{}, unsettled: map[string]bool{},
	}
}

// Handle passes on what may be kept of an event.
func (s *Sieve) Handle(at time.Time, e event.Event) {
	switch e := e.(type) {
	case event.RunStarted:
		kept := Shown
		if s.Console == nil {
			kept = Full
		}
		if s.NoLog && len(e.Playbooks) == 0 && len(e.Command) > 2 {
			e.Command = []string{e.Command[0], e.Command[1], standIn} // an ad hoc command line is its task's text
		}
		s.send(at, RunStarted{e, kept})
	case event.SourceRead:
		s.file(at, e.Source.Path)
	case event.PlayStarted:
		s.inputs(at)
		s.settle(at, e.Play.Pos.Path())
		s.send(at, e)
	case event.Output:
		s.output(e)
	case event.ItemResult:
		s.item(e)
	case event.Result:
		s.inputs(at)
		s.result(at, e)
	case event.Facts:
		if s.Console == nil {
			s.send(at, e)
		}
	case event.Warning:
		e.Pos = unquoted(e.Pos)
		s.send(at, e)
	case event.Error:
		s.send(at, event.Error{Err: &diag.Error{Err: errors.New(e.Err.Error()), Pos: unquoted(diag.PosOf(e.Err)), Help: diag.HelpOf(e.Err)}})
	case event.RunEnded:
		s.inputs(at)
		s.settleAll(at)
		s.send(at, e)
	default:
		s.send(at, e)
	}
}

func (s *Sieve) send(at time.Time, e event.Event) {
	for _, sink := range s.sinks {
		sink.Handle(at, e)
	}
}

// unquoted returns a position that is shown without the lines around it, which may be a no_log task's or a variable's.
func unquoted(pos diag.Pos) diag.Pos {
	if pos.IsValid() {
		pos.Src = &diag.Source{Path: pos.Path()}
	}
	return pos
}
