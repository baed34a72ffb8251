package syntax

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/base/value"
)

// Options say how a template is read. An empty delimiter or Newline means the usual one.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string

	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
	// PlainBackslashes gives backslashes no meaning in the strings of a {{ }} tag.
	PlainBackslashes bool
}

func (o Options) withDefaults() Options {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.Newline = cmp.Or(o.Newline, "\n")
	return o
}

// HasTags reports whether text holds the start of a tag or comment.
func (o Options) HasTags(text string) bool {
	o = o.withDefaults()
	return strings.Contains(text, o.VariableStart) || strings.Contains(text, o.BlockStart) || strings.Contains(text, o.CommentStart)
}

type kind uint8

const (
	endOfInput kind = iota
	text
	variableStart
	variableEnd
	blockStart
	blockEnd
	name
	operator
	stringLiteral
	numberLiteral
	// These open something in the source, but give no token of their own.
	commentStart
	lineStatement
	lineComment
)

type token struct {
	Pos
	kind   kind
	text   string
	number value.Value
}

type lexer struct {
	Options
	src    string
	at     int
	tokens []token
	// known is the position of the offset knownAt, from which the next one is counted.
	known   Pos
	knownAt int
}

func newLexer(src string, o Options) *lexer {
	if strings.Contains(src, "\r") {
		src = strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", "\n")
	}
	if !o.KeepTrailingNewline {
		src = strings.TrimSuffix(src, "\n")
	}
	return &lexer{Options: o.withDefaults(), src: src, known: Pos{1, 1}}
}

func (l *lexer) pos() Pos {
	for _, r := range l.src[l.knownAt:l.at] {
		if l.known.Col++; r == '\n' {
			l.known = Pos{l.known.Line + 1, 1}
		}
	}
	l.knownAt = l.at
	return l.known
}

// fail unwinds to Parse, which recovers.
func fail(pos Pos, format string, args ...any) { panic(&Error{pos, fmt.Sprintf(format, args...)}) }

func (l *lexer) emit(k kind, text string) {
	l.tokens = append(l.tokens, token{Pos: l.pos(), kind: k, text: text})
}

func (l *lexer) rest() string { return l.src[l.at:] }

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

func (l *lexer) skipSpace() {
	l.at = len(l.src) - len(strings.TrimLeftFunc(l.rest(), unicode.IsSpace))
}

func (l *lexer) lexTemplate() {
	for l.at < len(l.src) {
		start, k, opening := l.nextOpening()
		l.lexText(start, k, opening)
		pos := l.pos()
		if k == endOfInput {
			break
		}
		l.at += len(opening)
		if k != lineStatement && !l.skip("-") {
			l.skip("+")
		}
		switch {
		case k == commentStart:
			l.lexComment(pos)
		case k == lineComment:
			line, _, _ := strings.Cut(l.rest(), "\n")
			l.at += len(line)
		case k == variableStart:
			l.tokens = append(l.tokens, token{Pos: pos, kind: variableStart})
			l.lexTag(variableEnd, l.closeVariable)
		case k == blockStart && l.skipRawStart():
			l.lexRaw(pos)
		case k == blockStart:
			l.tokens = append(l.tokens, token{Pos: pos, kind: blockStart})
			l.lexTag(blockEnd, func() bool { return l.closeBlock(l.BlockEnd) })
		default:
			l.tokens = append(l.tokens, token{Pos: pos, kind: blockStart})
			l.lexTag(blockEnd, l.closeLine)
		}
	}
	l.emit(endOfInput, "")
}

// nextOpening finds the next tag. Where two delimiters start at one place, the longer wins.
func (l *lexer) nextOpening() (start int, k kind, opening string) {
	candidates := [...]struct {
		kind kind
		text string
	}{{variableStart, l.VariableStart}, {blockStart, l.BlockStart}, {commentStart, l.CommentStart}, {lineStatement, l.LineStatement}, {lineComment, l.LineComment}}
	var opens [256]bool
	for _, c := range candidates {
		if c.text != "" {
			opens[c.text[0]] = true
		}
	}
	for start = l.at; start < len(l.src); start++ {
		if !opens[l.src[start]] {
			continue
		}
		for _, c := range candidates {
			if len(c.text) > len(opening) && strings.HasPrefix(l.src[start:], c.text) && (c.kind != lineStatement || l.startsLine(start)) {
				k, opening = c.kind, c.text
			}
		}
		if opening != "" {
			break
		}
	}
	return start, k, opening
}

const indentation = " \t\v\f"

func (l *lexer) startsLine(offset int) bool {
	before := strings.TrimRight(l.src[:offset], indentation)
	return before == "" || strings.HasSuffix(before, "\n")
}

