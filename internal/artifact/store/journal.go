package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// To write a long index anew for each entry would take quadratic time. So entries are appended to a journal, one on
// each line, which every reader lays over the index. It is folded into the index when it has grown, and when a process
// that wrote to it ends. To lay it over an index that has it already changes nothing, and a line that was cut short is
// passed over, so a process may be killed at any step.

const (
	journalName = "index.journal"
	// journalShare is how many entries the index has to have for each in the journal.
	journalShare = 4
)

// held is a file that has been read. While it is open, no other can get its inode's number.
type held struct {
	*os.File
	info fs.FileInfo
}

func (s *Store) hold(name string) (held, error) {
	file, err := s.top.Open(name)
	if err != nil {
		return held{}, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return held{}, err
	}
	return held{file, info}, nil
}

func (h held) is(other held) bool {
	return h.File == other.File || h.File != nil && other.File != nil && os.SameFile(h.info, other.info)
}

func (h held) isUnchanged(other held) bool {
	return h.is(other) && h.info.Size() == other.info.Size() && h.info.ModTime().Equal(other.info.ModTime())
}

// reading says what a folder's listing was made from.
type reading struct {
	index, journal held
	// offset is the end of the journal's last whole line.
	offset int64
	lines  int
}

func (r reading) close() {
	r.index.Close()
	r.journal.Close()
}

// refresh brings the listing up to the files. It reads only what has changed.
func (s *Store) refresh() (err error) {
	// The journal is opened first, since it is removed only after an index that has its entries is in place.
	var now reading
	now.journal, err = s.hold(journalName)
	// One that this user may not read has only just been made, and is empty.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if now.index, err = s.hold(indexName); err != nil {
		now.close()
		return err
	}
	if now.index.isUnchanged(s.read.index) && now.journal.is(s.read.journal) {
		now.offset, now.lines = s.read.offset, s.read.lines
	} else {
		ix, err := readIndexFrom(now.index, now.index.info.Size())
		if err != nil {
			now.close()
			return err
		}
		s.listed = newListing(ix)
	}
	s.read.close()
	s.read = now
	return s.replay()
}

func (s *Store) replay() error {
	r := &s.read
	if r.journal.File == nil || r.journal.info.Size() <= r.offset {
		return nil
	}
	text, err := io.ReadAll(io.NewSectionReader(r.journal, r.offset, max(maxIndex-r.offset, 0)))
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		r.offset, r.lines = r.offset+int64(len(line)), r.lines+1
		// After a power cut a line may hold anything. What it stood for is fetched again.
		var listed Descriptor
		if json.Unmarshal(line, &listed) != nil {
			continue
		}
		if e, ok := entryOf(listed); ok {
			s.listed.add(e)
		}
	}
	return err
}

// list makes an entry, in the form that the index has, the newest under its keys.
func (s *Store) list(e Entry, keys [2]Ref) error {
	return s.withIndexLock(func() error {
		if s.appended(e, keys) {
			s.journaled.Store(true)
			return nil
		}
		return s.rewriteIndex(func(ix *index) {
			ix.entries = append(slices.DeleteFunc(ix.entries, func(old Entry) bool {
				return e.sameAnswer(old) && slices.Contains(keys[:], old.key())
			}), e)
		})
	})
}

// appended writes an entry to the journal, if that will do.
func (s *Store) appended(e Entry, keys [2]Ref) bool {
	var offset int64
	var fits bool
	err := s.consult(func(l *listing) {
		// A line cannot take the place of an entry that is listed in the other form.
		otherForm := slices.ContainsFunc(l.under(keys), func(old Entry) bool { return e.sameAnswer(old) && old.key() != e.key() })
		offset, fits = s.read.offset, !otherForm && (s.read.lines+1)*journalShare < len(l.entries)
	})
	// In a sticky folder, the member who can replace the index could not remove another's journal.
	if top, statErr := s.top.Stat("."); err != nil || !fits || statErr != nil || top.Mode&syscall.S_ISVTX != 0 {
		return false
	}
	listed, err := e.descriptor()
	if err != nil {
		return false
	}
	line, err := json.Marshal(listed)
	if err != nil {
		return false
	}
	file, err := s.top.OpenShared(journalName)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() != offset {
		return false
	}
	_, err = file.WriteAt(append(line, '\n'), offset)
	return err == nil
}

// fold moves the journal's entries into the index. The caller has the index's lock.
func (s *Store) fold() error {
	if _, err := s.top.Stat(journalName); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ix, err := s.readIndex()
	if err == nil {
		err = s.writeIndex(ix)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return err
	}
	return s.dropJournal()
}

func (s *Store) dropJournal() error {
	if err := s.top.Remove(journalName); !errors.Is(err, fs.ErrNotExist) {
		return s.writeError(err)
	}
	return nil
}
