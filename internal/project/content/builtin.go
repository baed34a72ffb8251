package content

import (
	"strings"

	"muster/internal/base/fqcn"
)

// coreModules are the names that a task may use with any ansible-core, or with none.
const coreModules = ` add_host apt apt_key apt_repository assemble assert async_status blockinfile command copy cron ` +
	`deb822_repository debconf debug dnf dnf5 dpkg_selections expect fail fetch file find gather_facts get_url getent git ` +
	`group group_by hostname import_playbook import_role import_tasks include_role include_tasks include_vars iptables ` +
	`known_hosts lineinfile meta mount_facts package package_facts pause ping pip raw reboot replace rpm_key script service ` +
	`service_facts set_fact set_stats setup shell slurp stat subversion systemd systemd_service sysvinit tempfile template ` +
	`unarchive uri user validate_argument_spec wait_for wait_for_connection yum_repository `

func isCoreModule(name string) bool {
	return !strings.Contains(name, " ") && strings.Contains(coreModules, " "+name+" ")
}

// nativeName returns the full name of the collection module that muster has under a short name.
func (f *Finder) nativeName(short string) (string, bool) {
	for _, name := range f.native {
		if collection, resource, _ := fqcn.Split(name); resource == short && collection != fqcn.Builtin && !strings.HasPrefix(collection, "muster.") {
			return name, true
		}
	}
	return "", false
}

// ActionNames lists the short names that a misspelt action could have meant.
func (f *Finder) ActionNames() []string {
	names := strings.Fields(coreModules)
	for _, name := range f.native {
		if _, resource, _ := fqcn.Split(name); !isCoreModule(resource) {
			names = append(names, resource)
		}
	}
	for _, dir := range append(f.Dirs(Modules), f.Dirs(Actions)...) {
		for _, entry := range f.list(dir) {
			names = append(names, stem(entry.Name()))
		}
	}
	return names
}
