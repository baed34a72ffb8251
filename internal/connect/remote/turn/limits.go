// Package turn follows one task on one host: it holds the task's fork and its place on a delegate,
// stops the task's clock while it waits for them, and decides what an interrupt lets finish.
package turn

import (
	"context"
	"sync"
)

// Limits are the places that the turns of a run share. The nil Limits has room for all.
type Limits struct {
	forks places

	mu sync.Mutex
	// named holds the places on each delegate, and those of each kind of lookup.
	named map[string]places
}

// NewLimits gives a run this many forks, and as many places on each delegate.
func NewLimits(size int) *Limits {
	return &Limits{forks: make(places, size), named: map[string]places{}}
}

func (l *Limits) placesOf(name string) places {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.named[name] == nil {
		l.named[name] = make(places, cap(l.forks))
	}
	return l.named[name]
}

// Lookup waits until there is room for one more lookup of this name. It needs no turn, but stops the clock of one.
func (l *Limits) Lookup(ctx context.Context, name string) (release func(), err error) {
	c := &claim{places: l.placesOf("lookup " + name)}
	if !c.try() {
		defer Of(ctx).stopClock()()
		err = c.wait(ctx)
	}
	return c.release, err
}

// places are given out in the order in which they were asked for.
type places chan struct{}

// claim is one party's hold on one of some places. With no places it needs none.
type claim struct {
	places places
	held   bool
}

func (c *claim) try() bool {
	if c.places != nil && !c.held {
		select {
		case c.places <- struct{}{}:
			c.held = true
		default:
			return false
		}
	}
	return true
}

func (c *claim) wait(ctx context.Context) error {
	if c.try() {
		return nil
	}
	select {
	case c.places <- struct{}{}:
		c.held = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *claim) release() {
	if c.held {
		<-c.places
		c.held = false
	}
}

// Fork is a host's claim to one of the run's forks. It is taken when a turn first needs it.
type Fork struct {
	limits *Limits
	claim
}

// Fork returns a claim that holds nothing yet.
func (l *Limits) Fork() *Fork {
	if l == nil {
		return &Fork{}
	}
	return &Fork{limits: l, claim: claim{places: l.forks}}
}

// Release gives the fork back, if it was taken.
func (f *Fork) Release() { f.release() }
