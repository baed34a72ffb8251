package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/inventory"
)

// ParseInventory runs an inventory plugin; see inventory.Plugins.
func (b *Bridge) ParseInventory(ctx context.Context, plugin, source string, soFar *inventory.Inventory) (*value.Dict, error) {
	if err := b.needCore("the inventory plugin '" + plugin + "'"); err != nil {
		return nil, err
	}
	call := b.newCall(nil)
	// A source comes again only for `meta: refresh_inventory`.
	_, again := b.parsed.LoadOrStore([2]string{plugin, source}, true)
	result, err := call.run(ctx, b.lookups, "inventory", message{
		"plugin": plugin, "source": source, "so_far": call.sendableInventory(describeInventory(soFar)), "cache": !again && !b.commandLine.FlushCache,
	})
	parsed, _ := result.(*value.Dict)
	if parsed.Flag("trusted") {
		return value.Mark(parsed.Dict("listing"), value.Trusted).(*value.Dict), nil
	}
	return parsed.Dict("listing"), err
}

// inventoryData is what inventory.py makes an inventory of.
type inventoryData struct {
	Hosts  []hostData  `key:"hosts"`
	Groups []groupData `key:"groups"`
}

type hostData struct {
	Name string      `key:"name"`
	Vars *value.Dict `key:"vars"`
}

type groupData struct {
	Name     string      `key:"name"`
	Vars     *value.Dict `key:"vars"`
	Priority int         `key:"priority"`
	Hosts    []string    `key:"hosts"`
	Children []string    `key:"children"`
}

func describeInventory(inv *inventory.Inventory) (data inventoryData) {
	for _, host := range inv.Hosts() {
		data.Hosts = append(data.Hosts, hostData{host.Name, host.Vars})
	}
	for _, group := range inv.Groups() {
		data.Groups = append(data.Groups, groupData{group.Name, group.Vars, group.Priority, inventory.Names(group.Hosts), groupNames(group.Children)})
	}
	return data
}

func (c *call) sendableInventory(data inventoryData) inventoryData {
	data.Hosts, data.Groups = slices.Clone(data.Hosts), slices.Clone(data.Groups)
	for i := range data.Hosts {
		data.Hosts[i].Vars = c.sendable(data.Hosts[i].Vars)
	}
	for i := range data.Groups {
		data.Groups[i].Vars = c.sendable(data.Groups[i].Vars)
	}
	return data
}

// sendable leaves out the variables that cannot be encoded, such as vault values without their password.
func (c *call) sendable(vars *value.Dict) *value.Dict {
	kept := value.NewDictSize(vars.Len())
	for name, raw := range vars.All() {
		if _, err := c.encode(raw); err == nil {
			kept.SetKey(name, raw)
		}
	}
	return kept
}

func groupNames(groups []*inventory.Group) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	return names
}

// Vars runs the vars plugins, once for each folder and host or list of groups; see inventory.VarsPlugins.
func (b *Bridge) Vars(dir string, host *inventory.Host, groups []*inventory.Group) (*value.Dict, error) {
	plugins := append(b.options.Content.LocalFiles(content.Vars), b.options.Config.VarsPluginsEnabled...)
	plugins = slices.DeleteFunc(plugins, func(name string) bool { return name == "" || shortName(name) == "host_group_vars" })
	if len(plugins) == 0 || host == nil && len(groups) == 0 {
		return nil, nil
	}
	if err := b.needCore("the vars plugin '" + plugins[0] + "'"); err != nil {
		return nil, err
	}
	if host == nil {
		host = &inventory.Host{}
	}
	names := groupNames(groups)
	return b.pluginVars.get(fmt.Sprintf("%d %q %q %q", len(plugins), dir, host.Name, names), func() (*value.Dict, error) {
		call := b.newCall(nil)
		params := map[string]any{"dir": dir, "host": host.Name, "host_vars": call.sendable(host.Vars), "groups": names}
		result, err := call.run(context.Background(), b.chores, "vars", params)
		if err != nil {
			return nil, fmt.Errorf("a vars plugin failed: %w", err)
		}
		vars, _ := result.(*value.Dict)
		return vars, nil
	})
}

// shortName drops the collection of ansible-core's own plugins and of the user's.
func shortName(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, fqcn.Builtin+"."), fqcn.Legacy+".")
}
