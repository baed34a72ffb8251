// Package pymodule declares the traits and artifacts of modules that exist only in Python.
package pymodule

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/fqcn"
	"muster/internal/host/module"
)

// Traits returns what is known of a module, by its full name. One that neither table covers may fetch anything.
func Traits(name string) module.Traits {
	if traits, ok := described()[name]; ok {
		return traits
	}
	collection, short, _ := fqcn.Split(name)
	return module.Traits{FetchesUnlisted: !fetchNothing()[collection].covers(short)}
}

// Described returns the full names of the modules whose arguments muster can read.
func Described() []string { return slices.Collect(maps.Keys(described())) }

// described holds the modules whose arguments muster can read.
var described = sync.OnceValue(func() map[string]module.Traits {
	packages := module.Traits{Args: reflect.TypeFor[PackageArgs]()}
	repositories := module.Traits{Args: reflect.TypeFor[repositoryArgs](), FetchesUnlisted: true}
	pulls := func(args reflect.Type) module.Traits { return module.Traits{Args: args, Delivery: module.ByEither} }
	applies := func(args reflect.Type) module.Traits {
		return module.Traits{Args: args, Delivery: module.ByMusterIfPinned}
	}
	return map[string]module.Traits{
		"community.general.pacman": packages,

		"community.general.copr":              repositories,
		"community.general.rhsm_repository":   repositories,
		"community.general.zypper_repository": repositories,

		"ansible.builtin.apt_key":          {Args: reflect.TypeFor[aptKeyArgs](), Delivery: module.ByMusterIfPinned},
		"ansible.builtin.expect":           {Args: reflect.TypeFor[expectArgs]()},
		"community.general.maven_artifact": {Args: reflect.TypeFor[mavenArgs](), FetchesUnlisted: true},

		"community.docker.docker_container":   pulls(reflect.TypeFor[dockerContainerArgs]()),
		"community.docker.docker_image":       pulls(reflect.TypeFor[dockerImageArgs]()),
		"community.docker.docker_image_pull":  pulls(reflect.TypeFor[dockerPullArgs]()),
		"community.docker.docker_image_build": {Args: reflect.TypeFor[dockerBuildArgs](), FetchesUnlisted: true},
		"community.docker.docker_image_load":  {Args: reflect.TypeFor[loadArgs]()},
		"community.docker.docker_image_push":  {Args: reflect.TypeFor[dockerPushArgs]()},
		"community.docker.docker_image_tag":   {Args: reflect.TypeFor[dockerTagArgs]()},

		"containers.podman.podman_container": pulls(reflect.TypeFor[podmanContainerArgs]()),
		"containers.podman.podman_image":     pulls(reflect.TypeFor[podmanImageArgs]()),
		"containers.podman.podman_import":    {Args: reflect.TypeFor[loadArgs](), FetchesUnlisted: true},
		"containers.podman.podman_load":      {Args: reflect.TypeFor[loadArgs]()},
		"containers.podman.podman_tag":       {Args: reflect.TypeFor[podmanTagArgs]()},

		"community.docker.docker_compose_v2":      applies(reflect.TypeFor[composeUpArgs]()),
		"community.docker.docker_compose_v2_pull": applies(reflect.TypeFor[composePullArgs]()),
		"community.docker.docker_compose_v2_run":  applies(reflect.TypeFor[composeRunArgs]()),
		"containers.podman.podman_play":           applies(reflect.TypeFor[podmanPlayArgs]()),
		"kubernetes.core.k8s":                     applies(reflect.TypeFor[ObjectArgs]()),
	}
})

// fetchNothing holds, by collection, the modules that fetch no file, image or repository.
// Packages that come by name from a host's own sources do not count.
var fetchNothing = sync.OnceValue(func() map[string]selection {
	all := selection{all: true}
	only := func(names string) selection { return selection{queries: true, names: strings.Fields(names)} }
	return map[string]selection{
		"ansible.builtin":       {all: true, names: []string{"subversion"}},
		"ansible.mysql":         all,
		"ansible.posix":         all,
		"ansible.utils":         all,
		"community.crypto":      all,
		"community.dns":         all,
		"community.hashi_vault": all,
		"community.mongodb":     all,
		"community.mysql":       all,
		"community.postgresql":  all,
		"community.proxysql":    all,
		"community.rabbitmq":    {all: true, names: []string{"rabbitmq_plugin"}},
		"community.sops":        all,
		"recordsansible.ara":    all,

		"community.docker": only(`docker_config docker_container_copy_into docker_container_exec docker_image_export docker_image_remove
			docker_login docker_network docker_node docker_prune docker_secret docker_swarm docker_volume`),
		"containers.podman": only(`podman_container_copy podman_container_exec podman_export podman_generate_systemd podman_login
			podman_logout podman_network podman_prune podman_save podman_secret podman_volume`),
		"kubernetes.core": only("k8s_cp k8s_drain k8s_exec k8s_log k8s_scale k8s_taint"),
		"community.general": only(`alternatives apache2_module apk archive btrfs_subvolume capabilities cronvar crypttab dconf dnf_config_manager
			dnf_versionlock dpkg_divert filesize filesystem git_config haproxy htpasswd ini_file interfaces_file iptables_state iso_create
			iso_extract java_keystore kernel_blacklist ldap_attrs ldap_entry ldap_passwd ldap_search locale_gen lvg lvol mail make modprobe monit
			nmcli nsupdate open_iscsi pam_limits pamd parted pids read_csv redis runit sefcontext selinux_permissive selogin seport shutdown
			slack ssh_config sudoers supervisorctl sysrc timezone ufw xattr xfs_quota xml yum_versionlock zfs zpool`),
	}
})

// selection is some of a collection's modules: those in names, or all but those.
type selection struct {
	all   bool
	names []string
	// queries adds the modules whose names end in _info or _facts.
	queries bool
}

func (s selection) covers(name string) bool {
	isQuery := strings.HasSuffix(name, "_info") || strings.HasSuffix(name, "_facts")
	return s.queries && isQuery || s.all != slices.Contains(s.names, name)
}
