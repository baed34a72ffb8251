package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// age is a flag's duration, which may be in days.
type age time.Duration

func (*age) Type() string { return "age" }

func (a *age) String() string { return strings.TrimPrefix(time.Duration(*a).String(), "0s") }

func (a *age) Set(text string) error {
	spelled := text
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		spelled = fmt.Sprint(days*24, "h")
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not an age such as 90m, 12h or 7d", text)
	}
	*a = age(max(d, time.Nanosecond))
	return nil
}

// moment is a flag's point in time, given as an age or as a date. A date without a zone is local, as `runs list` prints it.
type moment struct {
	time.Time
	text string
}

func (*moment) Type() string { return "time" }

func (m *moment) String() string { return m.text }

func (m *moment) Set(text string) (err error) {
	m.text = text
	m.Time, err = parseMoment(text, time.Now())
	return err
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	var ago age
	if ago.Set(text) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not an age such as 90m, 12h or 7d, or a date such as 2026-03-01, '2026-03-01 14:30' or 2026-03-01T14:30:00Z", text)
}
