package event

import (
	"sync"
	"time"
)

const (
	// mostPostponed is how many bytes of work may be postponed before a caller is made to wait for it.
	mostPostponed = 1 << 20
	// patience ends that wait, because the caller may be the very sink that the work is waiting for.
	patience = time.Second
)

// serial runs pieces of work one at a time, like a mutex that work in progress can ask for again without a deadlock.
// Go cannot tell who is asking, and a sink may ask by way of another goroutine or process, so the caller chooses:
// `do` waits for its turn, and `post` leaves the work to whoever has the turn.
type serial struct {
	mu        sync.Mutex
	idle      sync.Cond
	busy      bool
	postponed []func()
	bytes     int
}

func newSerial() *serial {
	s := &serial{}
	s.idle.L = &s.mu
	return s
}

// do waits for all earlier work, and runs this. Work in progress must not call it.
func (s *serial) do(work func()) {
	s.mu.Lock()
	for s.busy {
		s.idle.Wait()
	}
	s.busy = true
	s.mu.Unlock()
	s.run(work)
}

// post runs work now if no other is in progress, and otherwise has it run before the next `do`.
func (s *serial) post(bytes int, work func()) {
	s.mu.Lock()
	if !s.busy {
		s.busy = true
		s.mu.Unlock()
		s.run(work)
		return
	}
	s.postponed = append(s.postponed, work)
	if s.bytes += bytes; s.bytes < mostPostponed {
		s.mu.Unlock()
		return
	}
	caughtUp := make(chan struct{})
	s.postponed, s.bytes = append(s.postponed, func() { close(caughtUp) }), 0
	s.mu.Unlock()
	select {
	case <-caughtUp:
	case <-time.After(patience):
	}
}

// postAndWait is post that returns once the work has run, or patience has run out.
func (s *serial) postAndWait(work func()) { s.post(mostPostponed, work) }

// run does work and all that is postponed meanwhile, and gives the turn up.
func (s *serial) run(work func()) {
	finished := false
	defer func() {
		if !finished { // a sink panicked, and the report of that needs the bus
			s.mu.Lock()
			defer s.mu.Unlock()
			s.busy = false
			s.idle.Signal()
		}
	}()
	work()
	for next := s.next(); next != nil; next = s.next() {
		next()
	}
	finished = true
}

// next returns the oldest postponed work. When there is none, it gives the turn up.
func (s *serial) next() (work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.postponed) == 0 {
		s.postponed, s.bytes, s.busy = nil, 0, false
		s.idle.Signal()
		return nil
	}
	work, s.postponed[0] = s.postponed[0], nil
	s.postponed = s.postponed[1:]
	return work
}
