package filter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py"
	"muster/internal/py/pyregex"
	"muster/internal/template/jinja"
)

func strftime(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		second value.Value
		utc    bool
	)
	format, err := text(in, args, "second?", &second, "utc?", &utc)
	if err != nil {
		return nil, err
	}
	when := time.Now()
	if !value.IsNone(second) {
		seconds, ok := py.ParseFloat(value.Text(second))
		if !ok || !(math.Abs(seconds) < 1e16) {
			return nil, fmt.Errorf("Invalid value for epoch value (%s)", value.Text(second))
		}
		when = time.Unix(int64(math.Floor(seconds)), 0)
	}
	if utc {
		when = when.In(time.FixedZone("GMT", 0))
	}
	return value.String(py.Strftime(value.Time{T: when, Zoned: true}, format)), nil
}

const (
	monthNames   = "january|february|march|april|may|june|july|august|september|october|november|december"
	shortMonths  = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	twelveNumber = `1[0-2]|0[1-9]|[1-9]`
)

// directiveSyntax returns what a directive of strptime matches.
func directiveSyntax(letter rune) string {
	return map[rune]string{
		'Y': `\d{4}`, 'y': `\d\d`, 'm': twelveNumber, 'B': monthNames, 'b': shortMonths,
		'd': `3[01]|[12]\d|0[1-9]|[1-9]| [1-9]`, 'j': `36[0-6]|3[0-5]\d|[012]?\d?\d`,
		'A': "(?:mon|tues|wednes|thurs|fri|satur|sun)day", 'a': "mon|tue|wed|thu|fri|sat|sun", 'w': `[0-6]`, 'u': `[1-7]`,
		'H': `2[0-3]|[01]\d|\d`, 'I': twelveNumber, 'p': "am|pm", 'M': `[0-5]\d|\d`, 'S': `[0-5]\d|\d`, 'f': `\d{1,6}`,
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
		} else if strings.ContainsRune("UWGV", runes[0]) {
			return nil, module.UsePython("a date given by its week")
		} else {
			return nil, fmt.Errorf("'%c' is a bad directive in format '%s'", runes[0], format)
		}
	}
	return pyregex.Compile(pattern.String(), pyregex.IgnoreCase|pyregex.ASCII)
}

func toDatetime(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	format := "%Y-%m-%d %H:%M:%S"
	written, err := text(in, args, "format?", &format)
	if err != nil {
		return nil, err
	}
	re, err := timePattern(format)
	if err != nil {
		return nil, err
	}
	m, err := re.Match(written)
	if m == nil {
		return nil, cmp.Or(err, fmt.Errorf("time data '%s' does not match format '%s'", written, format))
	} else if m.End() < len(written) {
		return nil, fmt.Errorf("unconverted data remains: %s", written[m.End():])
	}
	return timeFields{m}.time()
}

type timeFields struct{ *pyregex.Match }

func (f timeFields) text(directive string) string {
	s, _ := f.Named(directive)
	return strings.ToLower(strings.TrimSpace(s))
}

func (f timeFields) number(directive string) int {
	n, _ := strconv.Atoi(f.text(directive))
	return n
}

func (f timeFields) time() (value.Value, error) {
	year, hour := cmp.Or(f.number("Y"), 1900), f.number("H")+f.number("I")%12
	if f.text("y") != "" {
		year = 1969 + (f.number("y")+31)%100
	}
	if f.text("I") != "" && f.text("p") == "pm" {
		hour += 12
	}
	named := slices.Index(strings.Split(shortMonths, "|"), (f.text("b") + f.text("B") + "jan")[:3]) + 1
	month, day := cmp.Or(f.number("m"), named), cmp.Or(f.number("d"), 1)
	nanoseconds, _ := strconv.Atoi((f.text("f") + "000000000")[:9])
	t := time.Date(year, time.Month(month), day, hour, f.number("M"), f.number("S"), nanoseconds, f.zone())
	if t.Day() != day {
		return nil, fmt.Errorf("day is out of range for month")
	} else if f.text("j") != "" {
		t = t.AddDate(0, 0, f.number("j")-t.YearDay())
	}
	return value.Time{T: t, Zoned: f.text("z") != ""}, nil
}

func (f timeFields) zone() *time.Location {
	offset := strings.ReplaceAll(f.text("z"), ":", "") + "00"
	if len(offset) < len("+000000") {
		return time.UTC
	}
	duration, _ := time.ParseDuration(offset[:3] + "h" + offset[3:5] + "m" + offset[5:7] + "s")
	return time.FixedZone("", int(duration.Seconds()))
}
