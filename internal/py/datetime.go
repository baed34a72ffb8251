package py

import (
	"fmt"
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
	case "min":
		return like(t, value.Time{}), true
	case "max":
		return like(t, value.Time{T: time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)}), true
	case "resolution":
		if t.DateOnly {
			return day, true
		}
		return Timedelta(1), true
	}
	m := dateMethod(name)
	if m == nil {
		m = dateConstructor(name)
	}
	if m != nil || t.DateOnly {
		return bound(t, name, m)
	}
	if v, ok := clockAttr(t, name); ok {
		return v, true
	}
	return bound(t, name, datetimeMethod(name))
}

// like makes a date of t if the model is one.
func like(model, t value.Time) value.Time {
	if model.DateOnly {
		return dateOf(t)
	}
	return t
}

func dateOf(t value.Time) value.Time {
	return value.Time{T: time.Date(t.T.Year(), t.T.Month(), t.T.Day(), 0, 0, 0, 0, time.UTC), DateOnly: true}
}

const unixEpochOrdinal = 719163

// dateMethod returns a method that dates and datetimes share.
func dateMethod(name string) method[value.Time] {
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
	case "weekday":
		return nullary(weekday)
	case "isoweekday":
		return nullary(func(t value.Time) value.Int { return weekday(t) + 1 })
	case "isocalendar":
		return nullary(func(t value.Time) *value.List {
			year, week := t.T.ISOWeek()
			return record(value.ISOCalendarDate, year, week, int(weekday(t))+1)
		})
	case "timetuple":
		return nullary(func(t value.Time) *value.List { return timeTuple(t.T, -1) })
	case "toordinal":
		return nullary(func(t value.Time) value.Int {
			days, _ := Timedelta(inZone(t.T, time.UTC).UnixMicro()).split()
			return value.Int(days + unixEpochOrdinal)
		})
	case "ctime":
		return nullary(func(t value.Time) value.Str { return value.String(t.T.Format(time.ANSIC)) })
	}
	return nil
}

func datetimeMethod(name string) method[value.Time] {
	switch name {
	case "timestamp":
		return nullary(func(t value.Time) value.Float { return value.Float(instant(t).UnixMicro()) / 1e6 })
	case "date":
		return nullary(dateOf)
	case "time":
		return nullary(func(t value.Time) Clock { return clockOf(Naive(t.T)) })
	case "timetz":
		return nullary(clockOf)
	case "utctimetuple":
		return nullary(func(t value.Time) *value.List { return timeTuple(t.T.UTC(), 0) })
	case "astimezone":
		return func(t value.Time, args Args) (value.Value, error) {
			zone := value.None
			if err := args.Bind("tz?", &zone); err != nil {
				return nil, err
			}
			if value.IsNone(zone) {
				zone = zoneOf(value.Time{T: instant(t).Local(), Zoned: true})
			}
			return momentIn(instant(t), zone)
		}
	}
	return datetimeConstructor(name)
}

func record(kind value.Record, numbers ...int) *value.List {
	tuple := value.NewTuple()
	for _, n := range numbers {
		tuple.Append(value.Int(n))
	}
	tuple.Record = kind
	return tuple
}

func timeTuple(t time.Time, daylightSaving int) *value.List {
	return record(value.StructTime, t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(),
		int(weekday(value.Time{T: t})), t.YearDay(), daylightSaving)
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

// timeFields are a datetime's numbers, from its year to its microsecond.
type timeFields [7]int

func fieldsOf(t time.Time) timeFields {
	return timeFields{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

// in fails for a number that is out of its range. The zone is a Zone or None.
func (f timeFields) in(zone value.Value) (value.Time, error) {
	location, err := locationOf(zone)
	if err != nil {
		return value.Time{}, err
	}
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, location)
	if fieldsOf(t) != f || f[0] < 1 || f[0] > 9999 {
		return value.Time{}, errDateRange
	}
	return value.Time{T: t, Zoned: !value.IsNone(zone)}, nil
}

func timeReplace(t value.Time, args Args) (value.Value, error) {
	f, zone := fieldsOf(t.T), zoneOf(t)
	signature := []any{"year?", &f[0], "month?", &f[1], "day?", &f[2]}
	if !t.DateOnly {
		signature = append(signature, f.clockSignature(&zone)...)
	}
	if err := args.Bind(signature...); err != nil {
		return nil, err
	}
	replaced, err := f.in(zone)
	return like(t, replaced), err
}

// clockSignature takes `fold` too, which means nothing in a zone of fixed offset.
func (f *timeFields) clockSignature(zone *value.Value) []any {
	return []any{"hour?", &f[3], "minute?", &f[4], "second?", &f[5], "microsecond?", &f[6], "tzinfo?", zone, "fold?", new(int)}
}
