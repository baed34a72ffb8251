package playbook

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
)

// ModuleDefault is one entry of module_defaults.
type ModuleDefault struct {
	// Key is a module's full name, or "group/" and a group's.
	Key      string
	members  []string
	shadowed string
	Args     value.Value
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
	entry := ModuleDefault{Key: found.Name}
	// The defaults of a module in library/ also serve the builtin one that it shadows.
	if found.Local {
		entry.shadowed = "ansible.builtin." + fqcn.Short(name)
	}
	return entry, err
}

// DefaultsFor returns the raw module_defaults of a module, weakest first: its groups', then its own.
func (c *Context) DefaultsFor(fullName string) []value.Value {
	var found []value.Value
	for _, entry := range c.ModuleDefaults {
		if slices.Contains(entry.members, fullName) {
			found = append(found, entry.Args)
		}
	}
	for _, entry := range c.ModuleDefaults {
		if entry.Key == fullName || entry.shadowed == fullName {
			found = append(found, entry.Args)
		}
	}
	return found
}

// ModulesWithDefaults returns the full names for which DefaultsFor finds anything.
func (c *Context) ModulesWithDefaults() []string {
	var names []string
	for _, entry := range c.ModuleDefaults {
		if names = append(names, entry.members...); !strings.HasPrefix(entry.Key, "group/") {
			names = append(names, entry.Key)
		}
		if entry.shadowed != "" {
			names = append(names, entry.shadowed)
		}
	}
	return names
}
