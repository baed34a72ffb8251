package remote

import (
	"context"
	"errors"
	"iter"
	"slices"

	"muster/internal/connect/remote/ahead"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// maxReplacements bounds how often one call moves to a new agent because the last one would not take it.
const maxReplacements = 8

// sendAgain stands for the answer of an agent that one item of a batch has outdated.
const sendAgain = "the rest needs a new agent"

// Session runs things on one target, from any goroutine. It reconnects when the connection has been
// reset or lost, but never sends again a request that may have run.
type Session struct {
	pool   *Pool
	target Target
	// early lets calls be sent while the agent for them is starting.
	early bool
}

// Target returns where the session runs things.
func (s *Session) Target() Target { return s.target }

// Call runs a module in one round trip. Ending ctx stops only a module that is Stoppable: any other
// is left to finish on the host.
// Every string in the response is marked Unsafe.
func (s *Session) Call(ctx context.Context, req *module.Request) (response *module.Response, err error) {
	for response, err = range s.CallBatch(ctx, []*module.Request{req}) {
	}
	return response, err
}

// CallBatch runs modules in order, in one round trip. It stops after an error or a declined request.
// Leaving the loop cancels the rest, but the host may have run further by then.
// A request that turns out to need a fork is sent again, with those after it, once the turn of ctx has one.
func (s *Session) CallBatch(ctx context.Context, requests []*module.Request) iter.Seq2[*module.Response, error] {
	return func(yield func(*module.Response, error) bool) {
		for rest := s.withLocalEnvironment(requests); len(rest) > 0; {
			declined, err := s.send(ctx, rest, func(response *module.Response) bool {
				rest = rest[1:]
				return yield(response, nil)
			})
			switch {
			case err == nil && declined == nil:
				return
			case err == nil && declined.Declined == sendAgain:
			case err == nil && declined.Declined == module.NeedsFork && rest[0].NoFork:
				err = turn.Of(ctx).TakeFork(ctx)
			case err == nil:
				yield(declined, nil)
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// withLocalEnvironment gives a local connection the run's variables, which the process itself may lack.
func (s *Session) withLocalEnvironment(requests []*module.Request) []*module.Request {
	variables := s.pool.options.Process.Variables
	if variables == nil || !s.target.IsLocal() || s.target.Becomes() {
		return requests
	}
	copies := make([]*module.Request, len(requests))
	for i, req := range requests {
		copies[i] = new(*req)
		copies[i].Env = slices.Concat(variables, req.Env)
	}
	return copies
}

// send makes one round trip, or none if the answers are there. It gives answer each result, and returns the response that declines, if there is one.
func (s *Session) send(ctx context.Context, requests []*module.Request, answer func(*module.Response) bool) (declined *module.Response, err error) {
	own, traits := turn.Of(ctx), agent.Traits(requests...)
	// A background job could not ask for a fork later.
	if traits.MayNeedFork() && requests[0].Async != nil {
		if err := own.TakeFork(ctx); err != nil {
			return nil, err
		}
	}
	if traits.Forked {
		s = s.detached()
	} else if traits.Stoppable && !traits.MayNeedFork() {
		// Any other call could no longer be held back by an interrupt.
		s = &Session{pool: s.pool, target: s.target, early: true}
	}
	err = s.withLease(ctx, func(l *lease) error {
		if l.noAgent != nil {
			return l.noAgent
		}
		call, noFork := turn.Working, traits.MayNeedFork() && !own.TryFork()
		if traits.Stoppable {
			call = turn.Stoppable
		} else if noFork && traits.Forked {
			call = turn.Looking
		}
		end, err := own.Begin(call)
		if err != nil {
			return err
		}
		defer end()
		for _, req := range requests {
			req.NoFork = noFork
			l.trace("AGENT: EXEC", req.Module)
		}
		for len(requests) > 0 {
			response, err := s.answerAhead(ctx, l, requests[0])
			if err != nil {
				return err
			} else if response == nil {
				break
			}
			if requests = requests[1:]; !answer(response) {
				return nil
			}
			if len(requests) > 0 && own.Run().Err() != nil {
				return wire.ErrWoundDown
			}
		}
		if call == turn.Working && len(requests) > 0 {
			own.Sending()
			defer func() { noteNotRun(own, err, declined) }()
		}
		declined, err = s.roundTrip(ctx, l, requests, answer)
		return err
	})
	return declined, err
}

func noteNotRun(own *turn.Turn, err error, declined *module.Response) {
	if declined != nil || errors.Is(err, wire.ErrWoundDown) || errors.Is(err, wire.ErrNotSent) || errors.Is(err, wire.ErrOutdated) {
		own.NotRun()
	}
}

func (s *Session) roundTrip(ctx context.Context, l *lease, requests []*module.Request, answer func(*module.Response) bool) (declined *module.Response, err error) {
	if len(requests) == 0 {
		return nil, nil
	}
	call, answered := s.newCall(ctx, l, requests), 0
	if e := ErrandOf(ctx); e != nil {
		e.calling.Add(1)
		defer e.calling.Add(-1)
	}
	defer func() {
		// A request whose answer has not come may have run.
		if answered < len(requests) && declined == nil {
			call.Acted(ahead.Work)
		}
		call.End(answered == len(requests))
	}()
	for response, err := range l.client.Call(wire.WithWindDown(call.Begin(ctx), turn.Of(ctx).Run()), l.route(), requests) {
		switch {
		case errors.Is(err, wire.ErrOutdated) && answered > 0:
			l.outdate()
			return &module.Response{Declined: sendAgain}, nil
		case err != nil:
			return nil, err
		case response.Declined != "":
			return response, nil
		case !response.OnlyLooked:
			call.Acted(causeOf(requests[answered]))
		}
		if answered++; !answer(response) {
			break
		}
	}
	return nil, nil
}

// detached returns the session for work that must survive muster. On a local connection, that takes another process.
func (s *Session) detached() *Session {
	if !s.target.IsLocal() || s.target.Becomes() || !actsAsAgent.Load() {
		return s
	}
	apart := *s
	apart.target.Become = Become{Method: launch.SameUser, Dir: s.pool.options.LocalDir}
	return &apart
}

// withLease calls use, and again with a new agent for as long as its error proves that nothing ran.
func (s *Session) withLease(ctx context.Context, use func(*lease) error) error {
	for attempt := 1; ; attempt++ {
		again, err := s.useOnce(ctx, use, attempt < maxReplacements)
		if !again {
			return err
		}
	}
}

func (s *Session) useOnce(ctx context.Context, use func(*lease) error, mayRetry bool) (again bool, err error) {
	l, err := s.pool.lease(ctx, s.target, s.early)
	if err != nil {
		return false, err
	}
	defer l.release()
	err = use(l)
	if failure := l.confirm(ctx); failure != nil {
		return false, failure
	}
	if errors.Is(err, wire.ErrOutdated) {
		l.outdate()
	} else if errors.Is(err, wire.ErrWoundDown) {
		return false, turn.Of(ctx).Proceed()
	}
	if mayRetry && (errors.Is(err, wire.ErrOutdated) || errors.Is(err, wire.ErrNotSent)) {
		return true, nil
	}
	return false, l.explain(ctx, err)
}
