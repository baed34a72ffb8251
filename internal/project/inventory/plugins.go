package inventory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
)

// errDeclined says that a source is not of the plugin's kind.
var errDeclined = errors.New("declined")

// readFile offers a source to each enabled plugin until one reads it. As in Ansible, what a plugin added before it failed stays.
// Failures are warnings, except for a file in the wrong encoding, whose hosts would otherwise be left out.
func (r *reader) readFile(source string) error {
	r.source = source
	var failures []diag.Warning
	for _, plugin := range r.Config.InventoryEnabled {
		// Once a file whose name says YAML has failed, the later plugins only fail it for not being theirs.
		beside := len(failures) > 0 && slices.Contains(r.Config.YAMLInventoryExtensions, filepath.Ext(source)) &&
			(fqcn.Short(plugin) == "ini" || fqcn.Short(plugin) == "yaml")
		switch err := r.runPlugin(plugin); {
		case err == nil:
			r.parsed = append(r.parsed, source)
			r.Say("Parsed " + source + " inventory source with " + plugin + " plugin")
			return nil
		case !errors.Is(err, errDeclined) && !beside:
			failures = append(failures, r.failure(plugin, err))
		}
	}
	if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() {
		if _, err := r.Loader.Text(source); errors.As(err, new(textfile.EncodingError)) {
			return err
		}
	}
	for _, failure := range failures {
		r.Warn.Report(failure)
	}
	return nil
}

func (r *reader) failure(plugin string, err error) diag.Warning {
	warning := diag.Warning{
		Pos: diag.PosOf(err), Help: diag.HelpOf(err),
		Msg: fmt.Sprintf(" * Failed to parse %s with %s plugin: %v", r.source, plugin, err),
	}
	if !r.Profile.OlderDataWording {
		warning.Pos = warning.Pos.Or(diag.Pos{Src: &diag.Source{Path: r.source}})
		warning.Msg = fmt.Sprintf("Failed to parse inventory with '%s' plugin: %v", plugin, err)
	}
	return warning
}

func (r *reader) runPlugin(name string) error {
	switch short := fqcn.Short(name); short {
	case "host_list", "advanced_host_list":
		return r.readHostList(short == "advanced_host_list")
	case "script":
		return r.ifFile(r.readScript)
	case "auto":
		return r.ifFile(r.readNamedPlugin, ".yml", ".yaml")
	case "yaml":
		return r.ifFile(r.readYAML, append([]string{""}, r.Config.YAMLInventoryExtensions...)...)
	case "ini":
		return r.ifFile(r.readINI)
	case "toml":
		return r.ifFile(r.readTOML, ".toml")
	case "constructed":
		return r.ifFile(r.readConstructed, append([]string{"", ".config"}, r.Config.YAMLExtensions...)...)
	case "generator":
		return r.ifFile(r.readGenerator, append([]string{"", ".config"}, r.Config.YAMLExtensions...)...)
	}
	if r.Plugins == nil {
		return fmt.Errorf("the inventory plugin '%s' needs ansible-core, which is not installed", name)
	}
	listing, err := r.Plugins.ParseInventory(r.ctx, name, r.source, r.Inventory)
	if err != nil {
		return err
	}
	if listing == nil {
		return errDeclined
	}
	return r.importListing(listing, nil)
}

// ifFile declines a source that does not exist or, where endings are given, has none of them.
func (r *reader) ifFile(read func() error, endings ...string) error {
	if _, err := os.Stat(r.source); err != nil || endings != nil && !slices.Contains(endings, filepath.Ext(r.source)) {
		return errDeclined
	}
	return read()
}

// readNamedPlugin hands a file to the plugin that its `plugin` key names.
func (r *reader) readNamedPlugin() error {
	// A file that does not load is left to the yaml plugin, which says why.
	data, _ := r.Loader.Load(r.source)
	settings, _ := data.(*value.Dict)
	name := settings.Text("plugin")
	if name == "" || fqcn.Short(name) == "auto" {
		return errDeclined
	}
	err := r.runPlugin(name)
	if errors.Is(err, errDeclined) {
		return diag.Errorf(settings.KeyPos("plugin"), "the file could not be verified by inventory plugin '%s'", name).
			WithHelp("Many plugins want the file's name to end in their own; see the plugin's documentation.")
	}
	return diag.At(settings.KeyPos("plugin"), err)
}

func (r *reader) readHostList(ranges bool) error {
	if !r.isHostList(r.source) {
		return errDeclined
	}
	for entry := range strings.SplitSeq(r.source, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		names, port, err := r.listedHosts(entry, ranges)
		if err != nil {
			return err
		}
		for _, name := range names {
			if r.hosts[name] == nil {
				r.groups[Ungrouped].addHost(r.ensureHost(name, port))
			}
		}
	}
	return nil
}

// listedHosts returns the hosts that one entry of a list stands for. One with a malformed range is a name like any other.
func (r *reader) listedHosts(entry string, ranges bool) (names []string, port int, err error) {
	name, port, _ := splitAddress(entry)
	if !ranges && strings.Contains(name, "[") {
		return []string{entry}, 0, nil
	}
	names, err = expandRanges(name)
	if _, malformed := errors.AsType[malformedRange](err); malformed {
		r.Say("Unable to parse address from hostname, leaving unchanged: " + err.Error())
		return []string{entry}, 0, nil
	}
	return names, port, err
}

// ensureHost gives the port only to a host that is new.
func (r *reader) ensureHost(name string, port int) *Host {
	if host := r.hosts[name]; host != nil {
		return host
	}
	host := r.previous[name]
	if host == nil {
		host = &Host{}
	}
	*host = Host{Name: name, Vars: value.NewDictSize(4)}
	if port != 0 {
		host.Vars.Set("ansible_port", value.Int(port))
	}
	dir := value.None
	if filepath.IsAbs(r.source) {
		dir = value.String(filepath.Dir(r.source))
	}
	r.register(host, value.String(r.source), dir)
	return host
}

// addHosts adds the hosts that a name with ranges and a port stands for.
func (r *reader) addHosts(pattern string, group *Group, vars *value.Dict) error {
	pattern, port, _ := splitAddress(pattern)
	names, err := expandRanges(pattern)
	if err != nil {
		return err
	}
	if len(r.hosts)+len(names) > maxHosts {
		return fmt.Errorf("the inventory has more than %d hosts", maxHosts)
	}
	for _, name := range names {
		host := r.ensureHost(name, port)
		group.addHost(host)
		r.setVars(host.Vars, vars)
	}
	return nil
}

func (r *reader) setVars(target, vars *value.Dict) {
	for key, v := range vars.All() {
		r.setVar(target, key, v)
	}
}

func (r *reader) setGroupVars(group *Group, vars *value.Dict) error {
	for key, v := range vars.All() {
		if value.Text(key) != "ansible_group_priority" {
			r.setVar(group.Vars, key, v)
		} else if _, err := fmt.Sscanf(value.Text(v), "%d", &group.Priority); err != nil && r.Profile.IgnoresBadPriority {
			r.Warn.Warnf(value.PosOf(key), "The ansible_group_priority of the group '%s' is not a whole number, and is ignored.", group.Name)
		} else if err != nil {
			return diag.Errorf(value.PosOf(key), "ansible_group_priority must be a whole number")
		}
	}
	return nil
}
