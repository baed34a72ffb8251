package inventory

import (
	"errors"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
)

func (r *reader) readYAML() error {
	data, err := r.Loader.Load(r.source)
	if _, isDict := data.(*value.Dict); !isDict && r.looksLikeINI() {
		return errDeclined
	}
	if err != nil {
		return err
	}
	return r.readTree(data, false)
}

// looksLikeINI spares a file with no extension the complaint that it is not YAML.
func (r *reader) looksLikeINI() bool {
	src, err := r.Loader.Text(r.source)
	return err == nil && filepath.Ext(r.source) == "" && (strings.HasPrefix(strings.TrimPrefix(src.Text, textfile.BOM), "[") || strings.Contains(src.Text, "\n["))
}

// readTree reads groups with hosts, vars and children. TOML lists children by name, where YAML nests them.
func (r *reader) readTree(data value.Value, childrenByName bool) error {
	groups, ok := data.(*value.Dict)
	switch {
	case !value.Truthy(data):
		return errors.New("the file is empty")
	case !ok:
		return diag.Errorf(value.PosOf(data), "an inventory must be a dictionary of groups, not a %s", data.TypeName())
	case groups.Flag("plugin"):
		return errors.New("this is a plugin's configuration, not an inventory")
	}
	for name, body := range groups.All() {
		if _, err := r.treeGroup(name, body, childrenByName); err != nil {
			return err
		}
	}
	return nil
}

// treeGroup returns nil for a definition that it skips.
func (r *reader) treeGroup(name, body value.Value, childrenByName bool) (*Group, error) {
	sections, ok := body.(*value.Dict)
	if !ok && !value.IsNone(body) {
		r.Warn.Warnf(value.PosOf(name), "Skipping '%s' as this is not a valid group definition", value.Text(name))
		return nil, nil
	}
	group, err := r.namedGroup(name)
	if err != nil {
		return nil, diag.At(value.PosOf(body), err)
	}
	for key, content := range sections.Fields() {
		if err := r.treeSection(group, key, content, childrenByName, sections.KeyPos(key)); err != nil {
			return nil, diag.At(sections.KeyPos(key), err)
		}
	}
	return group, nil
}

func (r *reader) namedGroup(name value.Value) (*Group, error) {
	text, ok := value.AsString(name)
	if !ok || text == "" {
		return nil, diag.Errorf(value.PosOf(name), "Invalid group name %s: it must be a string, and not empty", value.Repr(name))
	}
	return r.ensureGroup(text), nil
}

func (r *reader) treeSection(group *Group, key string, content value.Value, childrenByName bool, pos diag.Pos) error {
	entries, isDict := content.(*value.Dict)
	names, isList := content.(*value.List)
	_, isName := content.(value.Str)
	switch {
	case value.IsNone(content):
		return nil
	case key != "hosts" && key != "vars" && key != "children":
		r.Warn.Warnf(pos, `Skipping unexpected key (%s) in group (%s), only "vars", "children" and "hosts" are valid`, key, group.Name)
		return nil
	case isList && key == "children" && childrenByName:
		return r.addNamedChildren(group, names)
	case isName:
		entries = value.NewDict().SetKey(content, value.None)
	case !isDict:
		return diag.Errorf(pos, `Invalid "%s" entry for "%s" group, requires a dictionary, found a %s instead.`, key, group.Name, content.TypeName()).
			WithHelp("Write each name followed by a colon, with no dash before it.")
	}
	switch key {
	case "vars":
		return r.setGroupVars(group, entries)
	case "hosts":
		return r.treeHosts(group, entries)
	}
	for name, body := range entries.All() {
		child, err := r.treeGroup(name, body, childrenByName)
		if child != nil {
			_, err = group.addChild(child)
		}
		if err != nil {
			return diag.At(value.PosOf(name), err)
		}
	}
	return nil
}

func (r *reader) addNamedChildren(group *Group, names *value.List) error {
	for _, name := range names.Items() {
		child, err := r.namedGroup(name)
		if err == nil {
			_, err = group.addChild(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) treeHosts(group *Group, hosts *value.Dict) error {
	for name, body := range hosts.All() {
		pattern, _ := value.AsString(name)
		if pattern == "" {
			return diag.Errorf(hosts.Pos, "Host pattern %s must be a string.", value.Repr(name)).WithHelp("Put it in quotes.")
		}
		vars, isDict := body.(*value.Dict)
		if !isDict && value.Truthy(body) {
			return diag.Errorf(value.PosOf(name), "the variables of host %s must be a dictionary, not a %s", pattern, body.TypeName())
		}
		if err := r.addHosts(pattern, group, vars); err != nil {
			return diag.At(value.PosOf(name), err)
		}
	}
	return nil
}
