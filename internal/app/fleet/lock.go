package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"muster/internal/base/diag"
	"muster/internal/host/module"
	"muster/internal/host/module/unit"
)

// A host lets go of a lock when its connection closes or, if the controller vanishes without that, after lockPatience.
const (
	heartbeatInterval = 10 * time.Second
	lockPatience      = time.Minute
)

// locks are calls that last until released is closed.
type locks struct {
	holder   string
	released chan struct{}
	held     *sync.WaitGroup
}

func newLocks() locks {
	controller, _ := os.Hostname() // it only informs
	holder := fmt.Sprintf("process %d on %s, since %s (%.8s)", os.Getpid(), controller, time.Now().UTC().Format(time.RFC3339), rand.Text())
	return locks{holder: holder, released: make(chan struct{}), held: new(sync.WaitGroup)}
}

// release lets go of the locks. It comes before the connections are closed.
func (l locks) release() {
	close(l.released)
	l.held.Wait()
}

// Lock implements app.Fleet. Every controller starts with the same host, so that of two that race, one wins outright.
func (f *Fleet) Lock(ctx context.Context, name string) error {
	if most := f.pool.Capacity(); len(f.names) > most {
		return diag.Errorf(diag.Pos{}, "a lock keeps a connection to each of %d hosts, and the limit on open files allows %d", len(f.names), most).
			WithHelp("Raise it with 'ulimit -n', or use --limit.")
	}
	for _, host := range f.names {
		f.pool.Warm(ctx, f.hosts[host].target)
	}
	ordered := slices.Sorted(slices.Values(f.names))
	lock := func(_ int, host string) error { return f.lock(ctx, host, name) }
	if err := each("lock "+name, ordered[:1], lock); err != nil {
		return err
	}
	return each("lock "+name, ordered[1:], lock)
}

func (f *Fleet) lock(ctx context.Context, host, name string) error {
	acquired, ended := make(signal, 1), make(chan error, 1)
	req := request(unit.LockName, map[string]any{"dir": f.dir(host, name), "holder": f.locks.holder, "patience": lockPatience.Seconds()})
	req.Outputs = map[string]io.Writer{unit.Acquired: acquired}
	req.Inputs = map[string]module.Input{unit.Heartbeat: {Open: func(ctx context.Context) (io.ReadCloser, error) {
		return io.NopCloser(heartbeat{ctx, f.locks.released}), nil
	}}}
	// Hosts finish their task after an interrupt, so that ends only the wait for the lock.
	holding, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, giveUp)()
	f.locks.held.Go(func() {
		defer giveUp()
		_, err := f.call(holding, host, req)
		ended <- err
	})
	select {
	case <-acquired:
		return nil
	case err := <-ended:
		if err == nil {
			err = errors.New("the lock was lost at once")
		}
		return err
	}
}

// signal tells of the one write that it is given.
type signal chan struct{}

func (s signal) Write(p []byte) (int, error) {
	s <- struct{}{}
	return len(p), nil
}

// heartbeat gives a byte now and then, and ends on release.
type heartbeat struct {
	ctx      context.Context
	released <-chan struct{}
}

func (h heartbeat) Read(p []byte) (int, error) {
	select {
	case <-time.After(heartbeatInterval):
		return copy(p, "."), nil
	case <-h.released:
		return 0, io.EOF
	case <-h.ctx.Done():
		return 0, h.ctx.Err()
	}
}
