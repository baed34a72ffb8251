package py

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"muster/internal/base/value"
	"muster/internal/py/pycodec"
)

// recoding is the arguments of encode or decode.
type recoding struct{ encoding, onError string }

func bindRecoding(s value.Str, args Args) (recoding, error) {
	r := recoding{"utf-8", "strict"}
	if len(s.S) > MaxText/10 {
		return r, ErrTooMuchText
	}
	err := bindText(args, 2, "encoding?", &r.encoding, "errors?", &r.onError)
	r.encoding = strings.ReplaceAll(strings.ToLower(r.encoding), "_", "-")
	return r, err
}

func strEncode(s value.Str, args Args) (value.Value, error) {
	r, err := bindRecoding(s, args)
	if err != nil {
		return nil, err
	}
	data, err := r.encode(s.S)
	return newBytes(data), err
}

func bytesDecode(s value.Str, args Args) (value.Value, error) {
	r, err := bindRecoding(s, args)
	if err != nil {
		return nil, err
	}
	text, err := r.decode(s.S)
	return value.String(text), err
}

func (r recoding) encode(text string) (string, error) {
	switch r.encoding {
	case "unicode-escape":
		return escapeCharacters(text), nil
	case "idna":
		labels := strings.Split(text, ".")
		for i, label := range labels {
			if !isASCII(label) {
				labels[i] = caseFold(label)
			}
		}
		return idna.Punycode.ToASCII(strings.Join(labels, "."))
	}
	codec, err := pycodec.Named(r.encoding)
	if err != nil {
		return "", err
	}
	var fitted strings.Builder
	for rest := text; rest != ""; {
		c, size := utf8.DecodeRuneInString(rest)
		part := rest[:size]
		if !codec.Has(c) {
			if part, err = r.standIn(c, "?"); err != nil {
				return "", fmt.Errorf("'%s' codec can't encode a character: %w", r.encoding, err)
			}
		}
		fitted.WriteString(part)
		rest = rest[size:]
	}
	data, err := codec.Encode(fitted.String())
	return string(data), err
}

func (r recoding) decode(data string) (string, error) {
	switch r.encoding {
	case "unicode-escape":
		return unescapeCharacters(data)
	case "idna":
		return idna.Punycode.ToUnicode(data)
	}
	codec, err := pycodec.Named(r.encoding)
	if err != nil {
		return "", err
	}
	rest, err := codec.Decode(data)
	if err != nil || r.onError == "surrogateescape" {
		return rest, err
	}
	// The codec passes on the bytes that it cannot read.
	var text strings.Builder
	for rest != "" {
		c, size := utf8.DecodeRuneInString(rest)
		part := rest[:size]
		if !codec.Has(c) || !utf8.ValidString(part) {
			if part, err = r.standIn(rune(rest[0]), string(utf8.RuneError)); err != nil {
				return "", fmt.Errorf("'%s' codec can't decode a byte: %w", r.encoding, err)
			}
			size = 1
		}
		text.WriteString(part)
		rest = rest[size:]
	}
	return text.String(), nil
}

// standIn returns what takes the place of a character or a byte that the encoding lacks.
func (r recoding) standIn(c rune, replacement string) (string, error) {
	switch r.onError {
	case "ignore":
		return "", nil
	case "replace":
		return replacement, nil
	case "backslashreplace":
		return escapeCharacters(string(c)), nil
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", c), nil
	case "strict", "surrogateescape", "surrogatepass":
		return "", errors.New("choose another encoding, or pass errors='replace'")
	}
	return "", fmt.Errorf("unknown error handler name '%s'", r.onError)
}

func escapeCharacters(text string) string {
	var out []byte
	for _, c := range text {
		switch i := strings.IndexRune("\\\n\r\t", c); {
		case i >= 0:
			out = append(out, '\\', `\nrt`[i])
		case ' ' <= c && c <= '~':
			out = append(out, byte(c))
		default:
			out = appendCodePoint(out, c)
		}
	}
	return string(out)
}

func appendCodePoint(out []byte, c rune) []byte {
	switch {
	case c < 0x100:
		return fmt.Appendf(out, `\x%02x`, c)
	case c < 0x10000:
		return fmt.Appendf(out, `\u%04x`, c)
	}
	return fmt.Appendf(out, `\U%08x`, c)
}

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\(?:[0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.?)`)
})

// unescapeCharacters reads the data as Latin-1 with Python's backslash escapes.
func unescapeCharacters(data string) (text string, err error) {
	runes := make([]rune, len(data))
	for i, b := range []byte(data) {
		runes[i] = rune(b)
	}
	text = escapeSequence().ReplaceAllStringFunc(string(runes), func(sequence string) string {
		body := sequence[1:]
		if code, fault := strconv.ParseInt(body, 8, 32); fault == nil {
			return string(rune(code))
		}
		switch i := strings.Index(`\'"abfnrtv`, body); {
		case strings.Contains("xuUN", body):
			err = errors.New("'unicodeescape' codec can't decode an escape that is cut short or names a character")
		case body == "\n":
			return ""
		case i >= 0:
			return "\\'\"\a\b\f\n\r\t\v"[i : i+1]
		case len(body) > 2:
			code, _ := strconv.ParseInt(body[1:], 16, 32)
			return string(rune(code))
		}
		return sequence
	})
	return text, err
}
