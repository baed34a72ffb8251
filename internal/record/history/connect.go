package history

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"modernc.org/sqlite"
)

// patience is how long to wait for another process that has the database.
const patience = 10 * time.Second

// connector makes connections that can write or, while the disk has no room for the index of SQLite's log, only read.
type connector struct {
	driver.Connector
	reading driver.Connector
	store   *Store
}

func (s *Store) connect() error {
	address := func(how string) string {
		return (&url.URL{Scheme: "file", Path: s.path, RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", patience.Milliseconds(), how)}).String()
	}
	writing, errWriting := sqlite.NewConnector(address("mode=rw&_txlock=immediate&_pragma=synchronous(normal)&_pragma=secure_delete(on)"))
	// With an index that nobody keeps up, SQLite makes its own in memory, and still follows a writer that comes later.
	reading, errReading := sqlite.NewConnector(address("mode=ro&readonly_shm=1"))
	s.db = sql.OpenDB(connector{writing, reading, s})
	return errors.Join(errWriting, errReading)
}

// Connect relies on the pragmas above to read the database, which is when SQLite makes the index.
func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if !c.store.lacksRoom(err) {
		return conn, err
	}
	c.store.cramped.Store(true)
	for _, name := range []string{logName, indexName} {
		if empty, err := c.store.home.Create(name); err == nil {
			empty.Close()
		}
	}
	return c.reading.Connect(ctx)
}

// disconnect leaves a database on which every query fails.
func (s *Store) disconnect() error {
	err := s.db.Close()
	if s.spare != nil {
		err, s.spare = errors.Join(err, s.spare.Close(), os.RemoveAll(s.spare.dir())), nil
	}
	return err
}

// LetGoWhenIdle is for a store that stays open for long. A prune on a full disk needs the database to itself.
func (s *Store) LetGoWhenIdle() { s.db.SetConnMaxLifetime(time.Second) }
