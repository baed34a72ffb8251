package py

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/base/value"
)

// dateConstructor returns a class method, which makes a date when it is called on one, and else a datetime.
func dateConstructor(name string) method[value.Time] {
	var construct func(model value.Time, args Args) (value.Time, error)
	switch name {
	case "today":
		construct = func(_ value.Time, args Args) (value.Time, error) { return Naive(time.Now()), args.Bind() }
	case "fromtimestamp":
		construct = fromTimestamp
	case "fromordinal":
		construct = fromOrdinal
	case "fromisocalendar":
		construct = func(_ value.Time, args Args) (value.Time, error) {
			var year, week, weekday int
			if err := args.Bind("year", &year, "week", &week, "day", &weekday); err != nil {
				return value.Time{}, err
			}
			return isoWeekDate(year, week, weekday)
		}
	case "fromisoformat":
		construct = func(model value.Time, args Args) (value.Time, error) {
			var text string
			if err := bindText(args, 1, "date_string", &text); err != nil {
				return model, err
			}
			return parseISO(text, model.DateOnly)
		}
	case "strptime":
		construct = func(model value.Time, args Args) (value.Time, error) {
			var text, format string
			if err := bindText(args, 2, "string", &text, "format", &format); err != nil {
				return model, err
			}
			return Strptime(text, format)
		}
	default:
		return nil
	}
	return func(model value.Time, args Args) (value.Value, error) {
		t, err := construct(model, args)
		return like(model, t), err
	}
}

// datetimeConstructor returns a class method that dates lack.
func datetimeConstructor(name string) method[value.Time] {
	switch name {
	case "now":
		return func(_ value.Time, args Args) (value.Value, error) {
			zone := value.None
			if err := args.Bind("tz?", &zone); err != nil {
				return nil, err
			}
			return momentIn(time.Now(), zone)
		}
	case "utcnow":
		return nullary(func(value.Time) value.Time { return Naive(time.Now().UTC()) })
	case "utcfromtimestamp":
		return func(model value.Time, args Args) (value.Value, error) {
			t, err := fromTimestamp(model, Args{Pos: args.Pos, Named: args.Named.Copy().Set("tz", Zone{})})
			return Naive(t.T), err
		}
	case "combine":
		return combineTimes
	}
	return nil
}

// momentIn shows an instant in a Zone, or for None as the naive local time.
func momentIn(t time.Time, zone value.Value) (value.Time, error) {
	location, err := locationOf(zone)
	if err != nil {
		return value.Time{}, err
	}
	if value.IsNone(zone) {
		location = time.Local
	}
	return fieldsOf(t.In(location)).in(zone)
}

func fromTimestamp(_ value.Time, args Args) (value.Time, error) {
	seconds, zone := 0.0, value.None
	if err := args.Bind("timestamp", &seconds, "tz?", &zone); err != nil {
		return value.Time{}, err
	}
	if !(math.Abs(seconds) < 1e12) {
		return value.Time{}, errDateRange
	}
	return momentIn(time.UnixMicro(int64(math.Round(seconds*1e6))), zone)
}

func fromOrdinal(_ value.Time, args Args) (value.Time, error) {
	const lastOrdinal = 3652059
	var ordinal int
	if err := args.Bind("ordinal", &ordinal); err != nil {
		return value.Time{}, err
	}
	if ordinal < 1 || ordinal > lastOrdinal {
		return value.Time{}, errDateRange
	}
	return value.Time{T: time.Time{}.AddDate(0, 0, ordinal-1)}, nil
}

func isoWeekDate(year, week, dayOfWeek int) (value.Time, error) {
	// The fourth of January is always in the first week.
	t, err := timeFields{year, 1, 4}.in(value.None)
	t.T = t.T.AddDate(0, 0, 7*(week-1)+dayOfWeek-1-int(weekday(t)))
	if y, w := t.T.ISOWeek(); err != nil || y != year || w != week {
		return t, fmt.Errorf("the year %d has no day %d in a week %d", year, dayOfWeek, week)
	}
	return t, nil
}

func combineTimes(_ value.Time, args Args) (value.Value, error) {
	var date, timeOfDay, zone value.Value
	if err := args.Bind("date", &date, "time", &timeOfDay, "tzinfo?", &zone); err != nil {
		return nil, err
	}
	t, isDate := date.(value.Time)
	clock, isClock := timeOfDay.(Clock)
	if !isDate || !isClock {
		return nil, errors.New("the arguments must be a date and a time")
	}
	return fieldsOf(clock.on(t.T).T).in(cmp.Or(zone, clock.zone))
}

var isoSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4})-?(?:(\d\d)-?(\d\d)|W(\d\d)(?:-?(\d))?)` +
		`(?:.(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?(Z|[-+]\d\d(?::?\d\d){0,2})?)?$`)
})

func invalidISO(text string) error { return fmt.Errorf("Invalid isoformat string: '%s'", text) }

func parseISO(text string, dateOnly bool) (value.Time, error) {
	m := isoSyntax().FindStringSubmatch(text)
	if m == nil || dateOnly && m[6] != "" {
		return value.Time{}, invalidISO(text)
	}
	f := timeFields{number(m[1]), number(m[2]), number(m[3]), number(m[6]), number(m[7]), number(m[8]), microseconds(m[9])}
	if m[4] != "" {
		date, err := isoWeekDate(f[0], number(m[4]), number(cmp.Or(m[5], "1")))
		if err != nil {
			return date, err
		}
		f[0], f[1], f[2] = date.T.Year(), int(date.T.Month()), date.T.Day()
	}
	return f.in(parseZone(m[10]))
}

// number reads digits that a pattern has matched. None at all are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func microseconds(fraction string) int { return number((fraction + "000000")[:6]) }

// parseZone reads Z or an offset that a pattern has matched. It returns None for no text.
func parseZone(text string) value.Value {
	if text == "" {
		return value.None
	}
	digits := strings.ReplaceAll(text[1:], ":", "") + "000000"
	offset := 3600*number(digits[:2]) + 60*number(digits[2:4]) + number(digits[4:6])
	if text[0] == '-' {
		offset = -offset
	}
	return Zone{offset: offset}
}
