package staging

import (
	"os"
	"slices"
	"time"

	"muster/internal/host/module/fileops"
)

// tick is how far a file's times may lag behind the clock. Tasks follow each other faster than that.
const tick = 11 * time.Millisecond

func (j *Run) openSpan() {
	j.span = &span{}
	if j.Machine == "" {
		time.Sleep(tick)
		j.span.start = time.Now().Add(-tick)
	}
}

func (j *Run) closeSpan() {
	if j.Machine == "" {
		j.span.end = time.Now()
		time.Sleep(tick)
	}
}

// recordSpan enters a job whose files are told by when they were written, and by the paths that it names.
func (j *Run) recordSpan() error {
	s, variant := j.span, j.variant
	if j.Kind == Checkout {
		s, j.Outputs = &span{}, []string{j.Dest}
	}
	switch {
	case !j.isParticular():
		s.builder = j.host().CPU
		j.excludeForeigners()
	case j.Machine != "":
		// Without times to go by, every path counts.
		j.Outputs = append(j.Outputs, j.Reads...)
	}
	// Batches of one architecture may share what the first of them built.
	if j.Kind == Opaque && j.Once && !j.Asked && j.host().CPU != "" {
		variant = j.host().CPU
	}
	for _, name := range j.Outputs {
		if place := j.locate(j.Machine, name); !isBroad(place, j.Dir) {
			s.outputs = append(s.outputs, place)
		}
	}
	for _, name := range j.logs {
		s.logs = append(s.logs, j.locate(j.Machine, name))
	}
	s.write = j.ledger.enter(j, j.Machine, "", variant)
	j.ledger.spans = append(j.ledger.spans, s)
	if !j.Asked || j.Machine != "" {
		return nil
	}
	return j.claim(s.write, slices.DeleteFunc(j.destinations(), func(place string) bool { return !s.wrote(place) }))
}

// wrote reports whether a file of the controller was written while the span lasted.
func (s *span) wrote(path string) bool {
	info, err := fileops.Stat(path)
	during := func(nanoseconds int64) bool {
		return nanoseconds > s.start.UnixNano() && nanoseconds <= s.end.UnixNano()
	}
	return err == nil && info.IsRegular() && !s.start.IsZero() && !slices.Contains(s.logs, path) &&
		(during(info.Mtim.Nano()) || during(info.Ctim.Nano()))
}

func (s *span) names(path string) bool {
	return slices.ContainsFunc(s.outputs, func(output string) bool { return within(output, path) })
}

// fileOrTrace returns what is known of a path, after looking for a span that made it.
func (l *Ledger) fileOrTrace(machine, path string) *file {
	if f := l.file(machine, path); f != nil || len(l.spans) == 0 {
		return f
	}
	for _, s := range slices.Backward(l.spans) {
		if s.machine == machine && s.wrote(path) && s.accounts(path) {
			return l.attribute(s.write, path)
		}
	}
	// What an earlier run has left is the work of the first task to name it.
	for _, s := range l.spans {
		if s.machine == machine && s.names(path) && s.accounts(path) {
			return l.attribute(s.write, path)
		}
	}
	return nil
}

func (s *span) accounts(path string) bool {
	if s.builder != "" {
		return fileops.IsFile(path) && cpuOfProgram(path) == s.builder
	}
	return s.machine != "" || s.kind != Opaque || s.divided || !isKey(path)
}

// traceProgram takes a program that is about to be sent for the work of a task that names its architecture,
// since a build that has nothing to do leaves no other trace.
func (l *Ledger) traceProgram(path string) {
	if l.fileOrTrace("", path) != nil || CPUsIn(path) != nil {
		return
	}
	for _, s := range l.spans {
		if s.machine == "" && s.cpu != "" && len(s.hosts) > 0 && fileops.IsFile(path) && cpuOfProgram(path) == s.cpu {
			l.attribute(s.write, path)
			return
		}
	}
}

// attribute enters a file as the write's, if there is one at the path.
func (l *Ledger) attribute(w *write, path string) *file {
	stamp, err := os.Lstat(path)
	if w.machine == "" && (err != nil || !stamp.Mode().IsRegular()) {
		return nil
	}
	f, v := l.add(w.machine, path), &version{write: w}
	f.versions, f.present, f.resident, f.stamp = []*version{v}, v, v, stamp
	return f
}
