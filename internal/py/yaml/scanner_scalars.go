package yaml

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// folded is what white space between two words of a flow scalar turns into.
func folded(space string) string {
	switch breaks := strings.Count(space, "\n"); breaks {
	case 0:
		return space
	case 1:
		return " "
	default:
		return strings.Repeat("\n", breaks-1)
	}
}

func isSpace(c byte) bool { return isBlank(c) || c == '\n' }

func (s *scanner) endsPlainWord() bool {
	switch c := s.peek(0); c {
	case ' ', '\t', '\n', 0:
		return true
	case ':':
		return endsWord(s.peek(1)) || s.inFlow() && isOneOf(s.peek(1), ",[]{}")
	case ',', '[', ']', '{', '}':
		return s.inFlow()
	}
	return false
}

func (s *scanner) plainScalar() error {
	start := s.mark
	var earlier []byte // the lines before the one that starts at from
	from, end, space := s.at, s.at, ""
	for s.peek(0) != '#' && !s.atDocumentMarker() && !s.endsPlainWord() {
		if s.keyAllowed {
			earlier = append(append(earlier, s.text[from:end]...), folded(space)...)
			from = s.at
		}
		for !s.endsPlainWord() {
			s.advance(1)
		}
		end = s.at
		for s.keyAllowed = false; isSpace(s.peek(0)); s.advance(1) {
			if s.keyAllowed && s.peek(0) == '\t' && s.col <= s.indent() {
				return s.fail(s.mark, "found a tab character that violates indentation")
			}
			s.keyAllowed = s.keyAllowed || s.peek(0) == '\n'
		}
		if space = s.text[end:s.at]; !s.inFlow() && s.col <= s.indent() {
			break
		}
	}
	text := s.text[from:end]
	if earlier != nil {
		text = string(append(earlier, text...))
	}
	s.tokens = append(s.tokens, token{text, start, plainScalar})
	return nil
}

func (s *scanner) quotedScalar(quote byte) error {
	start := s.mark
	var text []byte
	for s.advance(1); ; {
		switch c := s.peek(0); {
		case c == 0 || s.atDocumentMarker():
			return s.fail(start, "this quote is never closed")
		case c == '\'' && quote == c && s.peek(1) == c:
			text = append(text, c)
			s.advance(2)
		case c == quote:
			s.advance(1)
			s.tokens = append(s.tokens, token{string(text), start, quotedScalar})
			return nil
		case c == '\\' && quote == '"':
			var err error
			if text, err = s.escape(text); err != nil {
				return err
			}
		case isSpace(c):
			text = append(text, folded(s.takeWhile(isSpace))...)
		default:
			text = append(text, c)
			s.advance(1)
		}
	}
}

func (s *scanner) escape(text []byte) ([]byte, error) {
	const letters, meanings = "0abt\tnvfre \"/\\N_LP", "\x00\a\b\t\t\n\v\f\r\x1b \"/\\\u0085\u00a0\u2028\u2029"
	letter := s.peek(1)
	if letter == '\n' {
		s.advance(2)
		return append(text, strings.Repeat("\n", strings.Count(s.takeWhile(isSpace), "\n"))...), nil
	}
	if i := strings.IndexByte(letters, letter); i >= 0 {
		s.advance(2)
		return utf8.AppendRune(text, []rune(meanings)[i]), nil
	}
	if i := strings.IndexByte("xuU", letter); i >= 0 && s.at+2+2<<i <= len(s.text) {
		digits := s.text[s.at+2:][:2<<i]
		if code, err := strconv.ParseUint(digits, 16, 31); err == nil && utf8.ValidRune(rune(code)) {
			s.advance(2 + len(digits))
			return utf8.AppendRune(text, rune(code)), nil
		}
	}
	return nil, syntaxError(s.in(s.src), "found unknown escape character").WithHelp("Double the backslash, or use single quotes.")
}

// blockHeader reads what follows | or >. An indent of 0 is still to be found.
func (s *scanner) blockHeader() (chomping byte, indent int32, err error) {
	for s.advance(1); ; s.advance(1) {
		if c := s.peek(0); chomping == 0 && (c == '+' || c == '-') {
			chomping = c
		} else if indent == 0 && c >= '1' && c <= '9' {
			indent = max(s.indent(), 0) + int32(c-'0')
		} else {
			break
		}
	}
	s.takeWhile(isBlank)
	if at, rest := s.mark, s.takeWhile(isInLine); rest != "" && rest[0] != '#' {
		return 0, 0, s.fail(at, "the text of a block scalar must start on the next line")
	}
	s.takeBreak()
	return chomping, indent, nil
}

func (s *scanner) takeBreak() string {
	if s.peek(0) != '\n' {
		return ""
	}
	s.advance(1)
	return "\n"
}

// blockGap skips empty lines and the indentation of the next one, and settles the indent if that is still open.
func (s *scanner) blockGap(indent *int32) (emptyLines string, err error) {
	widest, count := int32(0), 0
	for ; ; count++ {
		s.takeWhile(func(c byte) bool { return c == ' ' && (*indent == 0 || s.col < *indent) })
		if s.peek(0) == '\t' && (*indent == 0 || s.col < *indent) {
			return "", s.fail(s.mark, "found a tab character where an indentation space is expected")
		}
		if widest = max(widest, s.col); s.takeBreak() == "" {
			break
		}
	}
	if *indent == 0 {
		*indent = max(widest, s.indent()+1, 1)
	}
	return strings.Repeat("\n", count), nil
}

func (s *scanner) blockScalar() error {
	start, folding := s.mark, s.peek(0) == '>'
	chomping, indent, err := s.blockHeader()
	if err != nil {
		return err
	}
	var (
		text                  strings.Builder
		lineBreak, emptyLines string
		wasIndented           bool
	)
	for {
		if emptyLines, err = s.blockGap(&indent); err != nil {
			return err
		}
		if s.col != indent || s.peek(0) == 0 {
			break
		}
		indented := isBlank(s.peek(0))
		if gap := lineBreak + emptyLines; folding && lineBreak != "" && !wasIndented && !indented {
			text.WriteString(folded(gap))
		} else {
			text.WriteString(gap)
		}
		text.WriteString(s.takeWhile(isInLine))
		lineBreak, wasIndented = s.takeBreak(), indented
	}
	if chomping != '-' {
		text.WriteString(lineBreak)
	}
	if chomping == '+' {
		text.WriteString(emptyLines)
	}
	s.keyAllowed = true
	s.tokens = append(s.tokens, token{text.String(), start, quotedScalar})
	return nil
}
