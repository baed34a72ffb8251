package runonce

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/template/jinja"
)

// side is one host's variables for a task, in a comparison of two.
type side struct {
	host  *vars.Host
	scope *vars.Scope
	facts *value.Dict
	store *vars.Store
	// platforms remembers what platform has returned.
	platforms map[value.Marks]string
}

func (c *comparison) sideOf(h *vars.Host, t *playbook.Task) (*side, error) {
	scope, err := c.env.Vars.Scope(c.ctx, c.step.Play, t, h)
	if err != nil {
		return nil, err
	}
	s := &side{host: h, scope: scope, store: c.env.Vars, platforms: map[value.Marks]string{}}
	facts, _, _ := scope.Lookup("ansible_facts")
	s.facts, _ = facts.(*value.Dict)
	return s, nil
}

// variable gives stand-ins for those that the connection implies, since finding its settings may run lookups.
func (s *side) variable(name string) (value.Value, value.Marks, bool) {
	v, marks, found := s.scope.Lookup(name)
	switch {
	case found || !executor.IsImplied(name):
		return v, marks, found
	case strings.HasSuffix(name, "_host"):
		return value.String(s.host.Name), value.Identity, true
	}
	return value.String(name), 0, true
}

// fact lets the inventory stand in for a fact that was not gathered.
func (s *side) fact(name string) value.Value {
	fact, ok := s.facts.Get(name)
	if !ok {
		fact, _, _ = s.scope.Lookup("ansible_" + name)
	}
	return fact
}

// platform describes the host's architecture or its operating system, in a form that can be compared.
func (s *side) platform(kind value.Marks) string {
	text, known := s.platforms[kind]
	if known {
		return text
	}
	for _, name := range vars.PlatformFacts() {
		if !vars.FactMarks(name).Has(kind) {
			continue
		}
		if fact := s.fact(name); fact != nil {
			text += value.Repr(fact)
		}
	}
	s.platforms[kind] = text
	return text
}

// differences says in what two hosts' platforms differ, or may.
func (s *side) differences(other *side, kinds value.Marks) (marks value.Marks) {
	for _, kind := range []value.Marks{value.CPU, value.OS} {
		if own := s.platform(kind); kinds.Has(kind) && (own == "" || own != other.platform(kind)) {
			marks |= kind
		}
	}
	return marks
}

// identities returns the host's names and addresses.
func (s *side) identities(eval *jinja.Evaluator) []string {
	found := []string{s.host.Name}
	add := func(v value.Value) {
		if dict, ok := v.(*value.Dict); ok {
			v = value.Strings([]string{dict.Text("address"), dict.Text("macaddress")})
		}
		value.MapStrings(v, func(text value.Str) value.Str {
			found = append(found, text.S)
			return text
		})
	}
	for _, name := range []string{"inventory_hostname_short", "ansible_host"} {
		v, _, _ := eval.Variable(name)
		add(v)
	}
	for name, fact := range s.facts.Fields() {
		if vars.FactMarks(name) == value.Identity {
			add(fact)
		}
	}
	return slices.DeleteFunc(found, func(text string) bool { return text == "" })
}

// names returns the variables by which a condition may pick the host.
func (s *side) names() *value.Dict {
	names := value.NewDict()
	for _, name := range []string{"inventory_hostname", "inventory_hostname_short", "ansible_host", "ansible_hostname", "ansible_fqdn"} {
		if v, _, found := s.variable(name); found {
			names.Set(name, v)
		}
	}
	return names
}

// anonymiser blanks out the names and addresses of two hosts.
func (c *comparison) anonymiser(a, b *side) *strings.Replacer {
	names := append(a.identities(pureEvaluator(c.ctx, c.env, a.scope)), b.identities(pureEvaluator(c.ctx, c.env, b.scope))...)
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, name, "\x00")
	}
	return strings.NewReplacer(pairs...)
}
