package yaml

import (
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

type kind uint8

const (
	streamEnd kind = iota
	scanFailure
	directive
	documentStart
	documentEnd
	blockSequenceStart
	blockMappingStart
	blockEnd
	flowSequenceStart
	flowSequenceEnd
	flowMappingStart
	flowMappingEnd
	blockEntry
	flowEntry
	keyMark
	valueMark
	alias
	anchor
	tag
	plainScalar
	quotedScalar // block scalars too: their type is never guessed
)

// mark is a line counted from 1 and a column counted from 0.
type mark struct{ line, col int32 }

func (m mark) in(src *diag.Source) diag.Pos { return diag.Pos{Src: src, Line: m.line, Col: m.col + 1} }

type token struct {
	text string
	mark
	kind kind
}

// keyCandidate is a token that turns out to be a key if a colon follows on its line.
type keyCandidate struct {
	mark
	token    int
	possible bool
	// required is set where only a key can stand.
	required bool
}

type scanner struct {
	src  *diag.Source
	text string
	at   int
	mark
	tokens []token
	// indents holds the column of each open block collection, after -1 for the top.
	indents []int32
	// candidates has one entry for the block context and one for each open flow collection.
	candidates []keyCandidate
	keyAllowed bool
}

// scan ends its tokens with streamEnd or scanFailure, so that the parser reports whichever problem comes first.
func scan(src *diag.Source, text string) ([]token, error) {
	s := scanner{
		src: src, text: text, mark: mark{line: 1}, keyAllowed: true,
		indents: []int32{-1}, candidates: []keyCandidate{{}}, tokens: make([]token, 0, min(len(text)/8, 1<<16)+4),
	}
	for len(s.tokens) == 0 || s.tokens[len(s.tokens)-1].kind != streamEnd {
		if err := s.next(); err != nil {
			if i := slices.IndexFunc(s.candidates, func(c keyCandidate) bool { return c.possible }); i >= 0 {
				s.tokens = s.tokens[:s.candidates[i].token]
			}
			return append(s.tokens, token{kind: scanFailure}), err
		}
	}
	return s.tokens, nil
}

// peek returns 0 past the end; the text itself holds no NUL.
func (s *scanner) peek(ahead int) byte {
	if s.at+ahead < len(s.text) {
		return s.text[s.at+ahead]
	}
	return 0
}

func (s *scanner) advance(bytes int) {
	for ; bytes > 0; bytes-- {
		if c := s.text[s.at]; c == '\n' {
			s.line, s.col = s.line+1, 0
		} else if utf8.RuneStart(c) {
			s.col++
		}
		s.at++
	}
}

func (s *scanner) takeWhile(accept func(byte) bool) string {
	start := s.at
	for s.at < len(s.text) && accept(s.text[s.at]) {
		s.advance(1)
	}
	return s.text[start:s.at]
}

func isBlank(c byte) bool             { return c == ' ' || c == '\t' }
func isInLine(c byte) bool            { return c != '\n' && c != 0 }
func endsWord(c byte) bool            { return isBlank(c) || !isInLine(c) }
func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isNamePart(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c == '-'
}

func (s *scanner) inFlow() bool             { return len(s.candidates) > 1 }
func (s *scanner) indent() int32            { return s.indents[len(s.indents)-1] }
func (s *scanner) candidate() *keyCandidate { return &s.candidates[len(s.candidates)-1] }

func (s *scanner) fail(at mark, problem string) error {
	return syntaxError(at.in(s.src), "%s", problem)
}

func (s *scanner) atDocumentMarker() bool {
	return s.col == 0 && (strings.HasPrefix(s.text[s.at:], "---") || strings.HasPrefix(s.text[s.at:], "...")) && endsWord(s.peek(3))
}

// emit adds a token that stands for the next few bytes.
func (s *scanner) emit(k kind, bytes int) {
	s.tokens = append(s.tokens, token{kind: k, mark: s.mark})
	s.advance(bytes)
}

func (s *scanner) next() error {
	line := s.line
	s.skipToToken()
	if err := s.expireCandidates(line); err != nil {
		return err
	}
	if len(s.indents)+len(s.candidates) > value.MaxDepth+2 {
		return tooDeep(s.in(s.src))
	}
	s.closeBlocks(s.col)
	switch c, alone := s.peek(0), endsWord(s.peek(1)); {
	case c == 0 || s.col == 0 && c == '%' || s.atDocumentMarker():
		return s.boundary(c)
	case c == ']':
		return s.closeFlow(flowSequenceEnd)
	case c == '}':
		return s.closeFlow(flowMappingEnd)
	case c == ',':
		s.keyAllowed = true
		return s.punctuation(flowEntry)
	case c == '-' && alone:
		return s.entry(blockEntry, blockSequenceStart, "block sequence entries")
	case c == '?' && (alone || s.inFlow()):
		return s.entry(keyMark, blockMappingStart, "mapping keys")
	case c == ':' && (alone || s.inFlow()):
		return s.colon()
	case (c == '|' || c == '>') && !s.inFlow():
		if err := s.dropCandidate(); err != nil {
			return err
		}
		return s.blockScalar()
	case c == '\t' || isOneOf(c, "|>%@`"):
		return s.fail(s.mark, "found a character that cannot start any token")
	default:
		return s.node(c)
	}
}

func (s *scanner) skipToToken() {
	for {
		switch c := s.peek(0); {
		case c == ' ' || c == '\t' && (s.inFlow() || !s.keyAllowed):
			s.advance(1)
		case c == '#':
			s.takeWhile(isInLine)
		case c == '\n':
			s.advance(1)
			s.keyAllowed = s.keyAllowed || !s.inFlow()
		default:
			return
		}
	}
}

// expireCandidates drops those of earlier lines. The last token ended on the given line.
func (s *scanner) expireCandidates(line int32) error {
	if line == s.line && (len(s.tokens) == 0 || s.tokens[len(s.tokens)-1].line == line) {
		return nil
	}
	for i := range s.candidates {
		if c := &s.candidates[i]; c.possible && c.line < s.line {
			if c.required {
				return s.missingColon(c)
			}
			c.possible = false
		}
	}
	return nil
}

func (s *scanner) missingColon(c *keyCandidate) error {
	return s.fail(c.mark, "while scanning a simple key, could not find expected ':'")
}

func (s *scanner) dropCandidate() error {
	c := s.candidate()
	if c.possible && c.required {
		return s.missingColon(c)
	}
	c.possible = false
	return nil
}

func (s *scanner) punctuation(k kind) error {
	err := s.dropCandidate()
	s.emit(k, 1)
	return err
}

func (s *scanner) closeBlocks(col int32) {
	for !s.inFlow() && s.indent() > col {
		s.indents = s.indents[:len(s.indents)-1]
		s.emit(blockEnd, 0)
	}
}

// openBlock starts a block collection before the given token, if that is indented further than the open one.
func (s *scanner) openBlock(k kind, at mark, before int) {
	if !s.inFlow() && s.indent() < at.col {
		s.indents = append(s.indents, at.col)
		s.tokens = slices.Insert(s.tokens, before, token{kind: k, mark: at})
	}
}

// boundary scans what lies between documents.
func (s *scanner) boundary(c byte) error {
	s.closeBlocks(-1)
	if err := s.dropCandidate(); err != nil {
		return err
	}
	s.keyAllowed = false
	switch c {
	case 0:
		s.emit(streamEnd, 0)
	case '-':
		s.emit(documentStart, 3)
	case '.':
		s.emit(documentEnd, 3)
	default:
		s.emit(directive, 1)
		s.tokens[len(s.tokens)-1].text = s.takeWhile(isInLine)
	}
	return nil
}

func (s *scanner) closeFlow(k kind) error {
	err := s.punctuation(k)
	if s.keyAllowed = false; s.inFlow() {
		s.candidates = s.candidates[:len(s.candidates)-1]
	}
	return err
}

// entry scans the `-`, `?` or `:` that starts an entry of a collection.
func (s *scanner) entry(k, collection kind, what string) error {
	if !s.inFlow() && !s.keyAllowed {
		return s.fail(s.mark, what+" are not allowed in this context")
	}
	s.openBlock(collection, s.mark, len(s.tokens))
	s.keyAllowed = !s.inFlow()
	return s.punctuation(k)
}

func (s *scanner) colon() error {
	c := s.candidate()
	if !c.possible {
		return s.entry(valueMark, blockMappingStart, "mapping values")
	}
	s.tokens = slices.Insert(s.tokens, c.token, token{kind: keyMark, mark: c.mark})
	s.openBlock(blockMappingStart, c.mark, c.token)
	c.possible, s.keyAllowed = false, false
	s.emit(valueMark, 1)
	return nil
}

// node scans a token that can begin a key.
func (s *scanner) node(c byte) error {
	if s.keyAllowed {
		if err := s.dropCandidate(); err != nil {
			return err
		}
		*s.candidate() = keyCandidate{s.mark, len(s.tokens), true, !s.inFlow() && s.indent() == s.col}
	}
	s.keyAllowed = false
	switch c {
	case '[':
		s.openFlow(flowSequenceStart)
	case '{':
		s.openFlow(flowMappingStart)
	case '*':
		return s.name(alias)
	case '&':
		return s.name(anchor)
	case '!':
		s.tag()
	case '\'', '"':
		return s.quotedScalar(c)
	default:
		return s.plainScalar()
	}
	return nil
}

func (s *scanner) openFlow(k kind) {
	s.candidates, s.keyAllowed = append(s.candidates, keyCandidate{}), true
	s.emit(k, 1)
}

func (s *scanner) name(k kind) error {
	start := s.mark
	s.advance(1)
	name := s.takeWhile(isNamePart)
	if name == "" || !endsWord(s.peek(0)) && !isOneOf(s.peek(0), "?:,]}%@`") {
		return syntaxError(start.in(s.src), "expected the name of an anchor").WithHelp("Text that starts with * or & needs quotes.")
	}
	s.tokens = append(s.tokens, token{name, start, k})
	return nil
}

func (s *scanner) tag() {
	start, verbatim := s.mark, s.peek(1) == '<'
	text := s.takeWhile(func(c byte) bool { return !endsWord(c) && (verbatim || !s.inFlow() || !isOneOf(c, ",[]{}")) })
	s.tokens = append(s.tokens, token{text, start, tag})
}
