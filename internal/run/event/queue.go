package event

import (
	"context"
	"sync"
	"time"
)

// A queue is full when it holds this many events or bytes, counting the batch that is being consumed.
const (
	mostQueued      = 20_000
	mostQueuedBytes = 32 << 20
)

// Timed is an event with the moment it was emitted.
type Timed struct {
	At    time.Time
	Event Event
	bytes int
}

// Queue is a sink that hands events, in batches, to a goroutine of its own, so that storing them holds no task up.
// Once the queue is full, Handle waits: a consumer that stays slower than the run slows the run down.
type Queue struct {
	consume      func([]Timed) error
	largestBatch int

	mu      sync.Mutex
	room    sync.Cond
	pending []Timed
	bytes   int
	// unbounded is set when Handle is no longer to wait, and stopped when nothing more will be consumed.
	unbounded, stopped bool

	filling     chan struct{}
	inspections chan func()
	closing     chan struct{}
	done        chan struct{}
	err         error
}

// NewQueue calls consume at once with no events, then at every interval, even with none, or when the queue is half full, and a last time on Close.
// consume must keep no batch, and must fail rather than wait for ever. After it has failed, events are dropped.
func NewQueue(interval time.Duration, largestBatch int, consume func([]Timed) error) *Queue {
	q := &Queue{
		consume: consume, largestBatch: largestBatch,
		filling: make(chan struct{}, 1), inspections: make(chan func()), closing: make(chan struct{}), done: make(chan struct{}),
	}
	q.room.L = &q.mu
	go q.run(interval)
	return q
}

func (q *Queue) run(interval time.Duration) {
	defer close(q.done)
	defer q.change(func() { q.stopped, q.pending, q.bytes = true, nil, 0 })
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	q.err = q.consume(nil)
	for last := false; !last && q.err == nil; {
		inspect := func() {}
		select {
		case <-ticker.C:
			if len(q.waiting()) == 0 {
				q.err = q.consume(nil)
				continue
			}
		case <-q.filling:
		case inspect = <-q.inspections:
		case <-q.closing:
			last = true
		}
		q.err = q.catchUp()
		inspect()
	}
}

// catchUp consumes the events that are waiting now. Each batch makes room as soon as it is done.
func (q *Queue) catchUp() error {
	for left := len(q.waiting()); left > 0; {
		batch := q.waiting()[:min(left, q.largestBatch)]
		if err := q.consume(batch); err != nil {
			return err
		}
		left -= len(batch)
		q.change(func() {
			for _, timed := range batch {
				q.bytes -= timed.bytes
			}
			clear(q.pending[:len(batch)])
			q.pending = q.pending[len(batch):]
		})
	}
	return nil
}

func (q *Queue) waiting() []Timed {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.pending
}

// change alters the queue, and lets a waiting Handle look again.
func (q *Queue) change(alter func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	alter()
	q.room.Broadcast()
}

// Handle queues an event, unless it only reports progress. An event of any size is taken by a queue that is not full.
func (q *Queue) Handle(at time.Time, e Event) {
	switch e := e.(type) {
	case ItemResult, Retry, AsyncPoll, Message, Output, Transfer:
		return
	case HostStarted:
		if e.Late && e.Task.Written == "" {
			return // the result says it all
		}
	}
	bytes := sizeOf(e)
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.unbounded && (len(q.pending) >= mostQueued || q.bytes >= mostQueuedBytes) {
		q.room.Wait()
	}
	if q.stopped {
		return
	}
	q.pending, q.bytes = append(q.pending, Timed{at, e, bytes}), q.bytes+bytes
	if len(q.pending) >= mostQueued/2 || q.bytes >= mostQueuedBytes/2 {
		select {
		case q.filling <- struct{}{}:
		default:
		}
	}
}

// StopWaitingOn lifts the bound once the run's context ends, so that a slow consumer cannot hold an interrupt up.
// An interrupted run starts nothing new, so few events are still to come.
func (q *Queue) StopWaitingOn(run context.Context) {
	go func() {
		select {
		case <-run.Done():
			// Done closes before the derived contexts end, and a producer freed then would start another task. Cause waits for them.
			_ = context.Cause(run)
			q.change(func() { q.unbounded = true })
		case <-q.done:
		}
	}()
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
