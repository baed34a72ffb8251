package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"muster/internal/base/diag"
)

// JSONError is a syntax error, worded as Python's is.
type JSONError struct {
	Msg               string
	Line, Col, Offset int
}

func (e *JSONError) Error() string {
	return fmt.Sprintf("%s: line %d column %d (char %d)", e.Msg, e.Line, e.Col, e.Offset)
}

// ParseJSON reads text as Python's json.loads does: keys keep their order, integers have any size, and NaN is a number.
func ParseJSON(text string) (Value, error) {
	return (&jsonParser{text: text}).document()
}

// ParseJSONSource is ParseJSON for a user's file: strings and containers get their positions, and strings get marks.
func ParseJSONSource(src *diag.Source, marks Marks) (Value, error) {
	return (&jsonParser{text: src.Text, marks: marks, pos: diag.Pos{Src: src, Line: 1, Col: 1}}).document()
}

type jsonParser struct {
	text  string
	at    int
	marks Marks
	// pos is the position of the offset counted, when the text is a file.
	pos     diag.Pos
	counted int
}

func (p *jsonParser) document() (Value, error) {
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.at < len(p.text) {
		return nil, p.fail("Extra data")
	}
	return v, nil
}

func (p *jsonParser) fail(msg string) error {
	before := p.text[:p.at]
	return &JSONError{
		Msg:    msg,
		Line:   strings.Count(before, "\n") + 1,
		Col:    utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
		Offset: utf8.RuneCountInString(before),
	}
}

func (p *jsonParser) here() diag.Pos {
	for ; p.pos.IsValid() && p.counted < p.at; p.counted++ {
		if c := p.text[p.counted]; c == '\n' {
			p.pos.Line, p.pos.Col = p.pos.Line+1, 1
		} else if utf8.RuneStart(c) {
			p.pos.Col++
		}
	}
	return p.pos
}

// skipSpace returns the next other byte, or 0 at the end.
func (p *jsonParser) skipSpace() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) take(word string) bool {
	found := strings.HasPrefix(p.text[p.at:], word)
	if found {
		p.at += len(word)
	}
	return found
}

func (p *jsonParser) value(depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, p.fail(fmt.Sprintf("Nested more than %d levels deep", MaxDepth))
	}
	switch c := p.skipSpace(); {
	case c == '"':
		return p.string()
	case c == '[':
		list := &List{Pos: p.here()}
		return list, p.items(']', func() error {
			item, err := p.value(depth + 1)
			list.items = append(list.items, item)
			return err
		})
	case c == '{':
		dict := &Dict{Pos: p.here()}
		return dict, p.items('}', func() error { return p.member(dict, depth) })
	case p.take("null"):
		return None, nil
	case p.take("true"):
		return Bool(true), nil
	case p.take("false"):
		return Bool(false), nil
	case p.take("NaN"):
		return Float(math.NaN()), nil
	case p.take("Infinity"):
		return Float(math.Inf(1)), nil
	case p.take("-Infinity"):
		return Float(math.Inf(-1)), nil
	}
	return p.number()
}

func (p *jsonParser) items(closing byte, item func() error) error {
	p.at++
	for first := true; p.skipSpace() != closing; first = false {
		if !first && !p.take(",") {
			return p.fail("Expecting ',' delimiter")
		}
		if err := item(); err != nil {
			return err
		}
	}
	p.at++
	return nil
}

func (p *jsonParser) member(dict *Dict, depth int) error {
	if p.skipSpace() != '"' {
		return p.fail("Expecting property name enclosed in double quotes")
	}
	key, err := p.string()
	if err != nil {
		return err
	}
	if p.skipSpace(); !p.take(":") {
		return p.fail("Expecting ':' delimiter")
	}
	v, err := p.value(depth + 1)
	dict.SetKey(key, v)
	return err
}

