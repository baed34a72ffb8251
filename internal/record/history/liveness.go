package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// A run holds a lock on a file of its own. The system drops the lock however the process ends,
// which tells a killed run from a slow one without guessing from times or process IDs.
// The run keeps touching the file, so that its time says how long a killed run lasted, however long ago the last event was.

func (s *Store) holdLock() (*os.File, error) {
	file, err := s.home.CreateTemp("running-")
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, s.releaseLock(file))
	}
	return file, nil
}

func (s *Store) releaseLock(file *os.File) error {
	return errors.Join(s.home.Remove(filepath.Base(file.Name())), file.Close())
}

// lastSeen reports whether the process that held a lock has gone, and when it last touched that, in microseconds.
func (s *Store) lastSeen(lock string) (gone bool, at int64) {
	file, err := s.home.Open(lock)
	if err != nil {
		return errors.Is(err, os.ErrNotExist), 0
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil {
		return false, 0
	}
	if info, err := file.Stat(); err == nil {
		at = info.ModTime().UnixMicro()
	}
	return true, at
}

// settle marks as interrupted the runs whose process has gone, as of when that was last seen.
// It returns what to select runs from: the table, or a view that corrects it if it cannot be written.
func (s *Store) settle() (string, error) {
	locks, err := list(s, func(name *string) []any { return []any{name} }, "SELECT lock FROM runs WHERE status = 'running'")
	if err != nil {
		return "", err
	}
	var unwritten string
	for _, name := range locks {
		lock := filepath.Base(name)
		gone, seen := s.lastSeen(lock)
		if !gone {
			continue
		}
		_, err := s.db.Exec("UPDATE runs SET status = 'interrupted', ended = max(ended, ?) WHERE status = 'running' AND lock = ?", seen, name)
		switch {
		case err == nil:
			_ = s.home.Remove(lock) // another reader may have been first
		case s.lacksRoom(err):
			unwritten += fmt.Sprintf(" WHEN CAST(x'%x' AS TEXT) THEN max(ended, %d)", name, seen)
		default:
			return "", s.explain(err)
		}
	}
	if unwritten == "" {
		return "runs", nil
	}
	// Of two columns with one name, the first counts.
	return `(SELECT iif(gone IS NULL, status, 'interrupted') AS status, coalesce(gone, ended) AS ended, *
		FROM (SELECT *, iif(status = 'running', CASE lock` + unwritten + ` END, NULL) AS gone FROM runs)) AS runs`, nil
}
