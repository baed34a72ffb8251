package py

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/py/pyregex"
)

const (
	monthNames   = "january|february|march|april|may|june|july|august|september|october|november|december"
	shortMonths  = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	shortDays    = "mon|tue|wed|thu|fri|sat|sun"
	weekNumber   = `5[0-3]|[0-4]\d|\d`
	twelveNumber = `1[0-2]|0[1-9]|[1-9]`
)

// directiveSyntax returns what a directive of strptime matches.
func directiveSyntax(letter rune) string {
	return map[rune]string{
		'Y': `\d{4}`, 'y': `\d\d`, 'm': twelveNumber, 'B': monthNames, 'b': shortMonths,
		'd': `3[01]|[12]\d|0[1-9]|[1-9]| [1-9]`, 'j': `36[0-6]|3[0-5]\d|[012]?\d?\d`,
		'A': "(?:mon|tues|wednes|thurs|fri|satur|sun)day", 'a': shortDays, 'w': `[0-6]`, 'u': `[1-7]`,
		'H': `2[0-3]|[01]\d|\d`, 'I': twelveNumber, 'p': "am|pm", 'M': `[0-5]\d|\d`, 'S': `[0-5]\d|\d`, 'f': `\d{1,6}`,
		'G': `\d{4}`, 'V': `5[0-3]|0[1-9]|[1-4]\d|\d`, 'U': weekNumber, 'W': weekNumber,
		'z': `[-+]\d\d:?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)`, 'Z': "utc|gmt|" + localZone(),
	}[letter]
}

func localZone() string {
	name, _ := time.Now().Zone()
	return pyregex.Escape(name)
}

// timePattern returns a regular expression with a group named after each directive of the format.
func timePattern(format string) (*pyregex.Regexp, error) {
	expanded := strings.NewReplacer("%%", "%%", "%c", "%a %b %d %H:%M:%S %Y", "%x", "%m/%d/%y", "%X", "%H:%M:%S",
		"%T", "%H:%M:%S", "%R", "%H:%M", "%e", "%d", "%h", "%b").Replace(format)
	var pattern strings.Builder
	for runes := []rune(expanded); len(runes) > 0; runes = runes[1:] {
		if strings.ContainsRune(" \t\n", runes[0]) {
			if !strings.HasSuffix(pattern.String(), `\s+`) {
				pattern.WriteString(`\s+`)
			}
		} else if runes[0] != '%' {
			pattern.WriteString(pyregex.Escape(string(runes[0])))
		} else if runes = runes[1:]; len(runes) == 0 {
			return nil, fmt.Errorf("stray %% in format '%s'", format)
		} else if syntax := directiveSyntax(runes[0]); syntax != "" {
			fmt.Fprintf(&pattern, "(?P<%c>%s)", runes[0], syntax)
		} else if runes[0] == '%' {
			pattern.WriteByte('%')
		} else {
			return nil, fmt.Errorf("'%c' is a bad directive in format '%s'", runes[0], format)
		}
	}
	return pyregex.Compile(pattern.String(), pyregex.IgnoreCase|pyregex.ASCII)
}

// Strptime is datetime.strptime() in the C locale.
func Strptime(text, format string) (value.Time, error) {
	re, err := timePattern(format)
	if err != nil {
		return value.Time{}, err
	}
	m, err := re.Match(text)
	if m == nil {
		return value.Time{}, cmp.Or(err, fmt.Errorf("time data '%s' does not match format '%s'", text, format))
	} else if m.End() < len(text) {
		return value.Time{}, fmt.Errorf("unconverted data remains: %s", text[m.End():])
	}
	return directives{m}.time()
}

// directives holds the text that each directive of a format has matched.
type directives struct{ *pyregex.Match }

func (d directives) text(directive string) string {
	s, _ := d.Named(directive)
	return strings.ToLower(strings.TrimSpace(s))
}

func (d directives) number(directive string) int { return number(d.text(directive)) }

func (d directives) time() (value.Time, error) {
	date, err := d.date()
	if err != nil {
		return value.Time{}, err
	}
	hour := d.number("H") + d.number("I")%12
	if d.text("I") != "" && d.text("p") == "pm" {
		hour += 12
	}
	return Clock{hour, d.number("M"), d.number("S"), microseconds(d.text("f")), parseZone(d.text("z"))}.on(date), nil
}

// weekday counts from Monday, which is 0. It is -1 if the format has none.
func (d directives) weekday() int {
	if digit := cmp.Or(d.text("w"), d.text("u")); digit != "" {
		return (number(digit) + 6) % 7
	}
	return slices.Index(strings.Split(shortDays, "|"), (d.text("a") + d.text("A") + "---")[:3])
}

func (d directives) date() (time.Time, error) {
	year, dayOfWeek := cmp.Or(d.number("Y"), 1900), d.weekday()
	if d.text("y") != "" {
		year = 1969 + (d.number("y")+31)%100
	}
	first := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	switch {
	case d.text("G") != "" || d.text("V") != "":
		if d.text("G") == "" || d.text("V") == "" || dayOfWeek < 0 {
			return first, errors.New("an ISO date needs all of %G, %V and a weekday")
		}
		t, err := isoWeekDate(d.number("G"), d.number("V"), dayOfWeek+1)
		return t.T, err
	case d.text("j") != "":
		return first.AddDate(0, 0, d.number("j")-1), nil
	case d.text("U") != "" && dayOfWeek >= 0:
		return inWeek(first, int(first.Weekday()), d.number("U"), (dayOfWeek+1)%7), nil
	case d.text("W") != "" && dayOfWeek >= 0:
		return inWeek(first, int(first.Weekday()+6)%7, d.number("W"), dayOfWeek), nil
	}
	named := slices.Index(strings.Split(shortMonths, "|"), (d.text("b") + d.text("B") + "jan")[:3]) + 1
	t, err := timeFields{year, cmp.Or(d.number("m"), named), cmp.Or(d.number("d"), 1)}.in(value.None)
	if err != nil {
		return first, errors.New("day is out of range for month")
	}
	return t.T, nil
}

// inWeek finds a day of a week. Week 1 is the year's first whole one, and week 0 the one that holds its first day.
func inWeek(first time.Time, firstWeekday, week, dayOfWeek int) time.Time {
	if week > 0 && firstWeekday == 0 {
		week--
	}
	return first.AddDate(0, 0, 7*week+dayOfWeek-firstWeekday)
}
