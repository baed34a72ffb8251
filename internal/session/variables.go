package session

import (
	"strconv"
	"strings"

	"muster/internal/base/value"
)

// runVariables are the magic variables that describe the options.
func (p *Project) runVariables() *value.Dict {
	tags := p.Config.RunTags
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	python := "/usr/bin/python3"
	if p.Core != nil {
		python = p.Core.Python
	}
	sequence := func(items []string) *value.List {
		list := value.Strings(items)
		list.Tuple = !p.Profile.CommandLineLists
		return list
	}
	set := value.NewDict().Set("ansible_version", versionVariable(p.Profile.Version)).
		Set("ansible_check_mode", value.Bool(p.options.Check)).Set("ansible_diff_mode", value.Bool(p.options.Diff || p.Config.DiffAlways)).
		Set("ansible_forks", value.Int(p.Config.Forks)).Set("ansible_verbosity", value.Int(p.Verbosity)).
		Set("ansible_inventory_sources", sequence(p.Inventory.Sources())).
		Set("ansible_run_tags", sequence(tags)).Set("ansible_skip_tags", sequence(p.Config.SkipTags)).
		Set("ansible_playbook_python", value.String(python)).Set("ansible_config_file", value.None)
	if p.Config.File != "" {
		set.Set("ansible_config_file", value.String(p.Config.File))
	}
	if p.options.Limit != "" {
		set.Set("ansible_limit", value.String(p.options.Limit))
	}
	return set
}

func versionVariable(version string) *value.Dict {
	about := value.NewDict().Set("string", value.String(version)).Set("full", value.String(version))
	parts := append(strings.Split(version, "."), "0", "0")
	for i, name := range []string{"major", "minor", "revision"} {
		if number, err := strconv.Atoi(parts[i]); err == nil {
			about.Set(name, value.Int(number))
		} else {
			about.Set(name, value.String(parts[i]))
		}
	}
	return about
}
