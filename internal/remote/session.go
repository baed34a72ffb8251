package remote

import (
	"context"
	"errors"
	"iter"

	"muster/internal/module"
	"muster/internal/wire"
)

// maxReplacements bounds how often one call moves to a new agent because the last one would not take it.
const maxReplacements = 8

// Session runs things on one target, from any goroutine. It reconnects when the connection has been
// reset or lost, but never sends again a request that may have run.
type Session struct {
	pool   *Pool
	target Target
}

// Target returns where the session runs things.
func (s *Session) Target() Target { return s.target }

// Call runs a module in one round trip. Ending ctx kills the module's processes.
// Every string in the response is marked Unsafe.
func (s *Session) Call(ctx context.Context, req *module.Request) (response *module.Response, err error) {
	for response, err = range s.CallBatch(ctx, []*module.Request{req}) {
	}
	return response, err
}

// CallBatch runs modules in order, in one round trip. It stops after an error or a declined request.
// Leaving the loop cancels the rest, but the host may have run further by then.
func (s *Session) CallBatch(ctx context.Context, requests []*module.Request) iter.Seq2[*module.Response, error] {
	return func(yield func(*module.Response, error) bool) {
		err := s.withLease(ctx, func(l *lease) error {
			if l.noAgent != nil {
				return l.noAgent
			}
			for _, req := range requests {
				l.trace("AGENT: EXEC", req.Module)
			}
			for response, err := range l.client.Call(ctx, l.route(), requests) {
				if err != nil || !yield(response, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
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
	l, err := s.pool.lease(ctx, s.target)
	if err != nil {
		return false, err
	}
	defer l.release()
	err = use(l)
	if errors.Is(err, wire.ErrOutdated) {
		l.outdate()
	}
	if mayRetry && (errors.Is(err, wire.ErrOutdated) || errors.Is(err, wire.ErrNotSent)) {
		return true, nil
	}
	return false, l.explain(ctx, err)
}
