package keep

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/datafile"
	"muster/internal/project/playbook"
	"muster/internal/py/yaml"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// standIn takes the place of what no_log covers in a file's text.
const standIn = "(no_log)"

// Extent says how much of a file's text was kept.
type Extent string

// The extents.
const (
	NoText Extent = "none"
	// PartOfText lacks the tasks that no_log covers.
	PartOfText Extent = "part"
	AllText    Extent = "all"
)

// File stands in for event.SourceRead, whose Source it gives without text. A file arrives when it is read,
// and again once it is certain that its text may be kept.
type File struct {
	event.SourceRead
	// OnDisk is for telling whether the file has changed. It is neither redacted nor fit to store; nil if not known.
	OnDisk *string
	// Text is nil the first time. It parses and masks, so it is for a recorder to call in the background.
	Text func() (string, Extent)
}

// Input is a file or folder that a run has used without loading it. Only its Name is redacted, and fit to store.
type Input struct {
	event.SourceRead
	datafile.Input
}

func (s *Sieve) inputs(at time.Time) {
	for _, input := range s.Inputs.Take() {
		input.Name = s.Mask(input.Name)
		s.send(at, Input{named(input.Name), input})
	}
}

func named(path string) event.SourceRead { return event.SourceRead{Source: &diag.Source{Path: path}} }

func (s *Sieve) file(at time.Time, path string) {
	if _, seen := s.unsettled[path]; seen {
		return
	}
	file := File{SourceRead: named(path)}
	reading, known := s.Reading(path)
	if known {
		file.OnDisk = &reading.OnDisk
	}
	s.unsettled[path] = known
	s.send(at, file)
}

// settleAll waits for the end of the run, because any later task may include a file, or render it, under no_log.
func (s *Sieve) settleAll(at time.Time) {
	for _, path := range slices.Sorted(maps.Keys(s.unsettled)) {
		s.settle(at, path)
	}
}

func (s *Sieve) settle(at time.Time, path string) {
	if !s.unsettled[path] {
		return
	}
	s.unsettled[path] = false
	reading, _ := s.Reading(path)
	if s.NoLog || reading.Use == 0 || reading.Use&datafile.UnderNoLog != 0 || reading.Source.Secret {
		return
	}
	s.send(at, File{SourceRead: named(path), Text: sync.OnceValues(func() (string, Extent) { return s.text(reading) })})
}

func (s *Sieve) text(reading datafile.Reading) (string, Extent) {
	text, extent := reading.Source.Text, AllText
	if reading.Use&(datafile.AsPlaybook|datafile.AsTasks) != 0 && strings.Contains(text, "no_log") {
		rest, blanked, err := yaml.Blank(reading.Source, standIn, hasNoLog)
		if err != nil {
			return "", NoText
		}
		if blanked {
			text, extent = rest, PartOfText
		}
	}
	return s.maskLines(report.StoredSource(text)), extent
}

// hasNoLog goes by the text alone, so that it also finds the tasks that were never reached or loaded.
// It takes in a whole play, role entry or block, whose variables serve the tasks inside.
func hasNoLog(mapping *value.Dict) bool {
	says := func(keywords *value.Dict) bool {
		v, given := keywords.Get("no_log")
		return given && playbook.MayBeNoLog(v)
	}
	for _, v := range mapping.All() {
		if args, ok := v.(*value.Dict); ok && says(args.Dict("apply")) {
			return true
		}
	}
	return says(mapping)
}

// maskLines keeps every line at its number, which masking a secret of several lines would not.
func (s *Sieve) maskLines(text string) string {
	if masked := s.Mask(text); strings.Count(masked, "\n") == strings.Count(text, "\n") {
		return masked
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = s.Mask(line)
	}
	return strings.Join(lines, "\n")
}
