package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

// calculate applies f to the input and one argument.
func calculate(name string, in value.Value, args jinja.Args, parameter string, y float64, f func(x, y float64) float64) (value.Value, error) {
	x, err := py.AsFloat(in)
	if err = cmp.Or(err, args.Bind(parameter, &y)); err != nil {
		return nil, fmt.Errorf("%s() can only be used on numbers: %w", name, err)
	}
	result := f(x, y)
	if !isFinite(result) && isFinite(x) && isFinite(y) {
		return nil, errors.New("math domain error")
	}
	return value.Float(result), nil
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func logarithm(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	return calculate("log", in, args, "base?", math.E, func(x, base float64) float64 {
		// Go's Log10 misses some exact powers of ten.
		if exponent := math.Round(math.Log10(x)); base == 10 && x > 0 && math.Pow10(int(exponent)) == x {
			return exponent
		} else if base == 10 {
			return math.Log10(x)
		}
		return math.Log(x) / math.Log(base)
	})
}

func power(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	return calculate("pow", in, args, "y", 0, math.Pow)
}

func root(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	return calculate("root", in, args, "base?", 2, func(x, base float64) float64 {
		// Go's Pow misses some exact roots.
		result := math.Pow(x, 1/base)
		if whole := math.Round(result); math.Pow(whole, base) == x {
			return whole
		}
		return result
	})
}

// Each prefix is 1024 times the one before.
const sizePrefixes = "BKMGTPEZY"

func sizeUnit(isBits bool) (letter, word string) {
	if isBits {
		return "b", "bit"
	}
	return "B", "byte"
}

func humanReadable(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		isBits bool
		unit   string
	)
	size, err := py.AsFloat(in)
	if err = cmp.Or(err, args.Bind("isbits?", &isBits, "unit?", &unit)); err != nil {
		return nil, fmt.Errorf("human_readable() failed on bad input: %w", err)
	}
	scale := len(sizePrefixes) - 1
	for scale > 0 && (unit != "" || size < math.Ldexp(1, 10*scale)) && strings.ToUpper(unit) != sizePrefixes[scale:scale+1] {
		scale--
	}
	letter, word := sizeUnit(isBits)
	suffix := sizePrefixes[scale:scale+1] + letter
	if scale == 0 {
		suffix = letter + word[1:] + "s"
	}
	return value.String(fmt.Sprintf("%.2f %s", math.Ldexp(size, -10*scale), suffix)), nil
}

var sizeSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\s*)(\d*\.?\d*)\s*([A-Za-z]*)\s*`) })

func humanToBytes(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		defaultUnit string
		isBits      bool
	)
	if err := args.Bind("default_unit?", &defaultUnit, "isbits?", &isBits); err != nil {
		return nil, err
	}
	written, lenient := value.Text(in), c.Profile.LenientSizes
	parts := sizeSyntax().FindStringSubmatch(written)
	number, err := strconv.ParseFloat(parts[2], 64)
	scale, known := sizeScale(cmp.Or(parts[3], defaultUnit), isBits, lenient)
	if tidy := parts[0] == written && parts[1] == "" && !strings.HasSuffix(parts[2], "."); err != nil || !known || !tidy && !lenient {
		return nil, fmt.Errorf("human_to_bytes() can't interpret %s: %s", c.Profile.TemplateWording("the input", "following string"), written)
	}
	return py.Truncate(math.RoundToEven(math.Ldexp(number, 10*scale)))
}

func sizeScale(unit string, isBits, lenient bool) (scale int, ok bool) {
	if unit == "" {
		return 0, true
	}
	if scale = strings.Index(sizePrefixes, strings.ToUpper(unit[:1])); scale < 0 || len(unit) == 1 {
		return scale, scale >= 0
	}
	letter, word := sizeUnit(isBits)
	if lenient {
		return scale, unit[1:2] == letter || strings.Contains(strings.ToLower(unit), word)
	}
	prefix := [...]string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"}[scale]
	return scale, strings.ToLower(unit) == prefix+word || scale > 0 && unit == sizePrefixes[scale:scale+1]+letter
}
