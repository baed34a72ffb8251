package runonce

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

// variant is one way in which a run_once task renders, and the hosts for which it does.
type variant struct {
	*rendering
	// side is that of the first of the hosts.
	side  *side
	hosts []*vars.Host
	// anonymous is the task's work without the hosts' names. It is "" where that is the first variant's.
	anonymous string
	// byName says that the condition is false only because it names the play's first host.
	byName bool
	// cpu is the task as far as it follows from the architecture, once that has been asked.
	cpu string
}

// comparison sorts a task's hosts into variants. A difference in nothing but a host's name or address makes none.
type comparison struct {
	ctx     context.Context
	env     *executor.Env
	step    *executor.Step
	request Request
	// perVariant holds the variables that earlier tasks have set for each variant.
	perVariant map[string]bool

	variants []*variant
	byKey    map[string]*variant
	// known are renderings that another host has too if it has the same variables, which saves rendering again.
	known []knownRendering
	// idle are the hosts whose own condition is false.
	idle map[*vars.Host]bool
}

type knownRendering struct {
	*rendering
	variant *variant
}

// maxKnown bounds the search where every host differs.
const maxKnown = 16

func (p *Planner) compare(ctx context.Context, request Request) (*comparison, error) {
	c := &comparison{
		ctx: ctx, env: p.env, step: request.Step, request: request, perVariant: p.perVariant,
		byKey: map[string]*variant{}, idle: map[*vars.Host]bool{},
	}
	for _, h := range request.Hosts {
		s, err := c.sideOf(h, c.step.Task)
		if err != nil {
			return nil, err
		}
		found := c.place(s)
		found.variant.hosts, c.idle[h] = append(found.variant.hosts, h), !found.wanted
	}
	return c, nil
}

func (c *comparison) first() *variant { return c.variants[0] }

func (c *comparison) place(s *side) knownRendering {
	// The hosts' clocks are read at slightly different times.
	own := &blend{base: s, donor: s, reader: s, named: map[string]bool{"ansible_date_time": true}}
	if c.variants != nil {
		own.donor = c.first().side
	}
	for _, known := range c.known {
		if own.gives(known.read) {
			return known
		}
	}
	v := &variant{rendering: c.render(c.step.Task, own), side: s}
	key := v.condition()
	if c.variants != nil {
		key = c.keyOf(v)
	}
	if c.byKey[key] == nil {
		c.byKey[key], c.variants = v, append(c.variants, v)
	}
	known := knownRendering{v.rendering, c.byKey[key]}
	if len(c.known) < maxKnown && !v.marks.Has(value.Identity) {
		c.known = append(c.known, known)
	}
	return known
}

// keyOf returns a text that is the same for the hosts of one variant.
func (c *comparison) keyOf(v *variant) string {
	first := c.first()
	// A variable that only the first host has is meant for a task that only it runs.
	if v.failed && !first.failed && !c.asFirst(v, value.Platform, nil).failed {
		return first.condition()
	}
	work, firstWork, condition, renamed := v.work(), first.work(), v.condition(), ""
	if (v.marks | first.marks).Has(value.Identity) {
		named := c.render(c.step.Task, &blend{
			base: v.side, donor: first.side, reader: v.side, takes: value.Identity, named: map[string]bool{"ansible_date_time": true},
		})
		if v.byName = !v.wanted && named.wanted; v.byName {
			condition = named.condition()
		}
		if renamed = named.work(); renamed == firstWork {
			renamed = ""
		}
		blank := c.anonymiser(first.side, v.side)
		work, firstWork = blank.Replace(work), blank.Replace(firstWork)
	}
	if work != firstWork || renamed != "" {
		v.anonymous = renamed + work
	}
	// Why a host does not want the task matters too.
	if !v.wanted && !v.byName && condition != first.condition() {
		condition += v.side.platform(value.Platform)
	}
	return v.anonymous + condition
}

func (v *variant) runs() bool { return v.wanted || v.byName }

// asFirst renders the task for the first host, as if it had a variant's platform and its values of the named variables.
func (c *comparison) asFirst(v *variant, kinds value.Marks, named map[string]bool) *rendering {
	first := c.first().side
	mixed := &blend{base: first, donor: v.side, reader: v.side, takes: first.differences(v.side, kinds), named: named}
	if kinds == value.CPU {
		mixed.reader = first
	}
	return c.render(c.step.Task, mixed)
}

// traced describes a variant by only what follows from its platform, or its architecture, and from the named variables.
// Where the trace is lost, as in a table by host name, the architectures that the task spells out still count.
func (c *comparison) traced(v *variant, kinds value.Marks, named map[string]bool) string {
	g := c.asFirst(v, kinds, named)
	if v.anonymous == "" {
		v = c.first()
	}
	spelled := v.work()
	if v.marks.Has(value.Identity) {
		spelled = c.anonymiser(c.first().side, v.side).Replace(spelled)
	}
	return g.work() + g.condition() + fmt.Sprint(staging.CPUsIn(spelled))
}

// groupBy merges the variants that have the same key.
func (c *comparison) groupBy(key func(*variant) string) (groups [][]*variant) {
	index := map[string]int{}
	for _, v := range c.variants {
		k := key(v)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], v)
	}
	return groups
}

// byPlatform merges the variants that differ in nothing that follows from the platform, from an earlier task's variants,
// or from the named variables.
func (c *comparison) byPlatform(named map[string]bool) [][]*variant {
	all := maps.Clone(c.perVariant)
	maps.Copy(all, named)
	return c.groupBy(func(v *variant) string { return c.traced(v, value.Platform, all) })
}

// downloadVariables returns the variables in the arguments of the downloads around the task, or nil if there are no downloads.
func (c *comparison) downloadVariables() (names map[string]bool) {
	for t := range playbook.Tasks(slices.Concat(c.step.Play.Steps(), c.request.Included)) {
		if t == c.step.Task || t.Role != c.step.Task.Role || !staging.UseOf(t.Resolved.Name, t.Args).Kind.Fetches() {
			continue
		}
		if names == nil {
			names = map[string]bool{}
		}
		if s, err := c.sideOf(c.first().side.host, t); err == nil {
			for _, p := range c.render(t, &blend{base: s, donor: s, reader: s}).parts {
				for _, read := range p.read {
					if p.name != conditionPart && !read.isFact && !strings.HasPrefix(read.name, "inventory_hostname") && read.name != "ansible_host" {
						names[read.name] = true
					}
				}
			}
		}
	}
	return names
}

// shared returns the destinations to which variants write different things.
func (c *comparison) shared() map[string]staging.Sharing {
	type writer struct {
		renderedItem
		variant *variant
	}
	shared, writers := map[string]staging.Sharing{}, map[string]writer{}
	for _, v := range c.variants {
		for _, item := range v.items {
			earlier, taken := writers[item.Dest]
			switch {
			case !taken:
				writers[item.Dest] = writer{item, v}
			case item.Dest == "" || earlier.variant == v || earlier.variant.anonymous == v.anonymous || earlier.Same(item.Use) || earlier.args == item.args:
			case item.delegate != "" && item.delegate == earlier.delegate:
				shared[item.Dest] = staging.OnOneDelegate
			default:
				shared[item.Dest] = max(shared[item.Dest], staging.OnOwnMachines)
			}
		}
	}
	return shared
}
