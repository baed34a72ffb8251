package history

import (
	"crypto/sha256"
	"encoding/hex"

	"muster/internal/project/datafile"
	"muster/internal/record/history/keep"
	"muster/internal/record/report"
)

// fileRow is a file of the run: one that was loaded, or else the inputs that go by its name.
type fileRow struct {
	loaded bool
	inputs []datafile.Input
}

func (w *writer) file(file keep.File) {
	path := report.InertLine(file.Source.Path)
	if file.Text == nil {
		onDisk := ""
		if file.OnDisk != nil {
			onDisk = fingerprint(w.key, "file", *file.OnDisk)
		}
		w.files[path] = &fileRow{loaded: true}
		w.exec("REPLACE INTO files VALUES (?, ?, '', ?, ?)", w.run.ID, path, string(keep.NoText), onDisk)
		return
	}
	text, extent := file.Text()
	if extent == keep.NoText {
		return
	}
	sum := sha256.Sum256([]byte(text))
	digest := "sha256:" + hex.EncodeToString(sum[:])
	w.bytes += len(text)
	w.exec("INSERT OR IGNORE INTO texts VALUES (?, ?)", digest, text)
	w.exec("UPDATE files SET digest = ?, kept = ? WHERE run = ? AND path = ?", digest, string(extent), w.run.ID, path)
}

// input leaves the fingerprint to the end of the batch, since a task under no_log has one name for all its files.
func (w *writer) input(input datafile.Input) {
	path := report.InertLine(input.Name)
	if w.files[path] == nil {
		w.files[path] = &fileRow{}
		w.bytes += rowBytes + len(path)
	}
	w.files[path].inputs, w.staleInputs[path] = append(w.files[path].inputs, input), true
}

func (w *writer) saveInput(path string) {
	if row := w.files[path]; !row.loaded {
		w.exec("REPLACE INTO files VALUES (?, ?, '', ?, ?)", w.run.ID, path, string(keep.NoText), inputFingerprint(w.key, row.inputs))
	}
}
