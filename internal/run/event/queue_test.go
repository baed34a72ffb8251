package event

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/base/value"
)

// jam is a queue whose consumer takes one event for each answer that it is sent, and a producer of numbered results.
type jam struct {
	*Queue
	answers            chan error
	produced, consumed atomic.Int64
}

// wrapped embeds a result, as the events that recorders get do.
type wrapped struct{ Result }

func newJam(t *testing.T, events, bytesEach int) *jam {
	j := &jam{answers: make(chan error)}
	j.Queue = NewQueue(time.Hour, 1, func(batch []Timed) error {
		if len(batch) == 0 {
			return nil
		}
		if got, want := batch[0].Event.(wrapped).Host, strconv.FormatInt(j.consumed.Load(), 10); got != want {
			t.Errorf("got event %s in place of %s", got, want)
		}
		defer j.consumed.Add(1)
		return <-j.answers
	})
	data := value.NewDict().Set("stdout", value.String(strings.Repeat("x", bytesEach)))
	go func() {
		for i := range events {
			j.Handle(time.Time{}, wrapped{Result{Host: strconv.Itoa(i), Data: data}})
			j.produced.Add(1)
		}
	}()
	return j
}

func (j *jam) expectProduced(t *testing.T, want int) {
	t.Helper()
	synctest.Wait()
	if got := j.produced.Load(); got != int64(want) {
		t.Errorf("the producer got %d events in, want %d", got, want)
	}
}

func TestAFullQueueHoldsItsProducerAndLosesNothing(t *testing.T) {
	for name, c := range map[string]struct{ bytesEach, room int }{
		"many events": {0, mostQueued}, "large events": {mostQueuedBytes / 8, 8}, "events larger than the queue": {mostQueuedBytes + 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := newJam(t, 3*c.room, c.bytesEach)
				j.expectProduced(t, c.room)
				j.answers <- nil
				j.expectProduced(t, c.room+1)
				close(j.answers)
				j.expectProduced(t, 3*c.room)
				if err := j.Close(); err != nil || j.consumed.Load() != int64(3*c.room) {
					t.Errorf("consumed %d events: %v", j.consumed.Load(), err)
				}
			})
		})
	}
}

func TestAConsumerThatFailsFreesTheProducer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, dead := newJam(t, 100, mostQueuedBytes/8), errors.New("no answer")
		j.expectProduced(t, 8)
		j.answers <- dead
		j.expectProduced(t, 100)
		if err := j.Close(); !errors.Is(err, dead) || len(j.waiting()) > 0 {
			t.Errorf("got %v, with %d events still held", err, len(j.waiting()))
		}
	})
}

func TestAnInterruptFreesTheProducerAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJam(t, 100, mostQueuedBytes/8)
		run, interrupt := context.WithCancel(t.Context())
		j.StopWaitingOn(run)
		j.expectProduced(t, 8)
		interrupt()
		j.expectProduced(t, 100)
		close(j.answers)
		if err := j.Close(); err != nil || j.consumed.Load() != 100 {
			t.Errorf("consumed %d events: %v", j.consumed.Load(), err)
		}
	})
}

func TestAProducerThatAnInterruptFreesFindsItsOwnContextEnded(t *testing.T) {
	for range 5 {
		silence := make(chan struct{})
		q := NewQueue(time.Hour, 1, func([]Timed) error { <-silence; return nil })
		run, interrupt := context.WithCancel(t.Context())
		q.StopWaitingOn(run)
		for range mostQueued {
			q.Handle(time.Time{}, Result{})
		}
		// So many that the interrupt takes a while to reach them all.
		derived := make([]context.Context, 20_000)
		for i := range derived {
			var release context.CancelFunc
			derived[i], release = context.WithCancel(run)
			t.Cleanup(release)
		}
		go interrupt()
		q.Handle(time.Time{}, Result{})
		live := slices.ContainsFunc(derived, func(ctx context.Context) bool { return ctx.Err() == nil })
		close(silence)
		if err := q.Close(); err != nil || live {
			t.Fatalf("a context was still live: %t; closing: %v", live, err)
		}
	}
}
