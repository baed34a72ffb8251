package lookup

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/kvargs"
	"muster/internal/py"
	"muster/internal/template/filter"
)

type sequenceOptions struct {
	Start  int             `arg:"start" default:"1"`
	End    module.Opt[int] `arg:"end"`
	Count  module.Opt[int] `arg:"count"`
	Stride int             `arg:"stride" default:"1"`
	Format string          `arg:"format" default:"%d"`
}

// sequenceShortcut is [start-]end[/stride][:format].
var sequenceShortcut = sync.OnceValue(func() *regexp.Regexp {
	const number = `0?x?[0-9a-f]+`
	return regexp.MustCompile(`(?i)^(?:(?P<start>` + number + `)-)?(?P<end>` + number + `)(?:/(?P<stride>` + number + `))?(?::(?P<format>.+))?$`)
})

func sequences(c call, terms []value.Value) ([]value.Value, error) {
	if len(terms) == 0 && c.options.Len() > 0 {
		terms = one(value.String(""))
	}
	return eachText(func(c call, term string) ([]value.Value, error) {
		var o sequenceOptions
		inline, err := sequenceTerm(term)
		if err != nil {
			return nil, err
		}
		if err := c.bind(&o, inline); err != nil {
			return nil, fmt.Errorf("Invalid type for an option of sequence: %w", err)
		}
		return o.generate()
	})(c, terms)
}

func sequenceTerm(term string) (*value.Dict, error) {
	if parts := sequenceShortcut().FindStringSubmatch(term); parts != nil {
		options := value.NewDict()
		for i, name := range sequenceShortcut().SubexpNames() {
			if name != "" && parts[i] != "" {
				options.Set(name, value.String(parts[i]))
			}
		}
		return options, nil
	}
	text, options, unknown, err := inlineOptions(term, sequenceOptions{})
	if text != "" {
		unknown = append(unknown, kvargs.RawParams)
	}
	if len(unknown) > 0 {
		err = fmt.Errorf("unrecognized arguments to with_sequence: %s", value.Repr(value.Strings(unknown)))
	}
	return options, err
}

func (o sequenceOptions) generate() ([]value.Value, error) {
	end := o.End.Or(o.Start + o.Count.Value*o.Stride - 1)
	switch {
	case !o.End.Set && !o.Count.Set:
		return nil, errors.New("must specify count or end in with_sequence")
	case o.End.Set && o.Count.Set:
		return nil, errors.New("can't specify both count and end in with_sequence")
	case o.Count == module.Some(0) || o.Stride == 0:
		return nil, nil
	case o.Stride > 0 && end < o.Start:
		return nil, errors.New("to count backwards make stride negative")
	case o.Stride < 0 && end > o.Start:
		return nil, errors.New("to count forward don't make stride negative")
	case strings.Count(o.Format, "%") != 1:
		return nil, fmt.Errorf("bad formatting string: %s", o.Format)
	}
	steps := (end - o.Start) / o.Stride
	if steps < 0 || steps >= filter.MaxGenerated {
		return nil, filter.ErrTooMany
	}
	out := make([]value.Value, steps+1)
	for i := range out {
		n := o.Start + i*o.Stride
		text, err := py.Percent(o.Format, value.Int(n))
		if err != nil {
			return nil, fmt.Errorf("problem formatting %d with '%s'", n, o.Format)
		}
		out[i] = value.String(text)
	}
	return out, nil
}
