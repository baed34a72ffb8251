package history

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// A run holds a lock on a file of its own. The system drops the lock however the process ends,
// which tells a killed run from a slow one without guessing from times or process IDs.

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

func (s *Store) isLocked(name string) bool {
	file, err := s.home.Open(name)
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// settle marks as interrupted the runs whose process has gone.
func (s *Store) settle() error {
	locks, err := list(s, func(name *string) []any { return []any{name} }, "SELECT lock FROM runs WHERE status = 'running'")
	if err != nil {
		return err
	}
	for _, name := range locks {
		if s.isLocked(filepath.Base(name)) {
			continue
		}
		if _, err := s.db.Exec("UPDATE runs SET status = 'interrupted' WHERE status = 'running' AND lock = ?", name); err != nil {
			return s.explain(err)
		}
		_ = s.home.Remove(filepath.Base(name)) // another reader may have been first
	}
	return nil
}
