package turn

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Turn is one task on one host, with all its items and attempts. The nil Turn is never held up or interrupted.
//
// Only the task's own goroutine may take a fork or a place.
type Turn struct {
	run    context.Context
	cancel context.CancelCauseFunc

	fork     *Fork
	delegate claim
	clock    *clock
	waited   time.Duration

	underWay, waiting atomic.Bool
	// Recorder may be nil. It is set before any call.
	Recorder Recorder

	mu sync.Mutex
	// sheltered counts the calls in progress that an interrupt waits for.
	sheltered int
}

type key struct{}

// Start begins a turn of a run, which is interrupted when its context ends. The turn's own context, which is returned,
// outlasts that one for as long as the task needs nothing new to be started.
func Start(run context.Context, fork *Fork) (*Turn, context.Context) {
	t := &Turn{run: run, fork: fork}
	ctx, cancel := context.WithCancelCause(context.WithValue(context.WithoutCancel(run), key{}, t))
	t.cancel = cancel
	return t, ctx
}

// Of returns the turn that ctx belongs to, or nil.
func Of(ctx context.Context) *Turn {
	t, _ := ctx.Value(key{}).(*Turn)
	return t
}

// End gives back the place on a delegate. The fork is its owner's to release.
func (t *Turn) End() { t.delegate.release() }

// Run returns the context that ends at an interrupt.
func (t *Turn) Run() context.Context {
	if t == nil {
		return context.Background()
	}
	return t.run
}

// Interrupt follows the end of the run's context. It ends the turn unless the host is doing something that must finish.
func (t *Turn) Interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sheltered == 0 {
		t.Abandon()
	}
}

// Abandon ends the turn, and leaves the host to finish by itself.
func (t *Turn) Abandon() { t.cancel(context.Cause(t.run)) }

// Proceed comes before anything new is started. After an interrupt it ends the turn, and returns the cause.
func (t *Turn) Proceed() error {
	if t == nil || t.run.Err() == nil {
		return nil
	}
	t.Abandon()
	return context.Cause(t.run)
}

// Call says what an interrupt means for a call.
type Call int

const (
	// Stoppable calls are stopped.
	Stoppable Call = iota
	// Looking calls are awaited, but change nothing.
	Looking
	// Working calls are awaited.
	Working
)

// Begin is Proceed for a call on the host. The caller calls end when that is over.
func (t *Turn) Begin(call Call) (end func(), err error) {
	if t == nil {
		return func() {}, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.Proceed(); err != nil {
		return nil, err
	}
	if t.underWay.Store(call != Looking); call == Stoppable {
		return func() {}, nil
	}
	t.sheltered++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sheltered--
	}, nil
}

// Recorder keeps track of the work that a host may have been given.
type Recorder interface {
	// Sending comes just before a Working call leaves the controller.
	Sending()
	// NotRun says that what is still unanswered of the latest such call has not run, and will not.
	NotRun()
}

// Sending tells the Recorder.
func (t *Turn) Sending() {
	if t != nil && t.Recorder != nil {
		t.Recorder.Sending()
	}
}

// NotRun tells the Recorder.
func (t *Turn) NotRun() {
	if t != nil && t.Recorder != nil {
		t.Recorder.NotRun()
	}
}

// UnderWay reports whether the host has begun the task, and is not waiting for a place.
func (t *Turn) UnderWay() bool { return t.underWay.Load() }

// Waiting reports whether the turn waits for a fork or a place, or was interrupted while it did.
func (t *Turn) Waiting() bool { return t != nil && t.waiting.Load() }

// Waited is how long the turn has waited for forks and places. It is for the task's own goroutine.
func (t *Turn) Waited() time.Duration {
	if t == nil {
		return 0
	}
	return t.waited
}

// TryFork takes a fork if one is free, and reports whether the turn may do what needs one.
func (t *Turn) TryFork() bool { return t == nil || t.fork.try() }

// TakeFork waits for a fork. It gives up the place on a delegate meanwhile, since those who hold forks may need it.
func (t *Turn) TakeFork(ctx context.Context) error {
	if t.TryFork() {
		return nil
	}
	t.delegate.release()
	return t.await(ctx, &t.fork.claim, &t.delegate)
}

// Delegate waits for a place on the named machine, and gives up the last one. An empty name takes none.
// leaving is called before a place is given up.
func (t *Turn) Delegate(ctx context.Context, machine string, leaving func()) error {
	if t == nil || t.fork.limits == nil {
		return nil
	}
	var wanted places
	if machine != "" {
		wanted = t.fork.limits.placesOf("delegate " + machine)
	}
	if wanted != t.delegate.places {
		leaving()
		t.delegate.release()
		t.delegate.places = wanted
	}
	if t.delegate.try() {
		return nil
	}
	return t.await(ctx, &t.delegate)
}

func (t *Turn) await(ctx context.Context, claims ...*claim) error {
	t.underWay.Store(false)
	t.waiting.Store(true)
	if err := t.Proceed(); err != nil {
		return err
	}
	defer t.stopClock()()
	defer func(since time.Time) { t.waited += time.Since(since) }(time.Now())
	for _, c := range claims {
		if err := c.wait(ctx); err != nil {
			return err
		}
	}
	err := t.Proceed()
	t.waiting.Store(err != nil)
	return err
}

// clock is a time limit that can be put off.
type clock struct {
	timer    *time.Timer
	deadline time.Time
}

func (t *Turn) stopClock() (restart func()) {
	if t == nil || t.clock == nil || !t.clock.timer.Stop() {
		return func() {}
	}
	c, left := t.clock, time.Until(t.clock.deadline)
	return func() {
		c.deadline = time.Now().Add(left)
		c.timer.Reset(left)
	}
}

// WithTimeout is context.WithTimeout for a limit that does not run while the turn of ctx waits for a place.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	t := Of(ctx)
	if t == nil {
		return context.WithTimeout(ctx, limit)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	own := &clock{timer: time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) }), deadline: time.Now().Add(limit)}
	t.clock = own
	return ctx, func() {
		own.timer.Stop()
		cancel(nil)
	}
}
