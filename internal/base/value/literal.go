package value

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseLiteral is Python's ast.literal_eval. A set becomes a list, and bytes a string.
func ParseLiteral(text string) (Value, bool) { return (&literalParser{rest: text}).parse() }

// ParseMixedLiteral is ParseLiteral that also knows JSON's true, false and null.
func ParseMixedLiteral(text string) (Value, bool) {
	return (&literalParser{rest: text, json: true}).parse()
}

func (p *literalParser) parse() (Value, bool) {
	v := p.expressions("", 0)
	return v, v != nil
}

// literalParser's methods return nil for text that is no literal.
type literalParser struct {
	rest string
	json bool
}

func (p *literalParser) skip() {
	for p.rest = strings.TrimLeft(p.rest, " \t\r\n"); strings.HasPrefix(p.rest, "#"); {
		_, p.rest, _ = strings.Cut(p.rest, "\n")
		p.rest = strings.TrimLeft(p.rest, " \t\r\n")
	}
}

// take consumes a token; "" stands for the end of the text.
func (p *literalParser) take(token string) (found bool) {
	if p.skip(); token == "" {
		return p.rest == ""
	}
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// items calls item for each entry up to the closing token, and reports whether there was a comma.
func (p *literalParser) items(closing string, item func() bool) (comma, ok bool) {
	for !p.take(closing) {
		if !item() {
			return false, false
		}
		if !p.take(",") {
			return comma, p.take(closing)
		}
		comma = true
	}
	return comma, true
}

// expressions parses a list, a tuple or one value.
func (p *literalParser) expressions(closing string, depth int) Value {
	list := &List{Tuple: closing != "]"}
	comma, ok := p.items(closing, func() bool {
		list.items = append(list.items, p.value(depth))
		return list.items[len(list.items)-1] != nil
	})
	switch {
	case !ok || closing == "" && list.Len() == 0:
		return nil
	case list.Tuple && list.Len() == 1 && !comma:
		return list.items[0]
	}
	return list
}

func (p *literalParser) value(depth int) Value {
	switch {
	case depth > MaxDepth:
		return nil
	case p.take("["):
		return p.expressions("]", depth+1)
	case p.take("("):
		return p.expressions(")", depth+1)
	case p.take("{"):
		return p.braces(depth + 1)
	case p.take("True"), p.json && p.take("true"):
		return Bool(true)
	case p.take("False"), p.json && p.take("false"):
		return Bool(false)
	case p.take("None"), p.json && p.take("null"):
		return None
	case p.quoteAt() >= 0:
		return p.strings()
	case p.take("-"):
		return p.number("-")
	}
	p.take("+")
	return p.number("")
}

func (p *literalParser) braces(depth int) Value {
	dict, pairs, members := NewDict(), 0, 0
	_, ok := p.items("}", func() bool {
		key, v := p.value(depth), None
		if list, isList := key.(*List); key == nil || isList && !list.Tuple || key.TypeName() == "dict" {
			return false
		}
		if p.take(":") {
			pairs, v = pairs+1, p.value(depth)
		} else {
			members++
		}
		dict.SetKey(key, v)
		return v != nil
	})
	switch {
	case !ok || pairs > 0 && members > 0:
		return nil
	case members > 0:
		return NewList(dict.Keys()...)
	}
	return dict
}

func (p *literalParser) number(sign string) Value {
	p.skip()
	end := strings.IndexAny(p.rest+",", ",:)]}# \t\r\n")
	word := strings.ToLower(p.rest[:end])
	if p.rest = p.rest[end:]; word == "" || len(word) > MaxDigits || !strings.Contains("0123456789.", word[:1]) {
		return nil
	}
	if !strings.HasPrefix(word, "0x") && strings.ContainsAny(word, ".e") {
		if f, err := strconv.ParseFloat(sign+word, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return Float(f)
		}
		return nil
	}
	if word[0] == '0' && strings.Trim(word, "0_") != "" && !strings.Contains("xob", word[1:2]) {
		return nil // 0644 is no number in Python 3
	}
	if n, ok := new(big.Int).SetString(sign+word, 0); ok {
		return Integer(n)
	}
	return nil
}

// quoteAt returns the length of the prefix of the string that comes next, or -1 when none does.
func (p *literalParser) quoteAt() int {
	p.skip()
	if i := strings.IndexAny(p.rest[:min(len(p.rest), 3)], `'"`); i >= 0 {
		switch strings.ToLower(p.rest[:i]) {
		case "", "r", "u", "b", "rb", "br":
			return i
		}
	}
	return -1
}

// strings joins adjacent string literals.
func (p *literalParser) strings() Value {
	var out []byte
	for at := p.quoteAt(); at >= 0; at = p.quoteAt() {
		raw, quote := strings.ContainsAny(p.rest[:at], "rR"), p.rest[at:at+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.rest[at:], triple) {
			quote = triple
		}
		for p.rest = p.rest[at+len(quote):]; !strings.HasPrefix(p.rest, quote); {
			switch {
			case len(p.rest) < 2 || p.rest[0] == '\n' && len(quote) == 1:
				return nil
			case p.rest[0] != '\\':
				out, p.rest = append(out, p.rest[0]), p.rest[1:]
			case raw:
				out, p.rest = append(out, p.rest[:2]...), p.rest[2:]
			default:
				text, ok := p.escape()
				if out = append(out, text...); !ok {
					return nil
				}
			}
		}
		p.rest = p.rest[len(quote):]
	}
	return String(string(out))
}

func (p *literalParser) escape() (string, bool) {
	letter, after := p.rest[1], p.rest[2:]
	var digits string
	base := 16
	if i := strings.IndexByte("abfnrtv\\'\"", letter); i >= 0 {
		p.rest = after
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], true
	} else if i := strings.IndexByte("xuU", letter); i >= 0 {
		if len(after) < 2<<i {
			return "", false
		}
		digits, p.rest = after[:2<<i], after[2<<i:]
	} else if octal := len(p.rest) - 1 - len(strings.TrimLeft(p.rest[1:], "01234567")); octal > 0 {
		digits, base, p.rest = p.rest[1:1+min(octal, 3)], 8, p.rest[1+min(octal, 3):]
	} else {
		unknown := strings.TrimSuffix(p.rest[:2], "\\\n")
		p.rest = after
		return unknown, true
	}
	code, err := strconv.ParseUint(digits, base, 31)
	return string(rune(code)), err == nil && code <= utf8.MaxRune
}
