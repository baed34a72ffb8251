// Package listing writes an inventory out as ansible-inventory does.
package listing

import (
	"slices"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
)

// Lister describes one inventory. Templates in variables are left as they are written.
type Lister struct {
	Inventory   *inventory.Inventory
	Profile     *compat.Profile
	Format      Format
	PlaybookDir string
	ExtraVars   *value.Dict
	// Export keeps group variables with their groups, instead of giving them to each host.
	Export bool
	// Decrypt serves the formats that have no form for an encrypted value.
	Decrypt func(value.Vaulted) (value.Str, error)
}

func (l *Lister) hostVars(host *inventory.Host) (*value.Dict, error) {
	if l.Export {
		return l.flatten(l.Inventory.HostLayers(host, l.PlaybookDir))
	}
	layers, err := l.Inventory.Layers(host, l.PlaybookDir)
	return l.flatten(append(layers, inventory.Layer{Vars: l.ExtraVars}), err)
}

func (l *Lister) groupVars(group *inventory.Group) (*value.Dict, error) {
	vars, err := l.flatten(l.Inventory.GroupLayers(group, l.PlaybookDir))
	if group.Priority != 1 {
		vars.Set("ansible_group_priority", value.Int(group.Priority))
	}
	return vars, err
}

func (l *Lister) flatten(layers []inventory.Layer, err error) (*value.Dict, error) {
	vars := l.Inventory.Flatten(layers)
	vars.Delete("inventory_file")
	vars.Delete("inventory_dir")
	return vars, err
}

// Host writes the variables of one host.
func (l *Lister) Host(host *inventory.Host) (string, error) {
	vars, err := l.hostVars(host)
	if err != nil {
		return "", err
	}
	return l.encode(l.tagged(vars))
}

// List writes every group, and the hosts within the limit.
func (l *Lister) List() (string, error) {
	hosts, err := l.Inventory.Select([]string{inventory.All}, "")
	if err != nil {
		return "", err
	}
	w := walk{Lister: l, hostVars: map[*inventory.Host]value.Value{}, seen: map[*inventory.Group]bool{}}
	hostvars := value.NewDict()
	for _, host := range hosts {
		vars, err := l.hostVars(host)
		if err != nil {
			return "", err
		}
		w.hostVars[host] = l.tagged(vars)
		setUnlessEmpty(hostvars, host.Name, w.hostVars[host])
	}
	top := value.NewDict()
	if err := w.group(l.Inventory.Group(inventory.All), top); err != nil {
		return "", err
	}
	if l.Format == JSON {
		meta := value.NewDict().Set("hostvars", hostvars)
		if !l.Profile.PlainInventoryListing {
			meta.Set("profile", value.String("inventory_legacy"))
		}
		top.Set("_meta", meta)
	}
	return l.encode(top)
}

// walk visits each group once.
type walk struct {
	*Lister
	// hostVars has the hosts to list. Variables that are written beside a host are written once.
	hostVars map[*inventory.Host]value.Value
	seen     map[*inventory.Group]bool
}

func setUnlessEmpty(dict *value.Dict, key string, v value.Value) {
	if value.Truthy(v) {
		dict.Set(key, v)
	}
}

// group adds a group to siblings. YAML nests its children in it; the other formats name them, and put them beside it.
func (w *walk) group(group *inventory.Group, siblings *value.Dict) error {
	if w.seen[group] {
		if w.Format == YAML {
			siblings.Set(group.Name, value.NewDict())
		}
		return nil
	}
	w.seen[group] = true
	body, names, children := value.NewDict(), value.NewList(), siblings
	if w.Format == YAML {
		children = value.NewDict()
	}
	for _, child := range group.Children {
		names.Append(value.String(child.Name))
		if err := w.group(child, children); err != nil {
			return err
		}
	}
	if w.Format == YAML {
		setUnlessEmpty(body, "children", children)
	} else if w.Format == JSON || group.Name != inventory.All {
		setUnlessEmpty(body, "children", names)
	}
	if group.Name != inventory.All {
		setUnlessEmpty(body, "hosts", w.hosts(group))
	}
	if w.Export {
		vars, err := w.groupVars(group)
		if err != nil {
			return err
		}
		setUnlessEmpty(body, "vars", w.tagged(vars))
	}
	setUnlessEmpty(siblings, group.Name, body)
	return nil
}

func (w *walk) hosts(group *inventory.Group) value.Value {
	hosts := slices.DeleteFunc(slices.Clone(group.Hosts), func(h *inventory.Host) bool { return w.hostVars[h] == nil })
	if w.Format == JSON {
		return value.Strings(inventory.Names(hosts))
	}
	dict := value.NewDictSize(len(hosts))
	for _, host := range hosts {
		dict.Set(host.Name, w.hostVars[host])
		w.hostVars[host] = value.NewDict()
	}
	return dict
}
