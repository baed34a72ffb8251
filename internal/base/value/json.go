package value

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONOptions are those of Python's json.dumps. The zero value writes one line and keeps non-ASCII text.
type JSONOptions struct {
	// Indent above zero puts each item on its own line.
	Indent int
	// Lines puts each item on its own line even when Indent is zero.
	Lines    bool
	SortKeys bool
	// ASCII escapes every other character.
	ASCII bool
	// ItemSeparator and KeySeparator replace ", " (or "," between lines) and ": ".
	ItemSeparator, KeySeparator string
	// Default converts a value that JSON has no form for. Without it, one is an error.
	Default func(Value) (Value, error)
}

// JSON writes v as Python's json.dumps does. Dates become ISO text, and vault values Ansible's `__ansible_vault` object.
func JSON(v Value, options JSONOptions) (string, error) {
	w := newJSONWriter(options)
	if err := w.value(v, 0); err != nil {
		return "", err
	}
	return string(w.out), nil
}

// WriteJSON is JSON that hands the text over as it grows, in pieces of whole characters. An error may follow some.
// Each piece is overwritten by the next.
func WriteJSON(v Value, options JSONOptions, write func(piece []byte)) error {
	w := newJSONWriter(options)
	w.write = write
	err := w.value(v, 0)
	if err == nil {
		write(w.out)
	}
	return err
}

func newJSONWriter(options JSONOptions) jsonWriter {
	w := jsonWriter{JSONOptions: options}
	w.Lines = w.Lines || w.Indent > 0
	w.KeySeparator = cmp.Or(w.KeySeparator, ": ")
	if w.Lines {
		w.ItemSeparator = cmp.Or(w.ItemSeparator, ",")
	}
	w.ItemSeparator = cmp.Or(w.ItemSeparator, ", ")
	return w
}

type jsonWriter struct {
	JSONOptions
	out   []byte
	write func([]byte)
}

// jsonPiece is about how much WriteJSON holds.
const jsonPiece = 64 << 10

// drained returns out, emptied if it was long enough to be written.
func (w *jsonWriter) drained(out []byte) []byte {
	if len(out) < jsonPiece || w.write == nil {
		return out
	}
	w.write(out)
	return out[:0]
}

func (w *jsonWriter) value(v Value, depth int) error {
	if depth > MaxDepth {
		return errors.New("Circular reference detected")
	}
	if text, ok := jsonScalar(v); ok {
		w.out = append(w.out, text...)
		return nil
	}
	switch v := v.(type) {
	case Str:
		w.quote(v.S)
	case Time:
		w.quote(v.ISO("T"))
	case Vaulted:
		return w.dict(NewDict().Set("__ansible_vault", String(v.Ciphertext)), depth)
	case *List:
		return w.container('[', ']', v.Len(), depth, func(i int) error { return w.value(v.At(i), depth+1) })
	case *Dict:
		return w.dict(v, depth)
	case *Undefined:
		return v.Err
	default:
		if w.Default == nil {
			return fmt.Errorf("Object of type %s is not JSON serializable", v.TypeName())
		}
		converted, err := w.Default(v)
		if err != nil {
			return err
		}
		return w.value(converted, depth+1)
	}
	return nil
}

// jsonScalar spells the values that are written without quotes.
func jsonScalar(v Value) (string, bool) {
	switch v := v.(type) {
	case nil, NoneType:
		return "null", true
	case Bool:
		if v {
			return "true", true
		}
		return "false", true
	case Int, BigInt:
		return Repr(v), true
	case Float:
		switch f := float64(v); {
		case math.IsNaN(f):
			return "NaN", true
		case math.IsInf(f, 1):
			return "Infinity", true
		case math.IsInf(f, -1):
			return "-Infinity", true
		}
		return Repr(v), true
	}
	return "", false
}

func (w *jsonWriter) dict(dict *Dict, depth int) error {
	entries := make([]entry, 0, dict.Len())
	for key, v := range dict.All() {
		name, ok := jsonScalar(key)
		if !ok {
			name = Text(key)
		}
		entries = append(entries, entry{name, key, v})
	}
	if w.SortKeys {
		slices.SortStableFunc(entries, func(a, b entry) int {
			if order, err := Compare(a.key, b.key); err == nil {
				return order
			}
			return cmp.Compare(a.name, b.name)
		})
	}
	return w.container('{', '}', len(entries), depth, func(i int) error {
		w.quote(entries[i].name)
		w.out = append(w.out, w.KeySeparator...)
		return w.value(entries[i].value, depth+1)
	})
}

func (w *jsonWriter) container(opening, closing byte, size, depth int, item func(int) error) error {
	w.out = append(w.out, opening)
	for i := range size {
		if i > 0 {
			w.out = append(w.out, w.ItemSeparator...)
		}
		w.out = w.drained(w.out)
		w.newline(depth + 1)
		if err := item(i); err != nil {
			return err
		}
	}
	if size > 0 {
		w.newline(depth)
	}
	w.out = append(w.out, closing)
	return nil
}

func (w *jsonWriter) newline(depth int) {
	if w.Lines {
		w.out = append(w.out, '\n')
		for range depth * w.Indent {
			w.out = append(w.out, ' ')
		}
	}
}

func (w *jsonWriter) quote(s string) {
	out := append(w.out, '"')
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= '\b' && r <= '\r' && r != '\v':
			out = append(out, '\\', "btn?fr"[r-'\b'])
		case r == utf8.RuneError && size == 1: // as Python's surrogateescape
			out = fmt.Appendf(out, `\udc%02x`, s[i])
		case r > 0xffff && w.ASCII:
			high, low := utf16.EncodeRune(r)
			out = fmt.Appendf(out, `\u%04x\u%04x`, high, low)
		case r < ' ' || r > '~' && w.ASCII:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[i:i+size]...)
		}
		out, i = w.drained(out), i+size
	}
	w.out = append(out, '"')
}
