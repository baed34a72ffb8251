// Package history keeps every run in an SQLite database, and answers questions about past runs.
package history

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/base/folder"
)

//go:embed schema_1.sql
var schema1 string

//go:embed schema_2.sql
var schema2 string

//go:embed schema_3.sql
var schema3 string

//go:embed schema_4.sql
var schema4 string

// migrations lists the steps from an empty database; the schema's version is the number of steps taken.
func migrations() []string { return []string{schema1, schema2, schema3, schema4} }

// groupedSchema is the first with one row for all the passes through a task, and with the files that tasks send.
const groupedSchema = 4

// applicationID marks a database as muster's.
const applicationID = 0x6d757374

// ErrNotFound says that the history has no such run, result, host or file.
var ErrNotFound = errors.New("not in the history")

// Store is an open history. It may be used from any goroutine, and by many processes.
type Store struct {
	db   *sql.DB
	home *folder.Folder
	path string
	// cramped is set once a connection has had no room to write.
	cramped atomic.Bool
	// spare is the copy that db belongs to, if there was no room to migrate the database itself.
	spare *Store
}

const fileName = "history.db"

// Exists reports whether dir holds a history.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return err == nil
}

// Open opens the history in dir, creating it if there is none. On a full disk it can still be read and pruned.
func Open(dir string) (*Store, error) { return openStore(dir, true) }

func openWritable(dir string) (*Store, error) { return openStore(dir, false) }

func openStore(dir string, orCopy bool) (*Store, error) {
	home, err := folder.Open(dir, folder.Options{Mark: fileName})
	if err == nil {
		err = createPrivate(home)
	}
	if err != nil {
		home.Close()
		if errors.Is(err, syscall.ENOSPC) {
			err = fmt.Errorf("%w; free some space there, or set history_dir", err)
		}
		return nil, fmt.Errorf("cannot open the history: %w", folder.Explain(err))
	}
	s := &Store{home: home, path: filepath.Join(home.Path(), fileName)}
	if err = s.connect(); err == nil {
		// The first query waits for a prune that is writing the database back.
		_, _ = s.version()
		if err = s.checkWhole(); err == nil {
			err = s.migrate()
		}
	}
	if orCopy && s.lacksRoom(err) {
		err = s.readCopy()
	}
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

func (s *Store) dir() string { return filepath.Dir(s.path) }

// createPrivate makes the file, since SQLite would let others read it, and gives its journal the file's owner.
// An existing one is not opened: closing any descriptor of a file drops the locks that this process holds on it.
func createPrivate(home *folder.Folder) error {
	file, err := home.Create(fileName)
	if err == nil {
		return file.Close()
	}
	found, absent := home.Stat(fileName)
	switch {
	case absent != nil:
		return err
	case home.Kind == folder.Borrowed && (found.Mode&syscall.S_IFMT != syscall.S_IFREG || found.Nlink > 1):
		return fmt.Errorf("root does not follow the link %s in another user's folder; set history_dir", filepath.Join(home.Path(), fileName))
	}
	return nil
}

// Close releases the database.
func (s *Store) Close() error {
	defer s.home.Close()
	return s.disconnect()
}

func (s *Store) migrate() error {
	steps := migrations()
	if version, err := s.version(); err != nil || version == len(steps) {
		return err
	}
	// SQLite does not wait for its turn to change the journal mode, so first runs take turns here.
	dir, err := os.Open(s.dir())
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	version, err := s.version()
	if err != nil {
		return err
	}
	if _, err := s.db.Exec("PRAGMA journal_mode = wal"); err != nil {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		for _, step := range steps[version:] {
			if _, err := tx.Exec(step); err != nil {
				return err
			}
		}
		if version < groupedSchema {
			if err := upgradeRuns(tx); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
		return err
	})
}

func (s *Store) version() (int, error) {
	var application, version, tables int
	err := s.db.QueryRow("SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version").
		Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID && (tables > 0 || version != 0), version < 0:
		return 0, errors.New("it is another program's database; move it away, or set history_dir")
	case version > len(migrations()):
		return 0, fmt.Errorf("a newer muster wrote it (schema %d); upgrade, or set history_dir", version)
	}
	return version, nil
}

func (s *Store) transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// explain names the database in an error, and says what to do about damage or a full disk.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		if code := failure.Code() & 0xff; code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
			return fmt.Errorf("the history %s is damaged (%w) and was left as it is; move it away to start a new one", s.path, err)
		}
	}
	if s.lacksRoom(err) {
		return fmt.Errorf("cannot write the history %s, since %w; `muster runs prune --keep N` frees space there", s.path, errFull)
	}
	return fmt.Errorf("cannot use the history %s: %w", s.path, err)
}
