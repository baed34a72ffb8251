package cli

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
func (w *workspace) readRejectList() error {
	path := cmp.Or(w.config.PluginFilters, systemRejectList)
	data, err := w.loader.Load(path)
	file, _ := data.(*value.Dict)
	switch {
	case errors.Is(err, fs.ErrNotExist) && w.config.PluginFilters == "":
		return nil
	case err == nil && (file.Text("filter_version") != "1.0" || file.List("module_rejectlist") == nil):
		err = errors.New("it needs `filter_version: 1.0` and a list under module_rejectlist")
	}
	if err != nil {
		diag.Warner(w.bus.Warn).Warnf(diag.PosOf(err), "The plugin filter file %s is skipped: %v", path, err)
		return nil
	}
	for _, name := range file.List("module_rejectlist").Items() {
		w.content.Rejected = append(w.content.Rejected, value.Text(name))
	}
	if w.content.RejectedBy = path; slices.Contains(w.content.Rejected, "stat") {
		return diag.Errorf(file.KeyPos("module_rejectlist"), "The stat module was specified in the module reject list file, %s, "+
			"but Ansible will not function without the stat module.  Please remove stat from the reject list.", path)
	}
	return nil
}
