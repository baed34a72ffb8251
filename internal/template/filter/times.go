package filter

import (
	"fmt"
	"math"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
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

func toDatetime(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	format := "%Y-%m-%d %H:%M:%S"
	written, err := text(in, args, "format?", &format)
	if err != nil {
		return nil, err
	}
	return py.Strptime(written, format)
}
