package py

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"muster/internal/base/value"
)

// Timedelta is a Python timedelta, in microseconds.
type Timedelta int64

const (
	second Timedelta = 1_000_000
	day              = 86400 * second
	// longest is the most whole days that fit. Python allows ten times as many.
	longest = math.MaxInt64 / day * day
)

func (Timedelta) TypeName() string { return "timedelta" }

// Truthy is false for no time at all.
func (d Timedelta) Truthy() bool { return d != 0 }

// split returns whole days, rounded down, and what remains.
func (d Timedelta) split() (days, rest Timedelta) {
	rest = (d%day + day) % day
	return (d - rest) / day, rest
}

func (d Timedelta) String() string {
	days, rest := d.split()
	seconds := rest / second
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if rest%second != 0 {
		text += fmt.Sprintf(".%06d", rest%second)
	}
	switch days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	}
	return fmt.Sprintf("%d days, %s", days, text)
}

// Repr is Python's repr().
func (d Timedelta) Repr() string {
	days, rest := d.split()
	var parts []string
	for i, n := range []Timedelta{days, rest / second, rest % second} {
		if n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", [...]string{"days", "seconds", "microseconds"}[i], n))
		}
	}
	return "datetime.timedelta(" + cmp.Or(strings.Join(parts, ", "), "0") + ")"
}

// Attr gives the fields, the limits and total_seconds.
func (d Timedelta) Attr(name string) (value.Value, bool) {
	switch days, rest := d.split(); name {
	case "days":
		return value.Int(days), true
	case "seconds":
		return value.Int(rest / second), true
	case "microseconds":
		return value.Int(rest % second), true
	case "resolution":
		return Timedelta(1), true
	case "min":
		return -longest, true
	case "max":
		return longest, true
	case "total_seconds":
		return bound(d, name, nullary(func(d Timedelta) value.Float { return value.Float(d) / value.Float(second) }))
	}
	return nil, false
}

// timeArithmetic returns nil when the operator does not apply to the operands.
func timeArithmetic(op string, a, b value.Value) (value.Value, error) {
	t, isTime := a.(value.Time)
	x, isDelta := a.(Timedelta)
	switch y := b.(type) {
	case value.Time:
		if isDelta && op == "+" {
			return shift(y, x)
		}
		if isTime && op == "-" && t.DateOnly == y.DateOnly {
			if t.Zoned != y.Zoned {
				return nil, errors.New("can't subtract offset-naive and offset-aware datetimes")
			}
			return Timedelta(t.T.UnixMicro() - y.T.UnixMicro()), nil
		}
	case Timedelta:
		switch {
		case isTime && op == "+":
			return shift(t, y)
		case isTime && op == "-":
			if t.DateOnly {
				days, _ := y.split()
				y = days * day
			}
			return shift(t, -y)
		case isDelta && (op == "/" || op == "//"):
			return arithmetic(op, value.Int(x), value.Int(y))
		case isDelta && strings.Contains("+-%", op):
			return toTimedelta(arithmetic(op, value.Int(x), value.Int(y)))
		case IsNumber(a) && op == "*":
			return toTimedelta(arithmetic(op, a, value.Int(y)))
		}
	default:
		if isDelta && IsNumber(b) && (op == "*" || op == "/" || op == "//") {
			return toTimedelta(arithmetic(op, value.Int(x), b))
		}
	}
	return nil, nil
}

var errDateRange = errors.New("date value out of range")

func toTimedelta(microseconds value.Value, err error) (value.Value, error) {
	if f, ok := microseconds.(value.Float); ok {
		microseconds, err = Truncate(math.RoundToEven(float64(f)))
	}
	if err != nil {
		return nil, err
	}
	n, ok := microseconds.(value.Int)
	if !ok {
		return nil, errDateRange
	}
	return Timedelta(n), nil
}

func shift(t value.Time, by Timedelta) (value.Value, error) {
	days, rest := by.split()
	if t.T = t.T.AddDate(0, 0, int(days)); !t.DateOnly {
		t.T = t.T.Add(time.Duration(rest) * time.Microsecond)
	}
	if year := t.T.Year(); year < 1 || year > 9999 {
		return nil, errDateRange
	}
	return t, nil
}
