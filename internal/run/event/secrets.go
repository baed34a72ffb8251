package event

import "muster/internal/base/credential"

// Mask stands in for a secret.
const Mask = credential.Mask

// minSecret is the shortest text that is searched for; masking "no" or "22" would only garble the output.
const minSecret = 4

// secret is a text that is searched for.
type secret struct {
	text string
	// bounded is set for a word, a number or an address, which does not count inside a longer one.
	bounded bool
	// wordy is set for one that a playbook's own text may have by chance, where masking it would only give it away.
	wordy bool
	// showable is set for one that the console shows when `debug` asks.
	showable bool
}

// search says which secrets to pass over.
type search struct {
	skipWordy, skipShowable bool
	// inWords finds a bounded secret inside a longer word too, unless it is short.
	inWords bool
}

// shortSecret is the length up to which Ansible masks only a whole word.
const shortSecret = 6

// secrets finds known texts in one pass, however many there are, by a tree for each way in which they start.
type secrets struct {
	all     []*secret
	byStart map[[minSecret]byte]*branch
	first   [256]bool
	longest int
}

// add reports whether it learned anything.
func (s *secrets) add(one secret) bool {
	if len(one.text) < minSecret {
		return false
	}
	if s.byStart == nil {
		s.byStart = map[[minSecret]byte]*branch{}
	}
	if s.byStart[startOf(one.text)] == nil {
		s.byStart[startOf(one.text)] = &branch{start: one.text}
	}
	place := s.byStart[startOf(one.text)].place(one.text)
	if known := place.whole; known != nil {
		known.showable = known.showable && one.showable
		return false
	}
	place.whole = new(one)
	s.all = append(s.all, place.whole)
	s.first[one.text[0]] = true
	s.longest = max(s.longest, len(one.text))
	return true
}

func startOf(text string) [minSecret]byte { return [minSecret]byte([]byte(text[:minSecret])) }

// matchAt returns the length of the longest secret at text[at:].
func (s *secrets) matchAt(text string, at int, how search) int {
	rest := text[at:]
	if len(rest) < minSecret || !s.first[rest[0]] {
		return 0
	}
	length := 0
	for b := range s.byStart[startOf(rest)].along(rest) {
		switch one := b.whole; {
		case one == nil:
		case one.wordy && how.skipWordy, one.showable && how.skipShowable:
		case !one.bounded || how.inWords && len(one.text) > shortSecret || standsAlone(text, at, at+len(one.text)):
			length = len(one.text)
		}
	}
	return length
}

// is reports whether all of text is a secret.
func (s *secrets) is(text string) bool {
	return text != "" && s.matchAt(text, 0, search{}) == len(text)
}

// standsAlone reports whether text[start:end] is no part of a longer word or number.
func standsAlone(text string, start, end int) bool {
	joins := func(a, b byte) bool { return isLetter(a) && isLetter(b) || isDigit(a) && isDigit(b) }
	// One letter may be an option or an escape, as in -pword and \nword.
	led := start >= 2 && isLetter(text[start-1]) && (text[start-2] == '-' || text[start-2] == '\\')
	return (start == 0 || led || !joins(text[start-1], text[start])) && (end == len(text) || !joins(text[end-1], text[end]))
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// find appends where text has secrets, in order.
func (s *secrets) find(spans []credential.Span, text string, how search) []credential.Span {
	if s.longest == 0 {
		return spans
	}
	covered := 0
	for at := range len(text) {
		if end := at + s.matchAt(text, at, how); end > max(at, covered) {
			spans, covered = append(spans, credential.Span{Start: at, End: end}), end
		}
	}
	return spans
}

// unfinished returns where text ends in what could be the start of a secret, or its length.
func (s *secrets) unfinished(text string) int {
	at := max(0, len(text)-s.longest+1)
	for at < len(text) && !s.mayContinue(text[at:]) {
		at++
	}
	return min(at, len(text))
}

func (s *secrets) mayContinue(tail string) bool {
	if !s.first[tail[0]] {
		return false
	}
	return len(tail) < minSecret || s.byStart[startOf(tail)].hasLonger(tail)
}
