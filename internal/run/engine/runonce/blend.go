package runonce

import (
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/staging"
)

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
		return value.String(b.reader.host.Name), 0, true
	}
	v, own, found := b.base.variable(name)
	theirs, theirMarks, theyHave := b.donor.variable(name)
	marks := b.base.store.Traced(name)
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

type blendedFacts struct{ blend *blend }

func (f blendedFacts) Keys() []string { return f.blend.base.facts.Names() }

func (f blendedFacts) Lookup(name string) (value.Value, bool) {
	fact := f.blend.fact(name)
	f.blend.read = append(f.blend.read, reading{name: name, isFact: true, value: fact})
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
