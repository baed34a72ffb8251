package ipaddr

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net/netip"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/template/jinja"
)

// parseMAC reads 48 bits written in 1, 2, 3 or 6 groups of hexadecimal digits.
func parseMAC(written string) ([]byte, bool) {
	const digits = 12
	groups := strings.Split(strings.NewReplacer("-", ":", ".", ":").Replace(written), ":")
	width, padded := digits/len(groups), ""
	for _, group := range groups {
		if group == "" || len(group) > width || len(groups) <= 2 && len(group) < width {
			return nil, false
		}
		padded += strings.Repeat("0", width-len(group)) + group
	}
	mac, err := hex.DecodeString(padded)
	return mac, err == nil && len(padded) == digits && len(groups) != 4 && len(groups) <= 6 && (len(groups) == 3 || !strings.Contains(written, "."))
}

func hardwareAddress(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query, alias string
	if err := args.Bind("query?", &query, "alias?", &alias); err != nil {
		return nil, err
	}
	mac, ok := parseMAC(value.Text(in))
	if !ok {
		return notMAC(value.Text(in), query)
	}
	spaced := fmt.Sprintf("% x", mac)
	switch query {
	case "":
		return in, nil
	case "bool":
		return value.Bool(true), nil
	case "int":
		return value.Integer(new(big.Int).SetBytes(mac)), nil
	case "bare":
		return textf("%X", mac), nil
	case "cisco":
		return textf("%x.%x.%x", mac[:2], mac[2:4], mac[4:]), nil
	case "pgsql", "postgresql", "psql":
		return textf("%x:%x", mac[:3], mac[3:]), nil
	case "linux":
		return value.String(strings.ReplaceAll(spaced, " ", ":")), nil
	case "unix":
		return textf("%x:%x:%x:%x:%x:%x", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]), nil
	case "eui48", "win":
		return value.String(strings.ToUpper(strings.ReplaceAll(spaced, " ", "-"))), nil
	}
	return nil, module.UsePython("unknown filter type: " + query)
}

func notMAC(written, query string) (value.Value, error) {
	const longest = len("00:00:00:00:00:00")
	if isDigits(written) || len(written) > longest-2 && strings.Trim(written, "0123456789abcdefABCDEF:-.") == "" {
		return nil, module.UsePython("a hardware address that is a number or has 64 bits")
	} else if query == "" || query == "bool" {
		return value.None, nil
	}
	return nil, fmt.Errorf("hwaddr: not a hardware address: %s", written)
}

func slaac(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query string
	err := args.Bind("query?", &query)
	a, ok := parseValue(in)
	mac, isMAC := parseMAC(query)
	if err != nil || !ok || !isMAC || a.version() != 6 {
		return no, err
	}
	identifier := netip.AddrFrom16([16]byte{8: mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
	return text(add(a.first(), number(identifier))), nil
}
