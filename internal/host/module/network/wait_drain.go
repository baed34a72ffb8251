package network

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// stateCode returns a TCP state as /proc/net/tcp writes it, or "".
func stateCode(name string) string {
	if i := slices.Index([]string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}, name); i >= 0 {
		return fmt.Sprintf("%02X", i+1)
	}
	return ""
}

// drained returns a probe that succeeds when the port has no active connection.
func (w *waiter) drained(ctx context.Context) (probe, error) {
	if !fileops.Exists("/proc/net/tcp") {
		return nil, module.UsePython("state=drained without /proc/net/tcp")
	}
	own, err := w.resolve(ctx, w.Host)
	if err != nil {
		return nil, err
	}
	excluded, err := w.resolve(ctx, w.ExcludeHosts...)
	if err != nil {
		return nil, err
	}
	active := func(line string) bool {
		fields := strings.Fields(line)
		if len(fields) < 4 || !slices.ContainsFunc(w.ActiveStates, func(state string) bool { return stateCode(state) == fields[3] }) {
			return false
		}
		local, peer := parseEndpoint(fields[1]), parseEndpoint(fields[2])
		listens := func(a netip.Addr) bool {
			return a == local.Addr() || a.IsUnspecified() && (a.Is6() || local.Addr().Is4())
		}
		return int(local.Port()) == w.Port && !slices.Contains(excluded, peer.Addr()) && slices.ContainsFunc(own, listens)
	}
	return func(context.Context) (bool, error) {
		v4, err := os.ReadFile("/proc/net/tcp")
		v6, _ := os.ReadFile("/proc/net/tcp6") // absent where IPv6 is off
		return !slices.ContainsFunc(strings.Split(string(v4)+string(v6), "\n"), active), err
	}, nil
}

func (w *waiter) resolve(ctx context.Context, hosts ...string) (addresses []netip.Addr, err error) {
	for _, host := range hosts {
		found, err := w.machine.Names().Addresses(ctx, host)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, found...)
	}
	return addresses, nil
}

// parseEndpoint reads the kernel's "0100007F:0016": words of 32 bits in the machine's byte order, and a port.
func parseEndpoint(text string) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	var raw []byte
	for ; len(words) >= 8; words = words[8:] {
		word, _ := strconv.ParseUint(words[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
