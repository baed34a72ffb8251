package py

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

// spec is one conversion of % or format(): [[fill]align][sign][#][0][width][grouping][.precision][verb].
type spec struct {
	fill                        string
	align, sign, grouping, verb byte
	alternate                   bool
	width, precision            int
}

// scanner reads a format from the left.
type scanner struct{ rest string }

// oneOf takes the next byte if it is among chars, and otherwise returns 0.
func (s *scanner) oneOf(chars string) byte {
	if s.rest == "" || strings.IndexByte(chars, s.rest[0]) < 0 {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

// number stops growing once it is past any width that is allowed.
func (s *scanner) number() (n int) {
	for digit := s.oneOf("0123456789"); digit != 0; digit = s.oneOf("0123456789") {
		n = min(n*10+int(digit-'0'), MaxText+1)
	}
	return n
}

// Format is Python's format(v, format).
func Format(v value.Value, format string) (string, error) {
	if format == "" {
		return converted(v, 's'), nil
	}
	switch t := v.(type) {
	case value.Time:
		return Strftime(t, format), nil
	case Clock:
		return Strftime(t.on(clockDay()), format), nil
	}
	in, f := scanner{format}, spec{precision: -1}
	if _, size := utf8.DecodeRuneInString(format); len(format) > size && strings.IndexByte("<>=^", format[size]) >= 0 {
		f.fill, in.rest = format[:size], format[size:]
	}
	f.align, f.sign, f.alternate = in.oneOf("<>=^"), in.oneOf("+- "), in.oneOf("#") != 0
	if in.oneOf("0") != 0 && f.fill == "" {
		if f.fill = "0"; f.align == 0 && IsNumber(v) {
			f.align = '='
		}
	}
	f.width, f.grouping = in.number(), in.oneOf(",_")
	if in.oneOf(".") != 0 {
		f.precision = in.number()
	}
	if f.verb = in.oneOf("bcdeEfFgGnosxX%"); in.rest != "" {
		return "", fmt.Errorf("Invalid format specifier '%s' for object of type '%s'", format, v.TypeName())
	}
	n, whole := AsBig(v)
	switch s, isText := v.(value.Str); {
	case isText && (f.verb == 0 || f.verb == 's') && f.sign == 0 && f.grouping == 0:
		return f.text(s.S)
	case whole && f.verb == 'c':
		return f.padded("", string(rune(n.Int64())), '>')
	case whole && f.precision < 0 && strings.IndexByte("\x00bdnoxX", f.verb) >= 0:
		return f.integer(n)
	case IsNumber(v) && strings.IndexByte("eEfFgG%", f.verb) >= 0, IsNumber(v) && !whole && (f.verb == 0 || f.verb == 'n'):
		return f.float(v)
	}
	return "", fmt.Errorf("Unknown format code '%s' for object of type '%s'", format, v.TypeName())
}

func (f spec) text(s string) (string, error) {
	if f.precision >= 0 {
		s = substring(s, 0, f.precision)
	}
	return f.padded("", s, '<')
}

func (f spec) padded(prefix, body string, align byte) (string, error) {
	if f.fill == "" {
		f.fill = " "
	}
	if f.align != 0 {
		align = f.align
	}
	switch align {
	case '<':
		return pad(prefix+body, f.fill, f.width, padAfter)
	case '^':
		return pad(prefix+body, f.fill, f.width, func(missing int) int { return missing / 2 })
	case '=':
		body, err := pad(body, f.fill, f.width-len(prefix), padBefore)
		return prefix + body, err
	}
	return pad(prefix+body, f.fill, f.width, padBefore)
}

// signed lays out a number whose digits are grouped by size and followed by tail.
func (f spec) signed(negative bool, prefix, digits, tail string, size int) (string, error) {
	if negative {
		prefix = "-" + prefix
	} else if f.sign == '+' || f.sign == ' ' {
		prefix = string(f.sign) + prefix
	}
	if f.grouping != 0 && digits != "" && f.width <= MaxText {
		if room := f.width - len(prefix) - len(tail); f.fill == "0" && f.align == '=' {
			digits = strings.Repeat("0", max(0, room-(room-1)/(size+1)-len(digits))) + digits
		}
		var out []byte
		for i := range len(digits) {
			if i > 0 && (len(digits)-i)%size == 0 {
				out = append(out, f.grouping)
			}
			out = append(out, digits[i])
		}
		digits = string(out)
	}
	return f.padded(prefix, digits+tail, '>')
}

func (f spec) integer(n *big.Int) (string, error) {
	base, size, prefix := 10, 3, ""
	if i := strings.IndexByte("boxX", f.verb); i >= 0 {
		if base, size = [...]int{2, 8, 16, 16}[i], 4; f.alternate {
			prefix = "0" + string(f.verb)
		}
	}
	digits, err := pad(new(big.Int).Abs(n).Text(base), "0", f.precision, padBefore)
	if err != nil {
		return "", err
	}
	if f.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return f.signed(n.Sign() < 0, prefix, digits, "", size)
}

func (f spec) float(v value.Value) (string, error) {
	x, err := AsFloat(v)
	if err != nil {
		return "", err
	}
	if f.precision > MaxText {
		return "", ErrTooMuchText
	}
	text := f.magnitude(math.Abs(x))
	if f.verb == 'E' || f.verb == 'F' || f.verb == 'G' {
		text = strings.ToUpper(text)
	}
	tail := strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(tail)]
	if f.alternate && digits != "" && !strings.HasPrefix(tail, ".") {
		tail = "." + tail
	}
	return f.signed(math.Signbit(x) && !math.IsNaN(x), "", digits, tail, 3)
}

func (f spec) magnitude(x float64) string {
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case math.IsInf(x, 0) || math.IsNaN(x) || f.verb == 0 && f.precision < 0:
		return value.Repr(value.Float(x))
	case f.verb == '%':
		return strconv.FormatFloat(x*100, 'f', precision, 64) + "%"
	case f.verb|0x20 == 'e' || f.verb|0x20 == 'f':
		return strconv.FormatFloat(x, f.verb|0x20, precision, 64)
	}
	return f.general(x, max(1, precision))
}

// general is the verb g. With no verb it keeps a digit after the point, and so turns to an exponent earlier.
func (f spec) general(x float64, precision int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	if exponent = "e" + exponent; -4 <= power && power < precision && (f.verb != 0 || power < precision-1) {
		digits, exponent = strconv.FormatFloat(x, 'f', precision-1-power, 64), ""
	}
	if !f.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if f.verb == 0 && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}
