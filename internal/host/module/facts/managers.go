package facts

import (
	"cmp"
	"os"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

func collectPackageManager(p *probe) { p.set("pkg_mgr", p.packageManager()) }

func (p *probe) packageManager() string {
	switch p.distribution().Family {
	case "Debian":
		return "apt"
	case "Altlinux":
		return "apt_rpm"
	case "RedHat":
		return p.redHatPackageManager()
	}
	// The rarer tool comes first: a host that has it is unlikely to have it by accident.
	for _, tool := range [][2]string{
		{"/usr/sbin/sorcery", "sorcery"}, {"/usr/bin/swupd", "swupd"}, {"/usr/bin/xbps-install", "xbps"},
		{"/usr/bin/emerge", "portage"}, {"/sbin/apk", "apk"}, {"/usr/local/bin/brew", "homebrew"},
		{"/usr/pkg/bin/pkgin", "pkgin"}, {"/bin/opkg", "opkg"}, {"/usr/bin/pacman", "pacman"},
		{"/usr/sbin/urpmi", "urpmi"}, {"/usr/bin/zypper", "zypper"}, {"/usr/bin/apt-get", "apt"},
		{"/usr/bin/dnf5", "dnf5"}, {"/usr/bin/dnf-3", "dnf"}, {"/usr/bin/yum", "dnf"},
		{"/usr/bin/rpm-ostree", "atomic_container"},
	} {
		if p.exists(tool[0]) {
			return tool[1]
		}
	}
	return "unknown"
}

func (p *probe) redHatPackageManager() string {
	if p.exists("/run/ostree-booted") {
		return "atomic_container"
	}
	for _, path := range []string{"/usr/bin/dnf", "/usr/bin/microdnf"} {
		if p.exists(path) && pypath.Base(fileops.Realpath(p.root+path)) == "dnf5" {
			return "dnf5"
		} else if p.exists(path) {
			return "dnf"
		}
	}
	// RHEL 7, as the releases of Ansible that can run there name it.
	if p.exists("/usr/bin/yum") {
		return "yum"
	}
	return "unknown"
}

// SystemdRuns reports whether systemd manages the host now.
func SystemdRuns(h *module.Host) bool {
	_, err := h.LookPath("systemctl")
	return err == nil && fileops.Exists("/run/systemd/system")
}

func collectServiceManager(p *probe) { p.set("service_mgr", p.serviceManager()) }

func (p *probe) serviceManager() string {
	first := cmp.Or(p.read("/proc/1/comm"), p.linkName("/sbin/init"))
	switch {
	case first != "" && first != "init" && !strings.HasSuffix(first, "sh"):
		names := map[string]string{"procd": "openwrt_init", "runit-init": "runit", "svscan": "svc", "openrc-init": "openrc"}
		return cmp.Or(names[first], first)
	case p.distribution().Name == "OpenWrt":
		return "openwrt_init"
	case SystemdRuns(p.host):
		return "systemd"
	case p.has("initctl") && p.exists("/etc/init/"):
		return "upstart"
	case p.exists("/sbin/openrc"):
		return "openrc"
	case p.has("systemctl") && p.linkName("/sbin/init") == "systemd":
		return "systemd"
	case p.exists("/etc/init.d/"):
		return "sysvinit"
	case p.exists("/etc/dinit.d/"):
		return "dinit"
	}
	return "service"
}

func collectSystemd(p *probe) {
	if !SystemdRuns(p.host) {
		return
	}
	if out, ok := p.remember("", "systemctl", "--version"); ok {
		p.set("systemd", struct {
			Features string `key:"features"`
			Version  int64  `key:"version"`
		}{before(after(out, "\n"), "\n"), number(before(after(out, " "), "\n"))})
	}
}

// InChroot reports whether the host's root folder differs from that of its first process.
func InChroot(h *module.Host) bool {
	if h.Getenv("debian_chroot") != "" {
		return true
	}
	root, err := fileops.Stat("/")
	if err != nil {
		return false
	}
	if outer, err := fileops.Stat("/proc/1/root/."); err == nil {
		return !root.SameFile(&outer)
	}
	// Without the right to look there, go by the inode that a file system's root has.
	mounts, _ := os.ReadFile("/proc/mounts")
	switch before(after(string(mounts), " / "), " ") {
	case "btrfs":
		return root.Ino != 256
	case "xfs":
		return root.Ino != 128
	}
	return root.Ino != 2
}

func collectChroot(p *probe) { p.set("is_chroot", InChroot(p.host)) }
