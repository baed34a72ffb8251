package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/record/report"
)

// SQLite needs room to open a database that has a write-ahead log, and more to delete from it. On a full disk the history
// is therefore read without the log's index. What must write, a migration or a prune, works on a copy on another file system.

const (
	logName   = fileName + "-wal"
	indexName = fileName + "-shm"
	// rescueName is a link to the copy, for as long as that is written back over the database. A short link takes no room.
	rescueName = "history.rescue"
	// headroom is about what SQLite needs to open a database and write a little.
	headroom = 256 << 10
)

var errFull = errors.New("its disk is full")

// lacksRoom reports whether an error comes from a full disk or quota, which SQLite often calls something else.
func (s *Store) lacksRoom(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch code := failure.Code(); {
		case code == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_SHMSIZE:
			return true
		case code&0xff == sqlite3.SQLITE_READONLY:
			return s.cramped.Load()
		case code&0xff == sqlite3.SQLITE_IOERR, code&0xff == sqlite3.SQLITE_CANTOPEN:
			return freeBytes(s.dir()) < headroom
		}
	}
	return errors.Is(err, errFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// freeBytes is zero for a folder in which no file can be made.
func freeBytes(dir string) int64 {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil || info.Files > 0 && info.Ffree == 0 {
		return 0
	}
	return int64(info.Bavail) * int64(info.Bsize) //nolint:unconvert // the types differ between systems
}

// readCopy has the store answer from a migrated copy.
func (s *Store) readCopy() error {
	database, err := s.seize()
	if err != nil {
		return err
	}
	defer database.Close()
	if s.spare, err = s.copyElsewhere(database); err == nil {
		s.db = s.spare.db
	}
	return err
}

// seize closes the database, and takes the lock that keeps all of SQLite's processes out until the file is closed.
func (s *Store) seize() (*os.File, error) {
	const lockedBytes, lockedFrom = 512, 1 << 30 // as SQLite's file format has them
	if err := s.disconnect(); err != nil {
		return nil, err
	}
	database, err := os.OpenFile(s.path, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, errors.New("its disk is full, and it is a link; free some space there, or set history_dir to the folder that it leads to")
	} else if err != nil {
		return nil, err
	}
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: lockedFrom, Len: lockedBytes}
	for deadline := time.Now().Add(patience); unix.FcntlFlock(database.Fd(), unix.F_SETLK, &lock) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			database.Close()
			return nil, errors.New("its disk is full, and another program has it open; let runs end and stop `muster serve`, then try again")
		}
	}
	return database, nil
}

// size counts the database with its log.
func (s *Store) size() (bytes int64) {
	for _, name := range []string{fileName, logName, indexName} {
		if info, err := s.home.Stat(name); err == nil {
			bytes += info.Size
		}
	}
	return bytes
}

// copyElsewhere opens a copy of the seized database, in a private folder which the caller removes.
func (s *Store) copyElsewhere(database *os.File) (*Store, error) {
	for _, place := range []string{os.TempDir(), "/dev/shm"} {
		if freeBytes(place) < s.size()+headroom {
			continue
		}
		dir, err := os.MkdirTemp(place, "muster-history-")
		if err != nil {
			continue
		}
		var spare *Store
		if err = s.copyTo(dir, database); err == nil {
			spare, err = openWritable(dir)
		}
		if err == nil {
			return spare, nil
		}
		if os.RemoveAll(dir); !s.lacksRoom(err) {
			return nil, err
		}
	}
	return nil, s.noRoomElsewhere()
}

func (s *Store) noRoomElsewhere() error {
	// The copy, its log and SQLite's own copy for shrinking it.
	return fmt.Errorf("its disk is full, and no temporary folder has room to work on a copy; set TMPDIR to a folder with %s free, or free some space",
		report.Bytes(3*s.size()+headroom))
}

func (s *Store) copyTo(dir string, database *os.File) error {
	if err := writeNew(filepath.Join(dir, fileName), io.NewSectionReader(database, 0, s.size())); err != nil {
		return err
	}
	log, err := s.home.Open(logName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer log.Close()
	return writeNew(filepath.Join(dir, logName), log)
}

func writeNew(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
