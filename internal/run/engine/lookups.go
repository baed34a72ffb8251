package engine

import (
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote/ahead"
	"muster/internal/connect/remote/turn"
	"muster/internal/template/jinja"
)

// limitedLookups keeps the lookups that run a command or make a request to as many at a time as there are forks.
type limitedLookups struct {
	jinja.Plugins
	limits *turn.Limits
}

func (l limitedLookups) Lookup(name string) (jinja.Lookup, bool, error) {
	lookup, found, err := l.Plugins.Lookup(name)
	if name = fqcn.Short(name); !found || name != "url" && name != "pipe" && name != "lines" {
		return lookup, found, err
	}
	run := lookup.Run
	lookup.Run = func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		release, err := l.limits.Lookup(c.Ctx, name)
		if err != nil {
			return nil, err
		}
		defer release()
		return run(c, terms, options)
	}
	return lookup, true, nil
}

// effectsOfLookups has the answers discarded after each lookup that may change or await something.
type effectsOfLookups struct {
	jinja.Plugins
	effects *ahead.Effects
}

func (l effectsOfLookups) Lookup(name string) (jinja.Lookup, bool, error) {
	lookup, found, err := l.Plugins.Lookup(name)
	if run := lookup.Run; found && !lookup.Pure {
		lookup.Run = func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
			defer l.effects.Note(ahead.Lookup)
			return run(c, terms, options)
		}
	}
	return lookup, found, err
}
