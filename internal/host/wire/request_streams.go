package wire

import (
	"context"
	"io"
	"sync"

	"muster/internal/host/module"
)

// requestStreams opens the streams of one request on the agent, each only when the module first uses it.
type requestStreams struct {
	server  *Server
	purpose streamPurpose

	mu      sync.Mutex
	closed  bool
	outputs []*lazyOutput
}

func (r *requestStreams) attach(ctx context.Context, req *module.Request) {
	for name, input := range req.Inputs {
		if input.Data == nil {
			ask := func(reading context.Context, question string) (io.ReadCloser, error) {
				s, err := r.open(reading, kindPull, name, question)
				if err != nil {
					return nil, err
				}
				// A module may outlast its call, but nothing more arrives then.
				context.AfterFunc(ctx, func() { s.stop(context.Cause(ctx)) })
				return s, nil
			}
			req.Inputs[name] = module.Input{Ask: ask, Open: func(reading context.Context) (io.ReadCloser, error) { return ask(reading, "") }}
		}
	}
	for name := range req.Outputs {
		out := &lazyOutput{open: func() (*stream, error) { return r.open(ctx, kindPush, name, "") }}
		req.Outputs[name] = out
		r.outputs = append(r.outputs, out)
	}
}

func (r *requestStreams) open(ctx context.Context, k kind, name, question string) (*stream, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, io.ErrClosedPipe
	}
	purpose := r.purpose
	purpose.name, purpose.question = name, question
	s := r.server.openStream(ctx, address{id: r.server.lastStream.Add(1)})
	r.server.post(purpose.encode(k, s.at))
	return s, nil
}

// close ends the outputs, which the protocol demands ahead of the reply.
func (r *requestStreams) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	for _, out := range r.outputs {
		out.finish()
	}
}

// lazyOutput may be written from several goroutines.
type lazyOutput struct {
	mu     sync.Mutex
	open   func() (*stream, error)
	stream *stream
}

func (o *lazyOutput) Write(data []byte) (n int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stream == nil {
		if o.stream, err = o.open(); err != nil {
			return 0, err
		}
	}
	return o.stream.Write(data)
}

func (o *lazyOutput) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stream != nil {
		o.stream.finish(nil)
		o.stream = nil
	}
}
