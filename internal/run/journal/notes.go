package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// version is that of both files.
const version = 1

// header is the first line of the notes.
type header struct {
	Version int `json:"version"`
	// Playbooks and Inventory are absolute, where they are paths.
	Playbooks []string `json:"playbooks"`
	Inventory []string `json:"inventory"`
	// Key is empty if the run had none, and so has only notes.
	Key       keySource `json:"key,omitempty"`
	Passwords int       `json:"passwords,omitempty"`
	Salt      []byte    `json:"salt,omitempty"`
}

// note is one of the other lines. None holds more than the history does.
type note struct {
	// Boot opens a run, and Ended closes one whose records are all on the disk.
	Boot  *string `json:"boot,omitempty"`
	Ended bool    `json:"ended,omitempty"`
	// Run is a number in the history.
	Run int64 `json:"run,omitempty"`
	// Superseded says that a later run of the playbooks has completed.
	Superseded bool      `json:"superseded,omitempty"`
	Due        []Handler `json:"due,omitempty"`
	Settled    []Handler `json:"settled,omitempty"`
}

// Handler is one that a host has notified, by its name as it is shown.
type Handler struct {
	Play int    `json:"play"`
	Host string `json:"host"`
	Name string `json:"name"`
}

// notes are what the lines add up to.
type notes struct {
	// Runs are the numbers in the history of the first run and of those that resumed it.
	Runs       []int64
	Superseded bool

	boot  string
	ended bool
	due   map[Handler]bool
}

func (n *notes) add(one note) {
	if one.Boot != nil {
		n.boot, n.ended, n.Superseded = *one.Boot, false, false
	}
	if one.Run != 0 {
		n.Runs = append(n.Runs, one.Run)
	}
	n.ended, n.Superseded = n.ended || one.Ended, n.Superseded || one.Superseded
	for _, h := range one.Due {
		n.due[h] = true
	}
	for _, h := range one.Settled {
		delete(n.due, h)
	}
}

// readNotes ends at a line that a full disk has left incomplete.
func (j *Journal) readNotes() error {
	file, err := j.shelf.dir.Open(j.name + notesSuffix)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	if err := lines.Decode(&j.header); err != nil {
		return err
	}
	j.notes = notes{due: map[Handler]bool{}}
	for {
		j.notesEnd = lines.InputOffset()
		var one note
		if lines.Decode(&one) != nil {
			return nil
		}
		j.add(one)
	}
}

// writeLine starts with the newline, which a reader's offset is before. The caller holds mu, or is alone.
func (j *Journal) writeLine(line any) error {
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	if j.notesEnd > 0 {
		text = append([]byte{'\n'}, text...)
	}
	if _, err := j.notesFile.WriteAt(text, j.notesEnd); err != nil {
		return errors.Join(err, j.notesFile.Truncate(j.notesEnd))
	}
	j.notesEnd += int64(len(text))
	return nil
}

// note has no error to give: the records' next write meets the same fault, and reports it.
func (j *Journal) note(one note) {
	if j.notesFile != nil {
		j.add(one)
		_ = j.writeLine(one)
	}
}

// SetRun adds a run's number in the history.
func (j *Journal) SetRun(number int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if number != 0 && !slices.Contains(j.Runs, number) {
		j.note(note{Run: number})
	}
}

// Due returns the handlers that were notified and have not run.
func (j *Journal) Due() []Handler {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.SortedFunc(maps.Keys(j.due), func(a, b Handler) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Play, b.Play))
	})
}

// Notify notes that a handler is due.
func (j *Journal) Notify(h Handler) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.due[h] {
		j.note(note{Due: []Handler{h}})
	}
}

// Settle notes that some handlers are due no more.
func (j *Journal) Settle(handlers ...Handler) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if handlers = slices.DeleteFunc(handlers, func(h Handler) bool { return !j.due[h] }); len(handlers) > 0 {
		j.note(note{Settled: handlers})
	}
}

// Supersede notes, unless the journal is in use, that a later run has completed, and has warned of some handlers.
func (j *Journal) Supersede(told []Handler) {
	if j.Superseded && len(told) == 0 || j.hold() != nil {
		return
	}
	j.note(note{Superseded: true, Settled: told})
	j.release()
}
