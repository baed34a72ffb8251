package artifacts

import (
	"slices"
	"strings"
)

// Known reports whether muster can tell what a module fetches, by its full name: SourceOf describes it, or it
// fetches no file, image or repository. Packages that come by name from a host's own sources do not count.
func Known(action string) bool {
	if style := SourceOf(action).Style; style != 0 {
		return style != Other
	}
	dot := strings.LastIndexByte(action, '.')
	collection, name := action[:max(dot, 0)], action[dot+1:]
	among := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	looks := strings.HasSuffix(name, "_info") || strings.HasSuffix(name, "_facts")
	switch collection {
	case "ansible.builtin":
		return name != "subversion"
	case "ansible.posix", "ansible.utils", "recordsansible.ara", "community.crypto", "community.mysql", "ansible.mysql", "community.postgresql",
		"community.mongodb", "community.proxysql", "community.sops", "community.hashi_vault", "community.dns":
		return true
	case "community.rabbitmq":
		return name != "rabbitmq_plugin"
	case "community.docker":
		return looks || among(`docker_config docker_container_copy_into docker_container_exec docker_image_export docker_image_load docker_image_push
			docker_image_remove docker_image_tag docker_login docker_network docker_node docker_prune docker_secret docker_swarm docker_volume`)
	case "containers.podman":
		return looks || among(`podman_container_copy podman_container_exec podman_export podman_generate_systemd podman_load podman_login
			podman_logout podman_network podman_prune podman_save podman_secret podman_tag podman_volume`)
	case "kubernetes.core":
		return looks || among("k8s_cp k8s_drain k8s_exec k8s_log k8s_scale k8s_taint")
	case "community.general":
		return looks || among(`alternatives apache2_module apk archive btrfs_subvolume capabilities cronvar crypttab dconf dnf_config_manager
			dnf_versionlock dpkg_divert filesize filesystem git_config haproxy htpasswd ini_file interfaces_file iptables_state iso_create
			iso_extract java_keystore kernel_blacklist ldap_attrs ldap_entry ldap_passwd ldap_search locale_gen lvg lvol mail make modprobe monit
			nmcli nsupdate open_iscsi pam_limits pamd parted pids read_csv redis runit sefcontext selinux_permissive selogin seport shutdown
			slack ssh_config sudoers supervisorctl sysrc timezone ufw xattr xfs_quota xml yum_versionlock zfs zpool`)
	}
	return false
}
