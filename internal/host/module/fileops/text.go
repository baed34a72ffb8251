package fileops

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/host/module"
)

// Codec is a text encoding. The zero Codec is UTF-8, and passes bytes that are not valid through unchanged.
type Codec struct {
	// limit is the first character that a one-byte encoding lacks.
	limit rune
}

// CodecNamed returns the encoding that Python knows by name, and leaves the rarer ones to Python.
func CodecNamed(name string) (Codec, error) {
	switch strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "") {
	case "utf8":
		return Codec{}, nil
	case "latin1", "iso88591":
		return Codec{0x100}, nil
	case "ascii", "usascii":
		return Codec{0x80}, nil
	}
	return Codec{}, module.UsePython("the encoding " + name)
}

// Valid reports whether data is text in this encoding.
func (c Codec) Valid(data []byte) bool {
	if c.limit == 0 {
		return utf8.Valid(data)
	}
	return !slices.ContainsFunc(data, func(b byte) bool { return rune(b) >= c.limit })
}

// Decode returns data as text.
func (c Codec) Decode(data []byte) string {
	if c.limit == 0 {
		return string(data)
	}
	text := make([]rune, len(data))
	for i, b := range data {
		text[i] = rune(b)
	}
	return string(text)
}

// Encode returns text as bytes.
func (c Codec) Encode(text string) (string, error) {
	if c.limit == 0 {
		return text, nil
	}
	data := make([]byte, 0, len(text))
	for _, r := range text {
		if r >= c.limit {
			return "", fmt.Errorf("the file's encoding cannot hold the character %q", r)
		}
		data = append(data, byte(r))
	}
	return string(data), nil
}

// UnixNewlines ends every line with \n, as Python does when it reads a file as text.
func UnixNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
