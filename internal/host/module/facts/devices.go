package facts

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// deviceLinks maps a kind of link (ids, uuids, labels, paths, masters) and a device to the links' names.
type deviceLinks map[string]map[string][]string

type blockDevice struct {
	Links      map[string][]string `key:"links"`
	Holders    []string            `key:"holders"`
	Sectors    int64               `key:"sectors"`
	SectorSize any                 `key:"sectorsize"` // text when the kernel gives it, else the number 512
	Size       string              `key:"size"`
}

type partition struct {
	blockDevice
	Start string  `key:"start"`
	UUID  *string `key:"uuid"`
}

type disk struct {
	blockDevice
	Virtual         int                  `key:"virtual"`
	Vendor          *string              `key:"vendor"`
	Model           *string              `key:"model"`
	SASAddress      *string              `key:"sas_address"`
	SASDeviceHandle *string              `key:"sas_device_handle"`
	Serial          string               `key:"serial,omitempty"`
	Removable       *string              `key:"removable"`
	SupportDiscard  *string              `key:"support_discard"`
	WWN             string               `key:"wwn,omitempty"`
	Partitions      map[string]partition `key:"partitions"`
	Rotational      *string              `key:"rotational"`
	SchedulerMode   string               `key:"scheduler_mode"`
	Host            string               `key:"host"`
}

func collectDevices(p *probe) {
	names := p.listUnsorted("/sys/block")
	links := deviceLinks{"ids": p.diskLinks("id"), "uuids": p.diskLinks("uuid"), "labels": p.diskLinks("label"), "masters": {}}
	if p.host.Compat.CPEAndPathFacts {
		links["paths"] = p.diskLinks("path")
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		for _, slave := range p.list("/sys/block/" + name + "/slaves") {
			links["masters"][slave] = append(links["masters"][slave], name)
		}
	}
	controllers := p.pciDevices()
	disks := value.NewDict()
	for _, name := range names {
		disks.Set(name, value.From(p.describeDisk(name, links, controllers)))
	}
	p.set("devices", disks)
	p.set("device_links", links)
}

func (p *probe) diskLinks(kind string) map[string][]string {
	dir, links := "/dev/disk/by-"+kind, map[string][]string{}
	for _, name := range p.list(dir) {
		if device := p.linkName(dir + "/" + name); device != "" {
			links[device] = append(links[device], name)
		}
	}
	return links
}

// pciDevices maps PCI addresses to lspci's descriptions.
func (p *probe) pciDevices() map[string]string {
	if !p.has("lspci") {
		return nil
	}
	out, _ := p.remember(strings.Join(p.list("/sys/bus/pci/devices"), " "), "lspci", "-D")
	return pairs(out, " ")
}

func (p *probe) describeDisk(name string, links deviceLinks, controllers map[string]string) disk {
	dir := p.open("/sys/block/" + name)
	defer dir.Close()
	device := dir.open("device")
	defer device.Close()
	d := disk{
		blockDevice:     describeBlockDevice(dir, name, links),
		Virtual:         1,
		Vendor:          device.optional("vendor"),
		Model:           device.optional("model"),
		SASAddress:      device.optional("sas_address"),
		SASDeviceHandle: device.optional("sas_device_handle"),
		Serial:          device.read("serial"),
		Removable:       dir.optional("removable"),
		SupportDiscard:  dir.optional("queue/discard_granularity"),
		Partitions:      map[string]partition{},
		Rotational:      dir.optional("queue/rotational"),
		SchedulerMode:   before(after(dir.read("queue/scheduler"), "["), "]"),
	}
	if !p.host.Compat.DiscardIgnoresLimit && dir.read("queue/discard_max_hw_bytes") == "0" {
		d.SupportDiscard = new("0")
	}
	for _, id := range d.Links["ids"] {
		if wwn, ok := strings.CutPrefix(id, "wwn-"); ok {
			d.WWN = wwn
		}
	}
	path, _ := os.Readlink(p.root + "/sys/block/" + name)
	for element := range strings.SplitSeq(path, "/") {
		d.Host = cmp.Or(controllers[element], d.Host)
	}
	for _, child := range dir.Names(".") {
		if strings.HasPrefix(child, name) {
			within := dir.open(child)
			part := partition{blockDevice: describeBlockDevice(within, child, links), Start: within.read("start")}
			within.Close()
			if uuids := part.Links["uuids"]; len(uuids) > 0 {
				part.UUID = &uuids[0]
			}
			d.Partitions[child] = part
		}
	}
	return d
}

func describeBlockDevice(dir folder, name string, links deviceLinks) blockDevice {
	d := blockDevice{Links: map[string][]string{}, SectorSize: 512}
	for kind, byDevice := range links {
		d.Links[kind] = byDevice[name]
	}
	for _, holder := range sorted(dir.Names("holders")) {
		if strings.HasPrefix(holder, "dm-") {
			d.Holders = append(d.Holders, cmp.Or(dir.read("holders/"+holder+"/dm/name"), holder))
		}
	}
	bytes, sectorSize := number(dir.read("size"))*512, int64(512)
	if text := dir.read("queue/logical_block_size"); number(text) > 0 {
		d.SectorSize, sectorSize = text, number(text)
	}
	d.Sectors, d.Size = bytes/sectorSize, humanSize(bytes)
	return d
}

func humanSize(bytes int64) string {
	size, units := float64(bytes), []string{"Bytes", "KB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.2f %s", size, units[0])
}

type logicalVolume struct {
	Size  string `key:"size_g"`
	Group string `key:"vg,omitempty"`
}

type physicalVolume struct {
	Size  string `key:"size_g"`
	Free  string `key:"free_g"`
	Group string `key:"vg"`
}

type volumeGroup struct {
	Size    string                   `key:"size_g"`
	Free    string                   `key:"free_g"`
	LVCount string                   `key:"num_lvs"`
	PVCount string                   `key:"num_pvs"`
	Volumes map[string]logicalVolume `key:"lvs"`
}

func collectLVM(p *probe) {
	if os.Getuid() != 0 || !p.has("vgs") {
		p.set("lvm", "N/A")
		return
	}
	groups, logical, physical := map[string]volumeGroup{}, map[string]logicalVolume{}, map[string]physicalVolume{}
	for _, row := range p.lvmReport("vgs", "vg_name", "vg_size", "vg_free", "lv_count", "pv_count") {
		groups[row[0]] = volumeGroup{row[1], row[2], row[3], row[4], map[string]logicalVolume{}}
	}
	for _, row := range p.lvmReport("lvs", "lv_name", "lv_size", "vg_name") {
		logical[row[0]] = logicalVolume{row[1], row[2]}
		if group, ok := groups[row[2]]; ok {
			group.Volumes[row[0]] = logicalVolume{Size: row[1]}
		}
	}
	for _, row := range p.lvmReport("pvs", "pv_name", "pv_size", "pv_free", "vg_name") {
		if name := p.read("/sys/block/" + strings.TrimPrefix(row[0], "/dev/") + "/dm/name"); name != "" {
			row[0] = "/dev/mapper/" + name
		}
		physical[row[0]] = physicalVolume{row[1], row[2], row[3]}
	}
	p.set("lvm", map[string]any{"vgs": groups, "lvs": logical, "pvs": physical})
}

func (p *probe) lvmReport(program string, columns ...string) [][]string {
	out, _ := p.run(program, "--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", strings.Join(columns, ","))
	var rows [][]string
	for _, line := range lines(out) {
		if row := strings.Split(strings.TrimSpace(line), ","); len(row) == len(columns) {
			rows = append(rows, row)
		}
	}
	return rows
}
