package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

func collectAppArmor(p *probe) {
	status := "disabled"
	if p.exists("/sys/kernel/security/apparmor") {
		status = "enabled"
	}
	p.set("apparmor", map[string]string{"status": status})
}

func collectFIPS(p *probe) { p.set("fips", p.read("/proc/sys/crypto/fips_enabled") == "1") }

type selinuxFacts struct {
	Status     string `key:"status"`
	PolicyVers int64  `key:"policyvers,omitempty"`
	ConfigMode string `key:"config_mode,omitempty"`
	Mode       string `key:"mode,omitempty"`
	Type       string `key:"type,omitempty"`
}

func collectSELinux(p *probe) {
	facts, present := selinuxFacts{Status: "disabled"}, p.hasLibrary("libselinux.so.1")
	if !present {
		facts.Status = "Missing selinux Python library"
	} else if enforce := p.read("/sys/fs/selinux/enforce"); enforce != "" && p.exists("/etc/selinux/config") {
		config := parseRelease(p.read("/etc/selinux/config"))
		facts = selinuxFacts{
			Status:     "enabled",
			PolicyVers: number(p.read("/sys/fs/selinux/policyvers")),
			ConfigMode: configuredMode(config["SELINUX"]),
			Mode:       map[string]string{"0": "permissive", "1": "enforcing"}[enforce],
			Type:       cmp.Or(config["SELINUXTYPE"], "targeted"),
		}
	}
	p.set("selinux_python_present", present)
	p.set("selinux", facts)
}

// configuredMode reads the setting as libselinux does, by its start.
func configuredMode(setting string) string {
	for _, mode := range []string{"enforcing", "permissive", "disabled"} {
		if strings.HasPrefix(strings.ToLower(setting), mode) {
			return mode
		}
	}
	return "unknown"
}

func (p *probe) hasLibrary(name string) bool {
	dirs := []string{"/usr/lib/" + p.uname().machine + "-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib", "/lib"}
	if slices.ContainsFunc(dirs, func(dir string) bool { return p.exists(dir + "/" + name) }) {
		return true
	}
	found, _ := filepath.Glob(p.root + "/lib/*-linux-*/" + name)
	return found != nil
}

// collectCapabilities reports pieces of capsh's text, so it must ask capsh.
func collectCapabilities(p *probe) {
	status := pairs(p.read("/proc/self/status"), ":")
	out, ok := p.remember(status["CapInh"]+status["CapPrm"]+status["CapEff"], "capsh", "--print")
	if !ok {
		p.set("system_capabilities_enforced", "N/A")
		p.set("system_capabilities", "N/A")
		return
	}
	enforced, capabilities := "False", []string{}
	if current := pairs(out, ":")["Current"]; current != "=ep" {
		enforced = "True"
		for name := range strings.SplitSeq(before(after(current, "="), "="), ",") {
			capabilities = append(capabilities, strings.TrimSpace(name))
		}
	}
	p.set("system_capabilities_enforced", enforced)
	p.set("system_capabilities", capabilities)
}

func collectHostKeys(p *probe) {
	for _, algorithm := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
		for _, dir := range []string{"/etc/ssh", "/etc/openssh", "/etc"} {
			if words := strings.Fields(p.read(dir + "/ssh_host_" + algorithm + "_key.pub")); len(words) >= 2 {
				p.set("ssh_host_key_"+algorithm+"_public", words[1])
				p.set("ssh_host_key_"+algorithm+"_public_keytype", words[0])
				break
			}
		}
	}
}
