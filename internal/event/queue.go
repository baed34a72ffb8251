package event

import (
	"sync"
	"time"
)

// Timed is an event with the moment it was emitted.
type Timed struct {
	At    time.Time
	Event Event
}

// Queue is a sink that hands events, in batches, to a goroutine of its own, so that storing them never holds a task up.
type Queue struct {
	mu      sync.Mutex
	pending []Timed
	closing chan struct{}
	done    chan struct{}
	err     error
}

// NewQueue calls consume at once, then at every interval, and a last time on Close; a batch may be empty.
// After consume has failed, events are dropped.
func NewQueue(interval time.Duration, consume func([]Timed) error) *Queue {
	q := &Queue{closing: make(chan struct{}), done: make(chan struct{})}
	go q.run(interval, consume)
	return q
}

func (q *Queue) run(interval time.Duration, consume func([]Timed) error) {
	defer close(q.done)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	q.err = consume(nil)
	for last := false; !last && q.err == nil; {
		select {
		case <-ticker.C:
		case <-q.closing:
			last = true
		}
		q.err = consume(q.take())
	}
}

func (q *Queue) take() []Timed {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.pending
	q.pending = nil
	return batch
}

// Handle queues an event, unless it only reports progress.
func (q *Queue) Handle(at time.Time, e Event) {
	switch e.(type) {
	case HostStarted, ItemResult, Retry, AsyncPoll, Message, Output, Transfer:
		return
	}
	select {
	case <-q.done:
	default:
		q.mu.Lock()
		defer q.mu.Unlock()
		q.pending = append(q.pending, Timed{at, e})
	}
}

// Close waits until every event has been consumed, and returns the error that stopped that, if any.
func (q *Queue) Close() error {
	close(q.closing)
	<-q.done
	return q.err
}
