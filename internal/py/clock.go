package py

import (
	"fmt"
	"strings"
	"time"

	"muster/internal/base/value"
)

// Zone is a Python timezone: a fixed offset, in seconds, and maybe a name.
type Zone struct {
	name   string
	offset int
}

func (Zone) TypeName() string { return "timezone" }

func (z Zone) String() string {
	switch {
	case z.name != "":
		return z.name
	case z.offset == 0:
		return "UTC"
	}
	return time.Time{}.In(time.FixedZone("", z.offset)).Format("UTC-07:00")
}

// Repr is Python's repr().
func (z Zone) Repr() string { return value.ZoneRepr(z.offset) }

// Attr gives utc, and the methods that describe the zone at a given time.
func (z Zone) Attr(name string) (value.Value, bool) {
	if name == "utc" {
		return Zone{}, true
	}
	answer := aboutZone(z, name)
	if answer == nil {
		return nil, false
	}
	return bound(z, name, func(_ Zone, args Args) (value.Value, error) { return answer, args.Bind("dt", new(value.Value)) })
}

// aboutZone returns what a method says of a Zone or None, or nil if there is no such method.
func aboutZone(zone value.Value, method string) value.Value {
	switch z, zoned := zone.(Zone); {
	case method != "utcoffset" && method != "tzname" && method != "dst":
		return nil
	case !zoned || method == "dst":
		return value.None
	case method == "tzname":
		return value.String(z.String())
	default:
		return Timedelta(z.offset) * second
	}
}

// zoneOf returns a Zone, or None for a naive datetime.
func zoneOf(t value.Time) value.Value {
	if !t.Zoned {
		return value.None
	}
	name, offset := t.T.Zone()
	if name == "UTC" {
		name = ""
	}
	return Zone{name, offset}
}

func locationOf(zone value.Value) (*time.Location, error) {
	if z, ok := zone.(Zone); ok {
		return time.FixedZone(z.name, z.offset), nil
	}
	if !value.IsNone(zone) {
		return nil, fmt.Errorf("tzinfo argument must be None or the tzinfo of a datetime, not type '%s'", zone.TypeName())
	}
	return time.UTC, nil
}

// Clock is a Python time: a time of day.
type Clock struct {
	hour, minute, second, microsecond int
	zone                              value.Value
}

// clockDay is the date on which Python formats a time of day.
func clockDay() time.Time { return time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC) }

func clockOf(t value.Time) Clock {
	f := fieldsOf(t.T)
	return Clock{f[3], f[4], f[5], f[6], zoneOf(t)}
}

// on returns the datetime that has this time on a date. A Clock's zone is always a valid one.
func (c Clock) on(date time.Time) value.Time {
	t, _ := timeFields{date.Year(), int(date.Month()), date.Day(), c.hour, c.minute, c.second, c.microsecond}.in(c.zone)
	return t
}

func (Clock) TypeName() string { return "time" }

func (c Clock) String() string { return withoutDate(c.on(clockDay()).ISO("T")) }

// Repr is Python's repr().
func (c Clock) Repr() string {
	return strings.Replace(value.Repr(c.on(clockDay())), "datetime(1900, 1, 1, ", "time(", 1)
}

func withoutDate(iso string) string { return iso[len(time.DateOnly+"T"):] }

// Attr gives the fields and methods of a time of day.
func (c Clock) Attr(name string) (value.Value, bool) {
	switch t := c.on(clockDay()); name {
	case "min", "max":
		limit, _ := timeAttr(t, name)
		return clockOf(limit.(value.Time)), true
	case "strftime", "resolution":
		return timeAttr(t, name)
	case "isoformat":
		return bound(c, name, clockISOFormat)
	case "replace":
		return bound(c, name, clockReplace)
	case "fromisoformat":
		return bound(c, name, clockFromISO)
	default:
		return clockAttr(t, name)
	}
}

// clockAttr gives what a datetime has in common with a time of day.
func clockAttr(t value.Time, name string) (value.Value, bool) {
	switch name {
	case "hour":
		return value.Int(t.T.Hour()), true
	case "minute":
		return value.Int(t.T.Minute()), true
	case "second":
		return value.Int(t.T.Second()), true
	case "microsecond":
		return value.Int(t.T.Nanosecond() / 1000), true
	case "fold":
		return value.Int(0), true
	case "tzinfo":
		return zoneOf(t), true
	}
	if answer := aboutZone(zoneOf(t), name); answer != nil {
		return bound(t, name, nullary(func(value.Time) value.Value { return answer }))
	}
	return nil, false
}

func clockISOFormat(c Clock, args Args) (value.Value, error) {
	args.Pos = append([]value.Value{value.String("T")}, args.Pos...)
	text, err := isoFormat(c.on(clockDay()), args)
	if err != nil {
		return nil, err
	}
	return value.String(withoutDate(value.Text(text))), nil
}

func clockReplace(c Clock, args Args) (value.Value, error) {
	f := fieldsOf(c.on(clockDay()).T)
	if err := args.Bind(f.clockSignature(&c.zone)...); err != nil {
		return nil, err
	}
	t, err := f.in(c.zone)
	return clockOf(t), err
}

func clockFromISO(_ Clock, args Args) (value.Value, error) {
	var text string
	if err := bindText(args, 1, "time_string", &text); err != nil {
		return nil, err
	}
	t, err := parseISO("1900-01-01T"+strings.TrimPrefix(text, "T"), false)
	if err != nil {
		return nil, invalidISO(text)
	}
	return clockOf(t), nil
}
