package ipaddr

import (
	"math/big"
	"net/netip"
	"strconv"
	"strings"
)

// address is an IP address with a prefix length. Unlike a network's, its host bits count.
type address struct {
	netip.Prefix
	// slashed is set when the prefix length was written.
	slashed bool
}

// parse reads an address, or its number, with an optional prefix length, netmask or host mask.
// A number is IPv4 where it fits, unless version is 6.
func parse(text string, version int) (address, bool) {
	host, mask, slashed := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(host)
	if isDigits(host) {
		n, _ := new(big.Int).SetString(host, 10)
		if length, _ := strconv.Atoi(mask); version == 6 && !slashed || n.BitLen() > 32 || length > 32 {
			ip = fromNumber(n, 128)
		} else {
			ip = fromNumber(n, 32)
		}
	} else if err != nil || ip.Zone() != "" {
		return address{}, false
	}
	length := ip.BitLen()
	if slashed {
		length = maskLength(mask, ip.BitLen())
	}
	a := address{netip.PrefixFrom(ip, length), slashed}
	return a, a.IsValid()
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// maskLength returns -1 for what is no mask.
func maskLength(mask string, bits int) int {
	if length, err := strconv.Atoi(strings.TrimSpace(mask)); err == nil {
		return length
	}
	ip, err := netip.ParseAddr(mask)
	if err != nil || ip.BitLen() != bits {
		return -1
	}
	for length := range bits + 1 {
		if (address{Prefix: netip.PrefixFrom(ip, length)}).netmask() == ip {
			return length
		}
	}
	if n := number(ip); new(big.Int).Add(n, big.NewInt(1)).TrailingZeroBits() == uint(n.BitLen()) {
		return bits - n.BitLen()
	}
	return -1
}

func number(ip netip.Addr) *big.Int { return new(big.Int).SetBytes(ip.AsSlice()) }

// fromNumber returns the zero Addr for a number out of range.
func fromNumber(n *big.Int, bits int) netip.Addr {
	if n.Sign() < 0 || n.BitLen() > bits {
		return netip.Addr{}
	}
	ip, _ := netip.AddrFromSlice(n.FillBytes(make([]byte, bits/8)))
	return ip
}

func add(ip netip.Addr, n *big.Int) netip.Addr {
	return fromNumber(new(big.Int).Add(number(ip), n), ip.BitLen())
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

func (a address) version() int {
	if a.Addr().Is4() {
		return 4
	}
	return 6
}

func (a address) hostBits() int     { return a.Addr().BitLen() - a.Bits() }
func (a address) size() *big.Int    { return powerOfTwo(a.hostBits()) }
func (a address) first() netip.Addr { return a.Masked().Addr() }
func (a address) last() netip.Addr  { return add(a.first(), number(a.hostmask())) }

// isNetwork reports whether a names a network, and not one host in it.
func (a address) isNetwork() bool { return a.hostBits() > 0 && a.Addr() == a.first() }

// hasBroadcast is false for a point-to-point link and for a single address.
func (a address) hasBroadcast() bool { return a.hostBits() > 1 }

func (a address) hostmask() netip.Addr {
	return fromNumber(new(big.Int).Sub(a.size(), big.NewInt(1)), a.Addr().BitLen())
}

func (a address) netmask() netip.Addr {
	bits := a.Addr().BitLen()
	return fromNumber(new(big.Int).Sub(powerOfTwo(bits), a.size()), bits)
}

func (a address) usable() (first, last netip.Addr) {
	if a.hasBroadcast() {
		return a.first().Next(), a.last().Prev()
	}
	return a.first(), a.last()
}

func (a address) isUsable(ip netip.Addr) bool {
	first, last := a.usable()
	return ip.IsValid() && !ip.Less(first) && !last.Less(ip)
}

// nth returns an address of the network, counted from its end when negative, or the zero Addr.
func (a address) nth(n *big.Int) netip.Addr {
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, a.size())
	}
	if ip := add(a.first(), n); a.Contains(ip) {
		return ip
	}
	return netip.Addr{}
}

func (a address) covers(other address) bool {
	return a.Bits() <= other.Bits() && a.Contains(other.Addr())
}

func within(ip netip.Addr, networks string) bool {
	for network := range strings.FieldsSeq(networks) {
		if netip.MustParsePrefix(network).Contains(ip) {
			return true
		}
	}
	return false
}

// isGlobal follows IANA's registries of special-purpose addresses.
func isGlobal(ip netip.Addr) bool {
	const special = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10`
	const reachable = `192.0.0.9/32 192.0.0.10/32 2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28`
	return !within(ip, special) || within(ip, reachable)
}

func isMulticast(ip netip.Addr) bool { return within(ip, "224.0.0.0/4 ff00::/8") }
