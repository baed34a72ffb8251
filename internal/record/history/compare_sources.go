package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"muster/internal/record/history/keep"
	"muster/internal/record/report"
)

// filesByName goes by the path from the run's folder, since a CI job has a new folder every time.
func filesByName(w Whole) map[string]File {
	files := map[string]File{}
	for _, file := range w.Files {
		files[w.Run.Relative(file.Path)] = file
	}
	return files
}

func (s *Store) compareSources(a, b Whole) (found []Difference, unknown []string, err error) {
	filesA, filesB := filesByName(a), filesByName(b)
	all := maps.Clone(filesA)
	maps.Copy(all, filesB)
	found, unknown = []Difference{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		before, inA := filesA[name]
		after, inB := filesB[name]
		d := Difference{Name: name, Kind: kindOf(inA, inB), A: before.Digest, B: after.Digest}
		// An earlier release may have sent the file too.
		if !inA && a.Run.isOld() && isInput(after.fingerprint) || !inB && b.Run.isOld() && isInput(before.fingerprint) {
			unknown = append(unknown, name)
			continue
		}
		if inA && inB {
			differs, known := changed(before, after)
			if !known {
				unknown = append(unknown, name)
			}
			if !differs {
				continue
			}
			if err := s.explainChange(&d, a.Run.ID, b.Run.ID, before, after); err != nil {
				return nil, nil, err
			}
		}
		found = append(found, d)
	}
	return found, unknown, nil
}

// changed falls back on the texts for runs that have no fingerprints, or had different keys for them.
func changed(a, b File) (differs, known bool) {
	switch {
	case sameKey(a.fingerprint, b.fingerprint):
		return differ(a.fingerprint, b.fingerprint)
	case a.Kept == keep.AllText && b.Kept == keep.AllText:
		return a.Digest != b.Digest, true
	}
	return false, false
}

func (s *Store) explainChange(d *Difference, runA, runB int64, a, b File) error {
	switch {
	case a.Kept == keep.NoText || b.Kept == keep.NoText:
		d.Note = "its text was not kept"
		return nil
	case a.Digest == b.Digest:
		d.Note = "the change is in text that was not kept"
		return nil
	case a.Kept == keep.PartOfText || b.Kept == keep.PartOfText:
		d.Note = "the diff leaves out what no_log covers"
	}
	before, errA := s.Source(runA, a.Path)
	after, errB := s.Source(runB, b.Path)
	d.Diff = report.Unified(report.Side{Name: fmt.Sprintf("run %d: %s", runA, d.Name), Text: before},
		report.Side{Name: fmt.Sprintf("run %d: %s", runB, d.Name), Text: after}, report.DiffContext)
	return errors.Join(errA, errB)
}
