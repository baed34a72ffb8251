package wire

import (
	"bufio"
	"io"
)

// Relay passes the frames of a route to and from a child agent. The channel is closed when r has ended.
// lingers is called before that if the child stays to finish what it has begun.
func (s *Server) Relay(route Route, r io.Reader, w io.Writer, lingers func()) <-chan struct{} {
	s.mu.Lock()
	s.children[route] = w
	s.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		frames := bufio.NewReaderSize(r, 4*smallFrame)
		for f, err := readFrame(frames); err == nil; f, err = readFrame(frames) {
			if f.kind() == kindGone {
				lingers()
				break
			}
			if f.setRoute(route); frames.Buffered() > 0 {
				s.postSoon(f)
			} else {
				s.post(f)
			}
			f.release()
		}
		s.mu.Lock()
		delete(s.children, route)
		s.mu.Unlock()
		s.post(newFrame(kindGone, address{route: route}, ""))
	}()
	s.early.pass(route, w)
	return ended
}

// forward passes the next frame to a child. header still lies in the buffer of frames.
func (s *Server) forward(header frame, frames *bufio.Reader) error {
	if kept, err := s.early.keep(header.address().route, frames); kept {
		return err
	}
	s.mu.Lock()
	child := s.children[header.address().route]
	s.mu.Unlock()
	header.setRoute(Login)
	for left := headerSize + header.size(); left > 0; {
		if frames.Buffered() == 0 {
			if left -= splice(child, s.in, left); left == 0 {
				break
			}
			if _, err := frames.Peek(1); err != nil {
				return err
			}
		}
		part, _ := frames.Peek(min(left, frames.Buffered()))
		// What cannot be delivered is dropped: Relay has told the controller, or is about to.
		if child != nil {
			_, _ = child.Write(part)
		}
		_, _ = frames.Discard(len(part))
		left -= len(part)
	}
	return nil
}
