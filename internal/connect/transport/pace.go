package transport

import (
	"context"
	"sync"
	"time"
)

const (
	// safeLogins is how many pending logins a default sshd accepts (MaxStartups).
	safeLogins = 10
	maxLogins  = 100
	// turnLimit keeps hosts that do not answer from holding up the rest.
	turnLimit = 2 * time.Second
)

// Pacer limits how many logins are pending. It allows more as each one ends, until it
// learns that they pass through one server.
type Pacer struct {
	// taken has a token for each pending login, and one for each turn that is withheld.
	taken chan struct{}

	mu       sync.Mutex
	withheld int
	cautious bool
}

// NewPacer returns a pacer that starts at what a default sshd accepts.
func NewPacer() *Pacer {
	p := &Pacer{taken: make(chan struct{}, maxLogins), withheld: maxLogins - safeLogins}
	for range p.withheld {
		p.taken <- struct{}{}
	}
	return p
}

// Wait returns when a login may start. The caller calls done when it is over.
func (p *Pacer) Wait(ctx context.Context) (done func(), err error) {
	select {
	case p.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	done = sync.OnceFunc(p.endTurn)
	time.AfterFunc(turnLimit, done)
	return done, nil
}

func (p *Pacer) endTurn() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cautious && p.withheld < maxLogins-safeLogins {
		p.withheld++
		return
	}
	<-p.taken
	if !p.cautious && p.withheld > 0 {
		p.withheld--
		<-p.taken
	}
}

// SlowDown returns to what a default sshd accepts, for good.
func (p *Pacer) SlowDown() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cautious = true
}
