package jmespath

import (
	"fmt"
	"strconv"
	"strings"

	"muster/internal/base/value"
)

// The kind of any other token is its own text.
const (
	name       = "name"
	quotedName = "quoted name"
	literal    = "literal"
	number     = "number"
	end        = "end of expression"
)

type token struct {
	kind   string
	text   string
	value  value.Value
	column int
}

func syntaxError(column int, format string, args ...any) error {
	return fmt.Errorf("invalid JMESPath expression: %s at column %d", fmt.Sprintf(format, args...), column)
}

func tokenize(src string) ([]token, error) {
	var tokens []token
	for rest := src; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		column := len(src) - len(rest)
		if rest == "" {
			return append(tokens, token{kind: end, column: column}), nil
		}
		t, size, err := nextToken(rest)
		if err != nil {
			return nil, syntaxError(column, "%v", err)
		}
		t.column = column
		tokens, rest = append(tokens, t), rest[size:]
	}
}

func nextToken(s string) (token, int, error) {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	span := func(set string) string { return s[:len(s)-len(strings.TrimLeft(s[1:], set))] }
	switch first := s[:1]; {
	case strings.Contains(letters, first):
		word := span(letters + digits)
		return token{kind: name, text: word}, len(word), nil
	case strings.Contains(digits+"-", first):
		word := span(digits)
		n, err := strconv.Atoi(word)
		if err != nil {
			return token{}, 0, fmt.Errorf("bad number %q", word)
		}
		return token{kind: number, value: value.Int(n)}, len(word), nil
	case strings.Contains("'\"`", first):
		return quotedToken(s)
	}
	for sign := range strings.FieldsSeq("[] [? || && == != <= >= . * [ ] { } ( ) , : @ | & ! < >") {
		if strings.HasPrefix(s, sign) {
			return token{kind: sign}, len(sign), nil
		}
	}
	return token{}, 0, fmt.Errorf("unknown token %q", []rune(s)[0])
}

func quotedToken(s string) (token, int, error) {
	quote, size := s[:1], 1
	for ; size < len(s) && s[size] != s[0]; size++ {
		if s[size] == '\\' {
			size++
		}
	}
	if size >= len(s) {
		return token{}, 0, fmt.Errorf("unclosed %s", quote)
	}
	size++
	body := strings.ReplaceAll(s[1:size-1], `\`+quote, quote)
	switch quote {
	case "'":
		return token{kind: literal, value: value.String(body)}, size, nil
	case `"`:
		v, err := value.ParseJSON(s[:size])
		return token{kind: quotedName, text: value.Text(v)}, size, err
	}
	v, err := value.ParseJSON(body)
	if err != nil {
		// The Python library still takes the old form, a string without its quotes.
		v, err = value.ParseJSON(`"` + strings.TrimLeft(body, " \t\r\n") + `"`)
	}
	return token{kind: literal, value: v}, size, err
}