// lexText emits the text up to the tag at end, less the white space that the tag takes away.
func (l *lexer) lexText(end int, k kind, opening string) {
	content, inside := l.src[l.at:end], l.src[end+len(opening):]
	switch {
	case k == lineStatement || k == lineComment:
		content = strings.TrimRight(content, indentation)
	case strings.HasPrefix(inside, "-"):
		content = strings.TrimRightFunc(content, unicode.IsSpace)
	case l.LstripBlocks && (k == blockStart || k == commentStart) && !strings.HasPrefix(inside, "+") && l.startsLine(end):
		content = strings.TrimRight(content, indentation)
	}
	if content != "" {
		l.emit(text, strings.ReplaceAll(content, "\n", l.Newline))
	}
	l.at = end
}

func (l *lexer) skipSigned(sign, delimiter string) bool {
	found := strings.HasPrefix(l.rest(), sign) && strings.HasPrefix(l.rest()[1:], delimiter)
	if found {
		if l.at += 1 + len(delimiter); sign == "-" {
			l.skipSpace()
		}
	}
	return found
}

func (l *lexer) closeVariable() bool {
	return l.skipSigned("-", l.VariableEnd) || l.skip(l.VariableEnd)
}

func (l *lexer) closeBlock(delimiter string) bool {
	if l.skipSigned("-", delimiter) || l.skipSigned("+", delimiter) {
		return true
	}
	found := l.skip(delimiter)
	if found && l.TrimBlocks {
		l.skip("\n")
	}
	return found
}

func (l *lexer) closeLine() bool { return l.at == len(l.src) || l.skip("\n") }

func (l *lexer) lexComment(start Pos) {
	length := strings.Index(l.rest(), l.CommentEnd)
	if length < 0 {
		fail(start, "Missing end of comment tag")
	}
	if length > 0 && strings.Contains("-+", l.rest()[length-1:length]) {
		length--
	}
	l.at += length
	l.closeBlock(l.CommentEnd)
}

// skipWordTag skips the rest of a tag that holds only word, or else nothing.
func (l *lexer) skipWordTag(word string, closing func() bool) bool {
	start := l.at
	if l.skipSpace(); l.skip(word) {
		if l.skipSpace(); closing() {
			return true
		}
	}
	l.at = start
	return false
}

func (l *lexer) skipRawStart() bool {
	return l.skipWordTag("raw", func() bool { return l.skipSigned("-", l.BlockEnd) || l.skip(l.BlockEnd) })
}

func (l *lexer) lexRaw(pos Pos) {
	for start := l.at; ; {
		length := strings.Index(l.rest(), l.BlockStart)
		if length < 0 {
			fail(pos, "Missing end of raw directive")
		}
		tag := l.at + length
		if l.at = tag + len(l.BlockStart); !l.skip("-") {
			l.skip("+")
		}
		if l.skipWordTag("endraw", func() bool { return l.closeBlock(l.BlockEnd) }) {
			after := l.at
			l.at = start
			l.lexText(tag, blockStart, l.BlockStart)
			l.at = after
			return
		}
	}
}

// lexTag emits tokens until closing, which counts only outside brackets, finds the end of the tag.
func (l *lexer) lexTag(end kind, closing func() bool) {
	brackets := 0
	for {
		pos := l.pos()
		if brackets <= 0 && closing() {
			l.tokens = append(l.tokens, token{Pos: pos, kind: end})
			return
		}
		r, size := utf8.DecodeRuneInString(l.rest())
		switch {
		case size == 0:
			return
		case unicode.IsSpace(r):
			l.at += size
		case r == '\'' || r == '"':
			l.lexString(l.PlainBackslashes && end == variableEnd)
		case isDigit(r):
			l.lexNumber()
		case r == '_' || unicode.IsLetter(r):
			word := l.rest()[:len(l.rest())-len(strings.TrimLeftFunc(l.rest(), isWordRune))]
			l.emit(name, word)
			l.at += len(word)
		default:
			brackets += l.lexOperator(r)
		}
	}
}

// lexOperator returns how the number of open brackets changes.
func (l *lexer) lexOperator(r rune) int {
	if !strings.ContainsRune("+-*/%~[](){}=<>.:|,;", r) && !strings.HasPrefix(l.rest(), "!=") {
		fail(l.pos(), "unexpected char %s at %d", value.Repr(value.String(string(r))), l.at)
	}
	op := l.rest()[:1]
	switch pair := l.rest()[:min(2, len(l.rest()))]; pair {
	case "**", "//", "==", "!=", "<=", ">=":
		op = pair
	}
	l.emit(operator, op)
	l.at += len(op)
	switch r {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}
