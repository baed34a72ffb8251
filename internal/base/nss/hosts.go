package nss

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// hostsLine is an address with its names, the canonical one first.
type hostsLine struct {
	address netip.Addr
	names   []string
}

// parseHosts reads /etc/hosts, or what getent prints. It keeps the lines that hold word, which is in lower case.
func parseHosts(text, word string) (lines []hostsLine) {
	for line := range strings.Lines(text) {
		if line, _, _ = strings.Cut(line, "#"); !strings.Contains(strings.ToLower(line), word) {
			continue
		}
		if words := strings.Fields(line); len(words) > 1 {
			if address, err := netip.ParseAddr(words[0]); err == nil {
				lines = append(lines, hostsLine{address.Unmap(), words[1:]})
			}
		}
	}
	return lines
}

func addressesOf(lines []hostsLine) (addresses []netip.Addr) {
	for _, line := range lines {
		if !slices.Contains(addresses, line.address) {
			addresses = append(addresses, line.address)
		}
	}
	return addresses
}

// Addresses is getaddrinfo: it returns at least one address, in the order to try them, or a *net.DNSError.
// Go's own resolver knows no modules, and keeps /etc/hosts and resolv.conf for five seconds.
func (s System) Addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	order := s.sources("hosts")
	addresses, err := s.addresses(ctx, order, host)
	if len(addresses) == 0 && err == nil {
		err = s.whyUnknown(ctx, order, host)
	}
	return addresses, err
}

func (s System) addresses(ctx context.Context, order sources, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address.Unmap()}, nil
	}
	local := addressesOf(slices.DeleteFunc(parseHosts(s.read("/etc/hosts"), strings.ToLower(host)), func(line hostsLine) bool {
		return !slices.ContainsFunc(line.names, func(name string) bool { return strings.EqualFold(name, host) })
	}))
	// The order of several addresses depends on the routes, unless all are this machine's.
	remote := func(a netip.Addr) bool { return !a.IsLoopback() }
	if order.fileWins() && (len(local) == 1 || len(local) > 1 && !slices.ContainsFunc(local, remote)) {
		slices.SortStableFunc(local, func(a, b netip.Addr) int { return b.BitLen() - a.BitLen() })
		return local, nil
	}
	output, ok := s.getent(ctx, "ahosts", host)
	found := addressesOf(parseHosts(output, ""))
	switch {
	case len(found) > 0:
		return found, nil
	// getent leaves out a family in which the machine has only a loopback address. Python does not.
	case len(local) > 0 && (!ok || slices.Contains(order, "files")):
		return local, nil
	case ok:
		return nil, nil
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i := range found {
		found[i] = found[i].Unmap()
	}
	return found, err
}

// serverLimit bounds the question that only chooses the words of a failure.
const serverLimit = 5 * time.Second

// whyUnknown tells a name that does not exist from a name server that does not answer, which getent does not.
func (s System) whyUnknown(ctx context.Context, order sources, host string) error {
	unknown := &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	if !slices.Contains(order, "dns") && !slices.Contains(order, unlisted) {
		return unknown
	}
	ctx, cancel := context.WithTimeout(ctx, serverLimit)
	defer cancel()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(s.nameServer(), "53"))
	}}
	_, err := resolver.LookupNetIP(ctx, "ip4", strings.TrimSuffix(host, ".")+".")
	if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
		return &net.DNSError{Name: host, Err: "the name server gave no answer", IsTemporary: true}
	}
	return unknown
}

func (s System) nameServer() string {
	for line := range strings.Lines(s.read("/etc/resolv.conf")) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" {
			return words[1]
		}
	}
	return "127.0.0.1"
}

// FullName is Python's socket.getfqdn: it resolves a name to an address and back, and prefers a name with a dot.
func (s System) FullName(ctx context.Context, host string) string {
	order := s.sources("hosts")
	addresses, _ := s.addresses(ctx, order, host) // a name that does not resolve stays as it is
	if len(addresses) == 0 {
		return host
	}
	names := s.names(ctx, order, addresses[0].WithZone(""))
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") }); i >= 0 {
		return names[i]
	}
	return cmp.Or(append(names, host)...)
}

// names is gethostbyaddr.
func (s System) names(ctx context.Context, order sources, address netip.Addr) (names []string) {
	lines := parseHosts(s.read("/etc/hosts"), "")
	if i := slices.IndexFunc(lines, func(line hostsLine) bool { return line.address == address }); i >= 0 {
		if names = lines[i].names; order.fileWins() {
			return names
		}
	}
	output, ok := s.getent(ctx, "hosts", address.String())
	if lines = parseHosts(output, ""); len(lines) > 0 {
		return lines[0].names
	} else if ok || names != nil {
		return names
	}
	names, _ = net.DefaultResolver.LookupAddr(ctx, address.String())
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".")
	}
	return names
}
