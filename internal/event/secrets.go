package event

import (
	"slices"
	"strconv"
	"strings"
)

// Mask stands in for a secret.
const Mask = "********"

const (
	// minSecret is the shortest text that is searched for; masking "no" or "22" would only garble the output.
	minSecret = 4
	// minSecretLine is the same for the single lines of a longer secret, which turn up apart in stdout_lines.
	minSecretLine = 12
	// minSecretDigits is the same for numbers; shorter ones are ports and IDs.
	minSecretDigits = 6
)

// secrets finds known texts in one pass, however many there are, by indexing them on their first bytes.
type secrets struct {
	byStart map[[minSecret]byte][]string
	first   [256]bool
	longest int
}

// add learns a secret, with the forms that it takes in output, and reports whether any is new.
func (s *secrets) add(text string) bool {
	text = strings.TrimSpace(text)
	quoted := strconv.Quote(text)
	added := s.addForm(text)
	added = s.addForm(quoted[1:len(quoted)-1]) || added
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= minSecretLine {
			added = s.addForm(line) || added
		}
	}
	return added
}

func (s *secrets) addForm(text string) bool {
	if len(text) < minSecret {
		return false
	}
	start := [minSecret]byte([]byte(text[:minSecret]))
	if slices.Contains(s.byStart[start], text) {
		return false
	}
	if s.byStart == nil {
		s.byStart = map[[minSecret]byte][]string{}
	}
	s.byStart[start] = append(s.byStart[start], text)
	s.first[text[0]] = true
	s.longest = max(s.longest, len(text))
	return true
}

// matchAt returns the length of the longest secret that text starts with.
func (s *secrets) matchAt(text string) int {
	if len(text) < minSecret || !s.first[text[0]] {
		return 0
	}
	length := 0
	for _, secret := range s.byStart[[minSecret]byte([]byte(text[:minSecret]))] {
		if len(secret) > length && strings.HasPrefix(text, secret) {
			length = len(secret)
		}
	}
	return length
}

// next returns the first stretch of text, from an offset on, that secrets cover. Overlapping ones are joined.
func (s *secrets) next(text string, from int) (start, end int, found bool) {
	for start = from; start < len(text); start++ {
		if end = start + s.matchAt(text[start:]); end > start {
			for i := start + 1; i < end; i++ {
				end = max(end, i+s.matchAt(text[i:]))
			}
			return start, end, true
		}
	}
	return 0, 0, false
}

func (s *secrets) mask(text string) string {
	if s.longest == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for {
		start, end, found := s.next(text, done)
		if !found {
			break
		}
		out.WriteString(text[done:start])
		out.WriteString(Mask)
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// safePrefix returns how much of text can be masked without knowing what follows it.
func (s *secrets) safePrefix(text string) int {
	cut := max(0, len(text)-s.longest+1)
	for cut < len(text) && !s.mayContinue(text[cut:]) {
		cut++
	}
	cut = min(cut, len(text))
	for done := 0; ; {
		start, end, found := s.next(text, done)
		if !found || start >= cut {
			return cut
		}
		if end > cut {
			return start
		}
		done = end
	}
}

// mayContinue reports whether tail is the unfinished start of a secret.
func (s *secrets) mayContinue(tail string) bool {
	if !s.first[tail[0]] {
		return false
	}
	if len(tail) < minSecret {
		return true
	}
	return slices.ContainsFunc(s.byStart[[minSecret]byte([]byte(tail[:minSecret]))], func(secret string) bool {
		return len(secret) > len(tail) && strings.HasPrefix(secret, tail)
	})
}
