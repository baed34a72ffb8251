package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/diag"
	"muster/internal/run/event"
)

// ErrRunning says that a process is writing the journal.
var ErrRunning = errors.New("it is still running")

// Journal is that of one run, and of those that resume it.
type Journal struct {
	header
	notes
	// Writer is nil until the journal is written to, and where it has no key.
	Writer *Writer

	shelf *Shelf
	name  string
	// mu guards the notes.
	mu        sync.Mutex
	notesFile *os.File
	notesEnd  int64
	records   frames
	past      *Past
	// fault is why the run cannot be resumed.
	fault error
}

// Name is how --resume knows the journal: by the latest run's number, if the history gave it one.
func (j *Journal) Name() string {
	if len(j.Runs) > 0 {
		return strconv.FormatInt(j.Runs[len(j.Runs)-1], 10)
	}
	return j.ID()
}

// ID never reads as a number.
func (j *Journal) ID() string { return "j" + j.name[3:11] }

// HasRecords is false for a run that had no key.
func (j *Journal) HasRecords() bool { return j.Key != "" }

// lock opens the notes for writing. The system drops the lock however the process ends.
func (s *Shelf) lock(name string) (*os.File, error) {
	if _, err := s.dir.Stat(name + notesSuffix); err != nil {
		return nil, err
	}
	file, err := s.dir.OpenShared(name + notesSuffix)
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.Join(ErrRunning, file.Close())
	}
	return file, nil
}

// Running reports whether another process is writing the journal.
func (j *Journal) Running() bool {
	file, err := j.shelf.lock(j.name)
	_ = file.Close() // it may be nil
	return errors.Is(err, ErrRunning)
}

// hold keeps other processes from the journal, and reads what they have noted meanwhile.
func (j *Journal) hold() (err error) {
	if j.notesFile, err = j.shelf.lock(j.name); err != nil {
		return err
	}
	if err := j.readNotes(); err != nil {
		j.release()
		return err
	}
	return nil
}

func (j *Journal) release() {
	// All that matters has been written, and either may be nil.
	_, _ = j.notesFile.Close(), j.records.file.Close()
	j.notesFile, j.records.file = nil, nil
}

// Create begins a journal. Without a key it has only its notes, and Close says so.
func (s *Shelf) Create(playbooks, inventory []string, keys Keys, bus *event.Bus) (_ *Journal, err error) {
	j := &Journal{
		shelf: s, name: nameFor(playbooks, time.Now()), past: newPast(), notes: notes{due: map[Handler]bool{}},
		header: header{Version: version, Playbooks: playbooks, Inventory: inventory, Salt: freshKey()},
	}
	defer func() {
		if err != nil {
			j.Discard()
		}
	}()
	secret, noKey := keys.choose(&j.header, s.dir.Path())
	if j.notesFile, err = s.dir.Create(j.name + notesSuffix); err != nil {
		return nil, err
	}
	if err := errors.Join(syscall.Flock(int(j.notesFile.Fd()), syscall.LOCK_EX), j.writeLine(j.header)); err != nil {
		return nil, err
	}
	if j.fault = noKey; noKey != nil {
		return j, nil
	}
	if j.records.cipher, err = newCipher(secret, j.header); err != nil {
		return nil, err
	}
	if j.records.file, err = s.dir.Create(j.name + recordsSuffix); err != nil {
		return nil, err
	}
	return j, j.Continue(bus)
}

// Read returns what the journal's runs have done, and keeps other processes from it until Close, Discard or Leave.
func (j *Journal) Read(keys Keys) (*Past, error) {
	help, err := j.read(keys)
	if err != nil {
		j.release()
		return nil, diag.Errorf(diag.Pos{}, "Run %s cannot be resumed: %w.", j.Name(), err).WithHelp("%s", help)
	}
	j.past.settle()
	return j.past, nil
}

const startOver = "Run the playbook from its start."

func (j *Journal) read(keys Keys) (help string, err error) {
	if err := j.hold(); errors.Is(err, ErrRunning) {
		return "Wait for it to end, or interrupt it.", ErrRunning
	} else if err != nil {
		return startOver, err
	}
	switch _, missing := j.shelf.dir.Stat(j.name + recordsSuffix); {
	case j.Version > version:
		return "Resume it with the muster that began it.", errors.New("a newer muster wrote its journal")
	case !j.HasRecords():
		return startOver, errNoKey
	case errors.Is(missing, fs.ErrNotExist):
		return startOver, errors.New("its journal could not be written whole")
	case !j.ended && j.boot != bootID():
		return startOver, errors.New("this machine went down during the run, so the journal may lack commands that have run")
	}
	if j.records.file, err = j.shelf.dir.OpenShared(j.name + recordsSuffix); err != nil {
		return startOver, err
	}
	secrets, help := keys.candidates(j.header)
	err = errWrongKey
	for i := 0; i < len(secrets) && errors.Is(err, errWrongKey); i++ {
		if j.records.cipher, err = newCipher(secrets[i], j.header); err == nil {
			j.past = newPast()
			err = j.records.read(j.past.add)
		}
	}
	if err == nil && j.records.offset == 0 {
		return startOver, errors.New("it was stopped before it had begun")
	}
	if !errors.Is(err, errWrongKey) {
		help = startOver
	}
	if err != nil {
		err = fmt.Errorf("its journal %s does not open: %w", filepath.Join(j.shelf.dir.Path(), j.name+recordsSuffix), err)
	}
	return help, err
}

// Continue sets the Writer of a journal that has been read. The secrets that the bus knows by now are not written.
func (j *Journal) Continue(bus *event.Bus) error {
	if err := j.records.file.Truncate(j.records.offset); err != nil {
		return err
	}
	opening := note{Boot: new(bootID())}
	if err := j.writeLine(opening); err != nil {
		return err
	}
	j.add(opening)
	p := j.past
	j.Writer = &Writer{bus: bus, frames: j.records, steps: len(p.steps), tasks: len(p.tasks), plays: len(p.Plays), secrets: len(bus.Lessons(0))}
	// Records with a gap would have commands run twice.
	j.Writer.onFault = func(err error) {
		j.fault = fmt.Errorf("its journal could not be written: %w", err)
		_ = j.shelf.dir.Remove(j.name + recordsSuffix)
	}
	return nil
}

// Close keeps the journal for a later run, or says why it is of no use to one.
func (j *Journal) Close() error {
	whole := j.Writer.close()
	j.mu.Lock()
	defer j.mu.Unlock()
	if whole && j.records.file.Sync() == nil {
		j.note(note{Ended: true})
	}
	if j.fault != nil && len(j.due) == 0 {
		j.shelf.remove(j.name)
	}
	j.release()
	return j.fault
}

// Leave ends the use of a journal that has only been read.
func (j *Journal) Leave() { j.release() }

// Discard deletes the journal.
func (j *Journal) Discard() {
	j.Writer.abandon()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.shelf.remove(j.name)
	j.release()
}

// LacksKey reports whether that is the cause of an error from Close.
func LacksKey(err error) bool { return errors.Is(err, errNoKey) }
