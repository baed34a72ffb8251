package wire

import (
	"bufio"
	"io"
	"sync"
)

// earlyFrames holds what is sent to a child agent that is still starting, so that its first call needs no round trip
// of its own. Nothing is passed on before Relay, when the child has proved to be an agent.
type earlyFrames struct {
	mu   sync.Mutex
	held map[Route][]byte
	// decided has the routes whose child has started, or has failed to.
	decided map[Route]bool
}

// keep takes the next frame, unless the start of its child has been decided.
func (e *earlyFrames) keep(route Route, frames *bufio.Reader) (kept bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.decided[route] {
		return false, nil
	}
	f, err := readFrame(frames)
	if err == nil {
		f.setRoute(Login)
		e.held[route] = append(e.held[route], f...)
	}
	return true, err
}

func (e *earlyFrames) pass(route Route, child io.Writer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if held := e.held[route]; held != nil {
		_, _ = child.Write(held) // Relay notices a child that has gone
	}
	delete(e.held, route)
	e.decided[route] = true
}

// Discard takes the place of Relay for a child that could not be started. Its frames are dropped.
func (s *Server) Discard(route Route) { s.early.pass(route, io.Discard) }

// Discard ends the calls to a child that could not be started. None of them has run.
func (c *Client) Discard(route Route) { c.lose(route) }
