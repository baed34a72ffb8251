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
	file, err := os.CreateTemp(filepath.Dir(s.path), "running-")
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, releaseLock(file))
	}
	return file, nil
}

func releaseLock(file *os.File) error { return errors.Join(os.Remove(file.Name()), file.Close()) }

func isLocked(path string) bool {
	file, err := os.Open(path)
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
		path := filepath.Join(filepath.Dir(s.path), filepath.Base(name))
		if isLocked(path) {
			continue
		}
		if _, err := s.db.Exec("UPDATE runs SET status = 'interrupted' WHERE status = 'running' AND lock = ?", name); err != nil {
			return s.explain(err)
		}
		_ = os.Remove(path) // another reader may have been first
	}
	return nil
}
