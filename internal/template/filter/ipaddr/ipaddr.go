// Package ipaddr holds the address filters of the ansible.utils collection.
// A call that it does not cover fails with module.ErrUsePython.
package ipaddr

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/template/jinja"
)

// Filters returns the filters by their short names. The caller must not change the map.
var Filters = sync.OnceValue(func() map[string]jinja.Filter {
	return map[string]jinja.Filter{
		"cidr_merge":          mergeNetworks,
		"hwaddr":              hardwareAddress,
		"ip4_hex":             hexadecimal,
		"ipaddr":              ofVersion(0),
		"ipmath":              shift,
		"ipsubnet":            subnet,
		"ipv4":                ofVersion(4),
		"ipv6":                ofVersion(6),
		"ipwrap":              wrap,
		"macaddr":             hardwareAddress,
		"network_in_network":  containment(address.covers),
		"network_in_usable":   containment(func(a, b address) bool { return a.isUsable(b.first()) && a.isUsable(b.last()) }),
		"next_nth_usable":     nthUsable(1),
		"nthhost":             nthHost,
		"previous_nth_usable": nthUsable(-1),
		"reduce_on_network":   reduce,
		"slaac":               slaac,
	}
})

func parseValue(v value.Value) (address, bool) { return parse(value.Text(v), 0) }

// integer reads an argument, which the collection also takes as text.
func integer(written string) (*big.Int, error) {
	n, ok := new(big.Int).SetString(strings.TrimSpace(written), 10)
	if !ok {
		return nil, fmt.Errorf("'%s' is not an integer", written)
	}
	return n, nil
}

func ofVersion(version int) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		var query, alias string
		wanted := version
		if err := args.Bind("query?", &query, "version?", &wanted, "alias?", &alias); err != nil {
			return nil, err
		}
		switch in.(type) {
		case value.Str, value.Int, value.BigInt, value.Bool, *value.List:
			return sift(in, query, wanted, 0)
		}
		return nil, fmt.Errorf("Unrecognized type <<class '%s'>> for ipaddr filter <value>", in.TypeName())
	}
}

// sift answers the query for an address, or for each address of a list that has an answer.
func sift(in value.Value, query string, version, depth int) (value.Value, error) {
	if list, ok := in.(*value.List); ok && depth < value.MaxDepth {
		out := value.NewList()
		for _, item := range list.Items() {
			if answer, err := sift(item, query, version, depth+1); err != nil {
				return nil, err
			} else if value.Truthy(answer) {
				out.Append(answer)
			}
		}
		return out, nil
	}
	if undefined, ok := in.(*value.Undefined); ok {
		return nil, undefined.Err
	}
	a, ok := parse(value.Text(in), version)
	if !ok || !value.Truthy(in) || version != 0 && a.version() != version {
		return no, nil
	}
	if host, _, _ := strings.Cut(value.Text(in), "/"); isDigits(host) {
		in = text(a)
	}
	return a.answer(query, in)
}

func wrap(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query string
	if err := args.Bind("query?", &query); err != nil {
		return nil, err
	}
	list, isList := in.(*value.List)
	if !isList {
		if answer, err := sift(in, query, 0, 0); err == nil && value.Truthy(answer) {
			return sift(answer, "wrap", 0, 0)
		}
		return in, nil
	}
	out := value.NewList()
	for _, item := range list.Items() {
		if answer, err := sift(item, query, 0, 0); err == nil && value.Truthy(answer) {
			item, _ = sift(item, "wrap", 0, 0)
		}
		out.Append(item)
	}
	return out, nil
}

func shift(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var written string
	if err := args.Bind("amount", &written); err != nil {
		return nil, err
	}
	amount, err := integer(written)
	a, ok := parseValue(in)
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("You must pass a valid IP address; %s is invalid", value.Text(in))
	} else if ip := add(a.Addr(), amount); ip.IsValid() {
		return text(ip), nil
	}
	return nil, fmt.Errorf("result outside valid IP address boundary")
}

func nthHost(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query string
	if err := args.Bind("query?", &query); err != nil {
		return nil, err
	}
	a, ok := parseValue(in)
	if n, err := integer(query); ok && err == nil && a.nth(n).IsValid() {
		return text(a.nth(n)), nil
	}
	return no, nil
}

func nthUsable(direction int) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		var written string
		if err := args.Bind("offset", &written); err != nil {
			return nil, err
		}
		offset, err := integer(written)
		if a, ok := parseValue(in); ok && err == nil {
			return a.usableAt(offset.Mul(offset, big.NewInt(int64(direction)))), nil
		}
		return no, err
	}
}

func containment(holds func(outer, inner address) bool) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		var test string
		err := args.Bind("test", &test)
		outer, ok := parseValue(in)
		inner, alsoOK := parse(test, 0)
		return value.Bool(ok && alsoOK && holds(outer, inner)), err
	}
}

func reduce(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var written string
	if err := args.Bind("network", &written); err != nil {
		return nil, err
	}
	network, ok := parse(written, 0)
	list, isList := in.(*value.List)
	if !ok || !isList {
		return nil, module.UsePython("reduce_on_network of anything but a list and a network")
	}
	out := value.NewList()
	for _, item := range list.Items() {
		if a, ok := parseValue(item); ok && network.covers(a) {
			out.Append(item)
		}
	}
	return out, nil
}

func hexadecimal(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var delimiter string
	ip, err := netip.ParseAddr(value.Text(in))
	if err != nil || !ip.Is4() {
		return nil, fmt.Errorf("You must pass a valid IP address; %s is invalid", value.Text(in))
	}
	err = args.Bind("delimiter?", &delimiter)
	return value.String(strings.ReplaceAll(fmt.Sprintf("% x", ip.AsSlice()), " ", delimiter)), err
}
