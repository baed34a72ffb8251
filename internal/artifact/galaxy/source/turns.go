package source

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
)

// turns lets one archive be unpacked on each processor, and the largest that waits go next.
// If all shared the processors, the largest would be left to end alone on one.
type turns struct {
	mu      sync.Mutex
	running int
	waiting []waiter
}

type waiter struct {
	size  int64
	start chan struct{}
}

func (t *turns) take(size int64) {
	t.mu.Lock()
	if t.running < runtime.GOMAXPROCS(0) {
		t.running++
		t.mu.Unlock()
		return
	}
	w := waiter{size, make(chan struct{})}
	at, _ := slices.BinarySearchFunc(t.waiting, w, func(a, b waiter) int { return cmp.Compare(b.size, a.size) })
	t.waiting = slices.Insert(t.waiting, at, w)
	t.mu.Unlock()
	<-w.start
}

func (t *turns) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.waiting) == 0 {
		t.running--
		return
	}
	close(t.waiting[0].start)
	t.waiting = t.waiting[1:]
}
