package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// wholeRun owns the stats that belong to no host.
const wholeRun = "_run"

// storableStats returns what set_stats gave, by owner, and the names of those in which a secret was masked.
// The recap's own masking goes by looks alone, which lets a short secret through, so it only tells what no_log has hidden.
func storableStats(bus *event.Bus, recap event.Recap) (byOwner *value.Dict, masked []string) {
	byOwner = value.NewDict()
	for owner := range recap.Unmasked.Fields() {
		own := value.NewDict()
		for name, given := range recap.Unmasked.Dict(owner).Fields() {
			kept := maskRest(bus, bus.MaskValue(given))
			if shown, _ := recap.Custom.Dict(owner).Get(name); shown == nil || value.Text(shown) == event.Mask {
				kept = value.String(event.Mask)
			}
			if name = bus.Mask(name); value.Repr(kept) != value.Repr(given) {
				masked = append(masked, name)
			}
			own.Set(name, kept)
		}
		byOwner.Set(bus.Mask(owner), own)
	}
	return byOwner, masked
}

// maskRest masks what events keep so as to stay legible: short numbers that are secrets, and keys made from one.
func maskRest(bus *event.Bus, data value.Value) value.Value {
	switch v := data.(type) {
	case value.Int, value.Float:
		if bus.Mask(value.Text(v)) == event.Mask {
			return value.String(event.Mask)
		}
	case *value.List:
		list, _ := v.Map(func(item value.Value) (value.Value, bool) { return maskRest(bus, item), true })
		return list
	case *value.Dict:
		dict := value.NewDict()
		for key, item := range v.All() {
			if text, _ := key.(value.Str); text.Marks.Has(value.Secret) && !text.Marks.Has(value.Trusted) {
				key = value.String(fmt.Sprintf("%s (%d)", event.Mask, dict.Len()+1))
			}
			dict.SetKey(key, maskRest(bus, item))
		}
		return dict
	}
	return data
}

// learnNumbers has the numbers among sensitive variables searched for, since only a text can be marked as secret.
func learnNumbers(bus *event.Bus, data value.Value) {
	switch v := data.(type) {
	case value.Int, value.Float:
		bus.AddSecret(value.Text(v))
	case *value.List:
		for _, item := range v.Items() {
			learnNumbers(bus, item)
		}
	case *value.Dict:
		for _, item := range v.All() {
			learnNumbers(bus, item)
		}
	}
}

func (s *playbookState) setStats(ctx context.Context, byOwner *value.Dict) {
	byHost := byOwner.Copy()
	byHost.Delete(wholeRun)
	s.Stats = types.DynamicValue(attributeOf(ctx, byOwner.Dict(wholeRun).Copy()))
	s.HostStats = types.DynamicValue(attributeOf(ctx, byHost))
}
