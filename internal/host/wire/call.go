package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"muster/internal/host/module"
)

const (
	// cancelLimit is how long the sending of a cancel may take.
	cancelLimit = 3 * time.Second
	// stopLimit is how long a cancelled call is awaited. One that takes longer is left to finish.
	stopLimit = 500 * time.Millisecond
	// maxOpenInputs bounds the files and memory that one call can hold on the controller.
	maxOpenInputs = 64
)

// call is a batch of requests in progress, on the controller.
type call struct {
	client   *Client
	at       address
	requests []*module.Request
	ctx      context.Context
	cancel   context.CancelCauseFunc
	windDown context.Context
	// arrivals has room for every reply and for the news of a lost agent.
	arrivals      chan arrival
	noticesBefore int64

	// These belong to the caller's goroutine.
	answered     bool
	stopWatching func() bool

	// These belong to the client's reading goroutine.
	received int
	outputs  map[string]*output

	openInputs chan struct{}
	writersMu  sync.Mutex
	writers    sync.WaitGroup
}

// arrival is a reply, with the outputs that must be written out before it counts.
type arrival struct {
	reply
	outputs map[string]*output
	lost    error
}

type output struct {
	stream *stream
	done   chan struct{}
	err    error
}

func (c *Client) begin(ctx context.Context, route Route, requests []*module.Request) (*call, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	look := lookOf(ctx)
	f, err := encodeCall(address{route: route}, requests, look)
	if err != nil {
		return nil, err
	}
	call := &call{client: c, requests: requests, windDown: windDownOf(ctx), arrivals: make(chan arrival, len(requests)+1)}
	if look != nil {
		// Serving an input may take calls of its own.
		ctx = WithLook(ctx, nil)
	}
	call.ctx, call.cancel = context.WithCancelCause(ctx)
	if !c.register(call, route, look) {
		call.cancel(nil)
		return nil, ErrNotSent
	}
	c.CountTrip(ctx)
	sent := make(chan struct{})
	call.stopWatching = context.AfterFunc(call.ctx, func() { call.sendCancel(sent) })
	if err := c.send(f.seal(kindCall, call.at)); err != nil {
		c.fail(err)
	}
	close(sent)
	return call, nil
}

func (c *Client) register(call *call, route Route, look *Look) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.alive[route] || c.ctx.Err() != nil {
		return false
	}
	c.lastID++
	call.at, call.noticesBefore = address{route, c.lastID}, c.notices.Load()
	c.calls[call.at] = call
	if look != nil {
		look.client, look.at = c, call.at
		c.looks.Store(call.at, look)
	}
	return true
}

// sendCancel gives the connection up when even this cannot be written, which frees every blocked writer.
func (c *call) sendCancel(after <-chan struct{}) {
	stuck := time.AfterFunc(cancelLimit, func() { c.client.fail(errors.New("the host has stopped reading")) })
	defer stuck.Stop()
	<-after
	c.client.post(newFrame(kindCancel, c.at, ""))
}

func (c *call) next() (*module.Response, error) {
	var a arrival
	select {
	case a = <-c.arrivals:
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	case <-c.client.ctx.Done():
		// A reply that came before the connection ended still counts.
		select {
		case a = <-c.arrivals:
		default:
			a.lost = context.Cause(c.client.ctx)
		}
	}
	if c.answered = a.last || a.lost != nil; a.lost != nil {
		return nil, a.lost
	}
	return c.open(a)
}

func (c *call) open(a arrival) (*module.Response, error) {
	for name, out := range a.outputs {
		if <-out.done; out.err != nil && c.ctx.Err() == nil {
			return nil, fmt.Errorf("receiving %s: %w", name, out.err)
		}
	}
	if c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	if a.response == nil {
		return nil, ErrOutdated
	}
	return a.response, nil
}

// finish returns once the agent has had time to stop working on the call, and nothing writes to its outputs.
func (c *call) finish() {
	if c.answered {
		c.stopWatching()
	}
	c.writersMu.Lock()
	c.cancel(context.Canceled)
	c.writersMu.Unlock()
	if !c.answered {
		c.awaitLast()
	}
	c.client.forget(c)
	c.writers.Wait()
}

func (c *call) awaitLast() {
	patience, stop := context.WithTimeout(c.client.ctx, stopLimit)
	defer stop()
	for {
		select {
		case a := <-c.arrivals:
			if a.last || a.lost != nil {
				return
			}
		case <-patience.Done():
			return
		}
	}
}

func (c *call) receive(f frame) error {
	r, err := decodeReply(f)
	if err != nil {
		return err
	}
	c.received++
	complete := r.response == nil || r.response.Declined != "" || c.received == len(c.requests)
	// Only a call that was told to may end early.
	if c.received > len(c.requests) || r.last != complete && (complete || c.ctx.Err() == nil && c.windDown.Err() == nil) {
		return violation("a reply out of turn")
	}
	for _, out := range c.outputs {
		if !out.stream.complete && out.stream.ctx.Err() == nil {
			return violation("a reply before the end of its output")
		}
	}
	c.arrivals <- arrival{reply: r, outputs: c.outputs}
	c.outputs = nil
	return nil
}

// serveStream lets an agent reach only what the request that it is working on offers.
func (c *call) serveStream(k kind, at address, purpose streamPurpose) error {
	if purpose.request != int64(c.received) || c.received >= len(c.requests) {
		return violation("a stream for a request that is not running")
	}
	req := c.requests[c.received]
	input, isInput := req.Inputs[purpose.name]
	writer := req.Outputs[purpose.name]
	if k == kindPull && !isInput || k == kindPush && (writer == nil || c.outputs[purpose.name] != nil) {
		return violation("a stream that was not offered")
	}
	s := c.client.openStream(c.ctx, at)
	if s == nil {
		return violation("a stream is opened twice")
	}
	if ask := input.Ask; ask != nil {
		input.Open = func(ctx context.Context) (io.ReadCloser, error) { return ask(ctx, purpose.question) }
	}
	if k == kindPull {
		c.client.CountTrip(c.ctx)
		return c.sendInput(s, input)
	}
	c.receiveOutput(s, purpose.name, writer)
	return nil
}

func (c *call) sendInput(s *stream, input module.Input) error {
	if c.openInputs == nil {
		c.openInputs = make(chan struct{}, maxOpenInputs)
	}
	select {
	case c.openInputs <- struct{}{}:
	default:
		s.forget()
		return violation("more than %d inputs are open", maxOpenInputs)
	}
	go func() {
		stopWatching := context.AfterFunc(c.windDown, func() { c.cancel(ErrWoundDown) })
		err := copyInput(s, input)
		stopWatching()
		s.finish(err)
		<-c.openInputs
	}()
	return nil
}

func copyInput(s *stream, input module.Input) error {
	if input.Data != nil || input.Open == nil {
		_, err := s.ReadFrom(bytes.NewReader(input.Data))
		return err
	}
	content, err := input.Open(s.ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = s.ReadFrom(content)
	return err
}

func (c *call) receiveOutput(s *stream, name string, w io.Writer) {
	c.writersMu.Lock()
	defer c.writersMu.Unlock()
	if c.ctx.Err() != nil {
		s.forget()
		return
	}
	if c.outputs == nil {
		c.outputs = map[string]*output{}
	}
	out := &output{stream: s, done: make(chan struct{})}
	c.outputs[name] = out
	c.writers.Go(func() {
		defer close(out.done)
		if _, out.err = s.WriteTo(w); out.err != nil {
			s.Close()
		}
		s.forget()
	})
}
