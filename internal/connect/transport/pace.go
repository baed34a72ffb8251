package transport

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// safeLogins is how many pending logins a default sshd accepts (MaxStartups).
	safeLogins = 10
	minLogins  = 3
	maxLogins  = 100
	// turnLimit keeps hosts that do not answer from holding up the rest.
	turnLimit = 2 * time.Second
)

// Pacer limits how many logins are pending. It allows more as each one ends, until it learns that they pass
// through one server, and fewer when a server turns one away. Logins start in the order in which they asked.
type Pacer struct {
	mu             sync.Mutex
	limit, ceiling int
	queue          []*Turn
	pending        map[*Turn]bool
	// recent counts the pending logins that are within turnLimit.
	recent int
	ways   map[way]*proof
}

// NewPacer returns a pacer that starts at what a default sshd accepts.
func NewPacer() *Pacer {
	return &Pacer{limit: safeLogins, ceiling: maxLogins, pending: map[*Turn]bool{}, ways: map[way]*proof{}}
}

// Turn is one attempt to log in.
type Turn struct {
	pacer    *Pacer
	settings Settings
	// drops is how often the login has been turned away before.
	drops         int
	started, over chan struct{}

	// The pacer's lock guards the rest.
	began    time.Time
	isRecent bool
}

// Wait returns when a login may start. The caller ends the turn.
func (p *Pacer) Wait(ctx context.Context, s Settings, drops int) (*Turn, error) {
	t := &Turn{pacer: p, settings: s, drops: drops, started: make(chan struct{}), over: make(chan struct{})}
	p.change(func() {
		if s.jumps() {
			p.slowDown()
		}
		p.queue = append(p.queue, t)
	})
	select {
	case <-t.started:
		return t, nil
	case <-ctx.Done():
		t.End()
		return nil, context.Cause(ctx)
	}
}

// End makes room for another login. It may be called again.
func (t *Turn) End() { t.pacer.change(func() { t.end(1) }) }

// change starts the logins for which work has made room.
func (p *Pacer) change(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for work(); len(p.queue) > 0 && p.hasRoom(p.queue[0]); p.queue = p.queue[1:] {
		t := p.queue[0]
		p.pending[t], t.began, t.isRecent = true, time.Now(), true
		p.recent++
		close(t.started)
		time.AfterFunc(turnLimit, func() { p.change(func() { t.age(0) }) })
	}
}

// The caller holds the pacer's lock in the methods below.

// hasRoom gives a login that was turned away less company each time: three others, one, and then none.
func (p *Pacer) hasRoom(t *Turn) bool {
	if t.drops > 0 {
		return len(p.pending) < max(1, 8>>t.drops)
	}
	return p.recent < p.limit
}

// slowDown returns to what a default sshd accepts, for good.
func (p *Pacer) slowDown() { p.limit, p.ceiling = min(p.limit, safeLogins), safeLogins }

// unfinished returns the turns that are pending or waiting.
func (p *Pacer) unfinished() []*Turn {
	return append(slices.Collect(maps.Keys(p.pending)), p.queue...)
}

// age stops counting a turn against the limit, and raises that.
func (t *Turn) age(growth int) {
	p := t.pacer
	if p.ceiling == maxLogins {
		growth = 1
	}
	if t.isRecent {
		t.isRecent = false
		p.recent--
		p.limit = min(p.limit+growth, p.ceiling)
	}
}

func (t *Turn) end(growth int) {
	p := t.pacer
	if waiting := slices.Index(p.queue, t); waiting >= 0 {
		p.queue = slices.Delete(p.queue, waiting, waiting+1)
	} else if !p.pending[t] {
		return
	}
	t.age(growth)
	delete(p.pending, t)
	close(t.over)
}
