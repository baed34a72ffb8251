package facts

import (
	"cmp"
	"strconv"
	"strings"
)

type interfaceFacts struct {
	Device string `key:"device,omitempty"`
	MAC    string `key:"macaddress,omitempty"`
	MTU    int64  `key:"mtu,omitempty"`
	Active *bool  `key:"active,omitempty"`
	Module string `key:"module,omitempty"`
	Type   string `key:"type,omitempty"`
	*bridgeFacts
	*bondFacts
	PermanentMAC string      `key:"perm_macaddress,omitempty"`
	PCIID        string      `key:"pciid,omitempty"`
	Speed        *int64      `key:"speed,omitempty"`
	Promiscuous  *bool       `key:"promisc,omitempty"`
	IPv4         *ipv4Facts  `key:"ipv4,omitempty"`
	Secondaries  []ipv4Facts `key:"ipv4_secondaries,omitempty"`
	IPv6         []ipv6Facts `key:"ipv6,omitempty"`

	Features         map[string]string `key:"features,omitempty"`
	Timestamping     []string          `key:"timestamping,omitempty"`
	TimestampFilters []string          `key:"hw_timestamp_filters,omitempty"`
	ClockIndex       *int              `key:"phc_index,omitempty"`

	// address is MAC, even when that is all zeros.
	address string
}

type bridgeFacts struct {
	Interfaces []string `key:"interfaces"`
	ID         string   `key:"id"`
	STP        bool     `key:"stp"`
}

type bondFacts struct {
	Slaves   []string `key:"slaves"`
	Mode     string   `key:"mode"`
	MIIMon   string   `key:"miimon"`
	LACPRate string   `key:"lacp_rate"`
	Primary  string   `key:"primary,omitempty"`
}

func (p *probe) describeInterface(device string, hasEthtool bool) *interfaceFacts {
	dir := "/sys/class/net/" + device + "/"
	types := map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}
	flags, _ := strconv.ParseUint(p.read(dir+"flags"), 0, 32)
	const promiscuous = 0x100
	f := &interfaceFacts{
		Device:       device,
		address:      p.read(dir + "address"),
		MTU:          number(p.read(dir + "mtu")),
		Active:       new(p.read(dir+"operstate") != "down"),
		Module:       p.linkName(dir + "device/driver/module"),
		Type:         cmp.Or(types[p.read(dir+"type")], "unknown"),
		PermanentMAC: p.read(dir + "bonding_slave/perm_hwaddr"),
		PCIID:        p.linkName(dir + "device"),
		Promiscuous:  new(flags&promiscuous != 0),
	}
	if f.address != "00:00:00:00:00:00" {
		f.MAC = f.address
	}
	if speed := p.read(dir + "speed"); speed != "" {
		f.Speed = new(number(speed))
	}
	if p.exists(dir + "bridge") {
		f.Type = "bridge"
		f.bridgeFacts = &bridgeFacts{p.list(dir + "brif"), p.read(dir + "bridge/bridge_id"), p.read(dir+"bridge/stp_state") == "1"}
	}
	if p.exists(dir + "bonding") {
		word := func(name string) string { return before(p.read(dir+"bonding/"+name), " ") }
		f.Type = "bonding"
		f.bondFacts = &bondFacts{strings.Fields(p.read(dir + "bonding/slaves")), word("mode"), word("miimon"), word("lacp_rate"), word("primary")}
	}
	if hasEthtool {
		p.addEthtoolFacts(f)
	}
	return f
}

func (p *probe) addEthtoolFacts(f *interfaceFacts) {
	if out, ok := p.run("ethtool", "-k", f.Device); ok {
		f.Features = map[string]string{}
		for name, state := range pairs(out, ": ") {
			f.Features[strings.ReplaceAll(name, "-", "_")] = state
		}
	}
	out, ok := p.run("ethtool", "-T", f.Device)
	if !ok {
		return
	}
	f.Timestamping, f.TimestampFilters = []string{}, []string{}
	for _, word := range strings.Fields(out) {
		word = strings.ToLower(strings.Trim(word, "()"))
		if name, ok := strings.CutPrefix(word, "sof_timestamping_"); ok {
			f.Timestamping = append(f.Timestamping, name)
		} else if name, ok := strings.CutPrefix(word, "hwtstamp_filter_"); ok {
			f.TimestampFilters = append(f.TimestampFilters, name)
		}
	}
	if index, err := strconv.Atoi(pairs(out, ":")["PTP Hardware Clock"]); err == nil {
		f.ClockIndex = &index
	}
}
