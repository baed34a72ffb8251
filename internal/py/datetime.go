package py

import (
	"fmt"
	"math"
	"time"

	"muster/internal/base/value"
)

// Naive returns the datetime that shows t's wall clock and has no zone.
func Naive(t time.Time) value.Time {
	return value.Time{T: inZone(t.Truncate(time.Microsecond), time.UTC)}
}

// inZone keeps the wall clock and changes the zone.
func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// instant takes a naive datetime as local time, as Python does.
func instant(t value.Time) time.Time {
	if t.Zoned {
		return t.T
	}
	return inZone(t.T, time.Local)
}

func weekday(t value.Time) value.Int { return value.Int(t.T.Weekday()+6) % 7 }

func timeAttr(t value.Time, name string) (value.Value, bool) {
	switch name {
	case "year":
		return value.Int(t.T.Year()), true
	case "month":
		return value.Int(t.T.Month()), true
	case "day":
		return value.Int(t.T.Day()), true
	case "hour":
		return value.Int(t.T.Hour()), !t.DateOnly
	case "minute":
		return value.Int(t.T.Minute()), !t.DateOnly
	case "second":
		return value.Int(t.T.Second()), !t.DateOnly
	case "microsecond":
		return value.Int(t.T.Nanosecond() / 1000), !t.DateOnly
	case "tzinfo":
		return zoneName(t), !t.DateOnly
	}
	return bound(t, name, timeMethod(name))
}

func zoneName(t value.Time) value.Value {
	name, offset := t.T.Zone()
	switch {
	case !t.Zoned:
		return value.None
	case name == "" && offset != 0:
		return value.String(t.T.Format("UTC-07:00"))
	case name == "":
		return value.String("UTC")
	}
	return value.String(name)
}

const unixEpochOrdinal = 719163

func timeMethod(name string) method[value.Time] {
	switch name {
	case "strftime":
		return func(t value.Time, args Args) (value.Value, error) {
			var format string
			err := bindText(args, 1, "format", &format)
			return value.String(Strftime(t, format)), err
		}
	case "isoformat":
		return isoFormat
	case "replace":
		return timeReplace
	case "fromtimestamp", "utcfromtimestamp":
		return fromTimestamp(name == "utcfromtimestamp")
	case "timestamp":
		return nullary(func(t value.Time) value.Float { return value.Float(instant(t).UnixMicro()) / 1e6 })
	case "date":
		return nullary(func(t value.Time) value.Time {
			return value.Time{T: time.Date(t.T.Year(), t.T.Month(), t.T.Day(), 0, 0, 0, 0, time.UTC), DateOnly: true}
		})
	case "time":
		return nullary(func(t value.Time) value.Str {
			return value.String(value.Time{T: t.T}.ISO(" ")[len(time.DateOnly)+1:])
		})
	case "weekday":
		return nullary(weekday)
	case "isoweekday":
		return nullary(func(t value.Time) value.Int { return weekday(t) + 1 })
	case "isocalendar":
		return nullary(func(t value.Time) *value.List {
			year, week := t.T.ISOWeek()
			return value.NewTuple(value.Int(year), value.Int(week), weekday(t)+1)
		})
	case "toordinal":
		return nullary(func(t value.Time) value.Int {
			days, _ := Timedelta(inZone(t.T, time.UTC).UnixMicro()).split()
			return value.Int(days + unixEpochOrdinal)
		})
	case "ctime":
		return nullary(func(t value.Time) value.Str { return value.String(t.T.Format(time.ANSIC)) })
	case "tzname":
		return nullary(zoneName)
	case "utcoffset":
		return nullary(func(t value.Time) value.Value {
			if _, offset := t.T.Zone(); t.Zoned {
				return Timedelta(offset) * second
			}
			return value.None
		})
	case "astimezone":
		return nullary(func(t value.Time) value.Time { return value.Time{T: instant(t).Local(), Zoned: true} })
	}
	return nil
}

func fromTimestamp(utc bool) method[value.Time] {
	return func(_ value.Time, args Args) (value.Value, error) {
		var seconds float64
		if err := args.Bind("timestamp", &seconds); err != nil {
			return nil, err
		}
		t := time.UnixMicro(int64(math.Round(seconds * 1e6)))
		if utc {
			t = t.UTC()
		}
		return shift(Naive(t), 0)
	}
}

func isoFormat(t value.Time, args Args) (value.Value, error) {
	separator, precision := "T", "auto"
	if err := args.Bind("sep?", &separator, "timespec?", &precision); err != nil {
		return nil, err
	}
	if precision == "auto" || t.DateOnly {
		return value.String(t.ISO(separator)), nil
	}
	layout, ok := map[string]string{
		"hours": "15", "minutes": "15:04", "seconds": "15:04:05", "milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
	}[precision]
	if !ok {
		return nil, fmt.Errorf("Unknown timespec value '%s'", precision)
	}
	if t.Zoned {
		layout += "-07:00"
	}
	return value.String(t.T.Format(time.DateOnly) + separator + t.T.Format(layout)), nil
}

func timeReplace(t value.Time, args Args) (value.Value, error) {
	fields := func(t time.Time) [7]int {
		return [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
	}
	f, zone := fields(t.T), t.T.Location()
	var tzinfo value.Value
	err := args.Bind("year?", &f[0], "month?", &f[1], "day?", &f[2], "hour?", &f[3], "minute?", &f[4], "second?", &f[5],
		"microsecond?", &f[6], "tzinfo?", &tzinfo)
	if err != nil {
		return nil, err
	}
	if tzinfo != nil {
		if zone, t.Zoned = time.UTC, !value.IsNone(tzinfo); t.Zoned && value.Text(tzinfo) != "UTC" {
			return nil, fmt.Errorf("tzinfo must be None or UTC, not %s", value.Repr(tzinfo))
		}
	}
	if t.T = time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, zone); fields(t.T) != f {
		return nil, errDateRange
	}
	return shift(t, 0)
}
