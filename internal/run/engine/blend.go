package engine

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/staging"
)

// side is one host's variables for a task, in a comparison of two.
type side struct {
	host  *host
	scope *vars.Scope
	facts *value.Dict
	round *round
	// platforms remembers what platform has returned.
	platforms map[value.Marks]string
}

func (r *round) sideOf(h *host, t *playbook.Task) (*side, error) {
	scope, err := r.Vars.Scope(r.ctx, r.play, t, h.vars)
	if err != nil {
		return nil, err
	}
	s := &side{host: h, scope: scope, round: r, platforms: map[value.Marks]string{}}
	facts, _, _ := scope.Lookup("ansible_facts")
	s.facts, _ = facts.(*value.Dict)
	return s, nil
}

// variable gives stand-ins for those that the connection implies, since finding its settings may run lookups.
func (s *side) variable(name string) (value.Value, value.Marks, bool) {
	v, marks, found := s.scope.Lookup(name)
	switch {
	case found || !slices.Contains(impliedNames[:], name):
		return v, marks, found
	case strings.HasSuffix(name, "_host"):
		return value.String(s.host.name), value.Identity, true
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
func (s *side) identities() []string {
	found := []string{s.host.name}
	add := func(v value.Value) {
		if dict, ok := v.(*value.Dict); ok {
			v = value.Strings([]string{dict.Text("address"), dict.Text("macaddress")})
		}
		value.MapStrings(v, func(text value.Str) value.Str {
			found = append(found, text.S)
			return text
		})
	}
	eval := s.round.Jinja.Evaluator(s.round.ctx, s.scope)
	eval.PureOnly = true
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

// anonymiser blanks out the names and addresses of two hosts.
func anonymiser(a, b *side) *strings.Replacer {
	names := append(a.identities(), b.identities()...)
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, name, "\x00")
	}
	return strings.NewReplacer(pairs...)
}

// blend is one host's variables, with some taken from another: those that carry certain marks, and those that are named.
type blend struct {
	base, donor *side
	takes       value.Marks
	named       map[string]bool
	// reader is the host whose files a lookup reads.
	reader *side
	// read lists the variables and facts that were asked for, in order.
	read []reading
}

// reading is a variable, or a key of ansible_facts, as it was found. One that was not has no value.
type reading struct {
	name   string
	isFact bool
	value  value.Value
}

// readerVariable is how a lookup asks a blend for its reader. No template can spell it.
const readerVariable = "(reader)"

func (b *blend) Names() []string { return b.base.scope.Names() }

func (b *blend) Lookup(name string) (value.Value, value.Marks, bool) {
	switch name {
	case "ansible_facts":
		return value.DictOver(blendedFacts{b}), 0, true
	case "vars":
		return value.Scoped{Scope: b}, 0, true
	case "hostvars":
		all, _, _ := b.base.variable(name)
		return value.DictOver(blendedHostvars{all.(*value.Dict), b}), 0, true
	}
	v, marks, found := b.variable(name)
	b.read = append(b.read, reading{name: name, value: v})
	return v, marks, found
}

func (b *blend) variable(name string) (value.Value, value.Marks, bool) {
	if name == readerVariable {
		return value.String(b.reader.host.name), 0, true
	}
	v, own, found := b.base.variable(name)
	theirs, theirMarks, theyHave := b.donor.variable(name)
	marks := b.base.round.Vars.Traced(name)
	if marks.Has(value.OS&b.takes) && !b.followsOS(v, theirs) {
		marks &^= value.OS
	}
	if fact, ok := strings.CutPrefix(name, "ansible_"); ok {
		marks |= vars.FactMarks(fact)
	}
	if slices.Contains([]string{"inventory_hostname", "inventory_hostname_short", "ansible_host", "ansible_ssh_host"}, name) {
		marks = value.Identity
	}
	// An inventory often names the architecture in a variable of its own.
	if namesCPU(v) || namesCPU(theirs) {
		marks |= value.CPU
	}
	if marks.Has(b.takes) || b.named[name] {
		v, own, found = theirs, theirMarks, theyHave
	}
	return v, marks | own, found
}

// followsOS reports whether the two values of a variable can be put down to the hosts' operating systems. A trace says only that
// some task on its way looked at one, as `when: ansible_os_family == 'Debian'` does, and a token made there is not a variant.
// So a command's output, and anything on systems that differ in no more than their patch level, must spell out the difference.
func (b *blend) followsOS(ours, theirs value.Value) bool {
	output := false
	text := func(v value.Value) string {
		if result, ok := v.(*value.Dict); ok && !value.IsLazy(v) && (result.Has("rc") || result.Has("encoding")) {
			output = true
			return strings.ToLower(result.Text("stdout"))
		} else if v == nil {
			return ""
		}
		return strings.ToLower(value.Text(v))
	}
	a, z := text(ours), text(theirs)
	return b.base.platform(value.OS) == "" || slices.ContainsFunc(vars.PlatformFacts(), func(name string) bool {
		own, other := text(b.base.fact(name)), text(b.donor.fact(name))
		if vars.FactMarks(name) != value.OS || own == other {
			return false
		}
		patch := slices.Contains([]string{"kernel", "lsb", "distribution_version", "distribution_minor_version"}, name)
		return !patch && !output || len(own) > 2 && strings.Contains(a, own) && strings.Contains(z, other)
	})
}

// namesCPU reports whether a value is a word for an architecture, or the result of a command that printed one.
func namesCPU(v value.Value) bool {
	if result, ok := v.(*value.Dict); ok && !value.IsLazy(v) {
		v, _ = result.Get("stdout")
	}
	text, _ := value.AsString(v)
	return len(text) < 16 && staging.CPUOf(text) != ""
}

func (b *blend) fact(name string) value.Value {
	from := b.base
	if vars.FactMarks(name).Has(b.takes) || b.named["ansible_"+name] {
		from = b.donor
	}
	fact, _ := from.facts.Get(name)
	return fact
}

// gives reports whether the blend has the same values as were read from another, and so renders the same.
func (b *blend) gives(read []reading) bool {
	return !slices.ContainsFunc(read, func(before reading) bool {
		now := b.fact(before.name)
		if !before.isFact {
			now, _, _ = b.variable(before.name)
		}
		return (now == nil) != (before.value == nil) || now != nil && !value.Equal(now, before.value)
	})
}

type blendedFacts struct{ *blend }

func (f blendedFacts) Keys() []string { return f.base.facts.Names() }

func (f blendedFacts) Lookup(name string) (value.Value, bool) {
	fact := f.fact(name)
	f.read = append(f.read, reading{name: name, isFact: true, value: fact})
	return fact, fact != nil
}

// blendedHostvars makes hostvars[inventory_hostname] the blend too.
type blendedHostvars struct {
	all   *value.Dict
	blend *blend
}

func (h blendedHostvars) Keys() []string { return h.all.Names() }

func (h blendedHostvars) Lookup(name string) (value.Value, bool) {
	own, _, _ := h.blend.variable("inventory_hostname")
	// A template that has not asked for the host's name is surveying all hosts, and sees them as they are.
	if name == value.Text(own) && slices.ContainsFunc(h.blend.read, func(r reading) bool { return r.name == "inventory_hostname" }) {
		return value.Scoped{Scope: h.blend}, true
	}
	return h.all.Get(name)
}
