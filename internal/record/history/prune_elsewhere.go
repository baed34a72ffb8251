package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/record/report"
)

// pruneElsewhere prunes a copy, and writes that over the database. It leaves the store closed.
func (s *Store) pruneElsewhere(runs []int64) error {
	database, err := s.seize()
	if err != nil {
		return err
	}
	defer database.Close()
	spare, err := s.copyElsewhere(database)
	if err != nil {
		return err
	}
	dir := spare.dir()
	if err = errors.Join(spare.pruneAlone(runs), spare.Close()); spare.lacksRoom(err) {
		err = s.noRoomElsewhere()
	}
	if err == nil {
		err = s.writeBack(database, spare.path)
	}
	if !errors.Is(err, errCutShort) {
		os.RemoveAll(dir)
	}
	return err
}

// pruneAlone is for a copy, which nobody else has open and which needs no journal, since it is dropped after an error.
func (s *Store) pruneAlone(runs []int64) error {
	s.db.SetMaxOpenConns(1)
	if _, err := s.db.Exec("PRAGMA journal_mode = off"); err != nil {
		return err
	}
	if err := s.Delete(runs); err != nil {
		return err
	}
	// SQLite's own temporary folder may be on the full disk.
	shrunk := s.path + ".shrunk"
	if _, err := s.db.Exec("VACUUM INTO ?", shrunk); err != nil {
		return err
	}
	if err := cmp.Or(s.disconnect(), os.Rename(shrunk, s.path), s.connect()); err != nil {
		return err
	}
	_, err := s.db.Exec("PRAGMA journal_mode = wal")
	return err
}

var errCutShort = errors.New("a prune on a full disk was cut short")

func (s *Store) cutShort(whole string) error {
	return fmt.Errorf("%w, and the history is whole in %s; make room, move that file over this one, and delete %s",
		errCutShort, whole, filepath.Join(s.dir(), rescueName))
}

func (s *Store) writeBack(database *os.File, path string) error {
	pruned, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pruned.Close()
	info, err := pruned.Stat()
	if err = cmp.Or(err, pruned.Sync()); err != nil {
		return err
	}
	if lacking := info.Size() - s.size() - freeBytes(s.dir()); lacking > 0 {
		return fmt.Errorf("its disk is full, and what would be left needs %s more than it has now; delete more runs, as with --keep", report.Bytes(lacking))
	}
	rescue := filepath.Join(s.dir(), rescueName)
	_ = s.home.Remove(indexName) // which leaves an inode for the link
	_ = os.Symlink(path, rescue) // without one, a crash in the next moments is reported as damage
	if err = s.home.Remove(logName); err == nil || errors.Is(err, fs.ErrNotExist) {
		_, err = io.Copy(io.NewOffsetWriter(database, 0), pruned)
	}
	if err == nil {
		err = cmp.Or(database.Truncate(info.Size()), database.Sync())
	}
	if err != nil {
		return fmt.Errorf("%s; %w", err.Error(), s.cutShort(path))
	}
	_ = s.home.Remove(rescueName)
	return nil
}

// checkWhole refuses a database that a prune has left half written.
func (s *Store) checkWhole() error {
	if whole, err := os.Readlink(filepath.Join(s.dir(), rescueName)); err == nil {
		return s.cutShort(whole)
	}
	return nil
}
