package filter

import (
	"fmt"
	"math"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

func strftime(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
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
		whole := math.Floor(seconds)
		when = time.Unix(int64(whole), 1000*int64(math.Round((seconds-whole)*1e6)))
	}
	t := value.Time{T: when, Zoned: true}
	switch {
	case !c.Profile.StrftimeOfDatetime:
		if format = strings.NewReplacer("%%", "%%", "%f", "%%f").Replace(format); utc {
			t.T = when.In(time.FixedZone("GMT", 0))
		}
	case utc:
		t.T = when.UTC()
	default:
		t = py.Naive(when)
	}
	return value.String(py.Strftime(t, format)), nil
}

func toDatetime(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	format := "%Y-%m-%d %H:%M:%S"
	written, err := text(in, args, "format?", &format)
	if err != nil {
		return nil, err
	}
	return py.Strptime(written, format)
}
