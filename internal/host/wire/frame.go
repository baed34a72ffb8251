// Package wire carries module calls between the controller and its agents over one pair of pipes.
//
// The controller's end is a Client and an agent's is a Server. Both come from the same build, so the format
// needs no negotiation. A Client trusts nothing that it reads.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/host/module"
)

const (
	// MaxMessage is the size limit of a batch of requests, and of one response.
	MaxMessage = module.MaxOutput

	headerSize = 1 + 4 + 4 + 4 // kind, route, ID, payload length
	chunkSize  = 128 << 10
	// smallFrame is the size up to which a frame is cheaper to copy than to pool or to write alone.
	smallFrame = 8 << 10
	// holdLimit is how long an agent's frame may wait to share a write with the next, and logLimit how long the controller's may.
	holdLimit = 2 * time.Millisecond
	logLimit  = time.Second
)

// ErrProtocol matches every error that malformed traffic causes.
var ErrProtocol = errors.New("the agent protocol was violated")

func violation(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrProtocol, fmt.Sprintf(format, args...))
}

type kind byte

const (
	kindCall     kind = iota + 1 // a batch of requests
	kindCancel                   // stop a call
	kindReply                    // the answer to the next request of a call
	kindPull                     // an agent opens a stream to read an input
	kindPush                     // an agent opens a stream to write an output
	kindData                     // a chunk of a stream
	kindEnd                      // the writer has finished, with an error's text if it failed
	kindCredit                   // the reader has room for more chunks
	kindStop                     // the reader wants no more
	kindWindDown                 // start no further request of a call
	kindUntidy                   // an agent has something to clean up when it ends

	kindAhead    // the answer to the next question of a look, or nothing after the last
	kindStopLook // stop a call's look, and not the call
	kindUsed     // an answer has been used, and its line is to be logged
	kindGone     // the agent at a route has exited or, when it says so itself, only finishes what it has begun
)

// Route names an agent on a connection. Login relays frames for the others, which are its children.
type Route uint32

// Login is the agent at the other end of the pipes.
const Login Route = 0

// address names a call or a stream.
type address struct {
	route Route
	id    uint32
}

// frame is a header followed by a payload.
type frame []byte

func newFrame(k kind, at address, payload string) frame {
	f := make(frame, headerSize, headerSize+len(payload))
	return append(f, payload...).seal(k, at)
}

// seal fills in the header.
func (f frame) seal(k kind, at address) frame {
	f[0] = byte(k)
	f.setRoute(at.route)
	binary.BigEndian.PutUint32(f[5:], at.id)
	f.setSize(len(f) - headerSize)
	return f
}

func (f frame) kind() kind      { return kind(f[0]) }
func (f frame) size() int       { return int(binary.BigEndian.Uint32(f[9:])) }
func (f frame) payload() []byte { return f[headerSize:] }

func (f frame) address() address {
	return address{Route(binary.BigEndian.Uint32(f[1:])), binary.BigEndian.Uint32(f[5:])}
}

func (f frame) setRoute(route Route) { binary.BigEndian.PutUint32(f[1:], uint32(route)) }
func (f frame) setSize(size int)     { binary.BigEndian.PutUint32(f[9:], uint32(size)) }

type chunk [headerSize + chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// release lets the frame's memory be used again.
func (f frame) release() {
	if cap(f) == len(chunk{}) {
		chunks.Put((*chunk)(f[:cap(f)]))
	}
}

// peekHeader checks the next header, and leaves it in the buffer.
func peekHeader(r *bufio.Reader) (frame, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	k, size := kind(header[0]), binary.BigEndian.Uint32(header[9:])
	if k < kindCall || k > kindGone {
		return nil, violation("a frame begins with %q", header)
	}
	if size > MaxMessage || size > chunkSize && k != kindCall && k != kindReply && k != kindAhead && k != kindUsed {
		return nil, violation("a frame of %d bytes", size)
	}
	return header, nil
}

func readFrame(r *bufio.Reader) (frame, error) {
	header, err := peekHeader(r)
	if err != nil {
		return nil, err
	}
	var f frame
	switch size, total := header.size(), headerSize+header.size(); {
	case size > chunkSize:
		return readLarge(r, total)
	case size > smallFrame && header.kind() == kindData:
		f = chunks.Get().(*chunk)[:total]
	default:
		f = make(frame, total)
	}
	_, err = io.ReadFull(r, f)
	return f, err
}

// frameWriter writes whole frames, in order, from any goroutine.
type frameWriter struct {
	mu      sync.Mutex
	w       io.Writer
	held    []byte
	timer   *time.Timer
	widened bool
	// notices counts the frames other than calls, which get no answer.
	notices atomic.Int64

	// patience is how long postSoon may wait.
	patience time.Duration
}

func (w *frameWriter) send(f frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(f) > 0 && f.kind() != kindCall {
		w.notices.Add(1)
	}
	return w.write(f)
}

// write is send for a caller that holds mu.
func (w *frameWriter) write(f frame) error {
	if len(w.held) > 0 {
		w.timer.Stop()
		if len(f) <= smallFrame {
			w.held, f = append(w.held, f...), nil
		}
		_, err := w.w.Write(w.held)
		if w.held = w.held[:0]; err != nil {
			return err
		}
	}
	if len(f) == 0 {
		return nil
	}
	if len(f) > chunkSize/2 && !w.widened {
		w.widened = true
		widen(w.w)
	}
	_, err := w.w.Write(f)
	return err
}

// post is send for callers with no use for the error: the reading side notices a broken pipe.
func (w *frameWriter) post(f frame) { _ = w.send(f) }

// flushIfIdle writes what is held, unless a write is in progress, which has taken that with it.
func (w *frameWriter) flushIfIdle() {
	if w.mu.TryLock() {
		w.mu.Unlock()
		w.post(nil)
	}
}

// postSoon is post for a frame that another is expected to follow. Each write costs an SSH packet
// and wakes several processes.
func (w *frameWriter) postSoon(f frame) {
	if !w.hold(f) {
		w.post(f)
	}
}

func (w *frameWriter) hold(f frame) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held)+len(f) > 4*smallFrame {
		return false
	}
	if len(w.held) == 0 {
		w.timer = time.AfterFunc(w.patience, func() { w.post(nil) })
	}
	w.held = append(w.held, f...)
	w.notices.Add(1)
	return true
}
