package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"muster/internal/app"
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
	calls    sync.WaitGroup
	// names are the applications that are locked.
	names []string

	mu      sync.Mutex
	byPlace map[place]hostLock
}

// hostLock is a context that lasts as long as the call that holds one host's lock. Its cause is why that ended.
type hostLock struct {
	context.Context
	end context.CancelCauseFunc
}

func newLocks() *locks {
	controller, _ := os.Hostname() // it only informs
	holder := fmt.Sprintf("process %d on %s, since %s (%.8s)", os.Getpid(), controller, time.Now().UTC().Format(time.RFC3339), rand.Text())
	return &locks{holder: holder, released: make(chan struct{}), byPlace: map[place]hostLock{}}
}

// release lets go of the locks. It comes before the connections are closed.
func (l *locks) release() {
	close(l.released)
	l.calls.Wait()
}

func (l *locks) set(at place, held hostLock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byPlace[at] = held
}

func (l *locks) of(at place) hostLock {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byPlace[at]
}

// lost returns why a lock that was taken is no longer held, or nil.
func (l *locks) lost(at place) error {
	if held := l.of(at); held.Context != nil {
		return context.Cause(held)
	}
	return nil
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
	f.locks.names = append(f.locks.names, name)
	ordered := slices.Sorted(slices.Values(f.names))
	lock := func(_ int, host string) error { return f.lock(ctx, host, name) }
	if err := each("lock "+name, ordered[:1], lock); err != nil {
		return err
	}
	return each("lock "+name, ordered[1:], lock)
}

func (f *Fleet) lock(ctx context.Context, host, name string) error {
	acquired := make(signal, 1)
	req := request(unit.LockName, map[string]any{"dir": f.dir(host, name), "holder": f.locks.holder, "patience": lockPatience.Seconds()})
	req.Outputs = map[string]io.Writer{unit.Acquired: acquired}
	req.Inputs = map[string]module.Input{unit.Heartbeat: {Open: func(ctx context.Context) (io.ReadCloser, error) {
		return io.NopCloser(heartbeat{ctx, f.locks.released}), nil
	}}}
	// Hosts finish their task after an interrupt, so that ends only the wait for the lock.
	holding, end := context.WithCancelCause(context.WithoutCancel(ctx))
	f.locks.calls.Go(func() {
		_, err := f.call(holding, host, req)
		if err == nil {
			err = errors.New("the host let go of the lock, having heard nothing from here")
		}
		end(err)
	})
	f.locks.set(place{host, name}, hostLock{holding, end})
	select {
	case <-acquired:
	case <-ctx.Done():
		end(ctx.Err())
	case <-holding.Done():
	}
	return context.Cause(holding)
}

// CheckLocks implements app.Fleet.
func (f *Fleet) CheckLocks(name string) error {
	var lost []error
	for _, host := range f.names {
		var cause error
		for _, locked := range f.locks.names {
			cause = cmp.Or(cause, f.locks.lost(place{host, locked}))
		}
		if cause != nil {
			lost = append(lost, fmt.Errorf("%s: %w", host, cause))
		}
	}
	if lost == nil {
		return nil
	}
	// The causes are only quoted, so that they do not decide the exit code.
	return diag.Errorf(diag.Pos{}, "the rollout of %s has stopped, since %w on\n%s", name, app.ErrLockLost, joinProblems(lost).Error()).
		WithHelp("See 'muster app status %s' for what the hosts have now, and run the same command to go on from there.", name)
}

// relock takes a host's locks again if the step that has just succeeded there ended them, as a reboot does.
// Where that cannot be done safely, a lock counts as lost.
func (f *Fleet) relock(ctx context.Context, host, name string) {
	// The call that holds the lock may not have noticed a reboot yet, so the host is asked.
	found, err := f.unitsOf(ctx, host, name)
	if ctx.Err() != nil || err == nil && found[name] != nil && found[name].Busy && f.locks.lost(place{host, name}) == nil {
		return
	}
	for _, locked := range f.locks.names {
		if err == nil {
			err = f.lockAgain(ctx, place{host, locked})
		}
		if err != nil {
			f.locks.of(place{host, locked}).end(err)
		}
	}
	if err == nil {
		f.bus.Warn(diag.Warning{Msg: fmt.Sprintf("The lock of %s on %s ended during its step, as it does in a reboot, and has been taken again.", name, host)})
	}
}

func (f *Fleet) lockAgain(ctx context.Context, at place) error {
	f.locks.of(at).end(nil)
	if err := f.lock(ctx, at.host, at.application); err != nil {
		return err
	}
	found, err := f.unitsOf(ctx, at.host, at.application)
	if known, _ := f.known.LoadOrStore(at, ""); err == nil && recordText(found[at.application]) != known {
		return errors.New("its unit has been changed by someone else since")
	}
	return err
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
