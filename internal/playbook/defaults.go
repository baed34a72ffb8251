package playbook

import (
	"slices"
	"strings"

	"muster/internal/diag"
	"muster/internal/value"
)

// ModuleDefault is one entry of module_defaults.
type ModuleDefault struct {
	// Key is a module's full name, or "group/" and a group's.
	Key     string
	members []string
	// builtinOnly is set for a key spelt ansible.builtin.NAME, which a task spelt ansible.legacy.NAME does not take.
	builtinOnly bool
	Args        value.Value
}

func (b *builder) inheritModuleDefaults(c *Context, v value.Value, pos diag.Pos) error {
	for _, item := range listOf(v) {
		entries, ok := item.(*value.Dict)
		if !ok {
			return diag.Errorf(pos, `The field "module_defaults" is supposed to be a dictionary or list of dictionaries, `+
				"the keys of which must be static action, module, or group names. Only the values may contain templates.")
		}
		for name, args := range entries.Fields() {
			entry, err := b.moduleDefault(name)
			if err != nil {
				return diag.At(entries.KeyPos(name), err)
			}
			entry.Args = args
			// An inner entry replaces an outer one whole.
			kept := slices.DeleteFunc(slices.Clone(c.ModuleDefaults), func(d ModuleDefault) bool { return d.Key == entry.Key })
			c.ModuleDefaults = append(kept, entry)
		}
	}
	return nil
}

func (b *builder) moduleDefault(name string) (ModuleDefault, error) {
	if group, ok := strings.CutPrefix(name, "group/"); ok {
		if strings.Count(group, ".") < 2 {
			group = "ansible.builtin." + group
		}
		members, err := b.Content.ActionGroup(group)
		return ModuleDefault{Key: "group/" + group, members: members}, err
	}
	found, ok, err := b.Content.ResolveAction(name, nil)
	if err == nil && !ok {
		err = diag.Errorf(diag.Pos{}, "Could not resolve action %s in module_defaults", name)
	}
	return ModuleDefault{Key: found.Name, builtinOnly: strings.HasPrefix(name, "ansible.builtin.")}, err
}

// DefaultsFor returns the raw module_defaults of a module, weakest first: its groups', then its own.
func (t *Task) DefaultsFor(fullName string) []value.Value {
	legacy := t.Action.S == "ansible.legacy."+BuiltinName(fullName)
	var found []value.Value
	for _, entry := range t.ModuleDefaults {
		if slices.Contains(entry.members, fullName) {
			found = append(found, entry.Args)
		}
	}
	for _, entry := range t.ModuleDefaults {
		if entry.Key == fullName && (!legacy || !entry.builtinOnly) {
			found = append(found, entry.Args)
		}
	}
	return found
}
