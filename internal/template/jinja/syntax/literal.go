package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"muster/internal/base/value"
	"muster/internal/py"
)

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// span returns the length of the prefix of s that is made of chars.
func span(s, chars string) int { return len(s) - len(strings.TrimLeft(s, chars)) }

func digitsAt(s string, at int) int {
	if at >= len(s) || !isDigit(rune(s[at])) {
		return 0
	}
	return len(strings.TrimRight(s[at:at+span(s[at:], "0123456789_")], "_"))
}

// floatEnd extends the digits that end at end over a fraction and an exponent.
func floatEnd(s string, end int) int {
	if fraction := digitsAt(s, end+1); fraction > 0 && s[end] == '.' {
		end += 1 + fraction
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		digits := end + 1 + min(1, span(s[end+1:], "+-"))
		if exponent := digitsAt(s, digits); exponent > 0 {
			end = digits + exponent
		}
	}
	return end
}

func (l *lexer) lexNumber() {
	s := l.rest()
	end := digitsAt(s, 0)
	var number value.Value
	var ok bool
	// In `rows.0.1` the digits are indexes.
	if whole := floatEnd(s, end); whole > end && !strings.HasSuffix(l.src[:l.at], ".") {
		var f float64
		f, ok = py.ParseFloat(s[:whole])
		number, end = value.Float(f), whole
	} else {
		if len(s) > 2 && s[0] == '0' && strings.Contains("bBoOxX", s[1:2]) {
			end = 2 + span(s[2:], "0123456789abcdefABCDEF_")
		}
		number, ok = py.ParseInt(s[:end], 0)
	}
	if !ok {
		fail(l.pos(), "invalid number '%.40s'", s[:end])
	}
	l.tokens = append(l.tokens, token{Pos: l.pos(), kind: numberLiteral, text: s[:end], number: number})
	l.at += end
}

func (l *lexer) lexString(plain bool) {
	s, end := l.rest(), 1
	for ; end < len(s) && s[end] != s[0]; end++ {
		if s[end] == '\\' {
			end++
		}
	}
	if end >= len(s) {
		fail(l.pos(), "unexpected char %s at %d", value.Repr(value.String(s[:1])), l.at)
	}
	content := strings.ReplaceAll(s[1:end], "\n", l.Newline)
	if !plain && strings.Contains(content, `\`) {
		content = unescape(l.pos(), content)
	}
	l.emit(stringLiteral, content)
	l.at += end + 1
}

// unescape reads Python's escapes. One that it does not know keeps its backslash.
func unescape(pos Pos, s string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		s = after[1:]
		if i := strings.IndexByte(`\'"abfnrtv`, after[0]); i >= 0 {
			out.WriteByte("\\'\"\a\b\f\n\r\t\v"[i])
		} else if digits := min(3, span(after, "01234567")); digits > 0 {
			code, _ := strconv.ParseUint(after[:digits], 8, 16)
			out.WriteRune(rune(code))
			s = after[digits:]
		} else if strings.Contains("xuU", after[:1]) {
			var r rune
			r, s = hexEscape(pos, after)
			if utf16.IsSurrogate(r) && strings.HasPrefix(s, `\u`) {
				var low rune
				low, s = hexEscape(pos, s[1:])
				r = utf16.DecodeRune(r, low)
			}
			out.WriteRune(r)
		} else if after[0] != '\n' {
			out.WriteByte('\\')
			s = after
		}
	}
}

// hexEscape reads xHH, uHHHH or UHHHHHHHH.
func hexEscape(pos Pos, s string) (r rune, rest string) {
	digits := 2 << strings.IndexByte("xuU", s[0])
	code, err := strconv.ParseUint(s[1:min(len(s), 1+digits)], 16, 32)
	if err != nil || len(s) <= digits || code > utf8.MaxRune {
		fail(pos, `truncated \%c%s escape`, s[0], strings.Repeat("X", digits))
	}
	return rune(code), s[1+digits:]
}
