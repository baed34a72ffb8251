package facts

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"
)

func collectHardware(p *probe) {
	if cpuinfo := p.cpuinfo(); cpuinfo != "" {
		xen := p.exists("/proc/xen") || p.read("/sys/hypervisor/type") == "xen"
		p.setAll(parseCPUs(cpuinfo, p.uname().machine, xen))
		p.set("processor_nproc", runtime.NumCPU())
	}
	collectMemory(p)
	collectFirmware(p)
	collectDevices(p)
	p.set("uptime_seconds", number(before(p.read("/proc/uptime"), ".")))
	collectLVM(p)
	collectMounts(p)
}

type cpuFacts struct {
	Processor      []string `key:"processor"`
	Flags          []string `key:"flags,omitempty"`
	Count          int64    `key:"processor_count"`
	Cores          int64    `key:"processor_cores"`
	ThreadsPerCore int64    `key:"processor_threads_per_core"`
	VCPUs          int64    `key:"processor_vcpus"`
}

func parseCPUs(cpuinfo, machine string, xen bool) cpuFacts {
	var f cpuFacts
	first, seen, sockets := map[string]string{}, map[string]int64{}, map[string]bool{}
	for _, line := range lines(cpuinfo) {
		name, content := strings.TrimSpace(before(line, ":")), strings.TrimSpace(after(line, ":"))
		if seen[name]++; seen[name] == 1 {
			first[name] = content
		}
		switch name {
		case "processor", "Processor", "vendor_id", "Vendor", "model name", "cpu":
			f.Processor = append(f.Processor, content)
		case "physical id":
			sockets[content] = true
		}
	}
	if flags, ok := first["flags"]; ok {
		f.Flags = strings.Fields(flags)
	}
	listed := int64(len(f.Processor))
	if strings.HasPrefix(machine, "armv") || strings.HasPrefix(machine, "aarch") || strings.HasPrefix(machine, "ppc") ||
		seen["vendor_id"] > 0 && seen["vendor_id"] == seen["model name"] {
		listed = seen["processor"]
	}
	ratio := func(a, b int64) int64 { return int64(math.RoundToEven(float64(a) / float64(b))) }
	switch {
	case machine == "s390x":
		f.Count, f.ThreadsPerCore, f.VCPUs = 1, number(first["max thread id"])+1, number(first["# processors"])
		f.Cores = ratio(f.VCPUs, f.ThreadsPerCore)
	case xen && f.Flags != nil && !slices.Contains(f.Flags, "vme"): // paravirtual, which shows no topology
		f.Count, f.Cores, f.ThreadsPerCore, f.VCPUs = listed, listed, 1, listed
	default:
		f.Count, f.Cores = cmp.Or(int64(len(sockets)), listed), cmp.Or(number(first["cpu cores"]), 1)
		f.ThreadsPerCore = ratio(cmp.Or(number(first["siblings"]), 1), f.Cores)
		f.VCPUs = f.Count * f.Cores * f.ThreadsPerCore
	}
	return f
}

func collectMemory(p *probe) {
	info := pairs(p.read("/proc/meminfo"), ":")
	if len(info) == 0 {
		return
	}
	mb := func(name string) int64 { return number(info[name]) / 1024 }
	for _, name := range []string{"MemTotal", "MemFree", "SwapTotal", "SwapFree"} {
		p.set(strings.ToLower(name)+"_mb", mb(name))
	}
	reclaimable := mb("MemFree") + mb("Cached") + mb("Buffers")
	p.set("memory_mb", map[string]map[string]int64{
		"real":    {"total": mb("MemTotal"), "free": mb("MemFree"), "used": mb("MemTotal") - mb("MemFree")},
		"nocache": {"free": reclaimable, "used": mb("MemTotal") - reclaimable},
		"swap":    {"total": mb("SwapTotal"), "free": mb("SwapFree"), "used": mb("SwapTotal") - mb("SwapFree"), "cached": mb("SwapCached")},
	})
}

const dmiDir = "/sys/devices/virtual/dmi/id/"

// collectFirmware reads the DMI table, which the kernel shows wherever the machine has one.
func collectFirmware(p *probe) {
	for _, name := range strings.Fields(`bios_date bios_vendor bios_version board_asset_tag board_name board_serial
		board_vendor board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version
		product_name product_serial product_uuid product_version`) {
		p.set(name, cmp.Or(p.read(dmiDir+name), "NA"))
	}
	p.set("system_vendor", cmp.Or(p.read(dmiDir+"sys_vendor"), "NA"))
	p.set("form_factor", formFactor(p.read(dmiDir+"chassis_type")))
	if mainframe := pairs(p.read("/proc/sysinfo"), ":"); len(mainframe) > 0 {
		p.set("system_vendor", cmp.Or(mainframe["Manufacturer"], "NA"))
		p.set("product_name", cmp.Or(mainframe["Type"], "NA"))
		p.set("product_serial", cmp.Or(strings.TrimLeft(mainframe["Sequence Code"], "0"), "NA"))
	}
}

// formFactor names an SMBIOS chassis type.
func formFactor(code string) string {
	names := strings.Split("Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,"+
		"Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,"+
		"Expansion Chassis,Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,"+
		"Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,"+
		"IoT Gateway,Embedded PC,Mini PC,Stick PC", ",")
	if code == "" {
		return "NA"
	}
	if n := number(code); n >= 0 && n < int64(len(names)) {
		return names[n]
	}
	return "unknown (" + code + ")"
}
