// Package inventory reads hosts, groups and their variables, and selects hosts by pattern.
package inventory

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
)

// The groups that always exist.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// Host is a machine. It stays the same object when the inventory is reloaded.
type Host struct {
	Name string
	// Vars are those in the inventory sources, without host_vars. A change replaces the dict.
	Vars *value.Dict
	// Implicit marks the localhost that exists without being listed.
	Implicit bool

	groups []*Group // direct ones
}

// ShortName is the variable inventory_hostname_short.
func (h *Host) ShortName() string {
	short, _, dotted := strings.Cut(h.Name, ".")
	if dotted {
		if _, err := netip.ParseAddr(h.Name); err == nil {
			return h.Name
		}
	}
	return short
}

// Group is a set of hosts and other groups.
type Group struct {
	Name string
	// Vars are those in the inventory sources, without group_vars.
	Vars     *value.Dict
	Priority int
	// Depth is the longest way down from `all`.
	Depth int
	// Hosts and Children are the direct members, in the order they were added.
	Hosts    []*Host
	Children []*Group

	parents []*Group
}

// Inventory may be read concurrently, and changed by one goroutine while none reads.
type Inventory struct {
	options Options
	sources []string
	// parsed are the files and lists among the sources, and in their folders, that a plugin has read.
	parsed []string
	// sourceDirs holds, for each source that is a path, the folder that its group_vars and host_vars are in.
	sourceDirs map[string]string
	limit      []string
	version    int
	// changes are those made since loading, to be made again after a reload.
	changes []func()

	hosts      map[string]*Host
	hostOrder  []*Host
	groups     map[string]*Group
	groupOrder []*Group
	// localhost is the first host with a local name, else the implicit one.
	localhost *Host

	// mu guards what reading fills in.
	mu          sync.Mutex
	groupsValue *value.Dict
	varsFolders map[folderKey]varsFolder
}

// Version grows with every change.
func (inv *Inventory) Version() int { return inv.version }

// Sources returns the sources, with their paths made absolute.
func (inv *Inventory) Sources() []string { return inv.sources }

// Parsed returns the files and lists of hosts that were read as inventories.
func (inv *Inventory) Parsed() []string { return inv.parsed }

// SourceDirs returns the folders whose group_vars and host_vars belong to the sources.
func (inv *Inventory) SourceDirs() []string { return inv.newStack(inv.sources, "").inventoryDirs }

// Hosts returns every listed host, in the order they were added.
func (inv *Inventory) Hosts() []*Host { return slices.Clip(inv.hostOrder) }

// Groups returns every group, in the order they were added.
func (inv *Inventory) Groups() []*Group { return slices.Clip(inv.groupOrder) }

// Group returns nil for an unknown name.
func (inv *Inventory) Group(name string) *Group { return inv.groups[name] }

func isLocalName(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

// Host returns nil for an unknown name. The names of localhost are always known.
func (inv *Inventory) Host(name string) *Host {
	if host := inv.hosts[name]; host != nil || !isLocalName(name) {
		return host
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.localhost == nil {
		inv.localhost = &Host{Name: name, Implicit: true, Vars: value.NewDict()}
		if inv.options.LocalPython != "" {
			inv.localhost.Vars.Set("ansible_python_interpreter", value.String(inv.options.LocalPython))
		}
		inv.localhost.Vars.Set("ansible_connection", value.String("local"))
	}
	return inv.localhost
}

// reachable returns the groups and all that can be reached from them, nearest first.
func reachable(from []*Group, next func(*Group) []*Group) []*Group {
	var found []*Group
	seen := map[*Group]bool{}
	visit := func(groups []*Group) {
		for _, group := range groups {
			if !seen[group] {
				seen[group], found = true, append(found, group)
			}
		}
	}
	visit(from)
	for i := 0; i < len(found); i++ {
		visit(next(found[i]))
	}
	return found
}

func parentsOf(g *Group) []*Group  { return g.parents }
func childrenOf(g *Group) []*Group { return g.Children }

// GroupsOf returns the groups that a host is in, directly or not, by rising precedence. The first is `all`.
func (inv *Inventory) GroupsOf(host *Host) []*Group {
	groups := reachable(append([]*Group{inv.groups[All]}, host.groups...), parentsOf)
	slices.SortFunc(groups[1:], byPrecedence)
	return groups
}

func byPrecedence(a, b *Group) int {
	return cmp.Or(a.Depth-b.Depth, cmp.Compare(a.Priority, b.Priority), strings.Compare(a.Name, b.Name))
}

// GroupNames is the variable group_names.
func (inv *Inventory) GroupNames(host *Host) []string {
	var names []string
	for _, group := range inv.GroupsOf(host)[1:] {
		names = append(names, group.Name)
	}
	slices.Sort(names)
	return names
}

// Members returns the hosts of the group and of the groups below it.
func (g *Group) Members() []*Host {
	if len(g.Children) == 0 {
		return slices.Clone(g.Hosts)
	}
	var hosts []*Host
	for _, group := range reachable([]*Group{g}, childrenOf) {
		hosts = append(hosts, group.Hosts...)
	}
	return slices.DeleteFunc(distinct(hosts), func(h *Host) bool { return h.Implicit && g.Name == All })
}

func distinct(hosts []*Host) []*Host {
	seen := make(map[*Host]bool, len(hosts))
	return slices.DeleteFunc(hosts, func(h *Host) bool {
		repeated := seen[h]
		seen[h] = true
		return repeated
	})
}

// Names returns the names of hosts.
func Names(hosts []*Host) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// GroupsValue is the variable `groups`. It is shared until the next change.
func (inv *Inventory) GroupsValue() *value.Dict {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.groupsValue == nil {
		inv.groupsValue = value.NewDictSize(len(inv.groupOrder))
		for _, group := range inv.groupOrder {
			inv.groupsValue.Set(group.Name, value.Strings(Names(group.Members())))
		}
	}
	return inv.groupsValue
}
