package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxDepth is how deeply data may nest.
const MaxDepth = 200

// Text is Python's str(). A value of another package prints itself through fmt.Stringer.
func Text(v Value) string {
	switch v := v.(type) {
	case Str:
		return v.S
	case Time:
		return v.ISO(" ")
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// Repr is Python's repr().
func Repr(v Value) string { return string(appendRepr(nil, v, nil)) }

// appendRepr is given the containers it is inside, since a template can put a list into itself.
func appendRepr(out []byte, v Value, inside []Value) []byte {
	switch v := v.(type) {
	case nil, NoneType:
		return append(out, "None"...)
	case Bool:
		if v {
			return append(out, "True"...)
		}
		return append(out, "False"...)
	case Int:
		return strconv.AppendInt(out, int64(v), 10)
	case Float:
		return append(out, formatFloat(float64(v))...)
	case Str:
		if v.Marks.Has(Bytes) {
			return appendQuoted(append(out, 'b'), v.S, true)
		}
		return appendQuoted(out, v.S, false)
	case Time:
		return append(out, v.repr()...)
	case *List:
		return appendList(out, v, inside)
	case *Dict:
		return appendDict(out, v, inside)
	case interface{ Repr() string }:
		return append(out, v.Repr()...)
	case fmt.Stringer:
		return append(out, v.String()...)
	}
	return append(out, "<"+v.TypeName()+">"...)
}

func isInside(container Value, inside []Value) bool {
	for _, outer := range inside {
		if outer == container {
			return true
		}
	}
	return len(inside) > MaxDepth
}

func appendList(out []byte, list *List, inside []Value) []byte {
	if isInside(list, inside) {
		return append(out, "[...]"...)
	}
	opening, closing := "[", "]"
	if list.Tuple {
		opening, closing = "(", ")"
		if list.Len() == 1 {
			closing = ",)"
		}
	}
	class, fields := list.Record.Describe()
	out, inside = append(append(out, class...), opening...), append(inside, list)
	for i, item := range list.Items() {
		if i > 0 {
			out = append(out, ", "...)
		}
		if i < len(fields) {
			out = append(append(out, fields[i]...), '=')
		}
		out = appendRepr(out, item, inside)
	}
	return append(out, closing...)
}

func appendDict(out []byte, dict *Dict, inside []Value) []byte {
	if isInside(dict, inside) {
		return append(out, "{...}"...)
	}
	out, inside = append(out, '{'), append(inside, dict)
	separator := ""
	for key, item := range dict.All() {
		out = appendRepr(append(out, separator...), key, inside)
		out = appendRepr(append(out, ": "...), item, inside)
		separator = ", "
	}
	return append(out, '}')
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func appendQuoted(out []byte, s string, byByte bool) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	out = append(out, byte(quote))
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case byByte && r >= utf8.RuneSelf:
			out, size = fmt.Appendf(out, `\x%02x`, s[i]), 1
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\udc%02x`, s[i])
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case unicode.IsPrint(r):
			out = utf8.AppendRune(out, r)
		case r < 0x100:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r < 0x10000:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
		i += size
	}
	return append(out, byte(quote))
}

// ISO is Python's isoformat(separator).
func (t Time) ISO(separator string) string {
	text := t.T.Format("2006-01-02")
	if t.DateOnly {
		return text
	}
	text += separator + t.T.Format("15:04:05")
	if t.T.Nanosecond() >= 1000 {
		text += t.T.Format(".000000")
	}
	if t.Zoned {
		text += t.T.Format("-07:00")
	}
	return text
}

func (t Time) repr() string {
	text := fmt.Sprintf("datetime.%s(%d, %d, %d", t.TypeName(), t.T.Year(), t.T.Month(), t.T.Day())
	if t.DateOnly {
		return text + ")"
	}
	text += fmt.Sprintf(", %d, %d", t.T.Hour(), t.T.Minute())
	if micro := t.T.Nanosecond() / 1000; micro != 0 {
		text += fmt.Sprintf(", %d, %d", t.T.Second(), micro)
	} else if t.T.Second() != 0 {
		text += fmt.Sprintf(", %d", t.T.Second())
	}
	if _, offset := t.T.Zone(); t.Zoned {
		text += ", tzinfo=" + ZoneRepr(offset)
	}
	return text + ")"
}

// ZoneRepr is the repr() of a timezone, which is some seconds east of UTC.
func ZoneRepr(offset int) string {
	switch {
	case offset == 0:
		return "datetime.timezone.utc"
	case offset < 0:
		return fmt.Sprintf("datetime.timezone(datetime.timedelta(days=-1, seconds=%d))", offset+24*60*60)
	}
	return fmt.Sprintf("datetime.timezone(datetime.timedelta(seconds=%d))", offset)
}
