package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/host/module"
)

// maxRunning bounds the calls that one agent works on at a time, since each may hold a thread and a process.
const maxRunning = 512

// Handler does what requests ask for. It is called concurrently.
type Handler interface {
	Handle(context.Context, *module.Request) *module.Response
	// Outdated is asked before each request. True sends it and those after it back untouched, with ErrOutdated.
	Outdated(Next) bool
}

// Next describes a request that is about to run.
type Next struct {
	Module string
	// First says that it starts its call, and Child that it came through another agent.
	First, Child bool
}

// Server is an agent's end of the connection.
type Server struct {
	link
	handler    Handler
	in         io.Reader
	widenInput sync.Once
	lastStream atomic.Uint32
	running    chan struct{}
	// idle hands a call to a goroutine whose stack has already grown.
	idle    chan func()
	workers sync.WaitGroup
	// stopped is closed when Serve has ended, and so has every call.
	stopped chan struct{}
	early   earlyFrames
	untidy  sync.Once

	mu       sync.Mutex
	calls    map[address]*served
	children map[Route]io.Writer
}

// served is a call in progress.
type served struct {
	cancel    context.CancelFunc
	child     bool
	woundDown atomic.Bool
	look      *asked
	stopLook  context.CancelFunc
}

// outcome is how a call went.
type outcome uint8

const (
	onlyLooked outcome = iota
	acted
	cutShort
)

// NewServer returns a server that answers on w.
func NewServer(w io.Writer, handler Handler) *Server {
	s := &Server{
		handler:  handler,
		running:  make(chan struct{}, maxRunning),
		idle:     make(chan func()),
		stopped:  make(chan struct{}),
		calls:    map[address]*served{},
		children: map[Route]io.Writer{},
		early:    earlyFrames{held: map[Route][]byte{}, decided: map[Route]bool{}},
	}
	s.w, s.patience = w, holdLimit
	return s
}

// Serve answers calls until r ends, then cancels those in progress and gives them a moment to stop.
func (s *Server) Serve(r io.Reader) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer s.awaitWorkers()
	defer cancel()
	s.in = r
	frames := bufio.NewReaderSize(r, smallFrame)
	for {
		if err := s.dispatch(ctx, frames); errors.Is(err, ErrProtocol) {
			return err
		} else if err != nil {
			return nil
		}
	}
}

func (s *Server) awaitWorkers() {
	close(s.idle)
	go func() {
		s.workers.Wait()
		close(s.stopped)
	}()
	select {
	case <-s.stopped:
	case <-time.After(stopLimit):
	}
}

// Linger follows Serve, and returns when the calls that outlast it have ended. The other side is told not to wait.
func (s *Server) Linger() {
	select {
	case <-s.stopped:
	default:
		s.post(newFrame(kindGone, address{}, ""))
		<-s.stopped
	}
}

func (s *Server) dispatch(ctx context.Context, frames *bufio.Reader) error {
	header, err := peekHeader(frames)
	if err != nil {
		return err
	}
	if header.kind() == kindData {
		s.widenInput.Do(func() { widen(s.in) })
	}
	if header.address().route != Login {
		return s.forward(header, frames)
	}
	f, err := readFrame(frames)
	switch {
	case err != nil:
		return err
	case f.kind() == kindCall:
		return s.begin(ctx, f)
	case f.kind() == kindCancel:
		s.cancel(f.address())
	case f.kind() == kindWindDown:
		s.windDown(f.address())
	case f.kind() == kindStopLook:
		s.stopLook(f.address())
	case f.kind() == kindUsed:
		return logUsed(f)
	default:
		return s.deliver(f)
	}
	return nil
}

func (s *Server) cancel(at address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call := s.calls[at]; call != nil {
		delete(s.calls, at)
		call.cancel()
	}
}

func (s *Server) windDown(at address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call := s.calls[at]; call != nil {
		call.woundDown.Store(true)
	}
}

func (s *Server) begin(ctx context.Context, f frame) error {
	requests, look, child, err := decodeCall(f)
	if err != nil {
		return err
	}
	at := f.address()
	ctx, cancel := context.WithCancel(ctx)
	looking, stopLook := context.WithCancel(ctx)
	call := &served{cancel: cancel, child: child, look: look, stopLook: stopLook}
	s.mu.Lock()
	s.calls[at] = call
	s.mu.Unlock()
	s.start(func() {
		defer s.cancel(at)
		s.running <- struct{}{}
		defer func() { <-s.running }()
		if went := s.answer(ctx, at, call, requests); look != nil {
			s.lookAhead(looking, at, call, went)
		}
	})
	return nil
}

func (s *Server) start(work func()) {
	select {
	case s.idle <- work:
	default:
		s.workers.Go(func() {
			work()
			for work := range s.idle {
				work()
			}
		})
	}
}

func (s *Server) answer(ctx context.Context, at address, call *served, requests []*module.Request) (went outcome) {
	for i, req := range requests {
		var response *module.Response
		if !s.handler.Outdated(Next{Module: req.Module, First: i == 0, Child: call.child}) {
			response = s.handle(ctx, streamPurpose{call: at.id, request: int64(i)}, req)
		}
		if response == nil || response.Declined != "" || ctx.Err() != nil || call.woundDown.Load() {
			went = cutShort
		} else if !response.OnlyLooked {
			went = acted
		}
		last := went == cutShort || i == len(requests)-1
		if s.postReply(at, reply{response: response, last: last}, !last || call.look != nil); last {
			break
		}
	}
	return went
}

func (s *Server) handle(ctx context.Context, purpose streamPurpose, req *module.Request) *module.Response {
	if err := ctx.Err(); err != nil {
		return &module.Response{Result: module.FailedResult(err)}
	}
	if len(req.Inputs)+len(req.Outputs) == 0 {
		return s.handler.Handle(ctx, req)
	}
	streams := &requestStreams{server: s, purpose: purpose}
	streams.attach(ctx, req)
	defer streams.close()
	return s.handler.Handle(ctx, req)
}
