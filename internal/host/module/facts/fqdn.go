package facts

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

// dnsLimit bounds the wait for a name server that does not answer.
const dnsLimit = time.Second

// FullName resolves the host's name to an address and back, and prefers a name with a dot.
// It reads /etc/hosts itself, since Go's resolver would miss an edit of the last few seconds.
func FullName(ctx context.Context, node string) string {
	hosts, _ := os.ReadFile("/etc/hosts")
	names := namesInHosts(string(hosts), node)
	if names == nil {
		names = namesInDNS(ctx, node)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") }); i >= 0 {
		return names[i]
	}
	return cmp.Or(append(names, node)...)
}

// namesInHosts returns the names on the first line that has the node's address.
func namesInHosts(hosts, node string) []string {
	byAddress := map[string][]string{}
	for _, line := range lines(hosts) {
		words := strings.Fields(before(line, "#"))
		if len(words) < 2 {
			continue
		}
		if byAddress[words[0]] == nil {
			byAddress[words[0]] = words[1:]
		}
		if slices.ContainsFunc(words[1:], func(name string) bool { return strings.EqualFold(name, node) }) {
			return byAddress[words[0]]
		}
	}
	return nil
}

func namesInDNS(ctx context.Context, node string) []string {
	if config, _ := os.ReadFile("/etc/resolv.conf"); !strings.Contains(string(config), "nameserver") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, dnsLimit)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, node)
	if err != nil {
		return nil
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0])
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".")
	}
	return names
}
