package yaml

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/base/value"
)

// The forms of YAML 1.1's type repository, as PyYAML applies them.
var (
	intForm       = lazyRegexp(`^[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatForm     = lazyRegexp(`^([-+]?\d[\d_]*\.[\d_]*([eE][-+]\d+)?|\.\d[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	timestampForm = lazyRegexp(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+]\d\d?)(?::(\d\d))?))?)?$`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// resolve returns what a plain scalar means, or nil when it is text.
func resolve(text string) (value.Value, error) {
	if text == "" || !isOneOf(text[0], "0123456789+-.") {
		return resolveWord(text), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && text[0] >= '1' {
		return value.Int(n), nil
	}
	switch {
	case isFloat(text):
		return parseFloat(text), nil
	case intForm().MatchString(text):
		return parseInt(text)
	case len(text) >= len("2000-01-01") && text[4] == '-':
		return parseTime(text, false)
	}
	return nil, nil
}

func resolveWord(text string) value.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.None
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return value.Bool(true)
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return value.Bool(false)
	}
	return nil
}

func cutSign(text string) (digits string, negative bool) {
	text = strings.ReplaceAll(text, "_", "")
	digits, negative = strings.CutPrefix(text, "-")
	return strings.TrimPrefix(digits, "+"), negative
}

func parseInt(text string) (value.Value, error) {
	digits, negative := cutSign(text)
	n, base := new(big.Int), 0
	if strings.Contains(digits, ":") {
		base = 10
	}
	if len(digits) > value.MaxDigits {
		return nil, errors.New("this integer has too many digits")
	}
	for part := range strings.SplitSeq(digits, ":") {
		place, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, errors.New("this is not a valid integer")
		}
		n.Add(n.Mul(n, big.NewInt(60)), place)
	}
	if negative {
		n.Neg(n)
	}
	return value.Integer(n), nil
}

func isFloat(text string) bool { return strings.Count(text, ".") == 1 && floatForm().MatchString(text) }

func parseFloat(text string) value.Float {
	digits, negative := cutSign(strings.ToLower(text))
	var f float64
	switch digits {
	case ".inf":
		f = math.Inf(1)
	case ".nan":
		f = math.NaN()
	default:
		for part := range strings.SplitSeq(digits, ":") {
			place, _ := strconv.ParseFloat(part, 64) // out of range gives infinity, as in Python
			f = f*60 + place
		}
	}
	if negative {
		f = -f
	}
	return value.Float(f)
}

// parseTime returns nil for text of another form. A date alone needs all its digits, unless it is tagged.
func parseTime(text string, tagged bool) (value.Value, error) {
	parts := timestampForm().FindStringSubmatch(text)
	if parts == nil || parts[4] == "" && len(text) != len("2000-01-01") && !tagged {
		return nil, nil
	}
	parts[7] = (parts[7] + "000000")[:6]
	var n [11]int
	for i, part := range parts {
		n[i], _ = strconv.Atoi(part)
	}
	zone := time.UTC
	if offset := n[9] * 3600; strings.HasPrefix(parts[9], "-") {
		zone = time.FixedZone("", offset-n[10]*60)
	} else if parts[9] != "" {
		zone = time.FixedZone("", offset+n[10]*60)
	}
	t := time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5], n[6], n[7]*1000, zone)
	if n[1] == 0 || int(t.Month()) != n[2] || t.Day() != n[3] || t.Minute() != n[5] {
		return nil, errors.New("there is no such date or time")
	}
	return value.Time{T: t, DateOnly: parts[4] == "", Zoned: parts[8] != ""}, nil
}
