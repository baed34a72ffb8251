package facts

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

type kernelAddress struct {
	device, label    string
	prefix           netip.Prefix
	broadcast, scope string
	secondary        bool
}

type ipv4Facts struct {
	Address   string `key:"address"`
	Broadcast string `key:"broadcast"`
	Netmask   string `key:"netmask"`
	Network   string `key:"network"`
	Prefix    string `key:"prefix"`
}

type ipv6Facts struct {
	Address string `key:"address"`
	Prefix  string `key:"prefix"`
	Scope   string `key:"scope"`
}

type defaultRoute struct {
	Gateway   string `key:"gateway,omitempty"`
	Interface string `key:"interface,omitempty"`
	Address   string `key:"address,omitempty"`
	*ipv4Facts
	*ipv6Facts
	MAC   *string `key:"macaddress,omitempty"`
	MTU   int64   `key:"mtu,omitempty"`
	Type  string  `key:"type,omitempty"`
	Alias string  `key:"alias,omitempty"`
}

type network struct {
	interfaces map[string]*interfaceFacts

	DefaultIPv4 defaultRoute `key:"default_ipv4"`
	DefaultIPv6 defaultRoute `key:"default_ipv6"`
	AllIPv4     []string     `key:"all_ipv4_addresses"`
	AllIPv6     []string     `key:"all_ipv6_addresses"`
}

func collectNetwork(p *probe) {
	// Ansible has no network facts on a host without ip, and playbooks branch on their absence.
	if !p.has("ip") {
		return
	}
	names := interfaceNames()
	n := network{
		interfaces: map[string]*interfaceFacts{},
		// The default route is the one that these public addresses would take, as in Ansible.
		DefaultIPv4: routeTo(netip.MustParseAddr("8.8.8.8"), names),
		DefaultIPv6: routeTo(netip.MustParseAddr("2404:6800:400a:800::1012"), names),
	}
	hasEthtool := p.has("ethtool")
	for _, device := range p.list("/sys/class/net") {
		if p.exists("/sys/class/net/" + device + "/") {
			n.interfaces[device] = p.describeInterface(device, hasEthtool)
		}
	}
	for _, address := range kernelAddresses(names) {
		if device, ok := n.interfaces[address.device]; ok && address.prefix.Addr().Is4() {
			n.addIPv4(device, address)
		} else if ok {
			n.addIPv6(device, address)
		}
	}
	p.set("interfaces", slices.Sorted(maps.Keys(n.interfaces)))
	for _, name := range slices.Sorted(maps.Keys(n.interfaces)) {
		p.set(name, n.interfaces[name])
	}
	p.setAll(n)
	p.set("locally_reachable_ips", map[string][]string{"ipv4": localRoutes(true), "ipv6": localRoutes(false)})
}

func (n *network) addIPv4(device *interfaceFacts, a kernelAddress) {
	facts := ipv4Facts{
		Address:   a.prefix.Addr().String(),
		Broadcast: a.broadcast,
		Netmask:   net.IP(net.CIDRMask(a.prefix.Bits(), 32)).String(),
		Network:   a.prefix.Masked().Addr().String(),
		Prefix:    strconv.Itoa(a.prefix.Bits()),
	}
	// An address with a label, such as eth0:1, makes an interface of its own.
	owner, label := device, cmp.Or(a.label, a.device)
	if label != a.device {
		owner = &interfaceFacts{}
		n.interfaces[strings.ReplaceAll(label, ":", "_")] = owner
	}
	if owner.IPv4 == nil && !a.secondary {
		owner.IPv4 = &facts
	} else {
		owner.Secondaries = append(owner.Secondaries, facts)
	}
	if a.secondary && owner != device {
		device.Secondaries = append(device.Secondaries, facts)
	}
	if route := &n.DefaultIPv4; route.Address == facts.Address {
		route.ipv4Facts, route.Alias, route.MAC, route.MTU, route.Type = &facts, label, &device.address, device.MTU, device.Type
	}
	if !a.prefix.Addr().IsLoopback() {
		n.AllIPv4 = append(n.AllIPv4, facts.Address)
	}
}

func (n *network) addIPv6(device *interfaceFacts, a kernelAddress) {
	facts := ipv6Facts{a.prefix.Addr().String(), strconv.Itoa(a.prefix.Bits()), a.scope}
	device.IPv6 = append(device.IPv6, facts)
	if route := &n.DefaultIPv6; route.Address == facts.Address {
		route.ipv6Facts, route.MAC, route.MTU, route.Type = &facts, &device.address, device.MTU, device.Type
	}
	if !a.prefix.Addr().IsLoopback() {
		n.AllIPv6 = append(n.AllIPv6, facts.Address)
	}
}

type dnsFacts struct {
	Nameservers []string       `key:"nameservers,omitempty"`
	Domain      string         `key:"domain,omitempty"`
	Search      []string       `key:"search,omitempty"`
	Sortlist    []string       `key:"sortlist,omitempty"`
	Options     map[string]any `key:"options,omitempty"`
}

func collectDNS(p *probe) {
	var dns dnsFacts
	for _, line := range lines(p.read("/etc/resolv.conf")) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		switch values := words[1:]; words[0] {
		case "nameserver":
			dns.Nameservers = append(dns.Nameservers, values...)
		case "domain":
			dns.Domain = cmp.Or(values...)
		case "search":
			dns.Search = values
		case "sortlist":
			dns.Sortlist = values
		case "options":
			dns.Options = map[string]any{}
			for _, option := range values {
				name, setting, _ := strings.Cut(option, ":")
				if dns.Options[name] = setting; setting == "" {
					dns.Options[name] = true
				}
			}
		}
	}
	p.set("dns", dns)
}

func collectISCSI(p *probe) {
	p.set("iscsi_iqn", pairs(p.read("/etc/iscsi/initiatorname.iscsi"), "=")["InitiatorName"])
}

func collectNVMe(p *probe) {
	names := slices.DeleteFunc(lines(p.read("/etc/nvme/hostnqn")), func(line string) bool { return !strings.HasPrefix(line, "nqn.") })
	p.set("hostnqn", cmp.Or(names...))
}

func collectFibreChannel(p *probe) {
	var ports []string
	for _, adapter := range p.list("/sys/class/fc_host") {
		ports = append(ports, strings.TrimPrefix(p.read("/sys/class/fc_host/"+adapter+"/port_name"), "0x"))
	}
	p.set("fibre_channel_wwn", ports)
}
