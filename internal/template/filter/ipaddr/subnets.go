package ipaddr

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/template/jinja"
)

func subnet(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query, index string
	if err := args.Bind("query?", &query, "index?", &index); err != nil {
		return nil, err
	}
	a, ok := parseValue(in)
	length, _ := strconv.Atoi(query)
	switch {
	case !ok || length > a.Addr().BitLen():
		return no, nil
	case query == "":
		return text(a.Masked()), nil
	case !isDigits(query):
		return a.positionIn(query)
	case a.hostBits() == 0:
		return a.supernet(length, index)
	case length < a.Bits():
		return nil, fmt.Errorf("Requested subnet size of %d is invalid", length)
	case index == "":
		return text(powerOfTwo(length - a.Bits())), nil
	}
	n, err := integer(index)
	if err != nil {
		return nil, err
	} else if ip := a.nth(n.Lsh(n, uint(a.Addr().BitLen()-length))); ip.IsValid() {
		return text(netip.PrefixFrom(ip, length)), nil
	}
	return no, nil
}

// supernet picks one of the networks around a single address, of which the first has the given length.
func (a address) supernet(length int, index string) (value.Value, error) {
	n, err := strconv.Atoi(index)
	count := a.Bits() - length
	if err != nil && index != "" || n >= count || n < -count {
		return nil, module.UsePython("an index beyond the networks around an address")
	}
	return text(netip.PrefixFrom(a.Addr(), length+(n+count)%count).Masked()), nil
}

// positionIn counts, from 1, the networks of a's size in a larger one.
func (a address) positionIn(written string) (value.Value, error) {
	outer, ok := parse(written, 0)
	if !ok {
		return nil, fmt.Errorf("You must pass a valid subnet or IP address; %s is invalid", written)
	} else if !outer.covers(a) {
		return nil, fmt.Errorf("%s is not in the subnet %s", a.Masked(), outer.Masked())
	}
	n := new(big.Int).Sub(number(a.first()), number(outer.first()))
	return text(n.Rsh(n, uint(a.hostBits())).Add(n, big.NewInt(1))), nil
}

func mergeNetworks(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	action := "merge"
	if err := args.Bind("action?", &action); err != nil {
		return nil, err
	}
	list, ok := in.(*value.List)
	if !ok {
		return nil, module.UsePython("cidr_merge of anything but a list")
	}
	networks := make([]address, list.Len())
	for i, item := range list.Items() {
		if networks[i], ok = parseValue(item); !ok {
			return nil, fmt.Errorf("cidr_merge: invalid network %s", value.Text(item))
		}
	}
	slices.SortStableFunc(networks, func(a, b address) int { return a.Masked().Compare(b.Masked()) })
	switch action {
	case "merge":
		return merged(networks), nil
	case "span":
		return span(networks)
	}
	return nil, fmt.Errorf("cidr_merge: invalid action '%s'", action)
}

func (a address) parent() address {
	return address{Prefix: netip.PrefixFrom(a.Addr(), a.Bits()-1).Masked()}
}

func merged(sorted []address) value.Value {
	var stack []address
	for _, network := range sorted {
		for len(stack) > 0 {
			top := stack[len(stack)-1]
			if top.covers(network) {
				network = top
			} else if top.Bits() > 0 && top.parent() == network.parent() {
				network = top.parent()
			} else {
				break
			}
			stack = stack[:len(stack)-1]
		}
		stack = append(stack, network)
	}
	out := value.NewList()
	for _, network := range stack {
		out.Append(text(network.Masked()))
	}
	return out
}

func span(sorted []address) (value.Value, error) {
	if len(sorted) == 0 {
		return value.None, nil
	} else if len(sorted) == 1 {
		return text(sorted[0]), nil
	}
	all := sorted[0]
	for _, network := range sorted {
		if network.version() != all.version() {
			return nil, fmt.Errorf("cidr_merge: cannot span both IPv4 and IPv6")
		}
		for !all.covers(network) {
			all = all.parent()
		}
	}
	return text(all.Masked()), nil
}
