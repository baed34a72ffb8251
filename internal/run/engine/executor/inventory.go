package executor

import (
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
)

// HostInventory implements action.Link.
func (it *Item) HostInventory(name string) (own *value.Dict, groups []string, found bool) {
	it.Env.Vars.ReadInventory(func(inv *inventory.Inventory) {
		h := inv.Host(name)
		if found = h != nil; !found {
			return
		}
		own = h.Vars
		for _, group := range inv.GroupsOf(h) {
			groups = append(groups, group.Name)
		}
	})
	for _, about := range it.added[name] {
		own, groups, found = own.Copy().Update(about.Dict("host_vars")), append(groups, keyword.Texts(about.List("groups"))...), true
	}
	return own, groups, found
}

// additions holds, by host, what earlier items of a loop have asked to add to the inventory, which changes only when the task ends.
type additions map[string][]*value.Dict

func (a additions) remember(h *vars.Host, o *Outcome) {
	about := o.Data.Dict("add_host")
	name := about.Text("host_name")
	if group, ok := o.Data.Get("add_group"); ok {
		name, about = h.Name, value.NewDict().Set("groups", value.NewList(group, o.Data.List("parent_groups")))
	}
	if about != nil {
		a[name] = append(a[name], about)
	}
}
