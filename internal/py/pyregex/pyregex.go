// Package pyregex runs regular expressions written for Python's re module, with a time-out.
// A byte that is not valid UTF-8 counts as one character and is never changed.
package pyregex

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Flags are the flags of re.compile.
type Flags uint8

const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII
)

const (
	// Timeout is how long one search may backtrack.
	Timeout = 10 * time.Second

	maxBacktrackSlots = 32 << 20
	maxCached         = 4096
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	names   []string // by group number; "" when unnamed
	timeout time.Duration

	anywhere, atStart, whole, advancing program
}

// A program is compiled on first use, since most patterns are used in one way only.
type program func() (*regexp2.Regexp, error)

type cacheKey struct {
	pattern string
	flags   Flags
}

var cache struct {
	patterns sync.Map
	size     atomic.Int32
}

// Compile returns the pattern, from a cache when it was compiled before.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	if known, ok := cache.patterns.Load(key); ok {
		return known.(*Regexp), nil
	}
	re, err := compile(pattern, flags, Timeout)
	if err != nil {
		return nil, err
	}
	if cache.size.Add(1) > maxCached {
		cache.patterns.Clear()
		cache.size.Store(0)
	}
	cache.patterns.Store(key, re)
	return re, nil
}

func compile(pattern string, flags Flags, timeout time.Duration) (*Regexp, error) {
	text, names, err := translate(pattern, flags)
	if err != nil {
		return nil, err
	}
	re := &Regexp{pattern: pattern, names: names, timeout: timeout}
	re.anywhere = re.program(starts(pattern, flags) + text)
	re.atStart = re.program(`\A` + text)
	re.whole = re.program(`\A` + text + `\z`)
	re.advancing = re.program(starts(pattern, flags) + text + `(?!\G)`)
	if _, err := re.anywhere(); err != nil {
		return nil, fmt.Errorf("cannot compile the regular expression %q: %w", pattern, err)
	}
	return re, nil
}

func (re *Regexp) program(text string) program {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		compiled, err := regexp2.Compile(text, regexp2.OptionMaxBacktrackingStackSize(maxBacktrackSlots))
		if err == nil {
			compiled.MatchTimeout = re.timeout
		}
		return compiled, err
	})
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// NumGroups returns the number of capturing groups.
func (re *Regexp) NumGroups() int { return len(re.names) - 1 }

// GroupName returns the name of a group, or "".
func (re *Regexp) GroupName(number int) string { return re.names[number] }

// GroupIndex returns the number of a named group, or -1.
func (re *Regexp) GroupIndex(name string) int { return groupIndex(re.names, name) }

// Search returns the first match anywhere in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.find(re.anywhere, decode(text), 0) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.find(re.atStart, decode(text), 0) }

// FullMatch returns the match that covers all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.find(re.whole, decode(text), 0) }

// FindAll returns every match, as re.finditer does.
func (re *Regexp) FindAll(text string) ([]*Match, error) { return re.findUpTo(text, 0) }

func (re *Regexp) findUpTo(text string, limit int) ([]*Match, error) {
	var matches []*Match
	in, next, from := decode(text), re.anywhere, 0
	for limit == 0 || len(matches) < limit {
		m, err := re.find(next, in, from)
		if m == nil {
			return matches, err
		}
		matches = append(matches, m)
		// After an empty match, Python looks for a longer one at the same place.
		next, from = re.anywhere, m.spans[0].end
		if m.spans[0].start == from {
			next = re.advancing
		}
	}
	return matches, nil
}

func (re *Regexp) find(p program, in *subject, from int) (*Match, error) {
	compiled, err := p()
	if err != nil {
		return nil, err
	}
	var m *Match
	err = compiled.FindRunesMatches(in.runes, from, func(view regexp2.MatchView) bool {
		m = &Match{re: re, in: in, spans: make([]span, len(re.names))}
		for i := range m.spans {
			start, length, ok := view.GroupRange(i)
			m.spans[i] = span{start, start + length, ok}
		}
		return false
	})
	// The library's own message quotes the subject, which may be secret.
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		return nil, fmt.Errorf("the regular expression %q did not finish in %s; remove its nested repetition", re.pattern, re.timeout)
	} else if err != nil {
		return nil, fmt.Errorf("the regular expression %q backtracks too much; simplify its repetition", re.pattern)
	}
	return m, nil
}

// Sub is re.subn: it replaces the first count matches (0 for all) and says how many there were.
func (re *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	parts, err := re.parseReplacement(replacement)
	if err != nil {
		return "", 0, err
	}
	matches, err := re.findUpTo(text, count)
	if len(matches) == 0 || err != nil {
		return text, 0, err
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		out.WriteString(text[done:m.Start()])
		m.expand(&out, parts)
		done = m.End()
	}
	out.WriteString(text[done:])
	return out.String(), len(matches), nil
}

// Split is re.split, with at most limit cuts (0 for all). A group that took no part gives "".
func (re *Regexp) Split(text string, limit int) ([]string, error) {
	matches, err := re.findUpTo(text, limit)
	if err != nil {
		return nil, err
	}
	var pieces []string
	done := 0
	for _, m := range matches {
		pieces = append(append(pieces, text[done:m.Start()]), m.Groups()...)
		done = m.End()
	}
	return append(pieces, text[done:]), nil
}

// Escape is re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
