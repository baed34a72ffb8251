package vars

import (
	"fmt"
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
)

// magicNames lists the magic variables that the scope has. Those that hold the whole scope or every host are left out.
func (s *Scope) magicNames() []string {
	names := []string{
		"groups", "playbook_dir",
		"ansible_play_name", "ansible_role_names", "ansible_play_role_names", "ansible_dependent_role_names", "role_names",
		"ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts", "ansible_current_hosts", "ansible_failed_hosts",
		"ansible_search_path", "environment", "role_name", "role_path", "role_uuid", "ansible_role_name", "ansible_collection_name",
		"ansible_parent_role_names", "ansible_parent_role_paths",
	}
	if s.play != nil {
		names = append(names, "hostvars")
	}
	return slices.DeleteFunc(names, func(name string) bool { return s.magic(name) == nil })
}

// magic computes a magic variable, or returns nil for any other name.
func (s *Scope) magic(name string) (v value.Value) {
	switch name {
	case "hostvars":
		return s.store.hostvars
	case "groups":
		s.store.ReadInventory(func(inv *inventory.Inventory) { v = inv.GroupsValue() })
		return v
	case "playbook_dir":
		return value.String(s.playbookDir())
	}
	if s.play != nil {
		v = s.playMagic(name)
	}
	if v == nil && s.task != nil {
		v = s.taskMagic(name)
	}
	return v
}

func (s *Scope) playbookDir() string {
	if s.play != nil {
		return s.play.Dir
	}
	return s.store.PlaybookDir()
}

func (s *Scope) playMagic(name string) value.Value {
	switch name {
	case "vars":
		return value.Scoped{Scope: s}
	case "ansible_play_name":
		return s.play.Title
	case "ansible_play_role_names", "role_names":
		return rolesAs(s.play.Roles().Used, (*playbook.Role).FullName)
	case "ansible_dependent_role_names":
		return value.Strings(s.play.Roles().DependencyNames())
	case "ansible_role_names":
		roles := s.play.Roles()
		names := roles.DependencyNames()
		for _, role := range roles.Used {
			names = append(names, role.FullName())
		}
		slices.Sort(names)
		return value.Strings(slices.Compact(names))
	case "ansible_play_hosts_all":
		return s.play.Hosts(AllHosts)
	case "ansible_play_hosts":
		return s.play.Hosts(LiveHosts)
	case "ansible_play_batch", "play_hosts":
		return s.play.Hosts(LiveBatch)
	case "ansible_current_hosts":
		return s.play.Hosts(CurrentBatch)
	case "ansible_failed_hosts":
		return s.play.Hosts(FailedBatch)
	}
	return nil
}

func (s *Scope) taskMagic(name string) value.Value {
	switch name {
	case "ansible_search_path":
		return value.Strings(s.task.SearchPath(s.playbookDir()))
	case "environment":
		return value.NewList(s.task.Environment...)
	}
	role := s.task.Role
	if role == nil {
		return nil
	}
	switch name {
	case "role_name":
		return value.String(role.Name)
	case "ansible_role_name":
		return value.String(role.FullName())
	case "role_path":
		return value.String(role.Path)
	case "role_uuid":
		return value.String(fmt.Sprintf("00000000-0000-4000-8000-%012x", role.ID))
	case "ansible_collection_name":
		if role.Collection == "" {
			return value.None
		}
		return value.String(role.Collection)
	case "ansible_parent_role_names":
		return includers(role, (*playbook.Role).FullName)
	case "ansible_parent_role_paths":
		return includers(role, func(r *playbook.Role) string { return r.Path })
	}
	return nil
}

func includers(role *playbook.Role, describe func(*playbook.Role) string) value.Value {
	if parents := role.IncludedBy(); len(parents) > 0 {
		return rolesAs(parents, describe)
	}
	return nil
}

func rolesAs(roles []*playbook.Role, describe func(*playbook.Role) string) value.Value {
	list := value.NewList()
	for _, role := range roles {
		list.Append(value.String(describe(role)))
	}
	return list
}
