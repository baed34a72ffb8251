package event

import (
	"bytes"
	"iter"
	"strings"
)

// branch holds the secrets that start alike, so that finding one costs no more for the many that share its start.
type branch struct {
	// start is all that they have in common, and whole the one that is no more than that, if any.
	start string
	whole *secret
	// forks has, for each of next, the byte that follows start.
	forks []byte
	next  []*branch
}

func (b *branch) fork(c byte) *branch {
	if i := bytes.IndexByte(b.forks, c); i >= 0 {
		return b.next[i]
	}
	return nil
}

// along yields the branches whose start is a start of text, shortest first. b may be nil.
func (b *branch) along(text string) iter.Seq[*branch] {
	return func(yield func(*branch) bool) {
		for b, done := b, 0; b != nil && strings.HasPrefix(text[done:], b.start[done:]) && yield(b) && len(text) > len(b.start); {
			done = len(b.start)
			b = b.fork(text[done])
		}
	}
}

// hasLonger reports whether a secret goes on past text. b may be nil.
func (b *branch) hasLonger(text string) bool {
	for b != nil && len(b.start) < len(text) {
		b = b.fork(text[len(b.start)])
	}
	return b != nil && strings.HasPrefix(b.start, text) && (len(b.start) > len(text) || len(b.next) > 0)
}

// place returns the branch whose start is text, which it makes if need be.
func (b *branch) place(text string) *branch {
	for shared := 0; ; {
		for shared < min(len(text), len(b.start)) && text[shared] == b.start[shared] {
			shared++
		}
		if shared < len(b.start) {
			rest := *b
			*b = branch{start: rest.start[:shared], forks: []byte{rest.start[shared]}, next: []*branch{&rest}}
		}
		if shared == len(text) {
			return b
		}
		next := b.fork(text[shared])
		if next == nil {
			next = &branch{start: text}
			b.forks, b.next = append(b.forks, text[shared]), append(b.next, next)
		}
		b = next
	}
}
