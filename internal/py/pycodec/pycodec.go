// Package pycodec converts text to and from the commonest of Python's encodings.
package pycodec

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// Codec is an encoding. The zero value is UTF-8, which passes any bytes through.
type Codec struct {
	name string
	// limit is the first character that a one-byte encoding lacks.
	limit rune
	page  *charmap.Charmap
	order byteOrder
	bom   bool
	// wide is set for UTF-32.
	wide bool
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

const bom = "\ufeff"

// Named returns an encoding. It fails for one that only Python has.
func Named(name string) (Codec, error) {
	switch canonical(name) {
	case "", "utf8", "utf", "u8":
		return Codec{}, nil
	case "utf8sig":
		return Codec{bom: true}, nil
	case "ascii", "usascii":
		return Codec{name: name, limit: 0x80}, nil
	case "latin1", "latin", "l1", "iso88591":
		return Codec{name: name, limit: 0x100}, nil
	case "utf16":
		return Codec{name: name, order: binary.LittleEndian, bom: true}, nil
	case "utf16le":
		return Codec{name: name, order: binary.LittleEndian}, nil
	case "utf16be":
		return Codec{name: name, order: binary.BigEndian}, nil
	case "utf32":
		return Codec{name: name, order: binary.LittleEndian, bom: true, wide: true}, nil
	case "utf32le":
		return Codec{name: name, order: binary.LittleEndian, wide: true}, nil
	case "utf32be":
		return Codec{name: name, order: binary.BigEndian, wide: true}, nil
	}
	for _, candidate := range charmap.All {
		if page, ok := candidate.(*charmap.Charmap); ok && canonical(page.String()) == canonical(name) {
			return Codec{name: name, page: page}, nil
		}
	}
	return Codec{}, fmt.Errorf("the encoding %s is not built in", name)
}

// canonical makes the spellings of a name alike: windows-1252 is cp1252, and "IBM Code Page 437" is cp437.
func canonical(name string) string {
	return strings.NewReplacer("ibm code page", "cp", "windows code page", "cp", "windows", "cp", "ibm", "cp", "-", "", "_", "", " ", "").
		Replace(strings.ToLower(name))
}

// narrow returns a character's byte in a one-byte encoding.
func (c Codec) narrow(r rune) (byte, bool) {
	if c.page != nil {
		return c.page.EncodeRune(r)
	}
	return byte(r), r < c.limit
}

// Has reports whether the encoding can hold a character.
func (c Codec) Has(r rune) bool {
	_, fits := c.narrow(r)
	return fits || c.limit == 0 && c.page == nil
}

// Encode returns the bytes of text.
func (c Codec) Encode(text string) ([]byte, error) {
	if c.bom {
		text = bom + text
	}
	var data []byte
	switch {
	case c.wide:
		for _, r := range text {
			data = c.order.AppendUint32(data, uint32(r))
		}
	case c.order != nil:
		for _, unit := range utf16.Encode([]rune(text)) {
			data = c.order.AppendUint16(data, unit)
		}
	case c.limit != 0 || c.page != nil:
		for _, r := range text {
			b, ok := c.narrow(r)
			if !ok {
				return nil, fmt.Errorf("'%s' codec can't encode character in position %d", c.name, len(data))
			}
			data = append(data, b)
		}
	default:
		data = []byte(text)
	}
	return data, nil
}

// Decode returns the text in data.
func (c Codec) Decode(data string) (string, error) {
	switch {
	case c.wide && len(data)%4 != 0, c.order != nil && len(data)%2 != 0:
		return "", fmt.Errorf("'%s' codec can't decode: truncated data", c.name)
	case c.wide:
		if c.bom && strings.HasPrefix(data, "\x00\x00\xfe\xff") {
			c.order = binary.BigEndian
		}
		runes := make([]rune, len(data)/4)
		for i := range runes {
			runes[i] = rune(c.order.Uint32([]byte(data[4*i : 4*i+4])))
		}
		data = string(runes)
	case c.order != nil:
		if c.bom && strings.HasPrefix(data, "\xfe\xff") {
			c.order = binary.BigEndian
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = c.order.Uint16([]byte(data[2*i : 2*i+2]))
		}
		data = string(utf16.Decode(units))
	case c.page != nil:
		return c.page.NewDecoder().String(data)
	case c.limit != 0:
		var text []byte
		for i, b := range []byte(data) {
			if rune(b) >= c.limit {
				text = append(text, data[i])
			} else {
				text = append(text, string(rune(b))...)
			}
		}
		data = string(text)
	}
	if c.bom {
		data = strings.TrimPrefix(data, bom)
	}
	return data, nil
}
