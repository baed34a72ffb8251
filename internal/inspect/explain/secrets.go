package explain

import (
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// guarded marks the variables that are named like credentials, so that what is made of them is secret too.
type guarded struct {
	*vars.Scope
	// readNumber is set once a secret has been read that is a number, which carries no marks.
	readNumber bool
}

func (g *guarded) Lookup(name string) (value.Value, value.Marks, bool) {
	raw, marks, found := g.Scope.Lookup(name)
	switch raw.(type) {
	case value.Int, value.BigInt, value.Float:
		definitions := g.Definitions(name)
		g.readNumber = g.readNumber || credential.Name(name) || len(definitions) > 0 && inVault(name, definitions[0])
	case value.Str, *value.List, *value.Dict:
		if len(g.Definitions(name)) > 0 {
			raw = credential.MarkNamed(name, raw, value.Secret)
		}
	}
	return raw, marks, found
}

func inVault(name string, layer playbook.Layer) bool {
	pos := layer.Vars.KeyPos(name)
	return pos.IsValid() && pos.Src.Secret
}

// masked hides what came from a vault, and whatever is named like a credential or looks like one.
func (x *explanation) masked(v value.Value, from playbook.Layer) string {
	switch {
	case x.ShowSecrets:
		return value.Repr(v)
	case inVault(x.name(), from):
		return event.Mask
	}
	for _, name := range strings.FieldsFunc(x.Variable, func(r rune) bool { return r == '.' || r == '[' }) {
		v = credential.MaskNamed(name, v)
	}
	return value.Repr(x.Services.Bus.MaskValue(byLooks(v)))
}

// byLooks masks inline vault values, and the credentials inside texts.
func byLooks(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Vaulted:
		return value.String(event.Mask)
	case value.Str:
		if masked := credential.MaskSource(v.S); masked != v.S && !v.Marks.Has(value.Secret) {
			return v.Part(masked)
		}
	case *value.List:
		out := value.NewList()
		for _, item := range v.Items() {
			out.Append(byLooks(item))
		}
		return out
	case *value.Dict:
		out := value.NewDict()
		for key, item := range v.All() {
			out.SetKey(key, byLooks(item))
		}
		return out
	}
	return v
}
