package runonce

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

// kind is what the task does on the hosts that would run it.
func (c *comparison) kind() staging.Kind {
	kinds := map[staging.Kind]bool{}
	kind := staging.Opaque
	for _, v := range c.variants {
		if len(v.items) > 0 {
			kind, kinds[v.kind()] = v.kind(), true
		}
	}
	if len(kinds) != 1 || c.step.Task.Kind != playbook.ActionTask {
		return staging.Opaque
	}
	return kind
}

// rule says for which differences a task is repeated.
type rule uint8

const (
	never rule = iota
	forAnyDifference
	// forOtherFiles leaves out the hosts that would fetch the same, or merely want nothing.
	forOtherFiles
	forOtherPaths
	forPlatform
)

// repeats groups the variants by the runs that the task is to have: one, unless it is harmless to repeat.
func (c *comparison) repeats(asked bool) [][]*variant {
	once, kind := [][]*variant{c.variants}, c.kind()
	if len(c.variants) == 1 ||
		!slices.ContainsFunc(c.variants, (*variant).runs) && (kind != staging.Download && kind != staging.Unpack || len(c.shared()) == 0) {
		return once
	}
	switch rule, named := c.rule(asked); rule {
	case forAnyDifference:
		return c.each()
	case forOtherFiles:
		return c.withRiders()
	case forOtherPaths:
		return c.groupBy((*variant).destinations)
	case forPlatform:
		return c.byPlatform(named)
	}
	return once
}

// rule also returns the variables that count like the platform.
func (c *comparison) rule(asked bool) (_ rule, named map[string]bool) {
	switch {
	case asked:
		return forAnyDifference, nil
	case c.draws():
		return never, nil
	}
	switch kind := c.kind(); kind {
	case staging.Download, staging.Unpack:
		return forOtherFiles, nil
	case staging.Checkout:
		if len(c.shared()) == 0 || !c.isDelegated() && !c.actsOnController() {
			return forOtherFiles, nil
		}
	case staging.Folder, staging.Look, staging.Read:
		if c.isDelegated() && c.actsOnController() {
			if kind == staging.Folder {
				return forOtherPaths, nil
			}
			return forAnyDifference, nil
		}
		fallthrough
	case staging.Request, staging.Assertion:
		around := c.downloadVariables()
		if around != nil || c.followsVariants() || kind != staging.Folder && kind != staging.Assertion {
			return forPlatform, around
		}
	case staging.Remove:
		if !slices.ContainsFunc(c.variants[1:], c.removesOtherFiles) {
			return forAnyDifference, nil
		}
	case staging.Write:
		if c.isDelegated() && c.actsOnController() || c.step.Action.Traits.WritesOnController && c.followsVariants() {
			return forPlatform, nil
		}
	case staging.Variables:
		// Each variant would overwrite the variables of the one delegate.
		if !c.step.Task.Says(playbook.DelegateFacts, false) || !c.isDelegated() {
			return forPlatform, nil
		}
	}
	return never, nil
}

// destinations is the same for variants that would undo each other's work.
func (v *variant) destinations() (text string) {
	for _, item := range v.items {
		text += item.Dest + "\x00"
	}
	return text + v.condition()
}

func (c *comparison) each() (groups [][]*variant) {
	for _, v := range c.variants {
		groups = append(groups, []*variant{v})
	}
	return groups
}

// rides reports whether a variant gets the result of the first one's download, as in Ansible: because it would fetch
// the same file to the same place, or merely does not want it.
func (c *comparison) rides(v *variant) bool {
	first := c.first()
	if !first.kind().Fetches() || !first.runs() {
		return false
	}
	same := slices.EqualFunc(first.items, v.items, func(a, b renderedItem) bool {
		return a.Same(b.Use) && a.Dest == b.Dest && a.delegate != "" && a.delegate == b.delegate
	})
	return same && v.condition() == first.condition() || !v.runs() && v.anonymous == "" && !c.isForeign(v, first)
}

func (c *comparison) onlyRiders(group []*variant) bool {
	return !slices.ContainsFunc(group[1:], func(v *variant) bool { return !c.rides(v) })
}

func (c *comparison) withRiders() [][]*variant {
	groups := [][]*variant{{c.first()}}
	for _, v := range c.variants[1:] {
		if c.rides(v) {
			groups[0] = append(groups[0], v)
		} else {
			groups = append(groups, []*variant{v})
		}
	}
	return groups
}

// isForeign reports whether two variants differ by architecture.
func (c *comparison) isForeign(a, b *variant) bool {
	for _, v := range []*variant{a, b} {
		if v.cpu == "" {
			v.cpu = c.traced(v, value.CPU, nil)
		}
	}
	return a.cpu != b.cpu
}

// draws reports whether repeating the task would draw a random value, or run a lookup's command, again.
func (c *comparison) draws() bool {
	return slices.ContainsFunc(c.variants, func(v *variant) bool {
		kept := c.keptFacts(v)
		return slices.ContainsFunc(v.parts, func(p part) bool { return p.drawn && !slices.Contains(kept, p.name) })
	})
}

// keptFacts returns the names that a set_fact takes from its first run, since they do not follow from the variant's platform.
func (c *comparison) keptFacts(v *variant) (names []string) {
	first := c.first()
	if c.step.Action.Traits.Purpose != action.SetsVariables || c.step.Task.Loop != nil || !first.wanted || len(v.parts) != len(first.parts) {
		return nil
	}
	traced := c.asFirst(v, value.Platform, c.perVariant)
	for i, p := range first.parts {
		same := i < len(traced.parts) && traced.parts[i].text == p.text
		if same && c.step.Task.Args.Has(p.name) && slices.Equal(staging.CPUsIn(v.parts[i].text), staging.CPUsIn(p.text)) {
			names = append(names, p.name)
		}
	}
	return names
}

// followsVariants reports whether the task reads what an earlier one has made for each variant.
func (c *comparison) followsVariants() bool {
	return slices.ContainsFunc(c.first().read, func(r reading) bool { return c.perVariant[r.name] || r.name == readerVariable })
}

// removesOtherFiles reports whether a variant would remove anything but what this run has downloaded or unpacked.
func (c *comparison) removesOtherFiles(v *variant) bool {
	return v.runs() && slices.ContainsFunc(v.items, func(item renderedItem) bool {
		everyones := slices.ContainsFunc(c.first().items, func(other renderedItem) bool { return other.Dest == item.Dest })
		return !(everyones && c.first().runs()) && !c.env.Ledger().Made(c.step.Play.Dir, item.Dest)
	})
}

func (c *comparison) isDelegated() bool {
	return slices.ContainsFunc(c.first().items, func(item renderedItem) bool { return item.delegate != "" })
}

func (c *comparison) actsOnController() bool {
	return !slices.ContainsFunc(c.variants, func(v *variant) bool {
		return slices.ContainsFunc(v.items, func(item renderedItem) bool {
			var delegate *vars.Host
			if item.delegate != "" {
				delegate = c.env.Vars.Delegate(item.delegate)
			}
			target, err := (&executor.Execution{Env: c.env, Step: c.step, Host: v.side.host}).Target(c.ctx, delegate)
			return err != nil || !target.IsLocal()
		})
	})
}
