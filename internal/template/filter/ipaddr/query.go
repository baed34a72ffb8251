package ipaddr

import (
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

const no = value.Bool(false)

// text writes an IPv4-compatible IPv6 address with dots, as inet_ntop does.
func text(v fmt.Stringer) value.Value {
	host, _, _ := strings.Cut(v.String(), "/")
	if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() && within(ip, "::/96") && !within(ip, "::/112") {
		return textf("::%s%s", netip.AddrFrom4([4]byte(ip.AsSlice()[12:])), v.String()[len(host):])
	}
	return value.String(v.String())
}

func textf(format string, args ...any) value.Value { return value.String(fmt.Sprintf(format, args...)) }

// when returns v, or None if the condition fails.
func when(condition bool, v value.Value) value.Value {
	if condition {
		return v
	}
	return value.None
}

// answer is ipaddr for one value, which was written as original.
func (a address) answer(query string, original value.Value) (value.Value, error) {
	if v := a.property(query); v != nil {
		return v, nil
	} else if v := a.conversion(query, original); v != nil {
		return v, nil
	} else if is, known := a.belongs(query); known {
		return when(is, original), nil
	} else if strings.HasSuffix(query, "_usable") || query == "peer" {
		return a.neighbour(query)
	} else if n, ok := new(big.Int).SetString(query, 10); ok {
		return a.indexed(n), nil
	} else if network, ok := parse(query, 0); ok {
		return when(network.covers(a), original), nil
	}
	return nil, module.UsePython("unknown filter type: " + query)
}

func (a address) written() value.Value {
	if a.slashed {
		return text(a)
	}
	return text(a.Addr())
}

func (a address) indexed(n *big.Int) value.Value {
	if a.hostBits() == 0 {
		return a.written()
	} else if ip := a.nth(n); ip.IsValid() {
		return text(netip.PrefixFrom(ip, a.Bits()))
	}
	return no
}

// property returns nil for a query of another kind.
func (a address) property(query string) value.Value {
	ip, isHost := a.Addr(), !a.isNetwork() || !a.hasBroadcast()
	switch query {
	case "":
		return a.written()
	case "address", "ip":
		return when(isHost || ip.Is6(), text(ip))
	case "address/prefix", "host/prefix", "gateway", "gw", "hostnet", "router":
		if !a.isUsable(ip) {
			return no
		}
		return text(a)
	case "bool":
		return value.Bool(true)
	case "broadcast":
		return when(a.hasBroadcast(), text(a.last()))
	case "cidr":
		return text(a)
	case "host":
		return when(isHost, text(a))
	case "hostmask", "wildcard":
		return text(a.hostmask())
	case "ip/prefix":
		return when(isHost && a.hostBits() > 0, text(a))
	case "ip_netmask":
		return when(isHost && a.hostBits() > 0, textf("%s %s", ip, a.netmask()))
	case "net":
		return when(a.isNetwork(), text(a))
	case "netmask":
		return text(a.netmask())
	case "network", "network_id":
		return text(a.first())
	case "network/prefix", "subnet":
		return text(a.Masked())
	case "network_netmask":
		return textf("%s %s", a.first(), a.netmask())
	case "network_wildcard":
		return textf("%s %s", a.first(), a.hostmask())
	case "prefix":
		return value.Int(a.Bits())
	case "size":
		return value.Integer(a.size())
	case "size_usable":
		if !a.hasBroadcast() {
			return value.Int(2 * a.hostBits())
		}
		return value.Integer(new(big.Int).Sub(a.size(), big.NewInt(2)))
	case "type":
		if a.isNetwork() {
			return value.String("network")
		}
		return value.String("address")
	case "version":
		return value.Int(a.version())
	}
	return nil
}

// conversion returns nil for a query of another kind.
func (a address) conversion(query string, original value.Value) value.Value {
	const mappedBits = 96
	switch ip := a.Addr(); query {
	case "int":
		if a.slashed {
			return textf("%s/%d", number(ip), a.Bits())
		}
		return value.Integer(number(ip))
	case "ipv4", "v4":
		if ip.Is4() {
			return original
		} else if !within(ip, "::/96 ::ffff:0:0/96") || a.Bits() < mappedBits {
			return no
		}
		return text(netip.PrefixFrom(netip.AddrFrom4([4]byte(ip.AsSlice()[12:])), a.Bits()-mappedBits))
	case "ipv6", "v6":
		if ip.Is6() {
			return original
		}
		return text(netip.PrefixFrom(netip.AddrFrom16(ip.As16()), a.Bits()+mappedBits))
	case "6to4":
		if ip.Is4() && !a.isNetwork() && !isMulticast(ip) {
			return textf("2002:%x:%x::1/48", ip.AsSlice()[:2], ip.AsSlice()[2:])
		} else if within(ip, "2002::/16") && (!a.slashed || ip != a.first()) {
			return original
		}
		return no
	case "revdns":
		return value.String(reverseName(ip))
	case "wrap":
		if ip.Is4() {
			return original
		} else if a.slashed {
			return textf("[%s]/%d", ip, a.Bits())
		}
		return textf("[%s]", ip)
	}
	return nil
}

func reverseName(ip netip.Addr) string {
	labels, zone := strings.Split(ip.String(), "."), ".in-addr.arpa."
	if ip.Is6() {
		labels, zone = strings.Split(fmt.Sprintf("%x", ip.AsSlice()), ""), ".ip6.arpa."
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

func (a address) belongs(class string) (is, known bool) {
	switch ip := a.Addr(); class {
	case "link-local":
		return within(ip, "169.254.0.0/16 fe80::/10"), true
	case "loopback", "lo":
		return within(ip, "127.0.0.0/8 ::1/128"), true
	case "multicast":
		return isMulticast(a.first()), true
	case "unicast":
		return !isMulticast(a.first()), true
	case "private":
		return !isGlobal(ip), true
	case "public":
		return isGlobal(ip) && !isMulticast(ip) && maskLength(ip.String(), ip.BitLen()) < 0, true
	}
	return false, false
}

func (a address) neighbour(query string) (value.Value, error) {
	if !a.slashed {
		return nil, errors.New("Not a network address")
	}
	first, last := a.usable()
	switch query {
	case "first_usable":
		return when(a.hostBits() > 0, text(first)), nil
	case "last_usable":
		return when(a.hostBits() > 0, text(last)), nil
	case "range_usable":
		return when(a.hostBits() > 0, textf("%s-%s", first, last)), nil
	case "next_usable":
		return a.usableAt(big.NewInt(1)), nil
	case "previous_usable":
		return a.usableAt(big.NewInt(-1)), nil
	case "peer":
		if first.Next() != last {
			return nil, errors.New("Not a point-to-point network")
		} else if a.Addr() == first {
			return text(last), nil
		} else if a.Addr() == last {
			return text(first), nil
		}
		return nil, errors.New("The network or broadcast address of /" + strconv.Itoa(a.Bits()) + " has no peer")
	}
	return nil, module.UsePython("unknown filter type: " + query)
}

func (a address) usableAt(offset *big.Int) value.Value {
	ip := add(a.Addr(), offset)
	return when(a.hostBits() > 0 && a.isUsable(ip), text(ip))
}
