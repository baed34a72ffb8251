package engine

import (
	"strings"

	"muster/internal/jinja"
	"muster/internal/value"
	"muster/internal/vars"
)

// side is one host's variables for a task, in a comparison of two.
type side struct {
	name     string
	scope    *vars.Scope
	facts    *value.Dict
	platform platform
}

// platform is a host's platform facts, in a form that can be compared.
type platform struct{ cpu, os string }

func (p platform) differences(other platform) (marks value.Marks) {
	if p.cpu != other.cpu {
		marks |= value.CPU
	}
	if p.os != other.os {
		marks |= value.OS
	}
	return marks
}

func (r *round) sideOf(h *host) (*side, error) {
	scope, err := r.Vars.Scope(r.ctx, r.play, r.task, h.vars)
	if err != nil {
		return nil, err
	}
	facts, _, _ := scope.Lookup("ansible_facts")
	s := &side{name: h.name, scope: scope}
	s.facts, _ = facts.(*value.Dict)
	// The inventory may stand in for facts that were not gathered.
	for _, name := range vars.PlatformFacts() {
		fact, ok := s.facts.Get(name)
		if !ok {
			fact, _, _ = scope.Lookup("ansible_" + name)
		}
		if vars.FactMarks(name) == value.CPU {
			s.platform.cpu += value.Repr(fact)
		} else {
			s.platform.os += value.Repr(fact)
		}
	}
	return s, nil
}

// blend is one host's variables, with those that carry certain marks taken from another.
type blend struct {
	base, donor *side
	takes       value.Marks
	store       *vars.Store
	// first is the host whose name the blend goes by, and other the one it is compared with.
	first, other *side
	// fetches says that the task, as rendered here, downloads or unpacks something.
	fetches bool
	// asked has the marks of every variable that was looked for, found or not.
	asked value.Marks
}

func (b *blend) Names() []string { return b.base.scope.Names() }

func (b *blend) Lookup(name string) (value.Value, value.Marks, bool) {
	switch {
	case name == "ansible_facts":
		return b.facts(), 0, true
	case name == "vars":
		return value.Scoped{Scope: b}, 0, true
	case name == "hostvars" && b.first != nil:
		all, _, _ := b.base.scope.Lookup(name)
		return value.DictOver(blendedHostvars{all.(*value.Dict), b}), 0, true
	}
	marks, from := b.marksOf(name), b.base
	b.asked |= marks
	// What follows from both name and platform goes with the platform, and has the name put right.
	mixed := marks.Has(value.Identity) && marks.Has(value.Platform)
	if marks.Has(b.takes) && (!mixed || b.takes != value.Identity) {
		from = b.donor
	}
	v, own, found := from.scope.Lookup(name)
	if found && mixed && from == b.other {
		v = value.MapStrings(v, func(s value.Str) value.Str { return s.Part(strings.ReplaceAll(s.S, b.other.name, b.first.name)) })
	}
	return v, marks | own, found
}

func (b *blend) marksOf(name string) value.Marks {
	switch name {
	case "inventory_hostname", "inventory_hostname_short", "ansible_host", "ansible_ssh_host":
		return value.Identity
	}
	marks := b.store.Traced(name)
	if fact, ok := strings.CutPrefix(name, "ansible_"); ok {
		marks |= vars.FactMarks(fact)
	}
	return marks
}

func (b *blend) facts() *value.Dict {
	facts := b.base.facts.Copy()
	for name, fact := range b.donor.facts.Fields() {
		if vars.FactMarks(name).Has(b.takes) {
			facts.Set(name, fact)
		}
	}
	return facts
}

// render resolves an argument. Where a lookup hides the text, the platform facts that it names stand in.
func (b *blend) render(eval *jinja.Evaluator, raw value.Value) (value.Value, error) {
	v, err := eval.Resolve(raw)
	if _, unknown := v.(value.Unknown); !unknown {
		return v, err
	}
	named := value.NewDict()
	b.collectPlatform(raw, named, map[string]bool{})
	return value.String("a lookup's result, with " + value.Repr(named)), nil
}

func (b *blend) collectPlatform(raw value.Value, named *value.Dict, followed map[string]bool) {
	value.MapStrings(raw, func(text value.Str) value.Str {
		for _, fact := range vars.PlatformFacts() {
			if v, ok := b.facts().Get(fact); ok && strings.Contains(text.S, "ansible_facts") && strings.Contains(text.S, fact) {
				b.asked |= vars.FactMarks(fact)
				named.Set(fact, v)
			}
		}
		references, _ := jinja.References(text)
		for _, r := range references {
			if r.Kind != jinja.VariableName || followed[r.Name] || r.Name == "hostvars" || r.Name == "ansible_facts" {
				continue
			}
			followed[r.Name] = true
			if v, marks, found := b.Lookup(r.Name); found && marks.Has(value.Platform) {
				named.Set(r.Name, v)
			} else if found {
				b.collectPlatform(v, named, followed)
			}
		}
		return text
	})
}

// blendedHostvars makes hostvars[inventory_hostname] the blend too.
type blendedHostvars struct {
	all   *value.Dict
	blend *blend
}

func (h blendedHostvars) Keys() []string { return h.all.Names() }

func (h blendedHostvars) Lookup(name string) (value.Value, bool) {
	if name == h.blend.first.name {
		return value.Scoped{Scope: h.blend}, true
	}
	return h.all.Get(name)
}
