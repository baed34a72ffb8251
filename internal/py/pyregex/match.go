package pyregex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// subject is text as characters, with the way back to its bytes.
type subject struct {
	text    string
	runes   []rune
	offsets []int // nil when each character is one byte
}

// decode gives an invalid byte the lone surrogate that Python's surrogateescape would.
func decode(text string) *subject {
	count := utf8.RuneCountInString(text)
	in := &subject{text: text, runes: make([]rune, 0, count)}
	if count != len(text) {
		in.offsets = make([]int, 0, count+1)
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			r = 0xdc00 + rune(text[i])
		}
		in.runes = append(in.runes, r)
		if in.offsets != nil {
			in.offsets = append(in.offsets, i)
		}
	}
	if in.offsets != nil {
		in.offsets = append(in.offsets, len(text))
	}
	return in
}

func (in *subject) offset(index int) int {
	if in.offsets == nil {
		return index
	}
	return in.offsets[index]
}

type span struct {
	start, end int
	matched    bool
}

// Match is one match of a Regexp.
type Match struct {
	re    *Regexp
	in    *subject
	spans []span
}

// Start returns the offset of the match's first byte.
func (m *Match) Start() int { return m.in.offset(m.spans[0].start) }

// End returns the offset just past the match's last byte.
func (m *Match) End() int { return m.in.offset(m.spans[0].end) }

// Text returns the whole match.
func (m *Match) Text() string { return m.in.text[m.Start():m.End()] }

// Group returns a group by number, and whether it took part in the match.
func (m *Match) Group(number int) (string, bool) {
	if number < 0 || number >= len(m.spans) || !m.spans[number].matched {
		return "", false
	}
	return m.in.text[m.in.offset(m.spans[number].start):m.in.offset(m.spans[number].end)], true
}

// Span returns the byte offsets of a group that took part in the match.
func (m *Match) Span(number int) (start, end int) {
	return m.in.offset(m.spans[number].start), m.in.offset(m.spans[number].end)
}

// Named returns a group by name, and whether it took part in the match.
func (m *Match) Named(name string) (string, bool) { return m.Group(m.re.GroupIndex(name)) }

// Groups returns the groups from 1 on, with "" for one that took no part.
func (m *Match) Groups() []string {
	groups := make([]string, len(m.spans)-1)
	for i := range groups {
		groups[i], _ = m.Group(i + 1)
	}
	return groups
}

// Expand fills in the escapes and group references of a replacement.
func (m *Match) Expand(replacement string) (string, error) {
	parts, err := m.re.parseReplacement(replacement)
	var out strings.Builder
	m.expand(&out, parts)
	return out.String(), err
}

// A replacementPart is literal text, then a group unless that is -1.
type replacementPart struct {
	text  string
	group int
}

func (m *Match) expand(out *strings.Builder, parts []replacementPart) {
	for _, part := range parts {
		group, _ := m.Group(part.group)
		out.WriteString(part.text)
		out.WriteString(group)
	}
}

func groupIndex(names []string, name string) int {
	if name == "" {
		return -1
	}
	return slices.Index(names, name)
}

func (re *Regexp) parseReplacement(replacement string) ([]replacementPart, error) {
	var parts []replacementPart
	for rest := replacement; ; {
		text, escape, found := strings.Cut(rest, `\`)
		if !found {
			return append(parts, replacementPart{text, -1}), nil
		}
		part, size, err := re.parseEscape(escape, len(replacement)-len(escape)-1)
		if err != nil {
			return nil, err
		}
		parts, rest = append(parts, replacementPart{text + part.text, part.group}), escape[size:]
	}
}

// parseEscape reads what follows the backslash at position, and says how many bytes it took.
func (re *Regexp) parseEscape(s string, position int) (replacementPart, int, error) {
	if s == "" {
		return replacementPart{}, 0, syntaxError("bad escape (end of pattern)", position)
	}
	c := rune(s[0])
	if octal := leading(s, 3, isOctal); c == '0' || len(octal) == 3 {
		code, _ := strconv.ParseInt(octal, 8, 32)
		if code > 0o377 {
			return replacementPart{}, 0, syntaxError(`octal escape value \`+octal+" outside of range 0-0o377", position)
		}
		return replacementPart{string(rune(code)), -1}, len(octal), nil
	}
	if i := strings.IndexRune(controlLetters, c); i >= 0 {
		return replacementPart{controlCharacters[i : i+1], -1}, 1, nil
	}
	switch {
	case isDigit(c):
		digits := leading(s, 2, isDigit)
		return re.reference(digits, len(digits), position+1)
	case c == 'g':
		name, _, closed := strings.Cut(strings.TrimPrefix(s, "g<"), ">")
		if !strings.HasPrefix(s, "g<") {
			return replacementPart{}, 0, syntaxError("missing <", position+2)
		} else if !closed {
			return replacementPart{}, 0, syntaxError("missing >, unterminated name", position+3)
		}
		return re.reference(name, len(name)+3, position+3)
	case isLetter(c):
		return replacementPart{}, 0, syntaxError(`bad escape \`+s[:1], position)
	}
	return replacementPart{`\` + s[:1], -1}, 1, nil
}

func (re *Regexp) reference(name string, size, position int) (replacementPart, int, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		if number = re.GroupIndex(name); number < 0 {
			return replacementPart{}, 0, fmt.Errorf("unknown group name '%s'", name)
		}
	}
	if number < 0 || number > re.NumGroups() {
		return replacementPart{}, 0, syntaxError("invalid group reference "+name, position)
	}
	return replacementPart{"", number}, size, nil
}

func leading(s string, limit int, accept func(rune) bool) string {
	n := 0
	for n < min(limit, len(s)) && accept(rune(s[n])) {
		n++
	}
	return s[:n]
}
