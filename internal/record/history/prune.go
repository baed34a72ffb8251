package history

import (
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// Retention says which runs stay. A zero field sets no limit, and a run under way always stays.
type Retention struct {
	Runs int
	Age  time.Duration
	// Bytes bounds the recorded text of all runs together. The newest run may exceed it.
	Bytes int64
	// reserved counts the places in Runs that are taken by runs not yet written.
	reserved int
}

// Expired returns the IDs of the runs that retention does not cover, the newest first.
func (s *Store) Expired(keep Retention) ([]int64, error) {
	table, err := s.settle()
	if err != nil {
		return nil, err
	}
	type weight struct {
		id, bytes int64
		started   Time
		running   bool
	}
	runs, err := list(s, func(w *weight) []any { return []any{&w.id, &w.bytes, &w.started, &w.running} },
		"SELECT id, bytes, started, status = 'running' FROM "+table+" ORDER BY id DESC")
	var expired []int64
	var bytes int64
	for newer, run := range runs {
		bytes += run.bytes
		tooMany := keep.Runs > 0 && newer+keep.reserved >= keep.Runs
		tooOld := keep.Age > 0 && time.Since(run.started.Time) > keep.Age
		tooLarge := keep.Bytes > 0 && bytes > keep.Bytes && newer > 0
		if !run.running && (tooMany || tooOld || tooLarge) {
			expired = append(expired, run.id)
		}
	}
	return expired, err
}

// Finished returns the IDs of the named runs, none of which may be under way.
func (s *Store) Finished(names []string) ([]int64, error) {
	var ids []int64
	for _, name := range names {
		run, err := s.Run(name)
		if err != nil {
			return nil, err
		}
		if run.Status == Running {
			return nil, fmt.Errorf("run %d is still under way", run.ID)
		}
		if !slices.Contains(ids, run.ID) {
			ids = append(ids, run.ID)
		}
	}
	return ids, nil
}

// Delete removes runs, each in a transaction of its own so that other runs can record meanwhile.
func (s *Store) Delete(runs []int64) error {
	for _, run := range runs {
		if err := s.transact(func(tx *sql.Tx) error { return deleteRun(tx, run) }); err != nil {
			return s.explain(err)
		}
	}
	return nil
}

func deleteRun(tx *sql.Tx, run int64) error {
	statements := []string{
		`DELETE FROM texts WHERE digest IN (SELECT digest FROM files WHERE run = ?1)
			AND NOT EXISTS (SELECT 1 FROM files WHERE digest = texts.digest AND run != ?1)`,
		"DELETE FROM runs WHERE id = ?",
	}
	for _, table := range []string{"plays", "tasks", "hosts", "facts", "results", "files", "artifacts", "records", "problems", "mid_task", "words"} {
		statements = append(statements, "DELETE FROM "+table+" WHERE run = ?")
	}
	for _, statement := range statements {
		if _, err := tx.Exec(statement, run); err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes runs, gives their space back to the file system, and leaves none of their text in the database or its log.
// On a full disk it leaves the store closed.
func (s *Store) Prune(runs []int64) error {
	if s.spare == nil {
		if err := s.pruneInPlace(runs); !s.lacksRoom(err) {
			return err
		}
	}
	if len(runs) == 0 && s.spare != nil {
		return nil // a migration alone would only take more room
	}
	return s.explain(s.pruneElsewhere(runs))
}

func (s *Store) pruneInPlace(runs []int64) error {
	if err := s.Delete(runs); err != nil {
		return err
	}
	if _, err := s.db.Exec("VACUUM"); err != nil {
		return s.explain(err)
	}
	var busy bool
	if err := s.db.QueryRow("PRAGMA wal_checkpoint(truncate)").Scan(&busy, new(int), new(int)); err != nil || !busy {
		return s.explain(err)
	}
	return fmt.Errorf("the runs are deleted, but not yet erased, since another program is reading %s; close it and run `muster runs prune` again", s.path)
}
