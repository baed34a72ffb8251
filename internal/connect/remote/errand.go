package remote

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"muster/internal/connect/remote/ahead"
	"muster/internal/host/forkserver"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
	"muster/internal/host/wire"
)

// Errand is one task on one host, as its calls see it: what they may take from a look ahead, and what they have cost.
type Errand struct {
	// Host is nil for a task whose calls must all be made. Sole is as ahead.Call has it.
	Host *ahead.Host
	Sole bool
	// Left is why the task has not been asked about, if that is known.
	Left string
	// Foresee names the requests that are likely to follow on a target. It is never called concurrently.
	Foresee func(Target, *ahead.Guess)

	trips atomic.Int32
	// calling counts the round trips in progress.
	calling  atomic.Int32
	guessing sync.Mutex

	mu       sync.Mutex
	answered int
	why      string
}

type errandKey struct{}

// Context returns ctx for the task's calls.
func (e *Errand) Context(ctx context.Context) context.Context {
	return wire.CountTrips(context.WithValue(ctx, errandKey{}, e), &e.trips)
}

// ErrandOf returns the errand that ctx belongs to, or nil.
func ErrandOf(ctx context.Context) *Errand {
	e, _ := ctx.Value(errandKey{}).(*Errand)
	return e
}

// Tally returns the round trips so far, how many calls needed none, and why the first that had no answer had none.
func (e *Errand) Tally() (trips, answered int, why string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return int(e.trips.Load()), e.answered, cmp.Or(e.why, e.Left)
}

// Effects is for noting those that no Session sees.
func (p *Pool) Effects() *ahead.Effects { return &p.effects }

// errand returns that of ctx if it looks ahead. A local connection has no round trip to save.
// A call that is made within another must not wait for a look, which begins only when the other has ended.
func (s *Session) errand(ctx context.Context) *Errand {
	if e := ErrandOf(ctx); e != nil && e.Host != nil && e.calling.Load() == 0 && !s.target.IsLocal() {
		return e
	}
	return nil
}

func (l *lease) agent() ahead.Agent { return ahead.Agent{Client: l.client, Route: l.route()} }

// answerAhead returns the answer that the agent has given already, or nil. That may be wire.ErrOutdated.
func (s *Session) answerAhead(ctx context.Context, l *lease, req *module.Request) (response *module.Response, err error) {
	e := s.errand(ctx)
	if e == nil {
		return nil, nil
	}
	why := "it is " + string(causeOf(req))
	if traitsOf(req).TakesAhead(req) {
		if response, why = e.Host.Take(ctx, l.agent(), req); why == ahead.NewAgent {
			err = wire.ErrOutdated
		}
		why = cmp.Or(e.Left, why)
	} else if mayOnlyLook(req) {
		why = "its answer has to be fresh"
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if response != nil {
		e.answered++
	} else if e.why == "" {
		e.why = why
	}
	return response, err
}

func (s *Session) newCall(ctx context.Context, l *lease, requests []*module.Request) *ahead.Call {
	call := &ahead.Call{Effects: &s.pool.effects}
	if e := s.errand(ctx); e != nil {
		call.Host, call.Agent, call.Sole = e.Host, l.agent(), e.Sole
		call.MayOnlyLook = !slices.ContainsFunc(requests, func(req *module.Request) bool { return !mayOnlyLook(req) })
		call.Foresee = func(guess *ahead.Guess) {
			if e.guessing.TryLock() {
				defer e.guessing.Unlock()
				e.Foresee(s.target, guess)
			}
		}
	}
	return call
}

func traitsOf(req *module.Request) module.Traits {
	if m := builtin.Table()[req.Module]; m != nil {
		return m.Traits
	}
	return module.Traits{}
}

func mayOnlyLook(req *module.Request) bool { return traitsOf(req).MayHaveNoEffect(req) }

// causeOf names the effect of a request that has done more than read.
func causeOf(req *module.Request) ahead.Cause {
	switch {
	case mayOnlyLook(req):
		return ahead.Change
	case req.Module == forkserver.Name:
		return ahead.Python
	case traitsOf(req).RunsCommand:
		return ahead.Command
	}
	return ahead.Work
}
