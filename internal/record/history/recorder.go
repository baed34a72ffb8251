package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"muster/internal/run/event"
)

const (
	// writeInterval is the most that a killed run loses, and how far a live page lags.
	writeInterval = 100 * time.Millisecond
	// largestBatch bounds how long other runs wait for the database.
	largestBatch = 5000
)

// Recorder is the sink that writes a run to the history, as a keep.Sieve passes it on. All its work happens in the background.
type Recorder struct {
	*event.Queue
	dir       string
	retention Retention

	store  *Store
	lock   *os.File
	writer *writer
}

// NewRecorder starts to record into the history in dir, and drops the runs that retention no longer covers.
func NewRecorder(dir string, retention Retention) *Recorder {
	r := &Recorder{dir: dir, retention: retention}
	r.Queue = event.NewQueue(writeInterval, largestBatch, r.consume)
	return r
}

func (r *Recorder) consume(batch []event.Timed) error {
	if r.store == nil {
		return r.open()
	}
	_ = r.store.home.Touch(r.writer.lock) // without it, a killed run only seems shorter
	err := r.writer.write(batch)
	if err != nil {
		_ = r.store.disconnect() // so that the rest of the run keeps no prune waiting
	}
	return r.store.explain(err)
}

func (r *Recorder) open() (err error) {
	if r.store, err = openWritable(r.dir); err != nil {
		return err
	}
	if r.lock, err = r.store.holdLock(); err != nil {
		return r.store.explain(err)
	}
	key, err := r.store.fingerprintKey()
	if err != nil {
		return r.store.explain(err)
	}
	r.writer = newWriter(r.store.db, r.lock.Name(), key)
	r.retention.reserved = 1
	expired, err := r.store.Expired(r.retention)
	if err != nil {
		return err
	}
	return r.store.Delete(expired)
}

// ID waits for the run to get its number. It returns zero if the history cannot be written.
func (r *Recorder) ID(ctx context.Context) int64 {
	return r.Inspect(ctx, func() int64 { return r.writer.run.ID })
}

// Close writes what is left. An error means that the run is missing from the history, or incomplete there.
func (r *Recorder) Close() error {
	err := r.Queue.Close()
	if r.lock != nil {
		err = errors.Join(err, r.store.releaseLock(r.lock))
	}
	if r.store != nil {
		err = errors.Join(err, r.store.Close())
	}
	if err != nil {
		return fmt.Errorf("this run was not fully recorded: %w", err)
	}
	return nil
}
