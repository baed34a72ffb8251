package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"muster/internal/app/spec"
	"muster/internal/base/credential"
)

// keepForRollback gives the config that a rollback returns to all that was set since the refresh.
// was is the recorded goal. What a refresh itself sets is left out, and so goes with it.
func (p *planner) keepForRollback(ctx context.Context, was Goal) {
	if p.goal.Previous == nil || p.goal.Previous != was.Previous || p.ConfigUnknown {
		return
	}
	var set []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(was.Config)), slices.Collect(maps.Keys(p.goal.Config))) {
		before, had := was.Config[name]
		after, has := p.goal.Config[name]
		_, named := p.Config[name]
		if had != has || before != after || named && p.Operation == Update && !p.WholeConfig {
			set = append(set, name)
		}
	}
	if p.goal.Origin.Digest != was.Origin.Digest {
		set = nil
	} else if set == nil {
		return
	}
	previous := p.returnSetup(ctx, was)
	for _, name := range set {
		delete(previous.Config, name)
		if text, has := p.goal.Config[name]; has {
			previous.Config[name] = text
		}
	}
	if previous.Secrets = union(previous.Secrets, p.goal.Secrets); len(previous.Config) == 0 {
		previous.Config = nil // as a record reads back
	}
	p.goal.Previous, p.goal.PreviousFollows = &previous, true
}

// returnSetup returns a copy of what a rollback from the goal returns to. Where the record does not tell what
// was set since the refresh, all of today's config stays, and only options that the refresh took away come back.
func (p *planner) returnSetup(ctx context.Context, g Goal) Setup {
	previous := *g.Previous
	previous.Config = map[string]string{}
	maps.Copy(previous.Config, g.Previous.Config)
	if g.PreviousFollows {
		return previous
	}
	for name := range p.optionsOf(ctx, g.Origin) {
		delete(previous.Config, name)
	}
	maps.Copy(previous.Config, g.Config)
	previous.Secrets = union(previous.Secrets, g.Secrets)
	return previous
}

// optionsOf returns none for a revision that can no longer be read, which must not keep units from leaving it.
func (p *planner) optionsOf(ctx context.Context, o Origin) spec.Options {
	if _, asked := p.contents[o.Digest]; !asked {
		_, _ = p.contentOf(ctx, o)
	}
	if content := p.contents[o.Digest]; content != nil {
		return content.Options
	}
	return nil
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// ConfigChange is an option whose value a plan changes.
type ConfigChange struct {
	Option string `json:"option"`
	// From and To are nil where the option has no value. For a secret they are masked.
	From   *string `json:"from"`
	To     *string `json:"to"`
	Secret bool    `json:"secret,omitempty"`
}

// Describe says what happens to the option.
func (c ConfigChange) Describe() string {
	show := func(text *string) string {
		if text == nil {
			return "no value"
		}
		return strconv.Quote(*text)
	}
	switch {
	case !c.Secret:
		return fmt.Sprintf("%s to %s", show(c.From), show(c.To))
	case c.To == nil:
		return "a secret goes"
	}
	return "a secret changes"
}

// configChanges compares what the running units have with the goal, defaults included.
func (p *planner) configChanges(ctx context.Context, changes []Change) (found []ConfigChange) {
	if p.ConfigUnknown {
		return nil
	}
	for _, c := range changes {
		if c.unit.Installed == nil || c.Step == spec.Remove || c.reasons != nil {
			continue
		}
		was := c.unit.Installed
		before, after := p.valuesOf(ctx, was), p.valuesOf(ctx, c.Setup)
		for _, name := range union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			change := ConfigChange{Option: name, From: before[name], To: after[name]}
			if change.From != nil && change.To != nil && *change.From == *change.To {
				continue
			}
			change.Secret = slices.Contains(was.Secrets, name) || slices.Contains(c.Setup.Secrets, name) || credential.Name(name)
			change.From, change.To = change.shown(change.From), change.shown(change.To)
			if !slices.ContainsFunc(found, func(other ConfigChange) bool { return other.Option == name && other.Describe() == change.Describe() }) {
				found = append(found, change)
			}
		}
	}
	return found
}

func (c ConfigChange) shown(text *string) *string {
	switch {
	case text == nil:
		return nil
	case c.Secret:
		return new(credential.Mask)
	}
	return new(credential.MaskText(*text))
}

func (p *planner) valuesOf(ctx context.Context, s *Setup) map[string]*string {
	values := map[string]*string{}
	for name, option := range p.optionsOf(ctx, s.Origin) {
		if option.Default != nil {
			values[name] = option.Default
		}
	}
	for name, text := range s.Config {
		values[name] = &text
	}
	return values
}
