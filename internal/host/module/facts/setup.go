// Package facts is the setup module. It reads /proc, /sys and netlink, and starts a program only where
// nothing else has the answer.
package facts

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/pyregex"
)

type setupArgs struct {
	GatherSubset  []string    `arg:"gather_subset" default:"all"`
	GatherTimeout int         `arg:"gather_timeout" default:"10"`
	Filter        []string    `arg:"filter" default:""`
	FactPath      module.Path `arg:"fact_path" default:"/etc/ansible/facts.d"`
}

// Setup gathers facts.
func Setup() *module.Module {
	return module.Define("ansible.builtin.setup", planSetup).LooksInTurn().OnlyReads().GathersFacts().UsesInterpreter().Stoppable()
}

func planSetup(ctx context.Context, h *module.Host, a setupArgs) (module.Plan, error) {
	if runtime.GOOS != "linux" {
		return module.Plan{}, module.UsePython("facts of a system other than Linux")
	}
	if len(a.GatherSubset) == 0 {
		a.GatherSubset = []string{"all"}
	}
	subset := slices.Clone(a.GatherSubset)
	for i, name := range subset {
		if h.Compat.CPEAndPathFacts {
			subset[i] = strings.Replace(name, "distribution_cpe_name", "distribution", 1)
		}
	}
	chosen, err := chooseCollectors(subset)
	if err != nil {
		return module.Plan{}, err
	}
	p := newProbe(ctx, h, "")
	p.timeout, p.factPath = time.Duration(cmp.Or(a.GatherTimeout, 10))*time.Second, string(a.FactPath)
	for _, c := range chosen {
		c.collect(p)
	}
	p.facts.Set("gather_subset", value.Strings(a.GatherSubset)).Set("module_setup", value.Bool(true))
	return module.Plan{Result: module.Result{Facts: filtered(p.facts, a.Filter)}}, ctx.Err()
}

func filtered(facts *value.Dict, patterns []string) *value.Dict {
	if len(patterns) == 0 {
		return facts
	}
	kept := value.NewDict()
	for name, fact := range facts.Fields() {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			return pattern == "" || pyregex.Fnmatch(pattern, name) || pyregex.Fnmatch("ansible_"+pattern, name)
		}) {
			kept.Set(name, fact)
		}
	}
	return kept
}

// collector gathers one subset of facts.
type collector struct {
	name    string
	collect func(*probe)
	// minimal collectors run unless they are excluded by name or by !min.
	minimal bool
	// aliases are the other names that select it, and needs are the collectors that come with it.
	aliases, needs string
}

func collectors() []collector {
	return []collector{
		{name: "platform", collect: collectPlatform, minimal: true,
			aliases: "system kernel kernel_version machine python_version architecture machine_id"},
		{name: "distribution", collect: collectDistribution, minimal: true,
			aliases: "distribution_version distribution_release distribution_major_version os_family"},
		{name: "lsb", collect: collectLSB, minimal: true},
		{name: "selinux", collect: collectSELinux, minimal: true},
		{name: "apparmor", collect: collectAppArmor, minimal: true},
		{name: "chroot", collect: collectChroot, aliases: "is_chroot"},
		{name: "fips", collect: collectFIPS, minimal: true},
		{name: "python", collect: collectPython, minimal: true},
		{name: "caps", collect: collectCapabilities, minimal: true, aliases: "system_capabilities system_capabilities_enforced"},
		{name: "pkg_mgr", collect: collectPackageManager, minimal: true, needs: "distribution"},
		{name: "service_mgr", collect: collectServiceManager, minimal: true, needs: "platform distribution"},
		{name: "cmdline", collect: collectCmdline, minimal: true},
		{name: "date_time", collect: collectDateTime, minimal: true},
		{name: "env", collect: collectEnv, minimal: true},
		{name: "loadavg", collect: collectLoad},
		{name: "ssh_pub_keys", collect: collectHostKeys, minimal: true, aliases: "ssh_host_pub_keys ssh_host_key_dsa_public " +
			"ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public"},
		{name: "user", collect: collectUser, minimal: true, aliases: "user_id user_uid user_gid user_gecos user_dir user_shell " +
			"real_user_id effective_user_id effective_group_ids"},
		{name: "systemd", collect: collectSystemd},
		{name: "virtual", collect: collectVirtual,
			aliases: "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host"},
		{name: "hardware", collect: collectHardware, needs: "platform",
			aliases: "processor processor_cores processor_count mounts devices"},
		{name: "dns", collect: collectDNS, minimal: true},
		{name: "fibre_channel_wwn", collect: collectFibreChannel},
		{name: "network", collect: collectNetwork, needs: "platform distribution",
			aliases: "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses"},
		{name: "iscsi", collect: collectISCSI},
		{name: "nvme", collect: collectNVMe},
		{name: "local", collect: collectLocal, minimal: true},
		{name: "facter", collect: collectFacter},
		{name: "ohai", collect: collectOhai},
	}
}

func (c collector) names() []string { return append(strings.Fields(c.aliases), c.name) }

// chooseCollectors applies gather_subset. A name given outright wins over any exclusion.
func chooseCollectors(subset []string) ([]collector, error) {
	all := collectors()
	known := map[string]bool{}
	for _, c := range all {
		for _, name := range c.names() {
			known[name] = true
		}
	}
	for _, name := range subset {
		if !known[name] && name != "all" && name != "min" && !strings.HasPrefix(name, "!") {
			return nil, module.Failf("Bad subset '%s' given to Ansible. gather_subset options allowed: all, %s",
				name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	wanted := map[string]bool{}
	for _, c := range all {
		if slices.ContainsFunc(c.names(), func(name string) bool { return c.chosenAs(name, subset) }) {
			for _, name := range append(strings.Fields(c.needs), c.name) {
				wanted[name] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(c collector) bool { return !wanted[c.name] }), nil
}

func (c collector) chosenAs(name string, subset []string) bool {
	has := func(entry string) bool { return slices.Contains(subset, entry) }
	switch {
	case has(name):
		return true
	case has("!"+name) || has("!"+c.name):
		return false
	case c.minimal && name == c.name:
		return !has("!min")
	}
	return has("all") && !has("!all")
}
