// Package keeptest lets the made-up runs of eventtest reach a recorder as real ones do.
package keeptest

import (
	"time"

	"muster/internal/project/datafile"
	"muster/internal/record/history/keep"
	"muster/internal/run/event"
)

type sink struct {
	*keep.Sieve
	readings map[string]datafile.Reading
}

// Full returns a sink that passes results on in full, and takes the source of each play for a playbook that was read.
func Full(recorder event.Sink) event.Sink {
	readings := map[string]datafile.Reading{}
	return sink{keep.NewSieve(keep.Options{
		Reading: func(path string) (datafile.Reading, bool) { reading, ok := readings[path]; return reading, ok },
		Mask:    func(text string) string { return text },
	}, recorder), readings}
}

func (s sink) Handle(at time.Time, e event.Event) {
	if started, ok := e.(event.PlayStarted); ok {
		src := started.Play.Pos.Src
		s.readings[src.Path] = datafile.Reading{Source: src, OnDisk: src.Text, Use: datafile.AsPlaybook}
		s.Sieve.Handle(at, event.SourceRead{Source: src})
	}
	s.Sieve.Handle(at, e)
}
