package inventory

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// safeGroupName replaces what a variable's name could not hold.
func safeGroupName(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsLetter(r) && (i == 0 || !unicode.IsNumber(r)) {
			runes[i] = '_'
		}
	}
	return string(runes)
}

// groupName applies the setting force_valid_group_names.
func (inv *Inventory) groupName(name string) string {
	safe, policy := safeGroupName(name), inv.options.Config.ForceValidGroupNames
	switch {
	case safe == name || policy == "ignore":
		return name
	case policy == "never":
		inv.options.Warn.Report(diag.Warning{
			Msg:  "Invalid characters were found in group names but not replaced.",
			Help: "Use only letters, digits and underscores, or set force_valid_group_names = ignore.",
		})
		return name
	case policy == "always":
		inv.options.Warn.Warnf(diag.Pos{}, "Invalid characters were found in group names and automatically replaced")
	}
	return safe
}

func (inv *Inventory) ensureGroup(name string) *Group {
	if inv.groups[name] == nil {
		name = inv.groupName(name)
	}
	if inv.groups[name] == nil {
		inv.groups[name] = &Group{Name: name, Vars: value.NewDict(), Priority: 1}
		inv.groupOrder = append(inv.groupOrder, inv.groups[name])
	}
	return inv.groups[name]
}

// register lists a new host, whose variables say which source named it.
func (inv *Inventory) register(host *Host, file, dir value.Value) {
	host.Vars.Set("inventory_file", file).Set("inventory_dir", dir)
	inv.hosts[host.Name], inv.hostOrder = host, append(inv.hostOrder, host)
	switch {
	case !isLocalName(host.Name):
	case inv.localhost == nil || inv.localhost.Implicit:
		inv.localhost = host
	default:
		inv.options.Warn.Warnf(diag.Pos{}, "A duplicate localhost-like entry was found (%s). First found localhost was %s", host.Name, inv.localhost.Name)
	}
}

func (g *Group) addHost(host *Host) (added bool) {
	if slices.Contains(host.groups, g) {
		return false
	}
	g.Hosts, host.groups = append(g.Hosts, host), append(host.groups, g)
	return true
}

func (g *Group) addChild(child *Group) (added bool, err error) {
	if slices.Contains(child.parents, g) {
		return false, nil
	}
	if child.Name == All || slices.Contains(reachable([]*Group{g}, parentsOf), child) {
		return false, fmt.Errorf("Adding group '%s' as child to '%s' creates a recursive dependency loop.", child.Name, g.Name)
	}
	if err := child.deepen(g.Depth + 1); err != nil {
		return false, err
	}
	g.Children, child.parents = append(g.Children, child), append(child.parents, g)
	return true, nil
}

func (g *Group) deepen(depth int) error {
	if depth > value.MaxDepth {
		return fmt.Errorf("the group '%s' is nested more than %d levels deep", g.Name, value.MaxDepth)
	}
	if depth <= g.Depth {
		return nil
	}
	g.Depth = depth
	for _, child := range g.Children {
		if err := child.deepen(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) isGrouped() bool {
	return slices.ContainsFunc(h.groups, func(g *Group) bool { return g.Name != All && g.Name != Ungrouped })
}

// leave takes a group off the host's own list, and reports whether it was there.
func (h *Host) leave(group *Group) bool {
	i := slices.Index(h.groups, group)
	if i >= 0 {
		h.groups = slices.Delete(h.groups, i, i+1)
	}
	return i >= 0
}

// reconcile puts groups with no parent under `all`, and exactly the hosts with no group into `ungrouped`.
func (inv *Inventory) reconcile() error {
	all, ungrouped := inv.groups[All], inv.groups[Ungrouped]
	var clashes []string
	for _, group := range inv.groupOrder {
		if group != all && len(group.parents) == 0 {
			if _, err := all.addChild(group); err != nil {
				return err
			}
		}
		if inv.hosts[group.Name] != nil {
			clashes = append(clashes, group.Name)
		}
	}
	ungrouped.Hosts = slices.DeleteFunc(ungrouped.Hosts, func(h *Host) bool { return h.isGrouped() && h.leave(ungrouped) })
	for _, host := range inv.hostOrder {
		if !host.isGrouped() {
			ungrouped.addHost(host)
		}
	}
	if clashes != nil {
		inv.options.Warn.Warnf(diag.Pos{}, "Found both group and host with same name: %s", strings.Join(clashes, ", "))
	}
	return nil
}

// setVar stores a variable, merging it into the old one under hash_behaviour = merge.
func (inv *Inventory) setVar(vars *value.Dict, key, v value.Value) {
	if dict, ok := v.(*value.Dict); ok && inv.options.Config.HashBehaviour == "merge" {
		if old := vars.Dict(value.Text(key)); old != nil {
			v = value.Merge(old, dict)
		}
	}
	vars.SetKey(key, v)
}
