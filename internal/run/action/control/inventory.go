package control

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
)

func firstOf(args *value.Dict, names ...string) value.Value {
	for _, name := range names {
		if v, _ := args.Get(name); !value.IsNone(v) {
			return v
		}
	}
	return value.None
}

// AddHost adds a host to the inventory, or variables and groups to one that is in it.
func AddHost() action.Action {
	traits := harmless(action.ChangesInventory)
	traits.StoresArguments, traits.MustKnow = true, []string{"name", "hostname", "host", "group", "groups", "groupname"}
	return action.Action{Traits: traits, Run: addHost, Local: true, Once: true}
}

func addHost(_ context.Context, t *action.Task) (*value.Dict, error) {
	given := firstOf(t.Args, "name", "hostname", "host")
	if !value.Truthy(given) {
		return nil, action.Refusef("name, host or hostname needs to be provided")
	}
	groups, err := groupsOf(firstOf(t.Args, "groupname", "groups", "group"))
	if err != nil {
		return nil, err
	}
	name, hostVars := value.Text(given), t.Args
	for _, option := range []string{"name", "hostname", "groupname", "groups"} {
		hostVars.Delete(option)
	}
	if host, portText, err := net.SplitHostPort(name); err == nil {
		if port, err := strconv.ParseUint(portText, 10, 16); err == nil {
			name = host
			hostVars.Set("ansible_ssh_port", value.Int(port))
		}
	}
	known, inGroups, found := t.HostInventory(name)
	changed := !found || slices.ContainsFunc(groups, func(group string) bool { return !slices.Contains(inGroups, group) })
	for key, v := range hostVars.All() {
		old, ok := known.GetKey(key)
		changed = changed || !ok || !value.Equal(old, v)
	}
	about := value.NewDict().Set("host_name", value.String(name)).Set("groups", value.Strings(groups)).Set("host_vars", hostVars)
	return value.NewDict().Set("changed", value.Bool(changed)).Set("add_host", about), nil
}

func groupsOf(v value.Value) ([]string, error) {
	var names []string
	switch v := v.(type) {
	case value.NoneType:
	case value.Str:
		names = strings.Split(v.S, ",")
	case *value.List:
		for _, item := range v.Items() {
			names = append(names, value.Text(item))
		}
	default:
		return nil, action.Refusef("Groups must be specified as a list.")
	}
	var groups []string
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(groups, name) {
			groups = append(groups, name)
		}
	}
	return groups, nil
}

// GroupBy puts the host into a group.
func GroupBy() action.Action {
	return action.Action{Traits: harmless(action.ChangesInventory), Run: groupBy, Local: true}
}

func groupBy(_ context.Context, t *action.Task) (*value.Dict, error) {
	if err := checkOptions(t, "key", "parents"); err != nil {
		return nil, err
	}
	if t.Args.Text("key") == "" {
		return nil, module.Failf("the 'key' param is required when using group_by")
	}
	parents := t.Args.List("parents")
	if parents == nil {
		parents = value.NewList(messageOr(firstOf(t.Args, "parents"), "all"))
	}
	group, wanted := strings.ReplaceAll(t.Args.Text("key"), " ", "-"), value.NewList()
	_, inGroups, _ := t.HostInventory(t.Host)
	changed := !slices.Contains(inGroups, group)
	for _, item := range parents.Items() {
		parent := strings.ReplaceAll(value.Text(item), " ", "-")
		changed = changed || !slices.Contains(inGroups, parent)
		wanted.Append(value.String(parent))
	}
	return value.NewDictSize(4).Set("changed", value.Bool(changed)).Set("add_group", value.String(group)).Set("parent_groups", wanted), nil
}
