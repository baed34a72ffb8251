package inventory

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// The changes that add_host and group_by make. Each reports whether anything changed, and outlasts a reload.

func (inv *Inventory) record(changed bool, again func()) bool {
	inv.changes = append(inv.changes, again)
	if changed {
		inv.version++
		inv.groupsValue = nil
	}
	return changed
}

// Amend calls change, which may also replace the variables and priorities of hosts and groups. A reload forgets it all.
func (inv *Inventory) Amend(change func() error) error {
	lasting := len(inv.changes)
	defer func() { inv.changes, inv.groupsValue, inv.version = inv.changes[:lasting], nil, inv.version+1 }()
	return change()
}

// AddHost returns the listed host of that name, adding it if need be.
func (inv *Inventory) AddHost(name string) (host *Host, added bool) {
	host = inv.hosts[name]
	if host == nil {
		host = &Host{Name: name}
	}
	return host, inv.adopt(host)
}

func (inv *Inventory) adopt(host *Host) bool {
	added := inv.hosts[host.Name] == nil
	if added {
		*host = Host{Name: host.Name, Vars: value.NewDict()}
		inv.register(host, value.None, value.None)
		inv.expectVars("host_vars", host.Name)
		inv.groups[All].addHost(host)
		inv.groups[Ungrouped].addHost(host)
	}
	return inv.record(added, func() { inv.adopt(host) })
}

// AddGroup returns the group of that name, adding it if need be. The settings may change the name.
func (inv *Inventory) AddGroup(name string) (group *Group, added bool) {
	count := len(inv.groupOrder)
	group = inv.ensureGroup(name)
	if added = len(inv.groupOrder) > count; added {
		inv.expectVars("group_vars", group.Name)
		all := inv.groups[All]
		group.Depth, group.parents, all.Children = 1, []*Group{all}, append(all.Children, group)
	}
	return group, inv.record(added, func() { inv.AddGroup(name) })
}

// AddToGroup puts a host into a group, which is added if need be.
func (inv *Inventory) AddToGroup(groupName string, host *Host) bool {
	group, _ := inv.AddGroup(groupName)
	added := (group.Name != Ungrouped || !host.isGrouped()) && group.addHost(host)
	if ungrouped := inv.groups[Ungrouped]; host.isGrouped() && host.leave(ungrouped) {
		// Hosts mostly leave in order, so moving those before this one is next to free.
		i := slices.Index(ungrouped.Hosts, host)
		copy(ungrouped.Hosts[1:], ungrouped.Hosts[:i])
		ungrouped.Hosts = ungrouped.Hosts[1:]
	}
	return inv.record(added, func() {
		if inv.Host(host.Name) == host {
			inv.AddToGroup(groupName, host)
		}
	})
}

// AddChild puts a group into another. Both are added if need be.
func (inv *Inventory) AddChild(parentName, childName string) (bool, error) {
	child, newChild := inv.AddGroup(childName)
	parent, _ := inv.AddGroup(parentName)
	added, err := parent.addChild(child)
	if err != nil {
		return false, err
	}
	return inv.record(added || newChild, func() {
		if _, err := inv.AddChild(parentName, childName); err != nil {
			inv.options.Warn.Warnf(diag.Pos{}, "%v", err)
		}
	}), nil
}

// SetHostVar sets a variable as an inventory source would.
func (inv *Inventory) SetHostVar(host *Host, name string, v value.Value) bool {
	old, existed := host.Vars.Get(name)
	host.Vars = host.Vars.Copy()
	inv.setVar(host.Vars, value.String(name), v)
	now, _ := host.Vars.Get(name)
	return inv.record(!existed || !value.Equal(old, now), func() { inv.SetHostVar(host, name, v) })
}
