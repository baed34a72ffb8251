package event

import (
	"context"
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
	mu          sync.Mutex
	pending     []Timed
	inspections chan func()
	closing     chan struct{}
	done        chan struct{}
	err         error
}

// NewQueue calls consume at once, then at every interval, and a last time on Close; a batch may be empty.
// After consume has failed, events are dropped.
func NewQueue(interval time.Duration, consume func([]Timed) error) *Queue {
	q := &Queue{inspections: make(chan func()), closing: make(chan struct{}), done: make(chan struct{})}
	go q.run(interval, consume)
	return q
}

func (q *Queue) run(interval time.Duration, consume func([]Timed) error) {
	defer close(q.done)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	q.err = consume(nil)
	for last := false; !last && q.err == nil; {
		inspect := func() {}
		select {
		case <-ticker.C:
		case inspect = <-q.inspections:
		case <-q.closing:
			last = true
		}
		q.err = consume(q.take())
		inspect()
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

// Inspect returns what read finds in the consumer's state once all earlier events have been consumed.
// It returns zero if the consumer has stopped or ctx ends first.
func (q *Queue) Inspect(ctx context.Context, read func() int64) int64 {
	answer := make(chan int64, 1)
	select {
	case q.inspections <- func() { answer <- read() }:
	case <-q.done:
		return 0
	case <-ctx.Done():
		return 0
	}
	select {
	case found := <-answer:
		return found
	case <-ctx.Done():
		return 0
	}
}

// Close waits until every event has been consumed, and returns the error that stopped that, if any.
func (q *Queue) Close() error {
	close(q.closing)
	<-q.done
	return q.err
}
