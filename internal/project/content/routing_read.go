package content

import (
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/yaml"
)

func readRouting(path string) (*routing, error) {
	source, err := yaml.ReadSource(path)
	if err != nil {
		return nil, err
	}
	loaded, err := yaml.Load(source, yaml.Options{})
	if err != nil {
		return nil, err
	}
	file, _ := loaded.(*value.Dict)
	read := &routing{Routes: map[Kind]map[string]route{}, Groups: map[string]group{}}
	kinds := file.Dict("plugin_routing")
	for _, kind := range []Kind{Modules, Actions, Filters, Tests, Lookups, Vars, Inventories, Caches, Callbacks, Connections, Becomes} {
		read.Routes[kind] = map[string]route{}
		for name, raw := range kinds.Dict(string(kind)).Fields() {
			entry, _ := raw.(*value.Dict)
			read.Routes[kind][name] = route{
				Redirect:    field(entry, "redirect"),
				Action:      field(entry, "action_plugin"),
				Deprecation: readRemoval(entry.Dict("deprecation")),
				Tombstone:   readRemoval(entry.Dict("tombstone")),
			}
		}
	}
	for name, raw := range file.Dict("action_groups").Fields() {
		members, _ := raw.(*value.List)
		read.Groups[name] = readGroup(members)
	}
	return read, nil
}

func readRemoval(entry *value.Dict) *removal {
	if entry.Len() == 0 {
		return nil
	}
	return &removal{Text: field(entry, "warning_text"), Version: field(entry, "removal_version"), Date: field(entry, "removal_date")}
}

func readGroup(members *value.List) (read group) {
	repeated := false
	for _, member := range members.Items() {
		entry, isMetadata := member.(*value.Dict)
		if !isMetadata {
			read.Actions = append(read.Actions, value.Text(member))
			continue
		}
		if faults := metadataFaults(entry, repeated); len(faults) > 0 {
			read.Faults = append(read.Faults, strings.Join(faults, " "))
		}
		repeated = repeated || entry.Dict("metadata") != nil
		switch extends, _ := entry.Dict("metadata").Get("extend_group"); extends := extends.(type) {
		case value.Str:
			read.Extends = append(read.Extends, extends.S)
		case *value.List:
			for _, name := range extends.Items() {
				read.Extends = append(read.Extends, value.Text(name))
			}
		}
	}
	return read
}

func metadataFaults(entry *value.Dict, repeated bool) (faults []string) {
	metadata, ok := entry.Get("metadata")
	if !ok || entry.Len() > 1 {
		return []string{"The only expected key is metadata, but got keys: " + strings.Join(slices.Sorted(slices.Values(entry.Names())), ", ")}
	}
	if repeated {
		faults = append(faults, "The group contains multiple metadata entries.")
	}
	fields, ok := metadata.(*value.Dict)
	if !ok {
		return append(faults, "The metadata is not a dictionary. Got "+value.Text(metadata))
	}
	if others := slices.DeleteFunc(fields.Names(), func(name string) bool { return name == "extend_group" }); len(others) > 0 {
		faults = append(faults, "The metadata contains unexpected keys: "+strings.Join(others, ", "))
	}
	if extends, ok := fields.Get("extend_group"); ok && extends.TypeName() != "str" && extends.TypeName() != "list" {
		faults = append(faults, "The metadata contains unexpected key types: extend_group is "+value.Text(extends)+" (expected type list)")
	}
	return faults
}

// field returns a scalar as text: versions and dates are often written without quotes.
func field(entry *value.Dict, name string) string {
	if v, ok := entry.Get(name); ok && value.Truthy(v) {
		return strings.TrimSpace(value.Text(v))
	}
	return ""
}
