package session

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

const systemRejectList = "/etc/ansible/plugin_filters.yml"

// readRejectList reads the modules that an administrator has ruled out. Like Ansible, it only warns of a bad file.
func (p *Project) readRejectList() error {
	path := cmp.Or(p.Config.PluginFilters, systemRejectList)
	data, err := p.Files.Load(path)
	file, _ := data.(*value.Dict)
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.Config.PluginFilters == "":
		return nil
	case err == nil && (file.Text("filter_version") != "1.0" || file.List("module_rejectlist") == nil):
		err = errors.New("it needs `filter_version: 1.0` and a list under module_rejectlist")
	}
	if err != nil {
		diag.Warner(p.Bus.Warn).Warnf(diag.PosOf(err), "The plugin filter file %s is skipped: %v", path, err)
		return nil
	}
	for _, name := range file.List("module_rejectlist").Items() {
		p.Content.Rejected = append(p.Content.Rejected, value.Text(name))
	}
	if p.Content.RejectedBy = path; slices.Contains(p.Content.Rejected, "stat") {
		return diag.Errorf(file.KeyPos("module_rejectlist"), "The stat module was specified in the module reject list file, %s, "+
			"but Ansible will not function without the stat module.  Please remove stat from the reject list.", path)
	}
	return nil
}
