package wire

import (
	"io"
	"unsafe"
)

// A reply may be as large as a host's free memory, so neither end holds a second copy of it.

// outgoing is a frame from which long texts are left out. Its header counts them.
type outgoing struct {
	frame
	borrowed []borrowed
}

// borrowed is a text, and the place in its frame where it belongs.
type borrowed struct {
	at   int
	text string
}

// postReply lets a reply that more will follow wait for the next.
func (w *frameWriter) postReply(at address, r reply, more bool) {
	switch out := encodeReply(at, r); {
	case len(out.borrowed) > 0:
		w.postInParts(out)
	case !more:
		w.post(out.frame)
	default:
		w.postSoon(out.frame)
	}
}

func (w *frameWriter) postInParts(out outgoing) {
	buffer := frame(chunks.Get().(*chunk)[:])
	defer buffer.release()
	w.mu.Lock()
	defer w.mu.Unlock()
	done := 0
	for _, b := range out.borrowed {
		err := w.write(out.frame[done:b.at])
		for rest := b.text; rest != "" && err == nil; {
			n := copy(buffer, rest)
			rest, err = rest[n:], w.write(buffer[:n])
		}
		if done = b.at; err != nil {
			return
		}
	}
	_ = w.write(out.frame[done:]) // the reading side notices a broken pipe
}

// readLarge takes memory as the bytes arrive, not on the header's word, in steps that end at the frame's size.
func readLarge(r io.Reader, total int) (f frame, err error) {
	const growth = 16
	for len(f) < total && err == nil {
		size := total
		for size/growth > max(len(f), smallFrame) {
			size /= growth
		}
		larger := make(frame, size)
		_, err = io.ReadFull(r, larger[copy(larger, f):])
		f = larger
	}
	return f, err
}

// text returns the payload. A large frame gives its memory up for that, and must not be changed or released afterwards.
func (f frame) text() string {
	if payload := f.payload(); len(payload) > chunkSize {
		return unsafe.String(&payload[0], len(payload))
	}
	return string(f.payload())
}
