package py

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/value"
)

const maxFieldWidth = 1024

// Strftime is datetime.strftime() on glibc in the C locale, with the flags -, _, 0 and ^ and a width.
func Strftime(t value.Time, format string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if out.WriteString(before); !found {
			return out.String()
		}
		in := scanner{after}
		flag, width := in.oneOf("-_0^"), min(in.number(), maxFieldWidth)
		in.oneOf("EO")
		text, rest, ok := directive(t, in.rest, flag, width)
		if !ok {
			text, rest = "%", after
		}
		out.WriteString(text)
		format = rest
	}
}

func directive(t value.Time, format string, flag byte, width int) (text, rest string, ok bool) {
	if rest, ok := strings.CutPrefix(format, ":z"); ok {
		return zoneOffset(t, "-07:00"), rest, true
	}
	if format == "" {
		return "", "", false
	}
	if n, digits, ok := numericField(t, format[0]); ok {
		switch {
		case flag == '-':
			return strconv.Itoa(n), format[1:], true
		case flag == '_', flag != '0' && strings.Contains("ekl", format[:1]):
			return fmt.Sprintf("%*d", max(digits, width), n), format[1:], true
		}
		return fmt.Sprintf("%0*d", max(digits, width), n), format[1:], true
	}
	if text, ok = textField(t, format[0]); flag == '^' {
		text = strings.ToUpper(text)
	}
	return fmt.Sprintf("%*s", width, text), format[1:], ok
}

func numericField(moment value.Time, verb byte) (n, digits int, ok bool) {
	t := moment.T
	switch isoYear, isoWeek := t.ISOWeek(); verb {
	case 'Y':
		return t.Year(), 4, true
	case 'y':
		return t.Year() % 100, 2, true
	case 'C':
		return t.Year() / 100, 2, true
	case 'G':
		return isoYear, 4, true
	case 'g':
		return isoYear % 100, 2, true
	case 'V':
		return isoWeek, 2, true
	case 'm':
		return int(t.Month()), 2, true
	case 'd', 'e':
		return t.Day(), 2, true
	case 'j':
		return t.YearDay(), 3, true
	case 'H', 'k':
		return t.Hour(), 2, true
	case 'I', 'l':
		return (t.Hour()+11)%12 + 1, 2, true
	case 'M':
		return t.Minute(), 2, true
	case 'S':
		return t.Second(), 2, true
	case 'f':
		return t.Nanosecond() / 1000, 6, true
	case 's':
		return int(instant(moment).Unix()), 1, true
	case 'w':
		return int(t.Weekday()), 1, true
	case 'u':
		return int(weekday(moment)) + 1, 1, true
	case 'U':
		return (t.YearDay() + 6 - int(t.Weekday())) / 7, 2, true
	case 'W':
		return (t.YearDay() + 6 - int(weekday(moment))) / 7, 2, true
	}
	return 0, 0, false
}

func zoneOffset(t value.Time, layout string) string {
	if !t.Zoned {
		return ""
	}
	return t.T.Format(layout)
}

func textField(t value.Time, verb byte) (string, bool) {
	switch verb {
	case 'z':
		return zoneOffset(t, "-0700"), true
	case 'Z':
		name, _ := value.AsString(aboutZone(zoneOf(t), "tzname"))
		return name, true
	}
	i := strings.IndexByte("aAbhBpPcDxFTXRrnt%", verb)
	if i < 0 {
		return "", false
	}
	return t.T.Format([...]string{
		"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm", time.ANSIC, "01/02/06", "01/02/06",
		time.DateOnly, time.TimeOnly, time.TimeOnly, "15:04", "03:04:05 PM", "\n", "\t", "%",
	}[i]), true
}
