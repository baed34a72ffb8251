package artifact

import (
	"context"
	"sync"

	"muster/internal/artifact/store"
)

type flightKey struct {
	task    any
	ref     store.Ref
	details string
}

// flights lets many hosts share one piece of work, whether they ask at the same time or one after another.
type flights struct {
	mu      sync.Mutex
	byKey   map[flightKey]*flight
	running sync.WaitGroup
}

type flight struct {
	done   chan struct{}
	cancel context.CancelFunc
	// served holds the hosts that have had this answer, and waiting counts those that wait for it.
	served  map[string]bool
	waiting int
	result  any
	err     error
}

// share returns the outcome of work, which runs anew only for a host that has had the last outcome already.
// The work goes on while any host waits for it, so one host's time-out does not fail the others.
func share[T any](ctx context.Context, fs *flights, key flightKey, host string, work func(context.Context) (T, error)) (T, error) {
	fs.mu.Lock()
	f := fs.byKey[key]
	if f == nil || f.served[host] {
		f = fs.start(ctx, key, func(ctx context.Context) (any, error) { return work(ctx) })
	}
	f.waiting++
	fs.mu.Unlock()

	select {
	case <-f.done:
	case <-ctx.Done():
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.waiting--
	select {
	case <-f.done:
		f.served[host] = true
		return f.result.(T), f.err
	default:
	}
	if f.waiting == 0 {
		f.cancel()
		delete(fs.byKey, key)
	}
	var none T
	return none, context.Cause(ctx)
}

func (fs *flights) start(ctx context.Context, key flightKey, work func(context.Context) (any, error)) *flight {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &flight{done: make(chan struct{}), cancel: cancel, served: map[string]bool{}}
	if fs.byKey == nil {
		fs.byKey = map[flightKey]*flight{}
	}
	fs.byKey[key] = f
	fs.running.Go(func() {
		defer cancel()
		defer close(f.done)
		f.result, f.err = work(ctx)
	})
	return f
}

// wait returns when abandoned work has cleaned up after itself.
func (fs *flights) wait() { fs.running.Wait() }
