package py

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

// IsBytes reports whether v is Python's bytes, and not text.
func IsBytes(v value.Value) bool {
	s, _ := v.(value.Str)
	return s.Marks.Has(value.Bytes)
}

func newBytes(data string) value.Str { return value.String(data).Marked(value.Bytes) }

func bytesMethod(name string) textMethod {
	switch name {
	case "decode":
		return bytesDecode
	case "hex":
		return bytesHex
	case "fromhex":
		return bytesFromHex
	case "maketrans":
		return bytesMakeTrans
	case "translate":
		return bytesTranslate
	case "encode", "format", "format_map", "casefold", "isdecimal", "isnumeric", "isidentifier", "isprintable":
		return nil
	case "isascii":
		return strMethod(name)
	}
	if ofText := strMethod(name); ofText != nil {
		return byByte(name, ofText)
	}
	return nil
}

// opaque is where the bytes that are not to be read as characters wait, among those for private use.
const opaque = 0xe000

// byByte runs a method of str on one character for each byte. Only ASCII's letters, digits and white space count as such.
func byByte(name string, ofText textMethod) textMethod {
	widen := func(s value.Str) value.Str {
		runes := make([]rune, len(s.S))
		for i, b := range []byte(s.S) {
			if runes[i] = rune(b); b >= utf8.RuneSelf || 0x1c <= b && b <= 0x1f || name == "splitlines" && (b == '\v' || b == '\f') {
				runes[i] += opaque
			}
		}
		return value.String(string(runes))
	}
	narrow := func(s value.Str) value.Str {
		var data []byte
		for _, r := range s.S {
			data = append(data, byte(r%opaque))
		}
		return newBytes(string(data))
	}
	searches := slices.Contains([]string{"find", "rfind", "index", "rindex", "count"}, name)
	return func(s value.Str, args Args) (value.Value, error) {
		widened := Args{Named: value.MapStrings(args.Named.Copy(), widen).(*value.Dict)}
		for i, arg := range args.Pos {
			if n, ok := arg.(value.Int); ok && searches && i == 0 {
				if n < 0 || n > 255 {
					return nil, errByteRange
				}
				arg = newBytes(string([]byte{byte(n)}))
			}
			widened.Pos = append(widened.Pos, value.MapStrings(arg, widen))
		}
		result, err := ofText(widen(s), widened)
		return value.MapStrings(result, narrow), err
	}
}

var errByteRange = errors.New("byte must be in range(0, 256)")

func bytesHex(s value.Str, args Args) (value.Value, error) {
	separator, size := "", 1
	if err := args.Bind("sep?", &separator, "bytes_per_sep?", &size); err != nil {
		return nil, err
	}
	if len(separator) > 1 {
		return nil, errors.New("sep must be length 1.")
	}
	if len(s.S) > MaxText/3 {
		return nil, ErrTooMuchText
	}
	var out []byte
	for i := range len(s.S) {
		// Groups are counted from the right, or with a negative size from the left.
		if i > 0 && (size > 0 && (len(s.S)-i)%size == 0 || size < 0 && i%size == 0) {
			out = append(out, separator...)
		}
		out = hex.AppendEncode(out, []byte{s.S[i]})
	}
	return value.String(string(out)), nil
}

func bytesFromHex(_ value.Str, args Args) (value.Value, error) {
	var text string
	if err := bindText(args, 1, "string", &text); err != nil {
		return nil, err
	}
	var data []byte
	for digits := range strings.FieldsSeq(text) {
		var err error
		if data, err = hex.AppendDecode(data, []byte(digits)); err != nil {
			return nil, errors.New("the text must be pairs of hexadecimal digits")
		}
	}
	return newBytes(string(data)), nil
}

func bytesMakeTrans(_ value.Str, args Args) (value.Value, error) {
	var from, to string
	if err := bindText(args, 2, "frm", &from, "to", &to); err != nil {
		return nil, err
	}
	if len(from) != len(to) {
		return nil, errors.New("maketrans arguments must have same length")
	}
	var table [256]byte
	for i := range table {
		table[i] = byte(i)
	}
	for i := range len(from) {
		table[from[i]] = to[i]
	}
	return newBytes(string(table[:])), nil
}

func bytesTranslate(s value.Str, args Args) (value.Value, error) {
	var given value.Value
	var dropped string
	if err := bindText(args, 2, "table", &given, "delete?", &dropped); err != nil {
		return nil, err
	}
	table, changes := value.AsString(given)
	if changes && len(table) != 256 {
		return nil, fmt.Errorf("translation table must be 256 characters long, not %d", len(table))
	}
	var data []byte
	for _, b := range []byte(s.S) {
		if strings.IndexByte(dropped, b) >= 0 {
			continue
		}
		if changes {
			b = table[b]
		}
		data = append(data, b)
	}
	return newBytes(string(data)), nil
}