// digitsEnd returns the offset after the digits that start at from.
func (p *jsonParser) digitsEnd(from int) int {
	for from < len(p.text) && p.text[from] >= '0' && p.text[from] <= '9' {
		from++
	}
	return from
}

// takeDigitsAfter takes one of the prefixes, provided that digits follow it, and the digits.
func (p *jsonParser) takeDigitsAfter(prefixes ...string) bool {
	for _, prefix := range prefixes {
		from := p.at + len(prefix)
		if end := p.digitsEnd(from); end > from && p.text[p.at:from] == prefix {
			p.at = end
			return true
		}
	}
	return false
}

func (p *jsonParser) number() (Value, error) {
	start := p.at
	if !p.take("0") && !p.take("-0") && !p.takeDigitsAfter("", "-") {
		return nil, p.fail("Expecting value")
	}
	fraction := p.takeDigitsAfter(".")
	exponent := p.takeDigitsAfter("e", "e+", "e-", "E", "E+", "E-")
	text := p.text[start:p.at]
	if fraction || exponent {
		f, _ := strconv.ParseFloat(text, 64) // out of range gives infinity, as in Python
		return Float(f), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n), nil
	}
	if len(text) > MaxDigits {
		return nil, p.fail(fmt.Sprintf("Integer has more than %d digits", MaxDigits))
	}
	n, _ := new(big.Int).SetString(text, 10)
	return BigInt{n}, nil
}

// MaxDigits is the longest integer that is read from text, as in Python.
const MaxDigits = 4300

func (p *jsonParser) string() (Str, error) {
	s := Str{Marks: p.marks}
	if p.pos.IsValid() {
		s.origin = &origin{pos: p.here()}
	}
	opening := p.at
	var unescaped strings.Builder
	var character [utf8.UTFMax]byte
	p.at++
	for run := p.at; p.at < len(p.text); {
		switch c := p.text[p.at]; {
		case c == '"':
			if s.S = p.text[run:p.at]; unescaped.Len() > 0 {
				unescaped.WriteString(s.S)
				s.S = unescaped.String()
			}
			p.at++
			return s, nil
		case c < ' ':
			return s, p.fail("Invalid control character at")
		case c == '\\' && p.at+1 < len(p.text):
			if unescaped.Len() == 0 {
				unescaped.Grow(quotedLength(p.text[run:]))
			}
			unescaped.WriteString(p.text[run:p.at])
			meant, err := p.escape(character[:0])
			if err != nil {
				return s, err
			}
			unescaped.Write(meant)
			run = p.at
		default:
			p.at++
		}
	}
	p.at = opening
	return s, p.fail("Unterminated string starting at")
}

// quotedLength returns how far the closing quote is.
func quotedLength(text string) (length int) {
	for ; length < len(text) && text[length] != '"'; length++ {
		if text[length] == '\\' {
			length++
		}
	}
	return length
}

func (p *jsonParser) escape(out []byte) ([]byte, error) {
	if i := strings.IndexByte(`"\/bfnrt`, p.text[p.at+1]); i >= 0 {
		p.at += 2
		return append(out, "\"\\/\b\f\n\r\t"[i]), nil
	}
	r, ok := p.codeUnit()
	if !ok {
		return nil, p.fail(`Invalid \escape`)
	}
	p.at += 6
	if low, ok := p.codeUnit(); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		r = utf16.DecodeRune(r, low)
		p.at += 6
	} else if r >= 0xdc80 && r <= 0xdcff { // a raw byte, as Python's surrogateescape writes it
		return append(out, byte(r)), nil
	}
	return utf8.AppendRune(out, r), nil
}

func (p *jsonParser) codeUnit() (rune, bool) {
	digits, ok := strings.CutPrefix(p.text[p.at:], `\u`)
	if !ok || len(digits) < 4 {
		return 0, false
	}
	n, err := strconv.ParseUint(digits[:4], 16, 16)
	return rune(n), err == nil
}
