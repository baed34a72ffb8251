package executor

import (
	"context"
	"iter"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
)

// pipeline lets the items of a loop share a round trip. Each item runs as a coroutine up to its module call,
// the calls go out as one ordered batch, and the items finish in order as the answers come. An item that
// reads an earlier one's result, or asks the outside world, has the batch sent first, so it sees just what it
// would have without this.
type pipeline struct {
	ctx context.Context
	// run takes an item up to its result, and finish reports it.
	run    func(*Item) *Outcome
	finish func(*Item)
	// register names the variable that holds the last item's result.
	register string

	session  *remote.Session
	queue    []*ticket
	flushing bool
}

// ticket is an item's place in a pipeline.
type ticket struct {
	line *pipeline
	item *Item
	// pause hands control back to the pipeline, and resume hands it to the item.
	pause  func(struct{}) bool
	resume func() (struct{}, bool)

	request  *module.Request
	response *module.Response
	err      error
}

// maxBatch bounds the content that waits in memory, and the time before a long loop shows progress.
const maxBatch = 128

func (l *loop) mayShareRoundTrips() bool {
	t, env := l.task, l.of.Env
	timed := t.Setting(playbook.Timeout) != nil || env.Config.TaskTimeout > 0 || t.Async != nil || l.control.pause > 0
	return l.of.Step.Action.OneCall && l.items.Len() > 1 && !env.ForcePython && !timed &&
		len(t.Until) == 0 && t.Retries == nil && len(t.Loop.BreakWhen) == 0
}

func (p *pipeline) start(it *Item) {
	t := &ticket{line: p, item: it}
	it.ticket = t
	it.Eval.BeforeImpureLookup(p.flush)
	t.resume, _ = iter.Pull(func(pause func(struct{}) bool) {
		// A panic that leaves the coroutine would lose its stack.
		defer func() {
			if cause := recover(); cause != nil {
				panic(diag.Panic(cause))
			}
		}()
		t.pause = pause
		p.run(it)
	})
	t.resume()
	if p.queue = append(p.queue, t); len(p.queue) >= maxBatch || p.session == nil {
		p.flush()
	}
}

// send is called by the item, and returns once the batch that holds its request has been answered.
func (t *ticket) send(session *remote.Session, request *module.Request) (*module.Response, error) {
	if t.line.session != nil && t.line.session.Target() != session.Target() {
		t.line.flush()
	}
	t.line.session, t.request, t.item.ticket = session, request, nil
	t.pause(struct{}{})
	return t.response, t.err
}

// flush sends the waiting requests, and finishes every item in the queue.
func (p *pipeline) flush() {
	if p.flushing {
		return
	}
	p.flushing = true
	// A batch stops after a request that needs Python, and the rest make a new one.
	for p.finishReady(); len(p.queue) > 0; {
		p.sendBatch()
	}
	p.flushing, p.session = false, nil
}

func (p *pipeline) sendBatch() {
	var requests []*module.Request
	for _, t := range p.queue {
		if t.request != nil {
			requests = append(requests, t.request)
		}
	}
	for response, err := range p.session.CallBatch(p.ctx, requests) {
		p.answer(response, err)
		// The other requests may have run too, so none is sent again.
		for err != nil && len(p.queue) > 0 {
			p.answer(nil, err)
		}
		if err != nil {
			return
		}
	}
}

func (p *pipeline) answer(response *module.Response, err error) {
	t := p.queue[0]
	t.request, t.response, t.err = nil, response, err
	t.resume()
	p.finishReady()
}

func (p *pipeline) finishReady() {
	for len(p.queue) > 0 && p.queue[0].request == nil {
		p.finish(p.queue[0].item)
		p.queue = slices.Delete(p.queue, 0, 1)
	}
}

// guard returns a scope that has the pipeline flushed before the registered result is read.
func (p *pipeline) guard(scope value.Scope) value.Scope {
	if p == nil || p.register == "" {
		return scope
	}
	return guardedScope{scope, p}
}

type guardedScope struct {
	value.Scope
	line *pipeline
}

func (g guardedScope) Lookup(name string) (value.Value, value.Marks, bool) {
	if name == g.line.register {
		g.line.flush()
	}
	return g.Scope.Lookup(name)
}

// Send implements action.Link.
func (it *Item) Send(ctx context.Context, request *module.Request) (*module.Response, error) {
	target, err := it.Target()
	if err != nil {
		return nil, err
	}
	if it.ticket == nil {
		return it.Env.Pool.LazySession(target).Call(ctx, request)
	}
	session, err := it.Env.Pool.Session(ctx, target)
	switch {
	case err != nil:
		return nil, err
	case !target.IsLocal():
		return it.ticket.send(session, request)
	default:
		// There is no round trip to save, and a later item's lookup may read what this one writes.
		it.ticket.line.flush()
	}
	return session.Call(ctx, request)
}

// LeaveBatch implements action.Link.
func (it *Item) LeaveBatch() {
	if own := it.ticket; own != nil {
		it.ticket = nil
		own.line.flush()
	}
}
