package wire

import (
	"context"
	"errors"
	"io"
	"sync"
)

const (
	// window is how many chunks of a stream may be on their way. It keeps memory constant, and lets
	// frames be read without ever waiting for a slow consumer.
	window = 16
	// creditStep is how many chunks one credit frame stands for.
	creditStep = 4
)

var errStopped = errors.New("the other side closed the stream")

// link is what both ends share: the outgoing pipe and the open streams.
type link struct {
	frameWriter
	streamsMu sync.Mutex
	streams   map[address]*stream
}

// stream is a flow-controlled run of bytes in one direction. One goroutine reads or writes it.
type stream struct {
	link *link
	at   address
	ctx  context.Context
	stop context.CancelCauseFunc

	inFlight chan struct{}

	arrived chan frame
	// complete says that the closing frame has arrived. It belongs to the goroutine that reads frames.
	complete bool
	current  frame
	unread   []byte
	consumed int
	end      error
}

// openStream returns nil when the address is in use.
func (l *link) openStream(ctx context.Context, at address) *stream {
	l.streamsMu.Lock()
	defer l.streamsMu.Unlock()
	if l.streams[at] != nil {
		return nil
	}
	if l.streams == nil {
		l.streams = map[address]*stream{}
	}
	// arrived has room for the closing frame too.
	s := &stream{link: l, at: at, inFlight: make(chan struct{}, window), arrived: make(chan frame, window+1)}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	l.streams[at] = s
	return s
}

// deliver hands a frame to its stream, and never blocks.
func (l *link) deliver(f frame) error {
	l.streamsMu.Lock()
	s := l.streams[f.address()]
	l.streamsMu.Unlock()
	switch k := f.kind(); {
	case k < kindData || k > kindStop:
		return violation("a frame of kind %d came from the wrong side", k)
	case s == nil:
		f.release()
	case k == kindStop:
		s.stop(errStopped)
	case k == kindCredit:
		for range creditStep {
			select {
			case <-s.inFlight:
			default:
				return violation("credit for chunks that were not sent")
			}
		}
	default:
		select {
		case s.arrived <- f:
			s.complete = k == kindEnd
		default:
			return violation("a stream overran its window")
		}
	}
	return nil
}

func (s *stream) forget() {
	s.stop(io.ErrClosedPipe)
	s.link.streamsMu.Lock()
	defer s.link.streamsMu.Unlock()
	delete(s.link.streams, s.at)
}

func (s *stream) Write(data []byte) (int, error) {
	buffer := frame(chunks.Get().(*chunk)[:])
	defer buffer.release()
	for done := 0; done < len(data); {
		n := copy(buffer.payload(), data[done:])
		if err := s.sendChunk(buffer[:headerSize+n]); err != nil {
			return done, err
		}
		done += n
	}
	return len(data), nil
}

// ReadFrom reads straight into frames, which spares io.Copy a copy.
func (s *stream) ReadFrom(r io.Reader) (total int64, err error) {
	buffer := frame(chunks.Get().(*chunk)[:])
	defer buffer.release()
	for {
		n, err := r.Read(buffer.payload())
		if n > 0 {
			if err := s.sendChunk(buffer[:headerSize+n]); err != nil {
				return total, err
			}
			total += int64(n)
		}
		if err == io.EOF {
			return total, nil
		} else if err != nil {
			return total, err
		}
	}
}

func (s *stream) sendChunk(f frame) error {
	select {
	case s.inFlight <- struct{}{}:
		return s.link.send(f.seal(kindData, s.at))
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

// finish ends the writing side. The reader gets cause, or io.EOF when that is nil.
func (s *stream) finish(cause error) {
	text := ""
	if cause != nil {
		text = cause.Error()
	}
	s.forget()
	s.link.post(newFrame(kindEnd, s.at, text[:min(len(text), chunkSize)]))
}

func (s *stream) Read(into []byte) (int, error) {
	if err := s.fill(); err != nil {
		return 0, err
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// WriteTo writes whole chunks, which spares io.Copy a copy.
func (s *stream) WriteTo(w io.Writer) (total int64, err error) {
	for {
		if err := s.fill(); errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return total, err
		}
		n, err := w.Write(s.unread)
		s.unread, total = s.unread[n:], total+int64(n)
		if err != nil {
			return total, err
		}
	}
}

// fill waits until there is something to read. A stream that is cut short never gives io.EOF.
func (s *stream) fill() error {
	for len(s.unread) == 0 && s.end == nil {
		s.current.release()
		select {
		case s.current = <-s.arrived:
			s.accept()
		case <-s.ctx.Done():
			s.current, s.end = nil, context.Cause(s.ctx)
		}
	}
	return s.end
}

func (s *stream) accept() {
	switch payload := s.current.payload(); {
	case s.current.kind() == kindData:
		s.unread = payload
		if s.consumed++; s.consumed%creditStep == 0 {
			s.link.post(newFrame(kindCredit, s.at, ""))
		}
	case len(payload) > 0:
		s.end = errors.New(string(payload))
	default:
		s.end = io.EOF
	}
}

// Close ends the reading side. It may interrupt a Read.
func (s *stream) Close() error {
	s.forget()
	s.link.postSoon(newFrame(kindStop, s.at, ""))
	return nil
}
