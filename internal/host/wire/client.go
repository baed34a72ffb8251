package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/host/module"
)

var (
	// ErrLost matches the error of a call that was cut off. Its requests may have run.
	ErrLost = errors.New("the connection was lost")
	// ErrNotSent says that the agent had gone before the call began, so it is safe to make it elsewhere.
	ErrNotSent = errors.New("the agent has exited")
	// ErrOutdated says that the agent ran nothing more because it should be replaced.
	ErrOutdated = errors.New("the agent is outdated")
)

// Client makes calls, from any goroutine.
type Client struct {
	link
	// InProcess says that the agent is part of this program, so its calls are no round trips. Set it before the first.
	InProcess bool

	pipe io.Closer
	// ctx ends when the connection does.
	ctx     context.Context
	end     context.CancelCauseFunc
	done    chan struct{}
	lingers atomic.Bool
	// looks has each *Look that is being answered, by its address.
	looks sync.Map

	mu     sync.Mutex
	lastID uint32
	calls  map[address]*call
	// alive has the routes that were given out and have not gone.
	alive     map[Route]bool
	lastRoute Route
	// untidy and noticesTaken are for Settled.
	untidy       bool
	noticesTaken int64
}

// NewClient speaks to an agent until r ends. Closing w must interrupt a write to it.
func NewClient(r io.Reader, w io.WriteCloser) *Client {
	c := &Client{pipe: w, done: make(chan struct{}), calls: map[address]*call{}, alive: map[Route]bool{Login: true}}
	c.w, c.patience = w, logLimit
	c.ctx, c.end = context.WithCancelCause(context.Background())
	go c.read(bufio.NewReaderSize(r, smallFrame))
	return c
}

// NewRoute reserves a route for a child agent.
func (c *Client) NewRoute() Route {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastRoute++
	c.alive[c.lastRoute] = true
	return c.lastRoute
}

// Alive reports whether the agent at a route is still there, as far as is known.
func (c *Client) Alive(route Route) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.alive[route] && c.ctx.Err() == nil
}

// Close ends the calls in progress and closes the pipe, at which the agents clean up and exit.
func (c *Client) Close() {
	closed := errors.New("muster closed it")
	c.end(fmt.Errorf("%w: %w", ErrLost, closed))
	// Lines for the host's log may still be waiting.
	stuck := time.AfterFunc(stopLimit, func() { c.fail(closed) })
	defer stuck.Stop()
	c.flushIfIdle()
	c.fail(closed)
}

// Done is closed when the agent has closed its end too, or has broken the protocol.
func (c *Client) Done() <-chan struct{} { return c.done }

// Lingers reports, once Done is closed, whether the agent stays to finish what it has begun. It must not be killed then.
func (c *Client) Lingers() bool { return c.lingers.Load() }

func (c *Client) fail(cause error) {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		c.end(ErrLost)
	} else {
		c.end(fmt.Errorf("%w: %w", ErrLost, cause))
	}
	c.pipe.Close()
}

// Call runs requests in order on the agent at a route, and yields each response as it arrives.
// It stops after an error or a declined request. Ending ctx or the loop cancels what remains.
func (c *Client) Call(ctx context.Context, route Route, requests []*module.Request) iter.Seq2[*module.Response, error] {
	return func(yield func(*module.Response, error) bool) {
		if len(requests) == 0 {
			return
		}
		call, err := c.begin(ctx, route, requests)
		if err != nil {
			yield(nil, err)
			return
		}
		defer call.finish()
		if len(requests) > 1 {
			defer context.AfterFunc(call.windDown, func() { c.post(newFrame(kindWindDown, call.at, "")) })()
		}
		for range requests {
			if call.answered {
				yield(nil, ErrWoundDown)
				return
			}
			response, err := call.next()
			if !yield(response, err) || err != nil || response.Declined != "" {
				return
			}
		}
	}
}

// CallOne is Call for a single request.
func (c *Client) CallOne(ctx context.Context, route Route, req *module.Request) (*module.Response, error) {
	call, err := c.begin(ctx, route, []*module.Request{req})
	if err != nil {
		return nil, err
	}
	defer call.finish()
	return call.next()
}

// read never waits for anything but the pipe, so one slow call cannot hold up the others.
func (c *Client) read(r *bufio.Reader) {
	defer close(c.done)
	for {
		f, err := readFrame(r)
		if err == nil {
			err = c.dispatch(f)
		}
		if err != nil {
			c.fail(err)
			return
		}
	}
}

func (c *Client) dispatch(f frame) error {
	at := f.address()
	switch f.kind() {
	case kindReply:
		if call := c.find(at); call != nil {
			return call.receive(f)
		}
	case kindAhead:
		if look, ok := c.looks.Load(at); ok {
			return look.(*Look).receive(f)
		}
	case kindPull, kindPush:
		purpose, err := decodePurpose(f)
		if call := c.find(address{at.route, purpose.call}); call != nil && err == nil {
			return call.serveStream(f.kind(), at, purpose)
		}
		return err
	case kindUntidy:
		c.noteUntidy()
	case kindGone:
		if at.route == Login {
			c.lingers.Store(true)
			return io.EOF
		}
		c.lose(at.route)
	default:
		return c.deliver(f)
	}
	return nil
}

func (c *Client) find(at address) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[at]
}

func (c *Client) lose(route Route) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.alive, route)
	for at, look := range c.looks.Range {
		if at.(address).route == route {
			look.(*Look).end()
		}
	}
	for at, call := range c.calls {
		if at.route == route {
			delete(c.calls, at)
			call.arrivals <- arrival{lost: fmt.Errorf("%w: the privileged agent exited", ErrLost)}
		}
	}
}
