package facts

import (
	"slices"
	"strings"
)

// sign is evidence of one virtualization technology, and of the host's role in it.
type sign struct {
	technology, role string
	seen             bool
}

// collectVirtual names the first technology that it sees, from the innermost outwards, and lists them all.
func collectVirtual(p *probe) {
	signs := slices.Concat(p.containerSigns(), p.firmwareSigns(), p.kernelSigns())
	signs = slices.DeleteFunc(signs, func(s sign) bool { return !s.seen })
	var asGuest, asHost []string
	for _, s := range signs {
		if s.role == "host" {
			asHost = append(asHost, s.technology)
		} else {
			asGuest = append(asGuest, s.technology)
		}
	}
	first := append(signs, sign{technology: "NA", role: "NA"})[0]
	p.set("virtualization_type", first.technology)
	p.set("virtualization_role", first.role)
	p.set("virtualization_tech_guest", slices.Compact(slices.Sorted(slices.Values(asGuest))))
	p.set("virtualization_tech_host", slices.Compact(slices.Sorted(slices.Values(asHost))))
}

func (p *probe) containerSigns() []sign {
	cgroups, manager := p.read("/proc/1/cgroup"), p.read("/run/systemd/container")
	declared := before(after("\x00"+p.read("/proc/1/environ"), "\x00container="), "\x00")
	openVZ := p.exists("/proc/vz") && !p.exists("/proc/lve")
	signs := []sign{
		{"docker", "guest", containsAny(cgroups, []string{"/docker/", "/docker-"})},
		{"lxc", "guest", containsAny(cgroups, []string{"/lxc/", "/machine.slice/machine-lxc"})},
		{"containerd", "guest", strings.Contains(cgroups, "/system.slice/containerd.service")},
		{"lxc", "guest", strings.HasPrefix(declared, "lxc")},
		{"podman", "guest", declared == "podman"},
		{"container", "guest", declared != ""},
		{"openvz", "guest", openVZ && !p.exists("/proc/bc")},
		{manager, "guest", manager != ""},
		{"docker", "guest", p.exists("/.dockerenv") || p.exists("/.dockerinit")},
	}
	return append(signs,
		sign{"container", "guest", slices.ContainsFunc(signs, func(s sign) bool { return s.seen })},
		sign{"openvz", "host", openVZ && p.exists("/proc/bc")})
}

func (p *probe) firmwareSigns() []sign {
	product, vendor, bios := p.read(dmiDir+"product_name"), p.read(dmiDir+"sys_vendor"), p.read(dmiDir+"bios_vendor")
	among := func(text string, names ...string) bool { return slices.Contains(names, text) }
	xenHost := strings.Contains(p.read("/proc/xen/capabilities"), "control_d")
	return []sign{
		{"xen", "host", xenHost},
		{"xen", "guest", !xenHost && p.exists("/proc/xen")},
		{"kvm", "guest", among(product, "KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor")},
		{"oVirt", "guest", vendor == "oVirt"},
		{"RHV", "guest", vendor == "Red Hat" && p.read(dmiDir+"product_family") == "RHV"},
		{"RHEV", "guest", vendor == "Red Hat" && product == "RHEV Hypervisor"},
		{"VMware", "guest", strings.HasPrefix(product, "VMware")},
		{"openstack", "guest", among(product, "OpenStack Compute", "OpenStack Nova")},
		{"xen", "guest", bios == "Xen"},
		{"virtualbox", "guest", bios == "innotek GmbH"},
		{"kvm", "guest", among(bios, "Amazon EC2", "DigitalOcean", "Hetzner", "Linode")},
		{"kvm", "guest", among(vendor, "QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix")},
		{"KubeVirt", "guest", vendor == "KubeVirt"},
		{"VirtualPC", "guest", vendor == "Microsoft Corporation"},
		{"parallels", "guest", vendor == "Parallels Software International Inc."},
		{"openstack", "guest", vendor == "OpenStack Foundation"},
		{"bhyve", "guest", strings.Contains(product, "BHYVE")},
	}
}

func (p *probe) kernelSigns() []sign {
	cpus, modules := p.cpuinfo(), "\n"+p.read("/proc/modules")
	loaded := func(name string) bool { return strings.Contains(modules, "\n"+name+" ") }
	return []sign{
		{"kvm", "guest", containsAny(cpus, []string{"QEMU Virtual CPU", "IBM pSeries (emulated by qemu)"})},
		{"uml", "guest", strings.Contains(cpus, "User Mode Linux")},
		{"powervm_lx86", "guest", strings.Contains(cpus, "PowerVM Lx86")},
		{"PR/SM", "LPAR", strings.Contains(cpus, "IBM/S390")},
		{"kvm", "host", loaded("kvm")},
		{"virtualbox", "host", loaded("vboxdrv")},
		{"kvm", "guest", loaded("virtio")},
		{"kvm", "host", p.exists("/dev/kvm")},
	}
}
